from tensorcore._core.program cimport Program, Reduction
from tensorcore._cuda.context cimport Queue


cdef int map_program(Queue queue, Program* program) except -1
cdef int reduce_program(Queue queue, Program* program, const Reduction* reduction) except -1
