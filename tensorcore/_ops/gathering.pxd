cimport cython
from libc.stdint cimport int64_t

from tensorcore._core.backend cimport Backend, IndexedAxis
from tensorcore._core.dtypes cimport INT64, DType
from tensorcore._core.layout cimport Layout
from tensorcore._core.view cimport View, on_host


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
    FEW_INDICES = 2048


cdef View in_memory(str name, View x, View partner)
cdef View dense(str name, View x, DType dtype)
cdef View flat_part(View x, Py_ssize_t start, Py_ssize_t length)
cdef View stretched(View x, Layout model)
cdef View positions(str name, Backend backend, Py_ssize_t count)
cdef View as_indices(str name, View indices, View partner)
cdef int bounds_of(str name, View indices, int64_t* least, int64_t* most) except -1
cdef int check_indices(str name, View indices, Py_ssize_t length, int axis) except -1
cdef int check_selection(str name, Selection selection) except -1
cdef Selection insert_indices(View x, Layout rest, int place, View indices, IndexedAxis axis)
cdef Selection along_axis(str name, View x, View indices, int axis)
cdef Selection paired_along_axis(str name, View x, View indices, int axis)
cdef View gather(str name, Selection selection, bint fortran=*)
cdef View take_few(View x, View indices)


cdef inline bint are_few(View x, View indices) noexcept:
    """Whether the host's short way can take these indices into x."""
    return (
        indices.dtype == INT64
        and indices.layout.ndim > 0
        and indices.layout.is_c_contiguous
        and indices.layout.size <= FEW_INDICES
        and on_host(x)
        and on_host(indices)
    )
