"""How tensors are pickled: their own elements only, never the rest of their storage."""

import math
from pickle import PickleBuffer
from typing import Any

from tensorcore._core.dtypes import as_dtype
from tensorcore._core.layout import Layout
from tensorcore._cpu.allocators import use_allocator
from tensorcore._tensor.creation import asarray, empty
from tensorcore._tensor.dynamic import DynamicTensor
from tensorcore._tensor.manipulation import broadcast_to
from tensorcore._tensor.read_only import as_read_only_tensor, read_only_tensor
from tensorcore._tensor.scalar import Scalar
from tensorcore._tensor.tensor import Tensor, add_attributes

_KINDS = ("writable", "read-only", "dynamic", "scalar")


def _kind_of(tensor: Tensor) -> str:
    if isinstance(tensor, Scalar):
        return "scalar"
    if tensor.is_dynamic:
        return "dynamic"
    return "writable" if tensor.flags.writeable else "read-only"


def reduce_tensor(self: Tensor, protocol: int) -> tuple[Any, ...]:
    with use_allocator(None):
        view = self[...]  # which no resize can change
        if view.size and 0 in view.layout.strides:
            distinct = view[tuple(slice(None if step else 1) for step in view.layout.strides)]
            if distinct.size < view.size:
                return rebuild_broadcast, (distinct, view.shape)
        order = "F" if view.layout.is_f_contiguous and not view.layout.is_c_contiguous else "C"
        raw = view.ravel(order).to_device("cpu").view("uint8")
    kind = _kind_of(self)
    if protocol < 5 or kind == "scalar":
        data: bytes | PickleBuffer = raw.tobytes()
    else:
        data = PickleBuffer(as_read_only_tensor(raw).data if kind == "read-only" else raw.data)
    return rebuild_tensor, (kind, view.dtype.name, view.shape, order, str(view.device), data)


# Pickles name these two functions, so their names and arguments must stay as they are.


def rebuild_broadcast(distinct: Tensor, shape: tuple[int, ...]) -> Tensor:
    return broadcast_to(distinct, shape)


def rebuild_tensor(
    kind: str, dtype_name: str, shape: tuple[int, ...], order: str, device: str, data: Any
) -> Tensor:
    """Shares `data` where it can, as out-of-band buffers expect."""
    dtype, shape = as_dtype(dtype_name), Layout(shape).shape
    if kind not in _KINDS or order not in ("C", "F") or (kind == "scalar" and shape):
        raise ValueError(f"unpickling: no {kind!r} tensor has shape {shape} and order {order!r}")
    raw = PickleBuffer(data).raw()
    if raw.nbytes != math.prod(shape) * dtype.itemsize:
        raise ValueError(
            f"unpickling: {raw.nbytes} bytes do not fit shape {shape} and dtype {dtype}"
        )
    elements = asarray(raw)
    must_write = kind in ("writable", "dynamic") and device == "cpu"
    if elements.data_ptr % dtype.alignment or (raw.readonly and must_write):
        elements = elements.copy()
    tensor = elements.view(dtype).reshape(shape, order=order) if raw else empty(shape, dtype)
    if kind == "read-only":
        protect = read_only_tensor if isinstance(data, bytes) else as_read_only_tensor
        return protect(tensor, device=device)
    tensor = tensor.to_device(device)
    if kind == "dynamic":
        return DynamicTensor(tensor)
    return tensor[()] if kind == "scalar" else tensor


add_attributes(Tensor, __reduce_ex__=reduce_tensor)
