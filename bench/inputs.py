"""Seeded input arrays, the same in every library's process."""

from typing import Any

import ml_dtypes  # noqa: F401 (lets NumPy name bfloat16)
import numpy as np

Shape = int | tuple[int, ...]


def stepped(array: np.ndarray) -> np.ndarray:
    return array.repeat(2, axis=-1)[..., ::2]


def padded(array: np.ndarray) -> np.ndarray:
    view = np.zeros((*array.shape[:-1], array.shape[-1] + 3), array.dtype)[..., 1:-2]
    view[...] = array
    return view


def broadcast(array: np.ndarray, axis: int) -> np.ndarray:
    return np.broadcast_to(array.take([0], axis), array.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "stepped": stepped,
    "padded": padded,
    "flipped": np.flip,
    "broadcast": broadcast,
}


class Inputs:
    def __init__(self) -> None:
        self.rng = np.random.Generator(np.random.SFC64(0))

    def rand(
        self, shape: Shape, dtype: Any = "float32", low: Any = 1, high: Any = None
    ) -> np.ndarray:
        """Uniform in [low, high): by default [1, 2) for floats and [1, 100) for integers."""
        dtype = np.dtype(dtype)
        if dtype.kind == "b":
            return self.rng.integers(0, 2, shape, dtype)
        if dtype.kind in "iu":
            return self.rng.integers(low, 100 if high is None else high, shape, dtype)
        values = np.empty(shape, dtype if dtype.char in "dFD" else "float32")
        parts = values.reshape(-1).view(values.real.dtype)
        self.rng.random(dtype=parts.dtype, out=parts)
        if high is not None:
            parts *= high - low
        parts += low
        return values.astype(dtype, copy=False)

    def normal(self, shape: Shape, dtype: Any = "float32") -> np.ndarray:
        return self.rng.standard_normal(shape, "float32").astype(dtype, copy=False)

    def names(self) -> dict[str, Any]:
        return {"np": np, "rng": self.rng, "rand": self.rand, "normal": self.normal, **LAYOUTS}
