cimport cython

from tensorcore._core.backend cimport Backend, IndexedAxis
from tensorcore._core.dtypes cimport DType
from tensorcore._core.layout cimport Layout
from tensorcore._core.view cimport View


# The elements that indices pick from a tensor, as the verbs gather and scatter take them.
@cython.final
@cython.no_gc
cdef class Selection:
    cdef View tensor
    cdef View base  # has the shape of the result, and reaches what an index of 0 would
    cdef View indices  # int64; broadcasts to that shape
    cdef IndexedAxis axis
    cdef int unchecked_axis  # to name if an index is out of range, or CHECKED
    cdef bint is_distinct  # no element is picked twice


cdef enum:
    CHECKED = -1


cdef View in_memory(str name, View x, View partner)
cdef View dense(str name, View x, DType dtype)
cdef View flat_part(View x, Py_ssize_t start, Py_ssize_t length)
cdef View stretched(View x, Layout model)
cdef View positions(str name, Backend backend, Py_ssize_t count)
cdef View as_indices(str name, View indices, View partner)
cdef int check_indices(str name, View indices, Py_ssize_t length, int axis) except -1
cdef int check_selection(str name, Selection selection) except -1
cdef Selection insert_indices(View x, Layout rest, int place, View indices, IndexedAxis axis)
cdef Selection along_axis(str name, View x, View indices, int axis)
cdef Selection paired_along_axis(str name, View x, View indices, int axis)
cdef View gather(str name, Selection selection, bint fortran=*)
