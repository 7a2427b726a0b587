"""Runs an element-wise program: chooses its tiles and spreads them over threads."""

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport Cursor, Space, advance, seek, simplify, size_of
from tensorcore._core.limits cimport MAX_OPERANDS, ceil_div, magnitude, round_up
from tensorcore._core.ops cimport COPY_LOOPS
from tensorcore._core.program cimport Operand
from tensorcore._core.storage cimport Storage
from tensorcore._cpu.at_once cimport run_at_once
from tensorcore._cpu.blocks cimport (
    IN_MEMORY,
    IN_TILE,
    NO_AXIS,
    Plan,
    Slot,
    Workspace,
    assign_scratch,
    begin_work,
    choose_axes,
    compute_tile,
    is_contiguous_in_strips,
    keep_whole_tile,
    locate_tile,
    lower_steps,
    slot_for,
    tile_of,
    tile_space,
    tiles,
    work_per_element,
)
from tensorcore._cpu.chaining cimport form_chains
from tensorcore._cpu.interrupting cimport batch_count, run_interruptibly
from tensorcore._cpu.kernels.tables cimport Tile
from tensorcore._cpu.memory cimport allocate
from tensorcore._cpu.threads cimport run_sweep, threads_for

from tensorcore._cpu import machine

cdef enum:
    SHORT_ROW = 24  # fewer elements are not worth a loop call of their own
    SHORT_ROW_BYTES = 160
    SMALL_TILE = 64
    TILES_PER_THREAD = 16

