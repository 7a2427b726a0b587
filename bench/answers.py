"""Compares answers between processes, through digests that are small enough to send."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

SAMPLES = 4096
STRETCHES = 64
# Wide enough for the peers, which round more often than we do. Accuracy is the tests' job.
TOLERANCES = {
    "bfloat16": 3e-2,
    "float16": 1e-2,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float64": 1e-10,
    "complex128": 1e-10,
}


class Digest(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype
    samples: np.ndarray  # every element, or a fixed random choice of them
    sums: np.ndarray  # of the magnitudes in each stretch, so that no element goes unread


def as_numpy(answer: Any) -> Any:
    """The same structure with NumPy arrays as leaves."""
    if isinstance(answer, dict):
        return {key: as_numpy(value) for key, value in answer.items()}
    if isinstance(answer, tuple):
        return tuple(map(as_numpy, answer))
    if getattr(answer, "is_quantized", False):
        return answer.int_repr().numpy()
    if str(getattr(answer, "dtype", "")) == "torch.bfloat16":
        return answer.float().numpy().astype(ml_dtypes.bfloat16)
    return np.asarray(answer.resolve_conj() if hasattr(answer, "resolve_conj") else answer)


def digests(answer: Any) -> list[Digest]:
    if isinstance(answer, dict):
        answer = tuple(answer[key] for key in sorted(answer))
    if isinstance(answer, tuple):
        return [digest for part in answer for digest in digests(part)]
    array = np.asarray(answer)
    flat = array.reshape(-1)
    if flat.size <= SAMPLES:
        return [Digest(array.shape, array.dtype, flat.copy(), np.zeros(0))]
    samples = flat[np.random.default_rng(0).integers(flat.size, size=SAMPLES)]
    sums = [np.abs(part).sum(dtype="float64") for part in np.array_split(flat, STRETCHES)]
    return [Digest(array.shape, array.dtype, samples, np.array(sums))]


def _close(found: np.ndarray, expected: np.ndarray, tolerance: float) -> bool:
    if not tolerance:
        return np.array_equal(found, expected, equal_nan=True)
    found, expected = found.astype("complex128"), expected.astype("complex128")
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return np.allclose(found, expected, rtol=0, atol=tolerance * scale, equal_nan=True)


def check(
    found: list[Digest], expected: list[Digest], tolerance: float | None, exact_dtype: bool
) -> None:
    """A peer may have another dtype of the same size, as PyTorch has for unsigned sums."""
    for ours, right in zip(found, expected, strict=True):
        if ours.shape != right.shape:
            raise ValueError(f"the shape is {ours.shape}, not {right.shape}")
        if (
            ours.dtype != right.dtype
            if exact_dtype
            else ours.dtype.itemsize != right.dtype.itemsize
        ):
            raise ValueError(f"the dtype is {ours.dtype}, not {right.dtype}")
        allowed = TOLERANCES.get(right.dtype.name, 0) if tolerance is None else tolerance
        if not (
            _close(ours.samples, right.samples, allowed) and _close(ours.sums, right.sums, allowed)
        ):
            raise ValueError("the values are wrong")
