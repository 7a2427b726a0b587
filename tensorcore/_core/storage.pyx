"""Reference-counted memory."""

cimport cython

from tensorcore._core.device cimport HOST
from tensorcore._core.recycling cimport recycle, uninitialized

cdef extern from *:
    """
    #define TC_SET_REFERENCES(storage, its_device) \\
        (Py_INCREF(storage->device = its_device), storage->allocator = Py_NewRef(Py_None), \\
         storage->owner = Py_NewRef(Py_None), storage->pending = Py_NewRef(Py_None))
    """
    void set_references "TC_SET_REFERENCES"(Storage storage, Device device)


# Hidden from the garbage collector, whose get_referents() would hand out the owner.
@cython.no_gc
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


recycle(Storage)


cdef Storage new_storage(Device device, char* data, Py_ssize_t nbytes):
    cdef Storage storage = <Storage>uninitialized(<void*>Storage)
    set_references(storage, device)
    storage.data, storage.nbytes = data, nbytes
    storage.is_constant = storage.is_borrowed = False
    storage.release = NULL
    storage.tag = storage.era = 0
    return storage


cdef Storage borrowed_storage(Device device, char* data, Py_ssize_t nbytes, object owner):
    cdef Storage storage = new_storage(device, data, nbytes)
    storage.owner = owner
    storage.is_borrowed = True
    storage.era = era
    return storage
