from tensorcore._core.dtypes cimport DType
from tensorcore._cpu.matmul.plan cimport Plan

cdef bint multiply_in_blas(Plan* plan, DType dtype) except -1
