"""Runs an element-wise program: chooses its tiles and spreads them over threads."""

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport Cursor, Space, advance, seek, simplify, size_of
from tensorcore._core.limits cimport MAX_OPERANDS, ceil_div, magnitude, round_up
from tensorcore._core.ops cimport COPY_LOOPS
from tensorcore._core.program cimport FIRST_STEP, Operand
from tensorcore._core.storage cimport Storage
from tensorcore._cpu.at_once cimport run_at_once
from tensorcore._cpu.blocks cimport (
    IN_MEMORY,
    IN_TILE,
    NO_AXIS,
    Plan,
    Slot,
    choose_axes,
    is_contiguous_in_strips,
    is_in_place,
    keep_whole_tile,
    lower_step,
    slot_for,
    stream_out,
    tile_space,
    tiles,
    work_per_element,
)
from tensorcore._cpu.chaining cimport finish_plan
from tensorcore._cpu.computing cimport Workspace, begin_work, compute_tile, locate_tile, tile_of
from tensorcore._cpu.interrupting cimport batch_count, run_interruptibly
from tensorcore._cpu.kernels.tables cimport Tile
from tensorcore._cpu.memory cimport ALIGNMENT, allocate
from tensorcore._cpu.prefetching cimport bytes_touched
from tensorcore._cpu.threads cimport run_sweep, threads_for

from tensorcore._cpu import machine

cdef enum:
    SHORT_ROW = 128  # fewer elements are not worth a loop call of their own
    SHORT_ROW_BYTES = 512
    SMALL_TILE = 256
    LONG_RUN = 32768  # bytes that outweigh a split cache line at each end
    TILES_PER_THREAD = 16

