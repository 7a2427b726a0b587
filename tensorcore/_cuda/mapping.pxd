from tensorcore._core.iteration cimport Space
from tensorcore._core.ops cimport Loop
from tensorcore._core.program cimport Operand, Program
from tensorcore._cuda.context cimport Context, Queue
from tensorcore._cuda.functors cimport Functor


cdef Functor loop_functor(Context context, const Loop* loop)
cdef int launch_map(Queue queue, Functor functor, Operand* operands, Space* space) except -1
cdef int run_map(Queue queue, Program* program) except -1
