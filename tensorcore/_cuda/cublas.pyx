"""Hands floating-point matrix products to cuBLAS, if it is installed."""

from tensorcore._core.dtypes cimport (
    BFLOAT16,
    COMPLEX64,
    COMPLEX128,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    DType,
    itemsize_of,
    real_part,
)
from tensorcore._cuda.driver cimport Handle

import ctypes
import os

from tensorcore._core.errors import DeviceError

cdef enum:
    INT_LIMIT = 0x7fffffff
    COMPUTE_32F = 68  # true float32: not TF32
    COMPUTE_64F = 70
    DEFAULT_ALGORITHM = -1
    FULL_PRECISION_REDUCTION = 16  # half-precision products are rounded once, at the end

cdef dict DATA_TYPES = {
    <int>FLOAT16: 2, <int>BFLOAT16: 14, <int>FLOAT32: 0, <int>FLOAT64: 1, <int>COMPLEX64: 4,
    <int>COMPLEX128: 5,
}

ctypedef int (*Gemm)(
    Handle, int, int, int, int, int, const void*, const char*, int, int, long long, const char*,
    int, int, long long, const void*, char*, int, int, long long, int, int, int,
) noexcept nogil

cdef object library = None  # False if there is none
cdef Gemm gemm = NULL


# A matrix as column-major BLAS sees it.
cdef struct Matrix:
    bint transposed
    Py_ssize_t pitch  # 0 if BLAS cannot address it


def is_available():
    global library, gemm
    if library is None:
        from cuda import pathfinder
        try:
            path = pathfinder.load_nvidia_dynamic_lib("cublas").abs_path
        except pathfinder.DynamicLibNotFoundError:
            library = False
        else:
            found = ctypes.CDLL(path)
            address = ctypes.cast(found.cublasGemmStridedBatchedEx, ctypes.c_void_p).value
            gemm = <Gemm><size_t>address
            library = found
    return library is not False


cdef bint enabled = os.environ.get("TENSORCORE_CUBLAS") != "0"


cdef int check(int status) except -1:
    if status:
        library.cublasGetStatusString.restype = ctypes.c_char_p
        raise DeviceError(
            f"matmul: cuBLAS failed: {library.cublasGetStatusString(status).decode()}; "
            "TENSORCORE_CUBLAS=0 selects tensorcore's own kernel"
        )
    return 0


cdef int open_handle(Queue queue) except -1:
    handle = ctypes.c_void_p()
    check(library.cublasCreate_v2(ctypes.byref(handle)))
    check(library.cublasSetStream_v2(handle, ctypes.c_void_p(<size_t>queue.handle)))
    check(library.cublasSetMathMode(handle, <int>FULL_PRECISION_REDUCTION))
    queue.cublas = <Handle><size_t>handle.value
    return 0


cdef Matrix describe(const Space* space, int k, int rows, int columns) noexcept:
    cdef Py_ssize_t height = space.shape[rows], width = space.shape[columns]
    cdef Py_ssize_t down = space.strides[k][rows], across = space.strides[k][columns]
    if down == 1 and height <= across <= INT_LIMIT:
        return Matrix(False, across)
    if across == 1 and width <= down <= INT_LIMIT:
        return Matrix(True, down)
    return Matrix(False, 0)


cdef bint try_gemm(Queue queue, const Operand* operands, const Space* space) except -1:
    """Multiply over a space of axes (batch, m, n, k); False if cuBLAS is absent or cannot."""
    cdef DType dtype = operands[0].dtype
    cdef int first = 1, second = 2, rows = 1, columns = 2, depth = 3, data_type
    cdef float[2] one32 = [1, 0]
    cdef double[2] one64 = [1, 0], zero = [0, 0]
    cdef bint is_double = real_part(dtype) == FLOAT64
    if not enabled or dtype not in DATA_TYPES:
        return False
    if describe(space, 0, rows, columns).transposed:  # compute the transposed product
        first, second, rows, columns = second, first, columns, rows
    cdef Matrix out = describe(space, 0, rows, columns)
    cdef Matrix a = describe(space, first, rows, depth), b = describe(space, second, depth, columns)
    if not (out.pitch and a.pitch and b.pitch):
        return False
    for axis in range(4):
        if space.shape[axis] > INT_LIMIT:
            return False
    for k in range(3):  # our complex numbers may be aligned only as their parts are
        if space.strides[k][0] < 0 or <size_t>operands[k].data % itemsize_of(dtype):
            return False
    if not is_available():
        return False
    data_type = DATA_TYPES[dtype]
    with queue.context:
        if queue.cublas == NULL:
            open_handle(queue)
        check(gemm(
            queue.cublas, a.transposed, b.transposed,
            space.shape[rows], space.shape[columns], space.shape[depth],
            <void*>one64 if is_double else <void*>one32,
            operands[first].data, data_type, a.pitch, space.strides[first][0],
            operands[second].data, data_type, b.pitch, space.strides[second][0],
            zero, operands[0].data, data_type, out.pitch, space.strides[0][0],
            space.shape[0], COMPUTE_64F if is_double else COMPUTE_32F, DEFAULT_ALGORITHM,
        ))
    return True
