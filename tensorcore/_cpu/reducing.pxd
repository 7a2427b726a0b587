from tensorcore._core.program cimport Program, Reduction


cdef int run_reduce(Program* program, const Reduction* reduction) except -1
