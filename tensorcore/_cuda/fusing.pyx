# cython: boundscheck=False, wraparound=False
"""Runs a program with a shipped kernel if there is one, and otherwise with one compiled for it."""

from tensorcore._core.program cimport FIRST_STEP, Step
from tensorcore._cuda.context cimport Context
from tensorcore._cuda.functors cimport Functor
from tensorcore._cuda.mapping cimport launch_map, run_map
from tensorcore._cuda.reducing cimport KINDS, launch_reduction, run_reduction

from functools import lru_cache

from tensorcore._cuda import programs

MOST_PROGRAMS = 256


cdef Functor new_functor(Context context, object recipe):
    kernels = programs.Kernels(context, recipe)

    def load(form):
        if form == "merger":
            fold = programs.fold_of(recipe.reduction, recipe)
            return <size_t>context.kernel(fold.module, fold.merger)
        return kernels.load(form)

    return Functor(load, kernels.forms, list(recipe.dtypes), len(recipe.outputs))


@lru_cache(MOST_PROGRAMS)
def functor_of(Context context not None, *fields):
    return new_functor(context, programs.Recipe(*fields))


cdef inline int renumber(const Program* program, int value) noexcept:
    """As Recipe counts values, with no gap between the operands and the steps."""
    if value < FIRST_STEP:
        return value
    return value - FIRST_STEP + program.n_outputs + program.n_inputs


cdef Functor program_functor(Context context, const Program* program, const Reduction* reduction):
    cdef const Step* step
    cdef list dtypes = [], outputs = [], steps = []
    for k in range(program.n_outputs + program.n_inputs):
        dtypes.append(reduction.dtype if reduction and k == 0 else program.operands[k].dtype)
    for k in range(program.n_outputs):
        outputs.append(renumber(program, program.operands[k].value))
    for k in range(program.n_steps):
        step = &program.steps[k]
        arguments = [renumber(program, step.args[j]) for j in range(step.loop.arity)]
        steps.append((step.loop.number, *arguments))
    kind = KINDS[<int>reduction.kind] if reduction else None
    return functor_of(context, tuple(dtypes), tuple(outputs), tuple(steps), kind)


cdef int map_program(Queue queue, Program* program) except -1:
    if program.n_steps != 1:
        functor = program_functor(queue.context, program, NULL)
        return launch_map(queue, functor, program.operands, &program.space)
    cdef int n_outputs = program.n_outputs
    program.n_outputs = 1
    run_map(queue, program)
    for k in range(1, n_outputs):  # equal expressions, which share their step
        program.operands[0] = program.operands[k]
        for axis in range(program.space.ndim):
            program.space.strides[0][axis] = program.space.strides[k][axis]
        run_map(queue, program)
    return 0


cdef int reduce_program(Queue queue, Program* program, const Reduction* reduction) except -1:
    if program.n_steps == 0:
        return run_reduction(queue, program, reduction)
    functor = program_functor(queue.context, program, reduction)
    return launch_reduction(queue, functor, program.operands, &program.space, reduction)
