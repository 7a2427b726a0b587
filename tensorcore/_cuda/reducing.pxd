from tensorcore._core.iteration cimport Space
from tensorcore._core.program cimport Operand, Program, Reduction
from tensorcore._cuda.context cimport Context, Queue
from tensorcore._cuda.functors cimport Functor


cdef tuple KINDS

cdef Functor fold_functor(Context context, object fold, list dtypes)
cdef int launch_reduction(
    Queue queue, Functor functor, Operand* operands, Space* space, const Reduction* reduction
) except -1
cdef int run_reduction(Queue queue, Program* program, const Reduction* reduction) except -1
