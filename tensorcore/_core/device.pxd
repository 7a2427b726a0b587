cimport cython


@cython.final
cdef class Device:
    cdef readonly str type
    cdef readonly object index
    cdef object backend  # a Backend, set on the one Device object that its storages carry


cdef Device HOST
