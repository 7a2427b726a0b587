"""What all formats share: checking what is to be saved, and moving elements as raw bytes."""

import math
import mmap
from collections.abc import Mapping
from io import BufferedIOBase, RawIOBase
from typing import Any, Literal, NamedTuple

import numpy as np

from tensorcore._core.dtypes import holds_dtype
from tensorcore._core.layout import Layout
from tensorcore._tensor.creation import asarray, empty
from tensorcore._tensor.read_only import as_read_only_tensor
from tensorcore._tensor.tensor import Tensor

# A compressed stream reads through a buffer of its own, which should stay in the cache.
_PIECE_BYTES = 1 << 19
_BYTE = np.dtype(np.uint8)


def named_entries(x: Any, suffix: str) -> dict[str, Any]:
    if not isinstance(x, Mapping):
        raise ValueError(
            f"save: a {suffix} file holds a dict, not one {type(x).__name__}; give it a name, or "
            "use .npy for one tensor"
        )
    for name in x:
        if not isinstance(name, str):
            raise TypeError(f"save: the names of tensors must be strings, not {name!r}")
    return dict(x)


def as_tensor(x: Any, label: str) -> Tensor:
    """A view that no resize can change."""
    try:
        return asarray(x)[...]
    except TypeError as error:
        raise TypeError(f"save: {label} is not a tensor: {error}") from None


def bytes_of(tensor: Tensor, order: str) -> memoryview:
    return tensor.ravel(order).to_device("cpu").view(_BYTE).data


def map_file(file: BufferedIOBase | RawIOBase) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class Payload(NamedTuple):
    """The elements of one tensor in a file."""

    shape: tuple[int, ...]
    dtype: np.dtype  # of either byte order
    order: Literal["C", "F"]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def check(self, available: int) -> None:
        """Before any memory is allocated on a header's word."""
        if not holds_dtype(self.dtype):
            raise ValueError(f"it has dtype {self.dtype}, and tensors hold booleans and numbers")
        Layout(self.shape)
        if self.nbytes > available:
            raise ValueError(
                f"shape {self.shape} of {self.dtype} needs {self.nbytes} bytes, but the data end "
                f"after {available}"
            )

    def read(self, file: BufferedIOBase | RawIOBase, *, in_pieces: bool = False) -> Tensor:
        tensor = empty(self.shape, self.dtype, self.order)
        done = 0 if in_pieces or self.order == "F" else file.readinto(tensor) or 0
        rest = memoryview(b"") if done == tensor.nbytes else bytes_of(tensor, self.order)[done:]
        while rest:
            count = file.readinto(rest[:_PIECE_BYTES] if in_pieces else rest)
            if not count:
                raise ValueError(f"the data end {len(rest)} bytes early")
            rest = rest[count:]
        if not self.dtype.isnative:
            tensor.numpy().byteswap(inplace=True)
        return tensor

    def map(self, pages: mmap.mmap, start: int) -> Tensor:
        """Byte-swapped and misaligned elements are copied."""
        elements = np.frombuffer(memoryview(pages)[start : start + self.nbytes], self.dtype)
        return as_read_only_tensor(elements.reshape(self.shape, order=self.order))
