"""Reaching a tensor's elements from Python code."""

import operator
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from tensorcore._core.errors import ReadOnlyError
from tensorcore._cpu.allocators import use_allocator
from tensorcore._tensor.read_only import as_read_only_tensor
from tensorcore._tensor.tensor import Tensor, add_attributes
from tensorcore._tensor.transfers import copy_from, copy_to
from tensorcore._typing import Integers


def get(self: Tensor, index: Integers, default: Any = None) -> Any:
    """The element at `index` as a Python number, or `default` if the index is out of range.

    >>> tc.arange(3).get(-1), tc.arange(3).get(3, "none")
    (2, 'none')
    """
    given: Any = index
    is_several = isinstance(given, (tuple, list)) or getattr(given, "ndim", 0) > 0
    try:
        position = tuple(map(operator.index, given if is_several else (given,)))
    except TypeError:
        raise TypeError(f"get: expected one integer per axis, got {index!r}") from None
    view = self[...] if self.is_dynamic else self
    if len(position) != view.ndim:
        raise IndexError(f"get: index {position} does not fit shape {view.shape}")
    try:
        return view[position].item()
    except IndexError:
        return default


def access(self: Tensor, mode: str = "rw") -> AbstractContextManager[np.ndarray]:
    """A `with` block over a NumPy array of the elements, which is read-only for mode "r".

    A GPU's elements are copied to the host and, for "rw", back if the block raises nothing.
    """
    if mode not in ("r", "rw"):
        raise ValueError(f"access: mode must be 'r' or 'rw', not {mode!r}")
    if mode == "rw" and not self.flags.writeable:
        raise ReadOnlyError(f"access: the tensor of shape {self.shape} is read-only; use mode 'r'")
    return _on_host(self, mode == "rw")


@contextmanager
def _on_host(tensor: Tensor, writable: bool) -> Iterator[np.ndarray]:
    with use_allocator(None):
        view = tensor[...]
        host = view.to_device("cpu")
    yield (host if writable else as_read_only_tensor(host)).numpy()
    if writable and view.needs_mapping:
        view.copy_from(host)


add_attributes(Tensor, access=access, copy_from=copy_from, copy_to=copy_to, get=get)
