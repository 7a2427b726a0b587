from tensorcore._core.program cimport Program


cdef bint run_at_once(Program* program) noexcept
