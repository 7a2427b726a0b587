from tensorcore._core.storage cimport Storage

cdef int n_scopes  # open `use_allocator` blocks, on all threads together

cdef object innermost_allocator()
cdef Storage ask_allocator(Py_ssize_t nbytes)


cdef inline object current_allocator():
    return innermost_allocator() if n_scopes else None


cdef inline Storage from_allocator(Py_ssize_t nbytes):
    """Memory from this thread's allocator, or None if the library's own is to be used."""
    return ask_allocator(nbytes) if n_scopes and nbytes else None
