"""The CUDA array interface, version 3, in both directions."""

from tensorcore._core.backend cimport Backend, backend_of, find_backend
from tensorcore._core.dtypes cimport NO_DTYPE, DType, itemsize_of, match_dtype, numpy_dtype_of
from tensorcore._core.layout cimport Layout, dense_layout
from tensorcore._core.storage cimport borrowed_storage
from tensorcore._core.view cimport SHARE, acquire, new_view, on_host
from tensorcore._ops.results cimport new_tensor

import numpy as np

from tensorcore._core.errors import UnsupportedDataError


cdef dict export_interface(View x):
    if on_host(x):
        raise AttributeError("__cuda_array_interface__: the tensor is on the cpu")
    address = <size_t>acquire("__cuda_array_interface__", x, SHARE)
    backend = backend_of(x)
    backend.lend(x, -1)  # here the consumer does the waiting
    strides = [<object>itemsize_of(x.dtype) * stride for stride in (<object>x.layout).strides]
    return {
        "version": 3,
        "shape": x.layout.shape_tuple(),
        "typestr": numpy_dtype_of(x.dtype).str,
        "data": (address if x.layout.size else 0, x.read_only),
        "strides": None if x.layout.is_c_contiguous else tuple(strides),
        "stream": backend.stream_number(),
    }


cdef View import_interface(str name, object producer, object interface):
    from tensorcore._cuda.backend import device_of

    described = np.dtype(interface["typestr"])
    cdef DType dtype = match_dtype(described)
    if dtype == NO_DTYPE or interface.get("mask") is not None:
        what = f"dtype {described}" if dtype == NO_DTYPE else "a mask"
        raise UnsupportedDataError(f"{name}: got a CUDA array with {what}, which no tensor holds")
    shape, strides, stream = interface["shape"], interface.get("strides"), interface.get("stream")
    address, read_only = interface["data"]
    cdef Layout layout = Layout(shape, strides and [step // described.itemsize for step in strides])
    if layout.size == 0:
        return new_tensor(find_backend("cuda"), dense_layout(layout.ndim, layout.shape), dtype)
    steps = [step for length, step in zip(shape, strides or ()) if length > 1]
    if (
        not described.isnative
        or address % described.alignment
        or any([step % described.itemsize for step in steps])
    ):
        raise ValueError(
            f"{name}: a CUDA array of dtype {described.str} at {address:#x} with strides {strides} "
            "is byte-swapped or misaligned"
        )
    if stream is not None and stream <= 0:
        raise ValueError(f"{name}: {stream} is no CUDA stream; the legacy default stream is 1")
    cdef Backend backend = find_backend(device_of(address))
    if stream is not None:
        backend.wait_for_stream(stream)
    layout = Layout(shape, (<object>layout).strides, offset=-layout.low)
    lowest = address - <object>layout.offset * described.itemsize
    storage = borrowed_storage(
        backend.device, <char*><size_t>lowest, <object>layout.high * described.itemsize, producer
    )
    return new_view(storage, layout, dtype, read_only or layout.may_repeat_elements())
