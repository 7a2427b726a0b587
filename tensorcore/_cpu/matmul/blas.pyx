"""Large floating-point products, in a private single-threaded OpenBLAS on our own threads.

NumPy's BLAS has a thread pool of its own, and two spinning pools ruin each other.
"""

from libc.limits cimport INT_MAX
from libc.stdlib cimport getenv
from posix.dlfcn cimport RTLD_LOCAL, RTLD_NOW, dlerror, dlopen, dlsym
from posix.stdlib cimport setenv, unsetenv

from tensorcore._core.dtypes cimport COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, N_DTYPES
from tensorcore._core.iteration cimport Cursor, seek
from tensorcore._core.limits cimport ceil_div, round_up
from tensorcore._cpu.interrupting cimport batch_count, run_interruptibly
from tensorcore._cpu.matmul.plan cimport *
from tensorcore._cpu.threads cimport threads_for

import importlib.util
import os

from tensorcore._cpu.isa import ISA

cdef enum:
    ROW_MAJOR = 101
    AS_IT_IS = 111
    TRANSPOSED = 112
    MOST_CALLERS = 64  # OpenBLAS has a fixed number of buffers

ctypedef void (*Sgemm)(
    int, int, int, int, int, int, float, char*, int, char*, int, float, char*, int
) noexcept nogil
ctypedef void (*Dgemm)(
    int, int, int, int, int, int, double, char*, int, char*, int, double, char*, int
) noexcept nogil
ctypedef void (*ComplexGemm)(
    int, int, int, int, int, int, void*, char*, int, char*, int, void*, char*, int
) noexcept nogil


cdef struct Matrix:
    int order
    int pitch


cdef struct Job:
    const Plan* plan
    DType dtype
    Matrix out
    Matrix left
    Matrix right
    Py_ssize_t n_pieces  # of each matrix


cdef (void*)[N_DTYPES] gemm
cdef int (*blas_threads)() noexcept nogil
blas_threads = NULL
# Our tiles keep up until packing both sides pays. BLAS knows more processors than our baseline.
cdef Py_ssize_t shortest_side = 160 if ISA == "baseline" else 640


cdef int load() except -1:
    global blas_threads
    # Importing the package would load the library globally, where it slows SciPy's down.
    spec = importlib.util.find_spec("scipy_openblas32")
    if spec is None:
        raise ImportError("matmul: the scipy-openblas32 package is not installed")
    path = os.fsencode(os.path.join(os.path.dirname(spec.origin), "lib", "libscipy_openblas.so"))
    # The library starts its threads as it loads.
    cdef const char* setting = getenv("OPENBLAS_NUM_THREADS")
    cdef bytes previous = <bytes>setting if setting else None
    setenv("OPENBLAS_NUM_THREADS", "1", 1)
    cdef void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL)
    if previous is None:
        unsetenv("OPENBLAS_NUM_THREADS")
    else:
        setenv("OPENBLAS_NUM_THREADS", previous, 1)
    if library == NULL:
        raise ImportError(f"matmul: cannot load OpenBLAS: {dlerror().decode()}")
    gemm[<int>FLOAT32] = dlsym(library, "scipy_cblas_sgemm")
    gemm[<int>FLOAT64] = dlsym(library, "scipy_cblas_dgemm")
    gemm[<int>COMPLEX64] = dlsym(library, "scipy_cblas_cgemm")
    gemm[<int>COMPLEX128] = dlsym(library, "scipy_cblas_zgemm")
    blas_threads = <int (*)() noexcept nogil>dlsym(library, "scipy_openblas_get_num_threads")
    return 0


cdef bint describe(Matrix* matrix, Stack stack, Py_ssize_t rows, Py_ssize_t columns) noexcept:
    """False if BLAS has no way to describe this layout."""
    if stack.column_stride == 1 and columns <= stack.row_stride <= INT_MAX:
        matrix[0] = Matrix(AS_IT_IS, stack.row_stride)
    elif stack.row_stride == 1 and rows <= stack.column_stride <= INT_MAX:
        matrix[0] = Matrix(TRANSPOSED, stack.column_stride)
    else:
        return False
    return max(rows, columns) <= INT_MAX


