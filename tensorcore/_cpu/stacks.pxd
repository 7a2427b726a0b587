from tensorcore._core.iteration cimport Space
from tensorcore._cpu.kernels.stack_loop cimport StackFn

cdef enum:
    MOST_STACKED = 4  # operands


cdef struct StackLoop:
    StackFn function
    void* data


# The arguments of a StackFn, for items that fill a Space whose strides count bytes. The number of
# items and the steps between them are left for run_stack() to fill in.
cdef struct Arguments:
    (char*)[MOST_STACKED] operands
    Py_ssize_t[4] lengths
    Py_ssize_t[3 * MOST_STACKED] steps


cdef StackLoop numpy_loop(object gufunc, str types) except *
cdef StackLoop factoring_loop(str name, bint is_complex) except *
cdef bint run_stack(StackLoop loop, Arguments* given, Space* items, double nanoseconds) except -1
