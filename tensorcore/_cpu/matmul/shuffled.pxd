from tensorcore._core.dtypes cimport DType
from tensorcore._cpu.matmul.plan cimport Plan

cdef bint multiply_shuffled(const Plan* plan, DType dtype) noexcept
