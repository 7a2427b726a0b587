from tensorcore._cpu.blocks cimport Plan


cdef void form_chains(Plan* plan) noexcept
