from tensorcore._core.storage cimport Storage

cdef enum:
    ALIGNMENT = 64
    LAZY_ZERO_BYTES = 32 << 20  # from here on, zeros come from the system when first touched

cdef Storage allocate(Py_ssize_t nbytes)
cdef Storage allocate_fresh_pages(Py_ssize_t nbytes)
