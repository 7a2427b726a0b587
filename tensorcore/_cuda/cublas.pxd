from tensorcore._core.iteration cimport Space
from tensorcore._core.program cimport Operand
from tensorcore._cuda.context cimport Queue


cdef bint try_gemm(Queue queue, const Operand* operands, const Space* space) except -1
