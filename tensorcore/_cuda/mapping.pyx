# cython: boundscheck=False, wraparound=False
"""Chooses the form of an element-wise kernel, and launches it."""

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport simplify
from tensorcore._core.limits cimport MAX_ARITY, MAX_NDIM, ceil_div, magnitude, round_up
from tensorcore._core.ops cimport COPY_LOOPS
from tensorcore._cuda.arguments cimport (
    BLOCK_THREADS,
    MAX_AXES,
    PACK_BYTES,
    SCATTERED,
    TILE_SHIFT,
    MapArguments,
    Operand32,
    set_divisor,
    set_value,
)
from tensorcore._cuda.functors cimport PACKED, STRIDED, TILED, Form, note_operands, shipped_functor

from tensorcore._core.op_table import LOOPS
from tensorcore._cuda import catalog

cdef enum:
    INDEX_LIMIT = 0x7fffffff
    SPLIT_MULTIPLE = 1024  # a cut at such a length keeps both pieces aligned
    NARROWEST_TILE = 16  # shorter rows stay in the cache without help
    SMALLEST_PLANE = 768

cdef Py_ssize_t N_LOOPS = len(LOOPS)
cdef list functors = []  # by GPU, then by loop


cdef Functor loop_functor(Context context, const Loop* loop):
    cdef Py_ssize_t slot = context.ordinal * N_LOOPS + loop.number
    if slot >= len(functors):
        functors.extend([None] * (slot + 1 - len(functors)))
    if functors[slot] is None:
        group, variant = catalog.group_of(loop.number)
        names = {form: f"{group.name}_{form}" for form in group.forms}
        dtypes = [loop.result, *[loop.inputs[k] for k in range(loop.arity)]]
        functors[slot] = shipped_functor(context, group.module, names, dtypes, variant)
    return <Functor>functors[slot]


cdef bint can_pack(Functor functor, const MapArguments* args, const Py_ssize_t* lengths) noexcept:
    cdef Py_ssize_t widest = functor.widest(0), count = PACK_BYTES // widest, itemsize, low_bits
    cdef const Operand32* operand
    if args.ndim > 1 and lengths[0] & (count - 1):
        return False
    for k in range(functor.n_operands):
        operand = &args.operands[k]
        if operand.strides[0] == 0 and k >= functor.n_outputs:
            continue
        itemsize = itemsize_of(operand.dtype)
        low_bits = <Py_ssize_t>operand.data
        for axis in range(1, args.ndim):
            low_bits |= operand.strides[axis]
        if operand.strides[0] != itemsize or itemsize > widest or low_bits & (count * itemsize - 1):
            return False
    return True


cdef int crossing_axis(
    Functor functor, const MapArguments* args, const Py_ssize_t* lengths
) noexcept:
    """An axis along which an input lies closer than along the output's, if tiles pay; or 0."""
    cdef const int* strides
    cdef int closest
    if not functor.has[<int>TILED] or lengths[0] < NARROWEST_TILE:
        return 0
    for k in range(functor.n_outputs, functor.n_operands):
        strides, closest = <const int*>args.operands[k].strides, 0
        for axis in range(1, args.ndim):
            if 0 < magnitude(strides[axis]) < magnitude(strides[closest]):
                closest = axis
        if closest and lengths[0] * lengths[closest] >= SMALLEST_PLANE:
            return closest
    return 0


cdef Py_ssize_t cut_into_tiles(
    Functor functor, MapArguments* args, Py_ssize_t* lengths, int crossing
) noexcept:
    """Make `crossing` axis 1, count axes 0 and 1 in tiles, and return the number of tiles."""
    cdef int* strides
    cdef int height_shift = TILE_SHIFT // 2
    lengths[1], lengths[crossing] = lengths[crossing], lengths[1]
    args.crosswise = 0
    for k in range(functor.n_operands):
        strides = args.operands[k].strides
        strides[1], strides[crossing] = strides[crossing], strides[1]
        if 0 < magnitude(strides[1]) < magnitude(strides[0]):
            args.crosswise |= 1 << k
    while 1 << (height_shift - 1) >= lengths[1]:
        height_shift -= 1
    args.width, args.height, args.width_shift = lengths[0], lengths[1], TILE_SHIFT - height_shift
    lengths[0] = ceil_div(lengths[0], 1 << args.width_shift)
    lengths[1] = ceil_div(lengths[1], 1 << height_shift)
    return args.size // args.width // args.height * lengths[0] * lengths[1]


