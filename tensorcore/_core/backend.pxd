from tensorcore._core.device cimport Device
from tensorcore._core.program cimport Program, Reduction
from tensorcore._core.storage cimport Storage
from tensorcore._core.view cimport View


# The verbs of one device. They are called with the GIL, and release it for long work.
cdef class Backend:
    cdef readonly Device device

    cdef Storage allocate(self, Py_ssize_t nbytes)
    cdef Storage allocate_zeroed(self, Py_ssize_t nbytes)
    cdef object transfer(self, View target, View source, bint blocking)
    cdef int map(self, Program* program) except -1
    cdef int reduce(self, Program* program, const Reduction* reduction) except -1
    cdef int matmul(self, View out, View left, View right) except -1


cdef Backend find_backend(object device)


cdef inline Backend backend_of(View view):
    return <Backend>view.storage.device.backend