cdef Py_ssize_t STRIP_BYTES = round_up(machine.L1_BYTES // 12, 1024)
cdef Py_ssize_t CROSSED_TILE_BYTES = machine.L2_BYTES // 8
# Of a job that moves more than this, little stays in the cache. Large servers report a last level
# that many other cores share, hence the second limit.
cdef double STREAMING_BYTES = min(
    2 * machine.L3_BYTES, 32 * machine.L2_BYTES * machine.processor_count()
)


cdef struct Job:
    char* scratch
    bint is_plain_copy
    bint streams
    int[MAX_OPERANDS] output_slots
    Space space
    Plan plan


cdef int crossing_axis(const Space* space) noexcept:
    """An axis along which some operand is denser than along the last one, or NO_AXIS."""
    cdef const Py_ssize_t* strides
    cdef int best
    for operand in range(space.n_operands):
        best = space.ndim - 1
        strides = &space.strides[operand][0]
        for axis in range(space.ndim - 1):
            if 0 < magnitude(strides[axis]) < magnitude(strides[best]):
                best = axis
        if best != space.ndim - 1:
            return best
    return NO_AXIS


cdef inline Py_ssize_t even_split(Py_ssize_t length, Py_ssize_t limit) noexcept:
    """A tile extent near `limit` that leaves no sliver at the end."""
    if length <= limit:
        return length
    cdef Py_ssize_t even_share = ceil_div(length, ceil_div(length, limit))
    return min(round_up(even_share, 64 if limit >= 256 else 16), length)


cdef void choose_tile(Plan* plan, const Program* program) noexcept:
    cdef const Space* space = &program.space
    cdef int column_axis = space.ndim - 1, row_axis = crossing_axis(space)
    cdef bint crossed = row_axis != NO_AXIS
    cdef Py_ssize_t itemsize = 1, width = space.shape[column_axis], height = 1
    if not crossed:
        row_axis = space.ndim - 2
    if row_axis != NO_AXIS:
        if width * space.shape[row_axis] < SMALL_TILE:
            for axis in range(space.ndim - 1):
                if space.shape[axis] > space.shape[row_axis]:
                    row_axis, crossed = axis, False
        height = space.shape[row_axis]
    choose_axes(plan, program, row_axis, column_axis)

    for operand in range(space.n_operands):
        itemsize = max(itemsize, itemsize_of(program.operands[operand].dtype))
    for step in range(program.n_steps):
        itemsize = max(itemsize, itemsize_of(program.steps[step].loop.widened.result))
    cdef Py_ssize_t strip = STRIP_BYTES // itemsize
    plan.is_flat = height > 1 and 2 * width <= strip
    cdef Py_ssize_t short_row = min(<Py_ssize_t>SHORT_ROW, SHORT_ROW_BYTES // itemsize)
    if plan.is_flat and width >= short_row * min(program.n_steps, 4):
        # Longer rows are joined only if that takes no packing, or one that is done once.
        for operand in range(space.n_operands):
            plan.is_flat &= plan.row_strides[operand] == 0 or (
                plan.row_strides[operand] == width and plan.column_strides[operand] == 1
            )
    if plan.is_flat:
        plan.columns, plan.rows = width, even_split(height, strip // width)
    elif crossed:
        # Whole cache lines are read along one axis and written along the other.
        plan.rows = even_split(height, 512 // itemsize)
        plan.columns = even_split(width, min(strip, CROSSED_TILE_BYTES // (plan.rows * itemsize)))
    else:
        plan.columns = even_split(width, strip)
        plan.rows = min(height, max(1, 2 * strip // plan.columns) if width <= strip else 1)


cdef bint should_stream(const Plan* plan, Py_ssize_t size) noexcept:
    """Whether to write past the cache: the outputs are new to it, and would not stay there."""
    cdef const Program* program = plan.program
    cdef double nbytes = 0
    cdef Py_ssize_t extent
    if size * 16.0 * program.space.n_operands < STREAMING_BYTES:
        return False
    for operand in range(program.space.n_operands):
        extent = itemsize_of(program.operands[operand].dtype)
        for axis in range(program.space.ndim):
            extent *= program.space.shape[axis] if program.space.strides[operand][axis] else 1
        nbytes += extent
        if operand < program.n_outputs:
            has_long_strips = plan.is_flat or plan.columns >= 64
            if not has_long_strips or not is_contiguous_in_strips(plan, operand):
                return False
        elif program.operands[operand].data == program.operands[0].data:
            return False
    return nbytes > STREAMING_BYTES


cdef inline void store_tile(const Job* job, Workspace* work, int output) noexcept nogil:
    cdef const Plan* plan = &job.plan
    cdef int number = job.output_slots[output]
    cdef Py_ssize_t size = itemsize_of(plan.slots[number].dtype), pitch = plan.slots[number].pitch
    cdef char* source = work.pointers[number]
    if not job.streams:
        tiles.copy[size](
            tile_of(plan, work, output), Tile(source, pitch // size, 1), work.rows, work.columns
        )
    elif plan.is_flat:
        tiles.stream(work.corners[output], source, work.rows * work.columns * size)
    else:
        for row in range(work.rows):
            target = work.corners[output] + row * plan.row_strides[output] * size
            tiles.stream(target, source + row * pitch, work.columns * size)


cdef void map_tiles(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef const Job* job = <Job*>context
    cdef const Plan* plan = &job.plan
    cdef const Slot* slot
    cdef Workspace work
    cdef Cursor cursor
    begin_work(plan, &work, job.scratch + thread * plan.scratch_bytes)
    seek(&job.space, &cursor, begin)
    for _ in range(begin, end):
        locate_tile(plan, &work, &cursor)
        if job.is_plain_copy:
            tiles.copy[itemsize_of(plan.program.operands[0].dtype)](
                tile_of(plan, &work, 0), tile_of(plan, &work, 1), work.rows, work.columns
            )
        else:
            compute_tile(plan, &work)
            for output in range(plan.program.n_outputs):
                slot = &plan.slots[job.output_slots[output]]
                if slot.place != IN_MEMORY or slot.operand != output:
                    store_tile(job, &work, output)
        advance(&job.space, &cursor)
    if job.streams:
        tiles.fence()


cdef void lower_outputs(Job* job) noexcept:
    cdef Plan* plan = &job.plan
    cdef const Operand* operand
    cdef int slot
    lower_steps(plan)
    for output in range(plan.program.n_outputs):
        operand = &plan.program.operands[output]
        slot = slot_for(plan, operand.value, operand.dtype)
        if not job.streams and is_contiguous_in_strips(plan, output):
            slot = keep_whole_tile(plan, slot, IN_MEMORY, output)
        elif plan.slots[slot].operand < 0:
            slot = keep_whole_tile(plan, slot, IN_TILE, output)
        job.output_slots[output] = slot


cdef bint may_stop_halfway(const Program* program) noexcept:
    """Not an update in place, nor a copy, which may be the last step of one."""
    for operand in range(program.n_outputs, program.n_outputs + program.n_inputs):
        if program.operands[operand].data == program.operands[0].data:
            return False
    return program.n_steps > 1 or (
        program.n_steps == 1 and program.steps[0].loop != COPY_LOOPS[program.steps[0].loop.result]
    )


cdef int run_map(Program* program) except -1:
    if run_at_once(program):
        return 0
    simplify(&program.space)
    if run_at_once(program):
        return 0

    cdef Job job
    cdef Storage scratch
    cdef Py_ssize_t size = size_of(&program.space)
    cdef double work = size * work_per_element(program)
    cdef int n_threads = threads_for(work)
    cdef Py_ssize_t n_batches = batch_count(work, n_threads)
    choose_tile(&job.plan, program)
    job.streams = should_stream(&job.plan, size)
    job.is_plain_copy = (
        not job.streams
        and program.n_steps == 1
        and program.n_outputs == 1
        and program.steps[0].loop == COPY_LOOPS[program.operands[0].dtype]
        and program.operands[0].dtype == program.operands[1].dtype
    )
    if not job.is_plain_copy:
        lower_outputs(&job)
    assign_scratch(&job.plan)
    if program.n_steps > 1:
        form_chains(&job.plan)
    job.scratch = NULL
    if job.plan.scratch_bytes:
        scratch = allocate(job.plan.scratch_bytes * n_threads)
        job.scratch = scratch.data
    elif job.plan.rows == 1:
        # With no scratch to keep in the cache, strips can be as long as sharing the work allows.
        longest = max(job.plan.columns, size // (TILES_PER_THREAD * n_threads * n_batches))
        job.plan.columns = even_split(program.space.shape[job.plan.column_axis], longest)
    tile_space(&job.plan, &job.space)
    if n_batches > 1 and may_stop_halfway(program):
        return run_interruptibly(map_tiles, &job, size_of(&job.space), n_threads, work)
    run_sweep(map_tiles, &job, size_of(&job.space), n_threads, work)
    return 0
