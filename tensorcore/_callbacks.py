"""Tensors whose elements come from a Python function."""

import itertools
from collections.abc import Callable
from typing import Any

from tensorcore._core.backend import backend_for
from tensorcore._core.dtypes import as_dtype
from tensorcore._core.errors import DeviceError
from tensorcore._core.layout import Layout
from tensorcore._cpu.allocators import use_allocator
from tensorcore._dtype_functions import result_type
from tensorcore._grids import broadcast_shapes
from tensorcore._tensor.creation import asarray, empty
from tensorcore._tensor.manipulation import broadcast_to
from tensorcore._tensor.spacing import arange
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DeviceLike, DTypeLike, Integers, TensorLike

_BATCH = 8192  # elements that exist as Python numbers at a time


def _numbers(name: str, results: list[Any], dtype: DTypeLike) -> Tensor:
    try:
        with use_allocator(None):
            values = asarray(results, dtype)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: the function must return numbers: {error}") from None
    if values.ndim != 1:
        raise ValueError(f"{name}: the function must return numbers, not shape {values.shape[1:]}")
    return values


def map(fn: Callable[..., Any], /, *tensors: TensorLike, dtype: DTypeLike = None) -> Tensor:
    """Call `fn` on Python numbers, once for each broadcast element in row-major order.

    The results take `dtype`, by default the one that the inputs promote to.

    >>> tc.map(max, tc.arange(4), 2)
    Tensor([2, 2, 2, 3])
    """
    if not callable(fn) or not tensors:
        raise TypeError("map: expected a function and at least one tensor")
    with use_allocator(None):
        views = [asarray(x)[...] for x in tensors]
        on_some_device = [
            view for x, view in zip(tensors, views, strict=True)
            if view.needs_mapping or (view.ndim and not isinstance(x, (list, tuple, range)))
        ]  # fmt: skip
        devices = sorted({str(view.device) for view in on_some_device}) or ["cpu"]
        if len(devices) > 1:
            raise DeviceError(
                f"map: operands are on {' and '.join(devices)}; move one with to_device()"
            )
        shape = broadcast_shapes(*[view.shape for view in views])
        inputs = [broadcast_to(view.to_device("cpu"), shape).ravel() for view in views]
    if dtype is None:
        pairs = zip(tensors, views, strict=True)
        dtype = result_type(*[x if type(x) in (int, float, complex) else v for x, v in pairs])
    out = empty(inputs[0].size, dtype, device=devices[0])
    for start in range(0, out.size, _BATCH):
        batch = slice(start, start + _BATCH)
        results = [fn(*row) for row in zip(*[x[batch].tolist() for x in inputs], strict=True)]
        out[batch].copy_from(_numbers("map", results, dtype))
    return out.reshape(shape) if shape else out[0]


def from_shape_fn(
    shape: Integers,
    fn: Callable[[tuple[int, ...]], Any],
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
) -> Tensor:
    """Call `fn(index)` once for each element, in row-major order. The results imply the dtype.

    >>> tc.from_shape_fn((2, 2), sum)
    Tensor([[0, 1],
            [1, 2]])
    """
    layout, device = Layout(shape), backend_for(device).device
    dtype = None if dtype is None else as_dtype(dtype)
    with use_allocator(None):
        empty(layout.shape, dtype)  # a size that memory cannot hold fails now, not after hours
    indices = itertools.product(*[range(length) for length in layout.shape]) if layout.size else ()
    values = _numbers("from_shape_fn", [fn(index) for index in indices], dtype)
    return asarray(values.reshape(layout.shape), device=device, copy=True)


def fromfunction(
    function: Callable[..., Any],
    shape: Integers,
    *,
    dtype: DTypeLike = float,
    device: DeviceLike | None = None,
    **options: Any,
) -> Any:
    """Call `function` once, with one tensor for each axis that holds the indices along it.

    >>> tc.fromfunction(lambda row, column: row + column, (2, 2))
    Tensor([[0., 1.],
            [1., 2.]])
    """
    lengths = Layout(shape).shape
    grids = [empty(lengths, dtype, device=device) for _ in lengths]
    for axis, grid in enumerate(grids):
        if grid.size:
            grid.swapaxes(axis, -1)[...] = arange(lengths[axis], device=device)
    return function(*grids, **options)
