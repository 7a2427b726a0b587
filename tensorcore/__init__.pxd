# The interface for Cython extensions; see docs/extensions.md.
#
# Of a Tensor, an extension may read `layout`, `dtype` and `read_only`; of a Layout, `ndim`, `size`,
# `offset`, `shape[axis]`, `strides[axis]` and the contiguity flags. All count elements.

from tensorcore._core.dtypes cimport (
    BFLOAT16,
    BOOL,
    COMPLEX64,
    COMPLEX128,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    DType,
    dtype_name,
    itemsize_of,
)
from tensorcore._core.iteration cimport Cursor, StridedIterator
from tensorcore._core.layout cimport Layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.ndarrays cimport require_host
from tensorcore._core.view cimport READ, WRITE, Access, acquire, on_host
from tensorcore._cpu.threads cimport RangeFn, parallel_for, threads_for
from tensorcore._tensor.importing cimport as_view
from tensorcore._tensor.tensor cimport Tensor


cdef inline Tensor as_tensor(str name, object data):
    """What tc.asarray takes, as a tensor whose layout and memory cannot change while it is held."""
    return <Tensor>as_view(name, data)


cdef inline void* host_data(str name, Tensor tensor, DType dtype, Access access) except? NULL:
    """acquire(), once it is sure that the host may use the address for elements of `dtype`."""
    if tensor is None or tensor.is_dynamic:
        raise TypeError(f"{name}: expected a tensor of fixed shape; pass it through as_tensor()")
    require_host(name, tensor)
    if tensor.dtype != dtype:
        raise TypeError(
            f"{name}: expected dtype {dtype_name(dtype)}, got {dtype_name(tensor.dtype)}"
        )
    return acquire(name, tensor, access)


# Unchecked distances from the first element. The rank is fixed, so they compile to plain pointer
# arithmetic.

cdef inline Py_ssize_t offset_2d(Layout layout, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return i * layout.strides[0] + j * layout.strides[1]


cdef inline Py_ssize_t offset_3d(
    Layout layout, Py_ssize_t i, Py_ssize_t j, Py_ssize_t k
) noexcept nogil:
    return offset_2d(layout, i, j) + k * layout.strides[2]
