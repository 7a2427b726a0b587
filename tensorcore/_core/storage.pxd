cimport cython

from tensorcore._core.device cimport Device

# Returns a back end's memory when its storage dies. Called with the GIL.
ctypedef void (*ReleaseFn)(void* storage) noexcept


@cython.no_gc
cdef class Storage:
    cdef char* data  # on `device`; read it through view.acquire()
    cdef readonly Py_ssize_t nbytes
    cdef readonly Device device
    cdef readonly object allocator  # the user's allocator, or None
    cdef bint is_constant  # nobody can write to it
    cdef bint is_borrowed  # the memory was imported
    # Keeps borrowed memory alive. Never shown to users: it may be a way to write.
    cdef object owner
    cdef ReleaseFn release
    cdef size_t tag  # the back end's own, for `release`
    cdef object pending  # in a fused call, how to compute the content; `data` is NULL until then
    cdef size_t era  # in which the memory was borrowed


cdef size_t era  # counts fused calls

cdef Storage new_storage(Device device, char* data, Py_ssize_t nbytes)
cdef Storage borrowed_storage(Device device, char* data, Py_ssize_t nbytes, object owner)
