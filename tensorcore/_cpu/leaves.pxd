from tensorcore._core.iteration cimport Space
from tensorcore._core.program cimport Program, Reduction
from tensorcore._cpu.blocks cimport Plan


# Which way a leaf is reduced.
cdef enum Direction:
    ALONG  # each row gives a result
    ACROSS  # each column does
    BOTH_WAYS  # its rows are packed into one


cdef int put_kept_axes_first(Space* space) noexcept
cdef Direction choose_leaf(
    Plan* plan, Program* program, const Reduction* reduction, int n_kept, Py_ssize_t state_size,
    bint is_pair,
) noexcept
