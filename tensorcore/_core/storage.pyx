"""Reference-counted memory."""

cimport cython

from tensorcore._core.device cimport HOST


# Hidden from the garbage collector, whose get_referents() would hand out the owner.
@cython.no_gc
@cython.freelist(32)
cdef class Storage:
    """The memory that a tensor and its views share. It offers no way to write."""

    def __cinit__(self):
        self.device = HOST

    def __init__(self):
        raise TypeError("Storage cannot be made directly: take a tensor's `storage`")

    def __dealloc__(self):
        if self.release != NULL:
            self.release(<void*>self)

    def __repr__(self):
        return f"<Storage of {self.nbytes} bytes on {self.device}>"


cdef Storage new_storage(Device device, char* data, Py_ssize_t nbytes):
    cdef Storage storage = Storage.__new__(Storage)
    storage.device = device
    storage.data = data
    storage.nbytes = nbytes
    return storage


cdef Storage borrowed_storage(Device device, char* data, Py_ssize_t nbytes, object owner):
    cdef Storage storage = new_storage(device, data, nbytes)
    storage.owner = owner
    storage.is_borrowed = True
    storage.era = era
    return storage
