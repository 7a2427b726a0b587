# cython: boundscheck=False, wraparound=False
"""Shares a reduction among threads and blocks. The plan depends on the layout, not on the GPU."""

from cpython.object cimport PyObject

from tensorcore._core.dtypes cimport N_DTYPES, itemsize_of
from tensorcore._core.iteration cimport simplify, size_of
from tensorcore._core.limits cimport MAX_NDIM, ceil_div, magnitude
from tensorcore._core.ops cimport COPY_LOOPS
from tensorcore._core.program cimport DEVIATION, MEAN, N_REDUCTION_KINDS, VARIANCE
from tensorcore._core.storage cimport Storage
from tensorcore._cuda.arguments cimport (
    BLOCK_THREADS,
    MAX_AXES,
    PACK_BYTES,
    SCATTERED,
    SIBLING_AXIS,
    Operand64,
    ReduceArguments,
    column_batch,
    packs_per_batch,
    set_divisor,
    set_value,
    siblings,
)
from tensorcore._cuda.driver cimport Handle
from tensorcore._cuda.functors cimport (
    COLUMNS,
    MERGER,
    PACKED,
    SHORT,
    STRIDED,
    Form,
    note_operands,
    shipped_functor,
)
from tensorcore._cuda.mapping cimport launch_map, loop_functor
from tensorcore._cuda.memory cimport allocate

from tensorcore._core.errors import DeviceError
from tensorcore._cuda import catalog

cdef enum:
    WARP = 32
    ENOUGH_THREADS = 1 << 18  # to fill a large GPU
    BATCHES_PER_THREAD = 16  # they are merged in turn, so this bounds the rounding error
    MAX_CHUNKS = 65535
    STATE_BYTES = 32  # of the largest state in reducers.hpp
    SHORT_ROW = 16
    FEWEST_SHORT_ROWS = 1024
    FAR = 8  # a stride from which on each element costs a memory transaction of its own

# In the order of ReductionKind.
KINDS = tuple(
    "SUM PRODUCT MEAN MINIMUM MAXIMUM ARGMIN ARGMAX ANY ALL VARIANCE DEVIATION NORM".split()
)
cdef dict functors = {}


cdef Functor fold_functor(Context context, object fold, list dtypes):
    names = {form: f"{fold.name}_{form}" for form in fold.forms}
    return shipped_functor(context, fold.module, names | {"merger": fold.merger}, dtypes, 0)


cdef void set_lanes(ReduceArguments* args, int lanes) noexcept:
    args.lanes, args.slots, args.first_half = lanes, BLOCK_THREADS // lanes, lanes > 1
    while 0 < 2 * args.first_half < lanes:
        args.first_half *= 2
    set_divisor(args.inner, args.lanes if args.lanes_adjacent else args.slots)


