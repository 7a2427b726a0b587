from tensorcore._core.program cimport Program
from tensorcore._cpu.blocks cimport Plan


cdef double bytes_touched(const Program* program, int operand) noexcept
cdef bint has_distant_operands(const Program* program) noexcept
cdef int add_prefetch_slot(Plan* plan, int operand) noexcept
