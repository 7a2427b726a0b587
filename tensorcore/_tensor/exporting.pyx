"""Shows a tensor's memory through the buffer protocol and as a NumPy array."""

from cpython.buffer cimport (
    PyBUF_ANY_CONTIGUOUS,
    PyBUF_C_CONTIGUOUS,
    PyBUF_F_CONTIGUOUS,
    PyBUF_FORMAT,
    PyBUF_ND,
    PyBUF_STRIDES,
    PyBUF_WRITABLE,
)
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from tensorcore._core.dtypes cimport BFLOAT16, itemsize_of
from tensorcore._core.layout cimport Layout, dense_layout
from tensorcore._core.limits cimport mul_overflows
from tensorcore._core.ndarrays cimport as_ndarray, require_host
from tensorcore._core.view cimport READ, SHARE, acquire
from tensorcore._ops.copying cimport to_host

# By dtype. "l" is what NumPy reads back as int64 on 64-bit Linux.
cdef list FORMATS = b"? b B h H i I l L e - f d Zf Zd".split()


cdef inline bint asks(int flags, int request) noexcept:
    return flags & request == request


cdef int check_request(View x, int flags) except -1:
    cdef Layout layout = x.layout
    require_host("buffer", x)
    if asks(flags, PyBUF_WRITABLE) and x.read_only:
        raise BufferError("buffer: a writable one was asked for, but the tensor is read-only")
    if asks(flags, PyBUF_FORMAT) and x.dtype == BFLOAT16:
        raise BufferError("buffer: the protocol has no format for bfloat16; use numpy() or DLPack")
    if asks(flags, PyBUF_C_CONTIGUOUS) or not asks(flags, PyBUF_STRIDES):
        wanted, has_it = "C-contiguous", layout.is_c_contiguous
    elif asks(flags, PyBUF_F_CONTIGUOUS):
        wanted, has_it = "Fortran-contiguous", layout.is_f_contiguous
    else:
        wanted = "contiguous"
        has_it = (
            layout.is_c_contiguous
            or layout.is_f_contiguous
            or not asks(flags, PyBUF_ANY_CONTIGUOUS)
        )
    if not has_it:
        raise BufferError(f"buffer: a {wanted} one was asked for, but the tensor has {layout!r}")
    return 0


cdef int export_buffer(View x, Py_buffer* buffer, int flags) except -1:
    """The buffer keeps `x` alive, and with it the shape that it points to."""
    cdef Layout layout = x.layout
    check_request(x, flags)
    buffer.buf = acquire("buffer", x, SHARE)
    buffer.itemsize, buffer.readonly = itemsize_of(x.dtype), x.read_only
    if mul_overflows(layout.size, buffer.itemsize, &buffer.len):
        raise BufferError(f"buffer: shape {layout.shape_tuple()} is too large")
    buffer.ndim = layout.ndim if asks(flags, PyBUF_ND) else 1
    buffer.format = NULL
    buffer.shape = NULL
    buffer.strides = NULL
    buffer.suboffsets = NULL
    buffer.internal = NULL
    if asks(flags, PyBUF_FORMAT):
        buffer.format = <bytes>FORMATS[x.dtype]
    if asks(flags, PyBUF_ND) and layout.ndim:
        buffer.shape = layout.shape
    if asks(flags, PyBUF_STRIDES) and layout.ndim:
        if layout.is_c_contiguous or layout.is_f_contiguous:
            # Consumers may test contiguity on every stride, even those that mean nothing.
            layout = dense_layout(
                layout.ndim,
                layout.shape,
                asks(flags, PyBUF_F_CONTIGUOUS) or not layout.is_c_contiguous,
            )
        buffer.internal = PyMem_Malloc(layout.ndim * sizeof(Py_ssize_t))
        if buffer.internal == NULL:
            raise MemoryError()
        buffer.strides = <Py_ssize_t*>buffer.internal
        for axis in range(layout.ndim):
            mul_overflows(layout.strides[axis], buffer.itemsize, &buffer.strides[axis])
    buffer.obj = x
    return 0


cdef void release_buffer(Py_buffer* buffer) noexcept:
    PyMem_Free(buffer.internal)


cdef object to_numpy(str name, View x):
    """An array on the same memory, which is writable if the tensor is."""
    return as_ndarray(name, x, SHARE)


cdef object to_numpy_scalar(View x):
    return as_ndarray("item", to_host(x), READ)[()]