cdef int launch_piece(
    Queue queue, Functor functor, const Operand* operands, const Space* space
) except -1:
    cdef MapArguments args
    cdef Py_ssize_t[MAX_NDIM] lengths
    cdef Py_ssize_t blocks, count
    cdef int axis, crossing
    cdef Form form
    args.variant, args.ndim, args.size = functor.variant, 0, 1
    for axis in reversed(range(space.ndim)):
        if space.shape[axis] > 1 or (axis == 0 and args.ndim == 0):
            lengths[args.ndim] = space.shape[axis]
            args.size *= space.shape[axis]
            for k in range(functor.n_operands):
                args.operands[k].strides[args.ndim] = (
                    space.strides[k][axis] * itemsize_of(operands[k].dtype)
                )
            args.ndim += 1
    for k in range(functor.n_operands):
        args.operands[k].data = operands[k].data
        args.operands[k].dtype = operands[k].dtype
        if operands[k].storage == NULL:
            set_value(args.operands[k], operands[k].data, operands[k].dtype, functor.dtypes[k])

    if can_pack(functor, &args, lengths):
        form, count = PACKED, PACK_BYTES // functor.widest(0)
        args.tail = ((lengths[0] - 1) & (count - 1)) + 1
        args.size = ceil_div(args.size, count)
        lengths[0] = ceil_div(lengths[0], count)
        for k in range(functor.n_operands):
            args.operands[k].strides[0] *= count
        blocks = ceil_div(args.size, BLOCK_THREADS)
    elif crossing := crossing_axis(functor, &args, lengths):
        form, blocks = TILED, cut_into_tiles(functor, &args, lengths, crossing)
    else:
        form, blocks = STRIDED, ceil_div(args.size, BLOCK_THREADS * SCATTERED)
    # Only the tiled form divides by its slowest axis.
    for axis in range(args.ndim if form == TILED else args.ndim - 1):
        set_divisor(args.shape[axis], lengths[axis])
    return queue.launch(functor.kernel(form), blocks, 1, &args)


cdef int axis_to_split(Functor functor, const Operand* operands, const Space* space) noexcept:
    """-1 if one launch can do the job."""
    cdef Py_ssize_t size = 1, span, reach, longest_reach
    cdef int ndim = 0, shortest = -1, slowest = -1, farthest = 0
    for axis in reversed(range(space.ndim)):
        if space.shape[axis] > 1:
            size *= space.shape[axis]
            ndim += 1
            slowest = axis
            if shortest < 0 or space.shape[axis] <= space.shape[shortest]:
                shortest = axis
    if ndim > MAX_AXES:
        return shortest
    for k in range(functor.n_operands):
        span = longest_reach = 0
        for axis in range(space.ndim):
            reach = magnitude(space.strides[k][axis]) * (space.shape[axis] - 1)
            span += reach
            if reach > longest_reach:
                longest_reach, farthest = reach, axis
        if span * itemsize_of(operands[k].dtype) > INDEX_LIMIT:
            return farthest
    return slowest if size > INDEX_LIMIT else -1


cdef int launch_pieces(Queue queue, Functor functor, Operand* operands, Space* space) except -1:
    """Halve the job until 32-bit arithmetic can index it, which is much the faster on a GPU."""
    cdef int axis = axis_to_split(functor, operands, space)
    if axis < 0:
        return launch_piece(queue, functor, operands, space)
    cdef Py_ssize_t length = space.shape[axis], half = length // 2
    if half > SPLIT_MULTIPLE:
        half = round_up(half, SPLIT_MULTIPLE)
    space.shape[axis] = half
    launch_pieces(queue, functor, operands, space)
    space.shape[axis] = length - half
    for k in range(functor.n_operands):
        operands[k].data += half * space.strides[k][axis] * itemsize_of(operands[k].dtype)
    launch_pieces(queue, functor, operands, space)
    for k in range(functor.n_operands):
        operands[k].data -= half * space.strides[k][axis] * itemsize_of(operands[k].dtype)
    space.shape[axis] = length
    return 0


cdef int launch_map(Queue queue, Functor functor, Operand* operands, Space* space) except -1:
    """Apply a functor over a space. The operands are in the order of its signature."""
    note_operands(operands, functor.n_operands, queue)
    simplify(space)
    return launch_pieces(queue, functor, operands, space)


cdef int run_map(Queue queue, Program* program) except -1:
    """For a program of one step and one output."""
    cdef const Loop* loop = program.steps[0].loop
    cdef Operand[MAX_ARITY + 1] operands
    cdef Space space
    # A step may name its operands in any order, or one of them twice.
    space.ndim, space.n_operands = program.space.ndim, loop.arity + 1
    for k in range(space.n_operands):
        source = program.steps[0].args[k - 1] if k else 0
        operands[k] = program.operands[source]
        for axis in range(space.ndim):
            space.shape[axis] = program.space.shape[axis]
            space.strides[k][axis] = program.space.strides[source][axis]
    # A cast may run in either of its dtypes, and only the wider can pack the other.
    if loop == COPY_LOOPS[operands[1].dtype] or loop == COPY_LOOPS[operands[0].dtype]:
        is_narrowing = itemsize_of(operands[1].dtype) > itemsize_of(operands[0].dtype)
        loop = COPY_LOOPS[operands[is_narrowing and operands[1].storage != NULL].dtype]
    return launch_map(queue, loop_functor(queue.context, loop), operands, &space)
