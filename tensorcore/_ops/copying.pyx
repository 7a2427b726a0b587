"""Copies between layouts, dtypes and devices."""

from libc.string cimport memcpy

from tensorcore._core.backend cimport backend_of, find_backend
from tensorcore._core.dtypes cimport BOOL, is_complex, itemsize_of
from tensorcore._core.layout cimport SCALAR_LAYOUT, Layout, blank_layout
from tensorcore._core.numbers cimport load_number
from tensorcore._core.ops cimport COPY_LOOPS
from tensorcore._core.view cimport (
    INLINE,
    READ,
    acquire,
    address_of,
    is_fusing,
    new_scalar,
    new_view,
    on_host,
)
from tensorcore._ops.launch cimport fill_new, write_into
from tensorcore._ops.pending cimport defer, write_fused
from tensorcore._ops.results cimport layout_like, new_result, new_tensor, scalar_of

import warnings

from numpy.exceptions import ComplexWarning

cdef enum:
    SMALL_COPY = 32768  # bytes


cdef int warn_if_lossy(str name, DType source, DType target) except -1:
    if is_complex(source) and not is_complex(target) and target != BOOL:
        warnings.warn(f"{name}: casting to real discards the imaginary part", ComplexWarning)
    return 0


cdef View convert(str name, View source, DType dtype, Py_UCS4 order):
    """A writable copy on the same device."""
    warn_if_lossy(name, source.dtype, dtype)
    cdef View copy = new_tensor(backend_of(source), layout_like(source.layout, order), dtype)
    cdef Py_ssize_t nbytes = copy.storage.nbytes
    cdef bint has_same_bytes = copy.layout is source.layout and dtype == source.dtype
    if has_same_bytes and nbytes < SMALL_COPY and on_host(copy):
        memcpy(address_of(copy), acquire(name, source, READ), nbytes)
    else:
        fill_new(name, COPY_LOOPS[dtype], copy, (source,))
    return copy


cdef View convert_lazily(str name, View source, DType dtype, Py_UCS4 order):
    """As convert, but the copy may be pending."""
    if is_fusing and is_complex(source.dtype) <= is_complex(dtype):
        layout = layout_like(source.layout, order)
        copy = defer(backend_of(source), COPY_LOOPS[dtype], layout, (source,))
        if copy is not None:
            return copy
    return convert(name, source, dtype, order)


cdef View convert_scalar(str name, View source, DType dtype):
    """A Scalar with the value of a tensor that has no axes."""
    warn_if_lossy(name, source.dtype, dtype)
    cdef View copy = new_result(backend_of(source), SCALAR_LAYOUT, dtype)
    fill_new(name, COPY_LOOPS[dtype], copy, (source,))
    return copy


cdef View in_dtype(str name, View source, DType dtype):
    """The tensor itself if it has that dtype, or else a copy that does. A Scalar stays one."""
    if source.dtype == dtype:
        return source
    if source.is_scalar:
        return convert_scalar(name, source, dtype)
    return convert(name, source, dtype, "K")


cdef View to_backend(View source, Backend backend):
    """The tensor itself if it is there already, or else a writable copy."""
    if backend_of(source) is backend:
        return source
    if not (source.layout.is_c_contiguous or source.layout.is_f_contiguous):
        source = convert("to_device", source, source.dtype, "K")
        layout = source.layout
    else:
        layout = layout_like(source.layout, "K")
    cdef View target = new_tensor(backend, layout, source.dtype)
    if source.storage is INLINE:
        fill_new("to_device", COPY_LOOPS[source.dtype], target, (source,))
    elif layout.size:
        (backend if on_host(source) else backend_of(source)).transfer(target, source, True)
    return target


cdef View to_host(View source):
    return source if on_host(source) else to_backend(source, find_backend(None))


cdef int assign(str name, View target, View source) except -1:
    """Broadcast and cast as `target[...] = source` does, which drops extra leading axes of 1."""
    cdef int extra = 0
    warn_if_lossy(name, source.dtype, target.dtype)
    while source.layout.ndim - extra > target.layout.ndim and source.layout.shape[extra] == 1:
        extra += 1
    if extra:
        source = new_view(source.storage, source.layout.select((0,) * extra), source.dtype, True)
    if is_fusing and write_fused(name, COPY_LOOPS[target.dtype], target, (source,)):
        return 0
    return write_into(name, COPY_LOOPS[target.dtype], target, (source,))


cdef int initialize(str name, View target, object number) except -1:
    """Fill a tensor, or a Scalar, that nobody else has seen yet."""
    cdef View value = scalar_of(name, number, target.dtype)
    return fill_new(name, COPY_LOOPS[target.dtype], target, (value,))


cdef View read_scalar(View source, Py_ssize_t offset):
    """The element that lies `offset` elements from the first, as a Scalar on the same device."""
    cdef Py_ssize_t itemsize = itemsize_of(source.dtype)
    cdef Layout layout
    cdef View scalar
    if not on_host(source):
        layout = blank_layout(0)
        layout.offset = source.layout.offset + offset
        scalar = new_view(source.storage, layout.seal(), source.dtype, True)
        return convert_scalar("indexing", scalar, source.dtype)
    cdef char* element = acquire("indexing", source, READ) + offset * itemsize
    scalar = new_scalar(INLINE, source.dtype)
    if itemsize == 8:  # a constant size compiles to one move
        memcpy(address_of(scalar), element, 8)
    else:
        memcpy(address_of(scalar), element, itemsize)
    return scalar


cdef object read_number(View source):
    """The value of a tensor with one element, on any device."""
    if not on_host(source):
        source = to_host(source)
    return load_number(acquire("item", source, READ), source.dtype)