cdef Py_ssize_t share_out(ReduceArguments* args, Py_ssize_t batch, Py_ssize_t run) noexcept:
    """Set the lanes, slots and chunk length, and return the number of chunks.

    A thread takes `batch` positions at once. Outputs are neighbours in runs of `run`.
    """
    cdef Py_ssize_t batches = ceil_div(args.count, batch), lanes = 1, per_thread
    cdef Py_ssize_t n_outputs = args.n_outputs
    cdef Py_ssize_t most = BLOCK_THREADS if args.lanes_adjacent else BLOCK_THREADS // min(run, WARP)
    while lanes < most and 2 * lanes <= batches and (
        lanes * (1 if args.lanes_adjacent else run) < WARP // 2  # to read whole cache lines
        or batches > lanes * (BATCHES_PER_THREAD // 2)
        or n_outputs * lanes < ENOUGH_THREADS
    ):
        lanes = min(2 * lanes, most)
    set_lanes(args, lanes)

    per_thread = batches = ceil_div(batches, lanes)
    if batches > BATCHES_PER_THREAD // (1 if n_outputs * lanes >= ENOUGH_THREADS else 2):
        per_thread = BATCHES_PER_THREAD
        while per_thread > 2 and n_outputs * lanes * (batches // per_thread) < ENOUGH_THREADS:
            per_thread //= 2
        per_thread = max(per_thread, ceil_div(batches, MAX_CHUNKS))
    args.chunk_length = per_thread * lanes * batch
    return ceil_div(batches, per_thread)


cdef Storage launch_stage(
    Queue queue, Handle kernel, ReduceArguments* args, Py_ssize_t chunks, Py_ssize_t n_outputs
):
    """Return the partial states that are left to merge, if any. `args.count` is their number."""
    cdef Storage partials = None
    args.partials = NULL
    if chunks > 1:
        partials = allocate(queue, chunks * n_outputs * STATE_BYTES)
        args.partials = partials.data
    queue.launch(kernel, ceil_div(args.n_outputs, args.slots), chunks, args)
    args.states, args.count, args.n_outputs = args.partials, chunks, n_outputs
    return partials


cdef Py_ssize_t reading_cost(Functor functor, const Space* space, int axis) noexcept:
    cdef Py_ssize_t cost = 0
    for k in range(1, functor.n_operands):
        cost += min(magnitude(space.strides[k][axis]), FAR)
    return cost


cdef bint can_pack(Functor functor, const ReduceArguments* args, int along, int count) noexcept:
    """Whether `count` elements along an axis are one aligned load, for every input."""
    cdef Py_ssize_t widest = functor.widest(1), itemsize, low_bits
    cdef const Operand64* operand
    for k in range(1, functor.n_operands):
        operand = &args.operands[k]
        if operand.strides[along] == 0 and functor.n_operands > 2:
            continue
        itemsize = itemsize_of(operand.dtype) if operand.strides[along] else 0
        low_bits = <Py_ssize_t>operand.data
        for axis in range(args.ndim):
            low_bits |= operand.strides[axis] if axis != along else 0
        if not 0 < operand.strides[along] == itemsize <= widest:
            return False
        if low_bits & (count * itemsize - 1):
            return False
    return True


cdef int long_kept_axis(const ReduceArguments* args) noexcept:
    cdef int axis = args.n_reduced
    while axis < args.ndim and args.shape[axis].value < 2 * WARP:
        axis += 1
    return axis


cdef Form choose_form(Functor functor, const ReduceArguments* args, int n_operands) noexcept:
    cdef int count = PACK_BYTES // functor.widest(1), kept = args.n_reduced
    cdef size_t length = args.shape[0].value
    cdef bint has_siblings = functor.has[<int>COLUMNS] and 0 < kept < args.ndim <= SIBLING_AXIS
    for k in range(1, functor.n_operands):
        has_siblings &= args.operands[k].dtype == functor.dtypes[k]
    if has_siblings:
        if args.shape[kept].value % siblings(functor.widest(1)) == 0:
            if can_pack(functor, args, kept, siblings(functor.widest(1))):
                return COLUMNS
        if args.count < SHORT_ROW and args.n_outputs >= FEWEST_SHORT_ROWS:
            if long_kept_axis(args) < args.ndim:
                return SHORT
    if not (functor.has[<int>PACKED] and args.lanes_adjacent) or length < <size_t>count:
        return STRIDED
    if kept > 1 and length % count:
        return STRIDED
    if n_operands > functor.n_operands and args.operands[n_operands - 1].strides[0] < 0:
        return STRIDED
    return PACKED if can_pack(functor, args, 0, count) else STRIDED


cdef void resize_axis(
    ReduceArguments* args, int n_operands, int axis, Py_ssize_t length, int times, int over
) noexcept:
    set_divisor(args.shape[axis], length)
    for k in range(n_operands):
        args.operands[k].strides[axis] = args.operands[k].strides[axis] * times // over


cdef int launch_stages(
    Queue queue, Functor functor, ReduceArguments* args, int n_operands
) except -1:
    cdef Form form = choose_form(functor, args, n_operands)
    cdef int kept = long_kept_axis(args) if form == SHORT else args.n_reduced
    cdef int widest = functor.widest(1), count
    cdef Py_ssize_t n_outputs = args.n_outputs, chunks = 1, apart
    cdef Py_ssize_t run = args.shape[kept].value if kept < args.ndim else 1
    if form == STRIDED:
        chunks = share_out(args, 2 * SCATTERED, run)
    elif form == PACKED:
        count = PACK_BYTES // widest
        args.tail = ((args.count - 1) & (count - 1)) + 1
        args.count = ceil_div(args.count, count)
        resize_axis(args, n_operands, 0, ceil_div(args.shape[0].value, count), count, 1)
        chunks = share_out(args, packs_per_batch(widest), run)
    else:
        # Siblings of short rows lie far apart, so that a warp's rows are neighbours. Where the
        # run does not divide evenly, a few outputs are computed twice.
        count = siblings(widest)
        apart = 1 if form == COLUMNS else run // count
        for k in range(n_operands):
            args.operands[k].strides[SIBLING_AXIS] = args.operands[k].strides[kept] * apart
        resize_axis(
            args, n_operands, kept, run - (count - 1) * (run // count),
            count if form == COLUMNS else 1, 1,
        )
        args.n_outputs, args.lanes_adjacent = n_outputs // run * args.shape[kept].value, False
        if form == COLUMNS:
            chunks = share_out(args, column_batch(widest), run // count)
        else:
            set_lanes(args, 1)
            args.chunk_length = args.count

    partials = launch_stage(queue, functor.kernel(form), args, chunks, n_outputs)
    if form == COLUMNS:
        resize_axis(args, 1, kept, run, 1, count)
    while partials is not None:
        args.lanes_adjacent = False
        chunks = share_out(args, SCATTERED, n_outputs)
        partials = launch_stage(queue, functor.kernel(MERGER), args, chunks, n_outputs)
    return 0


cdef int launch_piece(
    Queue queue, Functor functor, const Operand* operands, const Space* space,
    const Reduction* reduction,
) except -1:
    cdef ReduceArguments args
    cdef int[MAX_NDIM] axes
    cdef Py_ssize_t itemsize
    args.ndim, args.count, args.n_outputs = 0, 1, 1
    for axis in reversed(range(space.ndim)):
        if space.strides[0][axis] == 0 and space.shape[axis] > 1:
            axes[args.ndim] = axis
            args.ndim += 1
            args.count *= space.shape[axis]
    args.n_reduced = args.ndim
    for axis in reversed(range(space.ndim)):
        if space.strides[0][axis] != 0 and space.shape[axis] > 1:
            axes[args.ndim] = axis
            args.ndim += 1
            args.n_outputs *= space.shape[axis]
    for place in range(args.ndim):
        set_divisor(args.shape[place], space.shape[axes[place]])
    for k in range(space.n_operands):
        itemsize = 1  # the index counts elements
        if k < functor.n_operands:
            itemsize = itemsize_of(operands[k].dtype)
            args.operands[k].data = operands[k].data
            args.operands[k].dtype = operands[k].dtype
            if operands[k].storage == NULL:
                set_value(args.operands[k], operands[k].data, operands[k].dtype, functor.dtypes[k])
        for place in range(args.ndim):
            args.operands[k].strides[place] = space.strides[k][axes[place]] * itemsize
    args.divisor = reduction.divisor if reduction.kind in (MEAN, VARIANCE, DEVIATION) else 1
    args.takes_root = reduction.kind == DEVIATION

    args.lanes_adjacent = args.n_reduced > 0 and (
        args.n_reduced == args.ndim
        or reading_cost(functor, space, axes[0])
        <= reading_cost(functor, space, axes[args.n_reduced])
    )
    return launch_stages(queue, functor, &args, space.n_operands)


cdef int launch_pieces(
    Queue queue, Functor functor, Operand* operands, Space* space, const Reduction* reduction
) except -1:
    """Loop here over the kept axes that a kernel has no room for."""
    cdef int ndim = 0, shortest = -1
    for axis in range(space.ndim):
        ndim += space.shape[axis] > 1
        if space.shape[axis] > 1 and space.strides[0][axis] != 0:
            if shortest < 0 or space.shape[axis] < space.shape[shortest]:
                shortest = axis
    if ndim <= MAX_AXES:
        return launch_piece(queue, functor, operands, space, reduction)
    cdef Py_ssize_t length = space.shape[shortest]
    space.shape[shortest] = 1
    for position in range(length):
        launch_pieces(queue, functor, operands, space, reduction)
        for k in range(functor.n_operands):
            operands[k].data += (
                (1 if position < length - 1 else 1 - length)
                * space.strides[k][shortest] * itemsize_of(operands[k].dtype)
            )
    space.shape[shortest] = length
    return 0


cdef Storage regroup(Queue queue, Operand* operands, Space* space, int k, bint has_index):
    """Replace input k by a copy in which the reduced axes merge into one."""
    cdef Space copying = space[0]
    cdef Operand[2] pair
    cdef Py_ssize_t* index = space.strides[space.n_operands - 1]
    cdef Py_ssize_t step = 1
    cdef Storage copy = allocate(queue, size_of(space) * itemsize_of(operands[k].dtype))
    for axis in reversed(range(space.ndim)):
        if space.strides[0][axis] == 0:
            space.strides[k][axis] = index[axis] if has_index else step
            step *= space.shape[axis]
    for axis in reversed(range(space.ndim)):
        if space.strides[0][axis] != 0:
            space.strides[k][axis] = step
            step *= space.shape[axis]
        copying.strides[1][axis] = copying.strides[k][axis]
        copying.strides[0][axis] = space.strides[k][axis]
    copying.n_operands = 2
    pair[1] = operands[k]
    operands[k].data, operands[k].storage = copy.data, <PyObject*>copy
    pair[0] = operands[k]
    launch_map(queue, loop_functor(queue.context, COPY_LOOPS[pair[0].dtype]), pair, &copying)
    return copy


cdef int launch_reduction(
    Queue queue, Functor functor, Operand* operands, Space* space, const Reduction* reduction
) except -1:
    """Reduce a functor's output. The operands are in the order of its signature."""
    cdef int n_reduced = 0
    cdef list copies
    note_operands(operands, functor.n_operands, queue)
    simplify(space)
    for axis in range(space.ndim):
        n_reduced += space.strides[0][axis] == 0
    if space.ndim > MAX_AXES and n_reduced > 1:
        copies = []  # keeps them until the launch
        for k in range(1, functor.n_operands):
            if operands[k].storage != NULL:
                copies.append(
                    regroup(queue, operands, space, k, space.n_operands > functor.n_operands)
                )
        simplify(space)
    return launch_pieces(queue, functor, operands, space, reduction)


cdef int run_reduction(Queue queue, Program* program, const Reduction* reduction) except -1:
    cdef Context context = queue.context
    cdef int stored = program.operands[1].dtype
    if program.n_steps != 0 or program.n_inputs != 1:
        raise DeviceError(f"a reduction of a program is not available on {context.device}")
    key = (
        (context.ordinal * <int>N_REDUCTION_KINDS + <int>reduction.kind) * <int>N_DTYPES
        + reduction.dtype
    ) * <int>N_DTYPES + stored
    cdef Functor functor = functors.get(key)
    if functor is None:
        fold = catalog.fold_of(KINDS[<int>reduction.kind], reduction.dtype, stored)
        functor = functors[key] = fold_functor(context, fold, [reduction.dtype, fold.loads.code])
    return launch_reduction(queue, functor, program.operands, &program.space, reduction)
