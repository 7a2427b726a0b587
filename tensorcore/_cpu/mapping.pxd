from tensorcore._core.program cimport Program
from tensorcore._cpu.blocks cimport Repetition
from tensorcore._cpu.computing cimport Task

cdef int run_map(Program* program) except -1
cdef object plan_repeated_map(
    Task* task, Program* program, const Repetition* repetition, int n_threads
)
