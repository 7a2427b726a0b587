from tensorcore._cpu.blocks cimport Plan


cdef double bytes_touched(const Plan* plan, int operand) noexcept
cdef bint has_distant_operands(const Plan* plan) noexcept
cdef int add_prefetch_slot(Plan* plan, int operand) noexcept
