from tensorcore._cpu.blocks cimport Plan


cdef void finish_plan(Plan* plan, bint writes_outputs) noexcept
