"""The rest of ndarray's methods and attributes, and what other libraries look for in an array."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import numpy as np

from tensorcore import _dask, _grids, _inspection
from tensorcore._core.storage import Storage
from tensorcore._tensor import cumulative, ordering, selection
from tensorcore._tensor.fallback import call_in_numpy
from tensorcore._tensor.tensor import Tensor, add_attributes


class FlatIterator:
    """`Tensor.flat`: the elements in row-major order, to iterate over, index and assign to."""

    def __init__(self, base: Tensor) -> None:
        self.base = base
        self.index = 0
        is_line = base.ndim > 0 and base.layout.is_c_contiguous and not base.is_dynamic
        self._line = base.reshape(-1) if is_line else None

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Tensor]:
        """As `next` does, and sharing its position, but quicker."""
        line, size = self._line, self.base.size
        while (position := self.index) < size:
            self.index += 1
            yield self.base[self._coords_of(position)] if line is None else line[position]

    def __next__(self) -> Tensor:
        if self.index >= self.base.size:
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    @property
    def coords(self) -> tuple[int, ...]:
        return self._coords_of(self.index)

    def _coords_of(self, position: int) -> tuple[int, ...]:
        coords = []
        for length in reversed(self.base.shape):
            position, coord = divmod(position, max(length, 1))
            coords.append(coord)
        return tuple(reversed(coords))

    def _is_position(self, key: Any) -> bool:
        return type(key) is int and -self.base.size <= key < self.base.size

    def __getitem__(self, key: Any) -> Tensor:
        if self._is_position(key):
            return self.base[self._coords_of(key)] if self._line is None else self._line[key]
        if self.base.needs_mapping:
            return self.base.reshape(-1)[key].copy()
        chosen: Tensor = call_in_numpy(_read_flat, self.base, key)
        return chosen

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._is_position(key):
            self.base[self._coords_of(key)] = value
        else:
            _require_writable(self.base)
            call_in_numpy(_write_flat, self.base, key, value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.base.ravel(), dtype, copy=copy)

    def copy(self) -> Tensor:
        return self.base.flatten()


def _read_flat(array: Any, key: Any) -> Any:
    return array.flat[key]


def _write_flat(array: Any, key: Any, value: Any) -> None:
    array.flat[key] = value


def _require_writable(x: Tensor) -> None:
    """NumPy would write to a copy of a Scalar, and say nothing."""
    if not x.flags.writeable:
        x[...] = x  # raises ReadOnlyError


def _set_flat(self: Tensor, value: Any) -> None:
    FlatIterator(self)[:] = value


def _base(self: Tensor) -> Storage | None:
    """None if the tensor was made together with its memory, and otherwise its storage."""
    return None if self.flags.owndata else self.storage


def _through_numpy(name: str, writes: bool = False) -> Callable[..., Any]:
    def on_array(array: Any, /, *args: Any, **options: Any) -> Any:
        return getattr(array, name)(*args, **options)

    def method(self: Tensor, /, *args: Any, **options: Any) -> Any:
        if writes:
            _require_writable(self)
        return call_in_numpy(on_array, self, *args, **options)

    on_array.__name__ = method.__name__ = method.__qualname__ = name
    method.__doc__ = f"`numpy.ndarray.{name}`, on a view of a host tensor."
    return method


def _array_interface(self: Tensor) -> dict[str, Any]:
    """Pillow reads this. Where it is missing, NumPy goes on to `__array__`."""
    if self.needs_mapping or self.dtype.kind == "V":
        raise AttributeError(f"a {self.dtype} tensor on {self.device} has no __array_interface__")
    return dict(self.numpy().__array_interface__)


def _arrow_array(self: Tensor, type: Any = None) -> Any:
    """What `pyarrow.array` calls; contiguous numbers are shared."""
    return import_module("pyarrow").array(self.numpy(), type)


def add_to_tensor() -> None:
    add_attributes(
        Tensor,
        __array_interface__=property(_array_interface),
        __array_namespace__=_inspection.array_namespace,
        __arrow_array__=_arrow_array,
        __dask_tokenize__=_dask.tokenize,
        __sizeof__=_dask.size_in_bytes,
        base=property(_base),
        ctypes=property(lambda self: self.numpy().ctypes, doc="As `numpy.ndarray.ctypes`."),
        flat=property(FlatIterator, _set_flat, doc="The elements in row-major order."),
        trace=_grids.trace,
        argsort=ordering.argsort,
        compress=selection.compress_method,
        cumprod=cumulative.cumprod,
        cumsum=cumulative.cumsum,
        nonzero=selection.nonzero,
        repeat=selection.repeat,
        searchsorted=ordering.searchsorted,
        sort=ordering.sort_in_place,
        take=selection.take,
        **{name: _through_numpy(name) for name in ("argpartition", "byteswap", "choose", "tofile")},
        **{name: _through_numpy(name, writes=True) for name in ("partition", "put")},
    )
