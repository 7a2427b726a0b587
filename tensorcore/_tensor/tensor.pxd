from tensorcore._tensor.operators cimport Operators


cdef class Tensor(Operators):
    pass


cdef class ReadOnlyTensor(Tensor):
    pass
