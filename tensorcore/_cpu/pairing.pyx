"""Recognises the sums whose kernel can compute the whole program: products and distances."""

from tensorcore._core.dtypes cimport FLOAT32, FLOAT64, DType
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.program cimport FIRST_STEP, MEAN, SUM, Step
from tensorcore._cpu.blocks cimport NO_OPERAND
from tensorcore._cpu.kernels.tables cimport PAIR_DISTANCE, PAIR_PRODUCT, PAIR_SQUARED_DISTANCE

cdef Op ABS = find_op("abs"), MULTIPLY = find_op("multiply")
cdef Op SQUARE = find_op("square"), SUBTRACT = find_op("subtract")


cdef inline bint applies(const Step* step, Op op, DType dtype) noexcept:
    cdef DType[2] dtypes = [dtype, dtype]
    return step.loop == op.resolve(dtypes)


cdef bint find_pair(const Program* program, const Reduction* reduction, Pair* pair) noexcept:
    cdef DType dtype = reduction.dtype
    if not (
        0 < program.n_steps <= 2
        and reduction.kind in (SUM, MEAN)
        and dtype in (FLOAT32, FLOAT64)
        and program.operands[0].value == FIRST_STEP + program.n_steps - 1
    ):
        return False
    for operand in range(1, 1 + program.n_inputs):
        if program.operands[operand].dtype != dtype:
            return False
    cdef const Step* last = &program.steps[program.n_steps - 1]
    cdef bint multiplies = applies(last, MULTIPLY, dtype)
    if multiplies and last.args[0] != last.args[1]:
        pair[0] = Pair(PAIR_PRODUCT, last.args[0], last.args[1])
        return program.n_steps == 1
    if multiplies or applies(last, SQUARE, dtype):
        pair[0] = Pair(PAIR_SQUARED_DISTANCE, last.args[0], NO_OPERAND)
    elif applies(last, ABS, dtype):
        pair[0] = Pair(PAIR_DISTANCE, last.args[0], NO_OPERAND)
    else:
        return False
    if pair.first < FIRST_STEP:
        return True
    pair.first, pair.second = program.steps[0].args[0], program.steps[0].args[1]
    return applies(&program.steps[0], SUBTRACT, dtype)