cdef Py_ssize_t STRIP_BYTES = round_up(machine.L1_BYTES // 12, 1024)
cdef Py_ssize_t CROSSED_TILE_BYTES = machine.L2_BYTES // 8
# Of a job that moves more than this, little stays in the cache. Large servers report a last level
# that many other cores share, hence the second limit.
cdef double STREAMING_BYTES = min(
    2 * machine.L3_BYTES, 32 * machine.L2_BYTES * machine.processor_count()
)


# Too large for the stack.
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
        if width * space.shape[row_axis] < SMALL_TILE // 4:
            for axis in range(space.ndim):
                if axis != row_axis and space.shape[axis] > width:
                    column_axis, width = axis, space.shape[axis]
        height = space.shape[row_axis]
    choose_axes(plan, program, row_axis, column_axis)

    for operand in range(space.n_operands):
        itemsize = max(itemsize, itemsize_of(program.operands[operand].dtype))
    for step in range(program.n_steps):
        itemsize = max(itemsize, itemsize_of(program.steps[step].loop.widened.result))
    cdef Py_ssize_t strip = STRIP_BYTES // itemsize
    plan.is_flat = height > 1 and 2 * width <= strip
    cdef Py_ssize_t short_row = min(<Py_ssize_t>SHORT_ROW, SHORT_ROW_BYTES // itemsize)
    cdef int n_packed = 0  # for every tile, if the rows are joined
    for operand in range(space.n_operands):
        n_packed += plan.row_strides[operand] != 0 and (
            plan.row_strides[operand] != width or plan.column_strides[operand] != 1
        )
    if n_packed and width >= short_row * min(ceil_div(program.n_steps, n_packed), 4):
        plan.is_flat = False
    if plan.is_flat:
        plan.columns, plan.rows = width, even_split(height, strip // width)
    elif crossed:
        # Whole cache lines are read along one axis and written along the other.
        plan.rows = even_split(height, 512 // itemsize)
        plan.columns = even_split(width, min(strip, CROSSED_TILE_BYTES // (plan.rows * itemsize)))
    else:
        plan.columns = even_split(width, strip)
        plan.rows = min(height, max(1, 2 * strip // plan.columns) if width <= strip else 1)


cdef bint fills_lines(const Plan* plan, int output) noexcept:
    """Whether few cache lines are written in parts, which is very slow past the caches."""
    cdef const Space* space = &plan.program.space
    cdef Py_ssize_t size = itemsize_of(plan.program.operands[output].dtype)
    cdef Py_ssize_t run = space.shape[plan.column_axis] * size
    cdef size_t address_bits = <size_t>plan.program.operands[output].data
    if plan.is_flat:
        run *= space.shape[plan.row_axis]
    elif plan.rows > 1:
        run = plan.columns * size
    for axis in range(space.ndim):
        if axis != plan.column_axis and not (plan.is_flat and axis == plan.row_axis):
            address_bits |= space.strides[output][axis] * size
    return run >= (4 * ALIGNMENT if address_bits % ALIGNMENT == 0 else LONG_RUN)


cdef bint should_stream(const Plan* plan, Py_ssize_t size) noexcept:
    """Whether to write past the cache: the outputs are new to it, and would not stay there."""
    cdef const Program* program = plan.program
    cdef double nbytes = 0
    if not plan.repetition and size * 16.0 * program.space.n_operands < STREAMING_BYTES:
        return False
    for operand in range(program.space.n_operands):
        nbytes += bytes_touched(plan, operand)
        if operand < program.n_outputs:
            if plan.repetition and not plan.repetition.streams:
                return False
            if not (is_contiguous_in_strips(plan, operand) and fills_lines(plan, operand)):
                return False
    return nbytes > STREAMING_BYTES and not is_in_place(program)


cdef inline void store_tile(const Job* job, Workspace* work, int output) noexcept nogil:
    cdef const Slot* slot = &job.plan.slots[job.output_slots[output]]
    cdef Py_ssize_t size = itemsize_of(slot.dtype)
    if slot.place != IN_MEMORY or slot.operand != output:
        source = Tile(work.pointers[job.output_slots[output]], slot.pitch // size, 1)
        tiles.copy[size](tile_of(&job.plan, work, output), source, work.rows, work.columns)


cdef void map_tiles(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef const Job* job = <Job*>context
    cdef const Plan* plan = &job.plan
    cdef Workspace work
    cdef Cursor cursor
    begin_work(plan, &work, job.scratch + thread * plan.scratch_bytes, thread)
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
                store_tile(job, &work, output)
        advance(&job.space, &cursor)
    if job.streams:
        tiles.fence()


cdef int lower_output(Job* job, int output) noexcept:
    cdef Plan* plan = &job.plan
    cdef const Operand* operand = &plan.program.operands[output]
    cdef int slot = slot_for(plan, operand.value, operand.dtype)
    if job.streams:
        return stream_out(plan, slot, output)
    if is_contiguous_in_strips(plan, output):
        return keep_whole_tile(plan, slot, IN_MEMORY, output)
    return keep_whole_tile(plan, slot, IN_TILE, output) if plan.slots[slot].operand < 0 else slot


cdef void lower_program(Job* job) noexcept:
    """Each output leaves as soon as it is made, while the registers still hold it."""
    cdef const Program* program = job.plan.program
    for step in range(-1, program.n_steps):
        if step >= 0:
            lower_step(&job.plan, step)
        for output in range(program.n_outputs):
            if max(program.operands[output].value - FIRST_STEP, -1) == step:
                job.output_slots[output] = lower_output(job, output)


cdef void enlarge_tile(Plan* plan, Py_ssize_t size) noexcept:
    """A tile that is not copied to scratch need not fit the cache, and may have this size."""
    cdef const Py_ssize_t* shape = &plan.program.space.shape[0]
    for number in range(plan.n_slots):
        if plan.slots[number].place == IN_TILE:
            return
    if plan.rows == 1:
        plan.columns = even_split(shape[plan.column_axis], max(plan.columns, size))
    if plan.n_slots and plan.row_axis != NO_AXIS and plan.columns == shape[plan.column_axis]:
        plan.rows = even_split(shape[plan.row_axis], max(plan.rows, size // plan.columns))


cdef bint may_stop_halfway(const Program* program) noexcept:
    """Not an update in place, nor a copy, which may be the last step of one."""
    if is_in_place(program):
        return False
    return program.n_steps > 1 or (
        program.n_steps == 1 and program.steps[0].loop != COPY_LOOPS[program.steps[0].loop.result]
    )


cdef Storage plan_map(Job* job, Program* program, int n_threads, Py_ssize_t n_parts):
    """Return the job's scratch memory, if it needs any."""
    cdef Storage scratch = None
    cdef Py_ssize_t size = size_of(&program.space)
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
        job.plan.gathers = True
        lower_program(job)
    enlarge_tile(&job.plan, size // n_parts)
    finish_plan(&job.plan, True)
    job.scratch = NULL
    if job.plan.scratch_bytes:
        scratch = allocate(job.plan.scratch_bytes * n_threads)
        job.scratch = scratch.data
    tile_space(&job.plan, &job.space)
    return scratch


cdef int run_map(Program* program) except -1:
    if run_at_once(program):
        return 0
    simplify(&program.space)
    if run_at_once(program):
        return 0

    cdef Storage memory = allocate(sizeof(Job))
    cdef Job* job = <Job*>memory.data
    cdef double work = size_of(&program.space) * work_per_element(program)
    cdef int n_threads = threads_for(work)
    cdef Py_ssize_t n_batches = batch_count(work, n_threads)
    job.plan.repetition = NULL
    _scratch = plan_map(job, program, n_threads, TILES_PER_THREAD * n_threads * n_batches)
    if n_batches > 1 and may_stop_halfway(program):
        return run_interruptibly(map_tiles, job, size_of(&job.space), n_threads, work)
    run_sweep(map_tiles, job, size_of(&job.space), n_threads, work)
    return 0


cdef object plan_repeated_map(
    Task* task, Program* program, const Repetition* repetition, int n_threads
):
    """Return what keeps the task alive. The program's space is simplified."""
    cdef Storage memory = allocate(sizeof(Job))
    cdef Job* job = <Job*>memory.data
    job.plan.repetition = repetition
    scratch = plan_map(job, program, n_threads, 1)
    task[0] = Task(map_tiles, job, size_of(&job.space))
    return memory, scratch
