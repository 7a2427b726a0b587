"""An element-wise operation with `where=`, as one pass that stores no unmasked result."""

from tensorcore._core.dtypes cimport BOOL, NO_DTYPE, DType, is_integer
from tensorcore._core.iteration cimport set_strides
from tensorcore._core.ops cimport Loop, find_op
from tensorcore._core.program cimport FIRST_STEP, Program, Step
from tensorcore._core.view cimport WRITE, acquire
from tensorcore._ops.elementwise cimport choose_loop
from tensorcore._ops.float_errors cimport errors_matter
from tensorcore._ops.launch cimport (
    bind,
    bind_inputs,
    coincides,
    common_backend,
    may_share_memory,
    spread_inputs,
)

cdef Op WHERE = find_op("where"), POW = find_op("pow")


cdef bint apply_where(Op op, tuple operands, View mask, View out) except -1:
    """False, with nothing done, if it takes a check for errors, a cast or a copy of an input."""
    cdef const Loop* loop
    cdef tuple inputs = choose_loop(op, operands, NO_DTYPE, &loop) + (mask, out)
    backend = common_backend(op.name, inputs)
    if (
        not backend.runs_long_programs
        or loop.result != out.dtype
        or op.arity > 2
        or op is POW
        or (op.divides and is_integer(loop.result))
        or (op.signals and errors_matter())
    ):
        return False
    cdef Program program
    bind(&program.operands[0], out, acquire(op.name, out, WRITE))
    bind_inputs(op.name, &program, loop, inputs)
    for view in inputs:
        if may_share_memory(out, view) and not coincides(out, view):
            return False
    cdef DType[3] dtypes = [BOOL, out.dtype, out.dtype]
    cdef Step* choice = &program.steps[1]
    choice.loop = WHERE.resolve(dtypes)
    choice.args[0], choice.args[1], choice.args[2] = op.arity + 1, FIRST_STEP, op.arity + 2
    program.n_steps, program.operands[0].value = 2, FIRST_STEP + 1
    spread_inputs(op.name, &program, out.layout, inputs)
    set_strides(&program.space, 0, out.layout)
    if out.layout.size:
        backend.map(&program)
    return True
