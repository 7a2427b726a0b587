cimport cython

cdef enum:
    INLINE_NDIM = 5


# Invariants, established by seal() and trusted everywhere else:
# - a sealed layout never changes, so tensors and threads share it freely;
# - strides and offsets count elements; a stride may be zero or negative;
# - the product of the non-zero lengths, and every offset reached, fit in Py_ssize_t;
# - the strides of an axis of length 1, and all strides of an empty layout, mean nothing.
@cython.final
@cython.no_gc
cdef class Layout:
    cdef readonly int ndim
    cdef readonly bint is_c_contiguous
    cdef readonly bint is_f_contiguous
    cdef readonly Py_ssize_t size
    cdef readonly Py_ssize_t offset
    cdef Py_ssize_t* shape
    cdef Py_ssize_t* strides
    # The offsets reached are within [low, high); both equal `offset` if the layout is empty.
    cdef Py_ssize_t low
    cdef Py_ssize_t high
    cdef Py_ssize_t[2 * INLINE_NDIM] inline_axes
    cdef object more_axes  # the memory of shape and strides, if they do not fit inline
    cdef tuple cached_shape

    cdef Layout seal(self)
    cdef tuple shape_tuple(self)
    cdef bint may_repeat_elements(self) noexcept nogil
    cdef Py_ssize_t checked_offset_of(self, const Py_ssize_t* index) except? -1 nogil
    cdef bint find_index(self, Py_ssize_t offset, Py_ssize_t* index) noexcept nogil
    cdef int checked_index_of(self, Py_ssize_t offset, Py_ssize_t* index) except -1 nogil
    cdef Layout select(self, object key)
    cdef Layout permuted(self, const int* axes)
    cdef Layout broadcast(self, int ndim, const Py_ssize_t* shape)
    cdef Layout reshaped(self, int ndim, const Py_ssize_t* shape)

    cdef inline Py_ssize_t unchecked_offset_of(self, const Py_ssize_t* index) noexcept nogil:
        cdef Py_ssize_t offset = self.offset
        cdef int axis
        for axis in range(self.ndim):
            offset += index[axis] * self.strides[axis]
        return offset

    cdef inline bint has_shape(self, int ndim, const Py_ssize_t* shape) noexcept nogil:
        cdef int axis
        if ndim != self.ndim:
            return False
        for axis in range(ndim):
            if shape[axis] != self.shape[axis]:
                return False
        return True


cdef Layout SCALAR_LAYOUT

cdef Layout blank_layout(Py_ssize_t ndim)
cdef Layout dense_layout(int ndim, const Py_ssize_t* shape, bint fortran=*)
cdef Layout ordered_layout(int ndim, const Py_ssize_t* shape, const int* order)
