from tensorcore._core.program cimport Program, Reduction
from tensorcore._cpu.kernels.tables cimport PairTerm


cdef struct Pair:
    PairTerm term
    int first  # operands
    int second  # NO_OPERAND stands for zero


cdef bint find_pair(const Program* program, const Reduction* reduction, Pair* pair) noexcept
