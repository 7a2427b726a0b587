from tensorcore._core.program cimport Program


cdef int run_map(Program* program) except -1