cdef void call_gemm(
    const Job* job, char* out, char* left, char* right, int m, int n
) noexcept nogil:
    cdef float[2] narrow_one = [1, 0]
    cdef double[2] one = [1, 0], zero = [0, 0]
    cdef int k = job.plan.depth
    a, b, function = job.left, job.right, gemm[job.dtype]
    if job.dtype == FLOAT32:
        (<Sgemm>function)(
            ROW_MAJOR, a.order, b.order, m, n, k, 1, left, a.pitch, right, b.pitch, 0, out,
            job.out.pitch,
        )
    elif job.dtype == FLOAT64:
        (<Dgemm>function)(
            ROW_MAJOR, a.order, b.order, m, n, k, 1, left, a.pitch, right, b.pitch, 0, out,
            job.out.pitch,
        )
    else:
        (<ComplexGemm>function)(
            ROW_MAJOR, a.order, b.order, m, n, k,
            <void*>narrow_one if job.dtype == COMPLEX64 else <void*>one,
            left, a.pitch, right, b.pitch, zero, out, job.out.pitch,
        )


cdef void run_pieces(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef const Job* job = <Job*>context
    cdef const Plan* plan = job.plan
    cdef Py_ssize_t longer = max(plan.rows, plan.columns), size = plan.sum_size, top, first
    cdef Py_ssize_t step = round_up(ceil_div(longer, job.n_pieces), 16)
    cdef Cursor cursor
    for task in range(begin, end):
        start, matrix = task % job.n_pieces * step, task // job.n_pieces
        length = min(step, longer - start)
        if length <= 0:
            continue
        seek(&plan.batch, &cursor, matrix // plan.count)
        matrix %= plan.count
        top = start if plan.rows == longer else 0
        first = start - top
        call_gemm(
            job,
            moved(plan.out.stack, matrix, top, first).data + cursor.offsets[<int>OUT] * size,
            moved(plan.left.stack, matrix, top, 0).data + cursor.offsets[<int>LEFT] * size,
            moved(plan.right.stack, matrix, 0, first).data + cursor.offsets[<int>RIGHT] * size,
            length if plan.rows == longer else plan.rows,
            plan.columns if plan.rows == longer else length,
        )


cdef bint multiply_in_blas(Plan* plan, DType dtype) except -1:
    """Do the product and return True, if it is one that BLAS does better."""
    if dtype < FLOAT32 or min(plan.rows, plan.columns, plan.depth) < shortest_side:
        return False
    cdef Job job
    job.plan, job.dtype = plan, dtype
    if plan.is_symmetric or plan.n_parts > 1 or not (
        describe(&job.out, plan.out.stack, plan.rows, plan.columns) and job.out.order == AS_IT_IS
        and describe(&job.left, plan.left.stack, plan.rows, plan.depth)
        and describe(&job.right, plan.right.stack, plan.depth, plan.columns)
    ):
        return False
    if blas_threads == NULL:
        load()
    cdef int n_threads = threads_for(plan.work)
    # Somebody else who uses the library may have given it threads. Their setting stays.
    if blas_threads() > 1 or n_threads > MOST_CALLERS:
        return False
    cdef Py_ssize_t n_matrices = plan.n_stacks * plan.count
    job.n_pieces = 1 if n_matrices % n_threads == 0 or n_matrices > 8 * n_threads else n_threads
    # Each piece packs one whole side again, so only very long products get more of them.
    job.n_pieces *= ceil_div(batch_count(plan.work, n_threads), n_matrices)
    run_interruptibly(run_pieces, &job, n_matrices * job.n_pieces, n_threads, plan.work)
    return True
