from tensorcore._core.program cimport Program, Reduction
from tensorcore._cpu.blocks cimport Repetition
from tensorcore._cpu.computing cimport Task

cdef int run_reduce(Program* program, const Reduction* reduction) except -1
cdef object plan_repeated_reduction(
    Task* task, Program* program, const Reduction* reduction, const Repetition* repetition,
    int n_threads,
)
