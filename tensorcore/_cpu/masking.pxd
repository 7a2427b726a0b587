from libc.stdint cimport int64_t

from tensorcore._core.view cimport View
from tensorcore._cpu.kernels.lane_tables cimport Scaling

cdef enum:
    MAX_CHUNKS = 256


# Where the true elements of each chunk of a mask go.
cdef struct Tally:
    Py_ssize_t total
    int n_chunks
    int n_threads
    Py_ssize_t[MAX_CHUNKS + 1] starts


# All these views are on the host and have no gaps. They are paired in memory order.
cdef int count_true(Tally* tally, View mask, Py_ssize_t itemsize) except -1
cdef int write_chosen(View out, View source, View mask, const Tally* tally) except -1
cdef int fill_chosen(View target, View value, View mask) except -1
cdef int find_bounds(View indices, int64_t* least, int64_t* most) except -1
cdef bint scale_indices(View out, View earlier, View indices, Scaling scaling) except -1
cdef int divide_positions(View quotients, View positions, Py_ssize_t divisor) except -1
cdef int repeat_elements(View out, View source, View ends) except -1
