"""Walks several strided operands together, in the order that suits memory."""

cimport cython

from tensorcore._core.axes cimport as_tuple
from tensorcore._core.limits cimport magnitude


cdef int broadcast_shapes(str name, Space* space, tuple layouts) except -1:
    """Give `space` the shape that all the layouts broadcast to."""
    cdef Layout layout
    cdef Py_ssize_t* shape
    space.ndim = 0
    for layout in layouts:
        space.ndim = max(space.ndim, layout.ndim)
    for axis in range(space.ndim):
        space.shape[axis] = 1
    for layout in layouts:
        shape = space.shape + (space.ndim - layout.ndim)
        for axis in range(layout.ndim):
            if shape[axis] == 1:
                shape[axis] = layout.shape[axis]
            elif layout.shape[axis] != 1 and layout.shape[axis] != shape[axis]:
                shapes = " and ".join([str(each.shape) for each in layouts])
                raise ValueError(f"{name}: shapes {shapes} do not broadcast")
    return 0


cdef bint set_strides(Space* space, int operand, Layout layout) noexcept:
    """Broadcast `layout` to the space's shape as one of its operands; False if it does not fit."""
    cdef int added = space.ndim - layout.ndim
    if added < 0:
        return False
    for axis in range(space.ndim):
        if axis < added or layout.shape[axis - added] == 1:
            space.strides[operand][axis] = 0
        elif layout.shape[axis - added] == space.shape[axis]:
            space.strides[operand][axis] = layout.strides[axis - added]
        else:
            return False
    return True


cdef int compare_axes(const Space* space, int first_operand, int left, int right) noexcept nogil:
    """Positive if `left` is the slower axis, by the first operand that moves along both."""
    cdef Py_ssize_t left_stride, right_stride
    for operand in range(first_operand, space.n_operands):
        left_stride = magnitude(space.strides[operand][left])
        right_stride = magnitude(space.strides[operand][right])
        if left_stride and right_stride and left_stride != right_stride:
            return 1 if left_stride > right_stride else -1
    return 0


cdef void memory_order(const Space* space, int first_operand, int* order) noexcept nogil:
    """List the axes slowest first, as the operands from `first_operand` on lie in memory."""
    cdef int place, verdict
    for axis in range(space.ndim):
        place = axis
        for earlier in reversed(range(axis)):
            verdict = compare_axes(space, first_operand, order[earlier], axis)
            if verdict > 0:
                break
            if verdict < 0:
                place = earlier
        for later in range(axis, place, -1):
            order[later] = order[later - 1]
        order[place] = axis


cdef void swap_axes(Space* space, int axis, int other) noexcept nogil:
    space.shape[axis], space.shape[other] = space.shape[other], space.shape[axis]
    for operand in range(space.n_operands):
        strides = &space.strides[operand][0]
        strides[axis], strides[other] = strides[other], strides[axis]


cdef void simplify(Space* space) noexcept nogil:
    """Sort the axes slowest first, drop those of length 1, and merge neighbours where all agree.

    The space must not be empty. At least one axis remains.
    """
    cdef int[MAX_NDIM] order
    cdef Py_ssize_t[MAX_NDIM] shape, strides
    cdef int ndim = 0, axis, previous
    cdef bint merges
    memory_order(space, 0, order)
    for position in range(space.ndim):
        axis = order[position]
        if space.shape[axis] == 1:
            continue
        merges = ndim > 0
        if merges:
            previous = order[ndim - 1]
            for operand in range(space.n_operands):
                merges &= (
                    space.strides[operand][previous]
                    == space.strides[operand][axis] * space.shape[axis]
                )
        if not merges:
            shape[ndim] = 1
            ndim += 1
        shape[ndim - 1] *= space.shape[axis]
        order[ndim - 1] = axis
    for operand in range(space.n_operands):
        for position in range(ndim):
            strides[position] = space.strides[operand][order[position]]
        space.strides[operand][0] = 0
        for position in range(ndim):
            space.strides[operand][position] = strides[position]
    space.shape[0] = 1
    for position in range(ndim):
        space.shape[position] = shape[position]
    space.ndim = max(ndim, 1)


cdef void seek(const Space* space, Cursor* cursor, Py_ssize_t position) noexcept nogil:
    """Move to the place with this row-major number."""
    for operand in range(space.n_operands):
        cursor.offsets[operand] = 0
    for axis in reversed(range(space.ndim)):
        cursor.index[axis] = 0
        if position:
            cursor.index[axis] = position % space.shape[axis]
            position //= space.shape[axis]
            for operand in range(space.n_operands):
                cursor.offsets[operand] += cursor.index[axis] * space.strides[operand][axis]


@cython.final
cdef class StridedIterator:
    """StridedIterator(*layouts)

    Broadcasts layouts together and splits their elements into `n_runs` runs of `run_length`,
    each at a constant stride per layout. Runs follow memory order, the first layout's above all.
    Offsets count elements from each layout's first element. The iterator never changes, so
    threads share it, each with a Cursor of its own.
    """

    def __cinit__(self, *layouts):
        cdef Space* space = &self.space
        cdef Layout layout
        if not 0 < len(layouts) <= MAX_OPERANDS or not all(type(x) is Layout for x in layouts):
            raise TypeError(f"StridedIterator: expected 1 to {<int>MAX_OPERANDS} Layouts")
        broadcast_shapes("StridedIterator", space, layouts)
        for layout in layouts:
            set_strides(space, space.n_operands, layout)
            space.n_operands += 1
        if layout.broadcast(space.ndim, space.shape).size == 0:
            return
        simplify(space)
        space.ndim -= 1
        self.n_runs = size_of(space)
        self.run_length = space.shape[space.ndim]
        for operand in range(space.n_operands):
            self.run_strides[operand] = space.strides[operand][space.ndim]

    @property
    def run_strides(self):
        return as_tuple(self.space.n_operands, self.run_strides)

    def __iter__(self):
        """Yield each run's starting offsets."""
        cdef Cursor cursor
        cdef Py_ssize_t run
        for run in range(self.n_runs):
            self.seek(&cursor, run)
            yield as_tuple(self.space.n_operands, cursor.offsets)
