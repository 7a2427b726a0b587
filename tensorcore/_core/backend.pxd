from tensorcore._core.device cimport Device
from tensorcore._core.draw cimport Draw
from tensorcore._core.program cimport Program, Reduction, ReductionKind
from tensorcore._core.storage cimport Storage
from tensorcore._core.view cimport View


# The axis that gather and scatter pick positions along.
cdef struct IndexedAxis:
    Py_ssize_t length
    Py_ssize_t stride  # in elements


# What scatter does with a value and the element that it lands on.
cdef enum Landing:
    REPLACE
    ADD
    KEEP_LARGER


# Memory without gaps, seen in C order with the shape (outer, length, inner).
cdef struct Lanes:
    Py_ssize_t outer
    Py_ssize_t length
    Py_ssize_t inner


# The verbs of one device. They are called with the GIL, and release it for long work.
cdef class Backend:
    cdef readonly Device device
    cdef readonly bint runs_long_programs  # or only those of one step and one output

    cdef Storage allocate(self, Py_ssize_t nbytes)
    cdef Storage allocate_zeroed(self, Py_ssize_t nbytes)
    cdef object transfer(self, View target, View source, bint blocking)
    cdef int map(self, Program* program) except -1
    cdef int reduce(self, Program* program, const Reduction* reduction) except -1
    cdef int matmul(self, View out, View left, View right) except -1
    cdef int random(self, View out, const Draw* draw) except -1
    cdef int gather(self, View out, View source, View indices, IndexedAxis axis) except -1
    cdef int scatter(
        self, View target, View values, View indices, IndexedAxis axis, Landing landing
    ) except -1
    cdef int scan(self, View out, View source, Lanes lanes, ReductionKind kind) except -1
    cdef int sort(
        self, View values, View order, View source, Py_ssize_t length, bint descending
    ) except -1


cdef Backend find_backend(object device)


cdef inline Backend backend_of(View view):
    return <Backend>view.storage.device.backend
