from tensorcore._core.program cimport Program, Reduction

cdef enum:
    MAX_STAGES = 12


# Outputs fill their storages, which later stages may read. A storage without memory is temporary.
cdef struct SlabStage:
    Program* program
    const Reduction* reduction  # NULL for a map


cdef bint suits_slabs(Py_ssize_t n_slabs, double nbytes) noexcept
cdef bint run_in_slabs(const SlabStage* stages, int n_stages) except -1
