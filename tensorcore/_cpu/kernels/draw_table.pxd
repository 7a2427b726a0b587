from tensorcore._core.draw cimport Draw
from tensorcore._core.dtypes cimport N_DTYPES

cdef enum:
    BATCH = 512  # elements whose words are made together, and stay in the L1 cache
    N_DISTRIBUTIONS = 4

# Writes the draw's elements [first, first + n), where n <= BATCH and BATCH divides `first`.
ctypedef void (*DrawFn)(char* out, const Draw* draw, Py_ssize_t first, Py_ssize_t n) noexcept nogil


cdef struct DrawTable:
    DrawFn[N_DISTRIBUTIONS][N_DTYPES] fill
    # Shuffles first, ..., first + n - 1 into the int64s that the earlier calls left before `out`.
    DrawFn permute
