cimport cython

from tensorcore._core.layout cimport Layout
from tensorcore._core.limits cimport MAX_NDIM, MAX_OPERANDS


# One shape, walked by several operands at once. A broadcast operand has a stride of 0.
cdef struct Space:
    int ndim
    int n_operands
    Py_ssize_t[MAX_NDIM] shape
    Py_ssize_t[MAX_OPERANDS][MAX_NDIM] strides


# A place in a Space, with each operand's distance from its first element.
cdef struct Cursor:
    Py_ssize_t[MAX_NDIM] index
    Py_ssize_t[MAX_OPERANDS] offsets


cdef int broadcast_shapes(str name, Space* space, tuple layouts) except -1
cdef bint set_strides(Space* space, int operand, Layout layout) noexcept
cdef void memory_order(const Space* space, int first_operand, int* order) noexcept nogil
cdef void swap_axes(Space* space, int axis, int other) noexcept nogil
cdef void simplify(Space* space) noexcept nogil
cdef void seek(const Space* space, Cursor* cursor, Py_ssize_t position) noexcept nogil


cdef inline Py_ssize_t size_of(const Space* space) noexcept nogil:
    cdef Py_ssize_t size = 1
    cdef int axis
    for axis in range(space.ndim):
        size *= space.shape[axis]
    return size


cdef inline void advance(const Space* space, Cursor* cursor) noexcept nogil:
    """Move to the next place in row-major order, or from the last to the first."""
    cdef int axis, operand
    for axis in reversed(range(space.ndim)):
        cursor.index[axis] += 1
        if cursor.index[axis] < space.shape[axis]:
            for operand in range(space.n_operands):
                cursor.offsets[operand] += space.strides[operand][axis]
            return
        cursor.index[axis] = 0
        for operand in range(space.n_operands):
            cursor.offsets[operand] -= space.strides[operand][axis] * (space.shape[axis] - 1)


@cython.final
cdef class StridedIterator:
    cdef Space space  # the outer axes: one place per run
    cdef readonly Py_ssize_t n_runs
    cdef readonly Py_ssize_t run_length
    cdef Py_ssize_t[MAX_OPERANDS] run_strides

    cdef inline void seek(self, Cursor* cursor, Py_ssize_t run) noexcept nogil:
        seek(&self.space, cursor, run)

    cdef inline void advance(self, Cursor* cursor) noexcept nogil:
        advance(&self.space, cursor)
