"""Chooses the leaves of a reduction: which axes they span, which way, and how far."""

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport swap_axes
from tensorcore._core.limits cimport magnitude
from tensorcore._core.program cimport ARGMAX, ARGMIN, DEVIATION, VARIANCE
from tensorcore._cpu.blocks cimport NO_AXIS, choose_axes
from tensorcore._cpu.kernels.tables cimport LEAF_BYTES, LEAF_COLUMNS, LEAF_ROWS
from tensorcore._cpu.memory cimport ALIGNMENT

cdef enum:
    SHORT_KEPT_AXIS = 8  # shorter axes do not fill a vector, so the leaf is packed the other way
    SHORT_REDUCED_AXIS = 16
    SMALL_LEAF = 64
    FULL_ROW = 256  # elements that outweigh the cost of starting a row
    SHORT_ROW_BYTES = 1024  # such rows are computed several at a time
    PACKED_LEAF_BYTES = 16384


cdef inline Py_ssize_t length_of(const Space* space, int axis) noexcept:
    return 1 if axis == NO_AXIS else space.shape[axis]


cdef int put_kept_axes_first(Space* space) noexcept:
    """Return how many are kept. Both kinds stay in memory order."""
    cdef int n_kept = 0
    for axis in range(space.ndim):
        if space.strides[0][axis] != 0:
            for place in range(axis, n_kept, -1):
                swap_axes(space, place, place - 1)
            n_kept += 1
    return n_kept


cdef int longest_axis(const Space* space, int begin, int end) noexcept:
    cdef int longest = end - 1 if end > begin else NO_AXIS
    for axis in reversed(range(begin, end)):
        if space.shape[axis] > space.shape[longest]:
            longest = axis
    return longest


cdef inline bint is_small(const Space* space, int kept, int reduced) noexcept:
    """Whether such a leaf is not worth starting. One that has to be transposed costs more."""
    cdef Py_ssize_t outputs = length_of(space, kept)
    return outputs * length_of(space, reduced) < SMALL_LEAF * (1 + (outputs < SHORT_KEPT_AXIS))


cdef bint is_denser(const Program* program, int axis, int other) noexcept:
    """Whether the inputs, taken together, lie closer along `axis` than along `other`."""
    cdef Py_ssize_t distance = 0
    for operand in range(1, 1 + program.n_inputs):
        distance += min(magnitude(program.space.strides[operand][axis]), 64)
        distance -= min(magnitude(program.space.strides[operand][other]), 64)
    return distance <= 0


cdef bint pairs_all_rows(const Program* program, int n_kept) noexcept:
    """Whether short rows of some inputs each meet every row of the others, as in distances."""
    cdef const Space* space = &program.space
    if n_kept < 2 or space.ndim != n_kept + 1 or space.shape[n_kept] > LEAF_ROWS:
        return False
    for operand in range(1, 1 + program.n_inputs):
        if space.strides[operand][n_kept - 1] and space.strides[operand][n_kept - 2]:
            return False
    return min(space.shape[n_kept - 1], space.shape[n_kept - 2]) >= 4


cdef bint join_short_rows(Plan* plan, Program* program, const Reduction* reduction) noexcept:
    """With no axis kept, a leaf takes many short rows that could not be merged into one axis."""
    cdef int last = program.space.ndim - 1
    cdef Py_ssize_t itemsize = itemsize_of(reduction.dtype)
    if last == 0 or reduction.kind in (ARGMIN, ARGMAX):
        return False
    cdef Py_ssize_t width = program.space.shape[last], height = program.space.shape[last - 1]
    if width * itemsize > SHORT_ROW_BYTES or width * height < SMALL_LEAF:
        return False
    choose_axes(plan, program, last - 1, last)
    plan.columns, plan.rows = width, min(height, PACKED_LEAF_BYTES // (width * itemsize))
    plan.is_flat = True
    return True


cdef Direction choose_leaf(
    Plan* plan, Program* program, const Reduction* reduction, int n_kept, Py_ssize_t state_size,
    bint is_pair,
) noexcept:
    """Nothing here may depend on the number of threads."""
    cdef Space* space = &program.space
    cdef bint along
    if n_kept == 0 and not is_pair and join_short_rows(plan, program, reduction):
        return BOTH_WAYS
    cdef int kept = n_kept - 1, reduced = space.ndim - 1 if n_kept < space.ndim else NO_AXIS
    cdef Py_ssize_t itemsize = itemsize_of(reduction.dtype)
    cdef bint reuses_tile = pairs_all_rows(program, n_kept)
    if reuses_tile:
        # One side is transposed once into a tile, and then meets the other's rows in turn.
        if space.shape[kept] >= min(space.shape[kept - 1], FULL_ROW):
            swap_axes(space, kept, kept - 1)
        kept -= 1
    elif is_small(space, kept, reduced):
        reduced = longest_axis(space, n_kept, space.ndim)
    if not reuses_tile and is_small(space, kept, reduced):
        kept = longest_axis(space, 0, n_kept)
    cdef Py_ssize_t outputs = length_of(space, kept), depth = length_of(space, reduced)
    if kept == NO_AXIS or reduced == NO_AXIS or reuses_tile:
        along = kept == NO_AXIS
    elif is_denser(program, reduced, kept):
        along = depth >= max(SHORT_REDUCED_AXIS, ALIGNMENT // itemsize) or depth >= outputs
    else:
        along = outputs < SHORT_KEPT_AXIS and depth > outputs
    choose_axes(plan, program, kept if along else reduced, reduced if along else kept)

    cdef bint reads_twice = reduction.kind == VARIANCE or reduction.kind == DEVIATION
    cdef bint computes = not is_pair and (
        program.n_steps > 0 or program.operands[1].dtype != reduction.dtype
    )
    cdef bint in_memory = not computes
    for operand in range(1, 1 + program.n_inputs):
        in_memory &= plan.column_strides[operand] in (1, not is_pair)
    cdef Py_ssize_t leaf_bytes = LEAF_BYTES if in_memory and not reads_twice else PACKED_LEAF_BYTES
    cdef Py_ssize_t budget = leaf_bytes // itemsize
    cdef Py_ssize_t group = min(LEAF_COLUMNS, 8 * LEAF_COLUMNS // state_size)
    plan.is_flat = False
    if not along:
        plan.rows = min(depth, LEAF_ROWS)
        plan.columns = min(
            outputs, group if in_memory else min(group, max(FULL_ROW, budget // plan.rows))
        )
    elif outputs < SHORT_KEPT_AXIS and not in_memory:
        plan.rows, plan.columns = outputs, min(depth, budget // outputs // 64 * 64)
    else:
        plan.columns = min(depth, budget)
        plan.rows = min(outputs, group, budget // plan.columns)
    cdef bint has_whole_rows = plan.columns == length_of(space, plan.column_axis)
    if has_whole_rows and plan.rows > 1 and plan.columns * itemsize <= SHORT_ROW_BYTES:
        plan.is_flat = computes and not reuses_tile
    return ALONG if along else ACROSS
