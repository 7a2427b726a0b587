"""Runs a planned product: tasks on threads, blocks through scratch memory, tiles in kernels."""

from libc.string cimport memset

from tensorcore._core.iteration cimport Cursor, seek
from tensorcore._core.limits cimport ceil_div, round_up
from tensorcore._core.storage cimport Storage
from tensorcore._cpu.interrupting cimport batch_count, run_interruptibly
from tensorcore._cpu.kernels.product_tables cimport ProductKernel, Run, Steps
from tensorcore._cpu.matmul.blas cimport multiply_in_blas
from tensorcore._cpu.matmul.plan cimport *
from tensorcore._cpu.matmul.shuffled cimport multiply_shuffled
from tensorcore._cpu.matmul.staging cimport *
from tensorcore._cpu.memory cimport ALIGNMENT, allocate
from tensorcore._cpu.threads cimport SMALL_WORK, run_parallel, threads_for


# One block of each side, as a kernel can take it.
cdef struct Block:
    Stack out
    Stack left
    Stack right
    Py_ssize_t panel_step  # bytes from the right side of one tile to that of the next
    Extent extent  # of `out`
    Py_ssize_t depth
    bint accumulate


cdef enum:
    FOR_LEFT, FOR_RIGHT, FOR_SUMS, FOR_PACKING, SPARE, N_AREAS


cdef struct Job:
    Plan* plan
    char* scratch
    Py_ssize_t[<int>N_AREAS + 1] areas  # where each begins in a thread's scratch; then its size
    char* parts  # dense sums, by part of the depth, stack and matrix
    Py_ssize_t n_sums  # in one part


cdef inline void run_tiles(
    const Plan* plan, Run* run, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    cdef int vectors = 0
    while columns > plan.kernel.vector_columns:
        columns -= plan.kernel.vector_columns
        vectors += 1
    run.last_lanes = columns
    plan.kernel.tiles[rows - 1][vectors](run)


cdef void sweep(const Plan* plan, const Block* block) noexcept nogil:
    """Cover a block with tiles, giving the kernel runs along the axis that has many of them."""
    cdef const ProductKernel* kernel = plan.kernel
    cdef Py_ssize_t left_size = plan.left_size, right_size = plan.right_size
    cdef Py_ssize_t sum_size = plan.sum_size
    cdef Py_ssize_t rows = block.extent.rows, columns = block.extent.columns, top = 0, first
    cdef Run run
    run.depth, run.accumulate = block.depth, block.accumulate
    run.ahead = plan.ahead
    run.out_pitch = block.out.row_stride * sum_size
    run.left_pitch = block.left.row_stride * left_size
    run.left_step = block.left.column_stride * left_size * kernel.group
    run.right_step = block.right.row_stride * right_size * kernel.group
    if kernel.is_dot:
        run.right_step = block.right.column_stride * right_size
    run.out_step = block.out.column_stride * sum_size
    cdef Steps across = Steps(kernel.columns * run.out_step, 0, block.panel_step)
    cdef Py_ssize_t down_at_once = 1, across_at_once = 1, height, width, count = block.extent.count
    if count > 1:
        run.steps = Steps(
            block.out.matrix_stride * sum_size, block.left.matrix_stride * left_size,
            block.right.matrix_stride * right_size,
        )
    elif rows >= 2 * kernel.rows and (columns <= kernel.columns or (
        columns <= 4 * kernel.columns and block.depth <= 64
    )):
        run.steps = Steps(kernel.rows * run.out_pitch, kernel.rows * run.left_pitch, 0)
        # The later tiles of a row should find the left side in L1.
        down_at_once = rows if columns <= kernel.columns else 8
    else:
        run.steps = across
        if columns >= 2 * kernel.columns:
            across_at_once = columns // kernel.columns
    while top < rows:
        height, first = min(<Py_ssize_t>kernel.rows, rows - top), 0
        if down_at_once > 1 and down_at_once * kernel.rows > rows - top:
            down_at_once = max(1, (rows - top) // kernel.rows)
        run.out, run.right = block.out.data + top * run.out_pitch, block.right.data
        run.left = block.left.data + top * run.left_pitch
        while first < columns:
            width = min(<Py_ssize_t>kernel.columns, columns - first)
            tiles_across = across_at_once if first == 0 else 1
            run.count = count * down_at_once * tiles_across
            run_tiles(plan, &run, height, width)
            run.out += tiles_across * across.out
            run.right += tiles_across * across.right
            first += tiles_across * width
        top += down_at_once * height


cdef inline void take_right_as(const Plan* plan, Block* block, Stack right) noexcept nogil:
    block.right = right
    block.panel_step = plan.kernel.columns * right.column_stride * right.itemsize


cdef void prepare_right(const Plan* plan, Block* block, Stack source, char** areas) noexcept nogil:
    cdef Extent extent = Extent(block.extent.count, block.depth, block.extent.columns)
    cdef Py_ssize_t size = plan.right_size
    cdef char* area = areas[<int>FOR_RIGHT]
    if plan.in_panels:
        pack_panels(
            plan, area, source, extent.rows, extent.columns,
            areas[<int>FOR_PACKING], areas[<int>SPARE]
        )
        block.right = dense(area, size, 0, plan.kernel.columns)
        block.panel_step = panel_bytes(plan, block.depth)
    elif not plan.right.is_staged:
        take_right_as(plan, block, source)
    elif plan.kernel.is_dot:
        extent.rows, extent.columns = extent.columns, extent.rows
        target = dense(area, size, extent.rows, round_up(block.depth, plan.kernel.group))
        stage(target, transposed(source), extent, plan.right.convert, areas[<int>SPARE])
        clear_padding(target, extent)
        take_right_as(plan, block, transposed(target))
    else:
        target = dense(area, size, extent.rows, extent.columns)
        stage(target, source, extent, plan.right.convert, areas[<int>SPARE])
        take_right_as(plan, block, target)


cdef void prepare_left(const Plan* plan, Block* block, Stack source, char** areas) noexcept nogil:
    block.left = source
    if not plan.left.is_staged:
        return
    cdef Extent extent = Extent(block.extent.count, block.extent.rows, block.depth)
    cdef Py_ssize_t pitch = round_up(block.depth, plan.kernel.group)
    block.left = dense(areas[<int>FOR_LEFT], plan.left_size, extent.rows, pitch)
    stage(block.left, source, extent, plan.left.convert, areas[<int>SPARE])
    clear_padding(block.left, extent)


cdef void multiply_block(
    const Plan* plan, const Block* whole, Py_ssize_t below_diagonal, char** areas
) noexcept nogil:
    """`whole` is in the user's memory, and begins this many rows `below_diagonal`."""
    kernel = plan.kernel
    cdef Block prepared, strip
    cdef Py_ssize_t start = 0, top, skipped = 0
    cdef bint stages_out = plan.out.is_staged and plan.n_parts == 1
    prepared.extent = whole.extent
    while start < whole.depth:
        prepared.depth, prepared.accumulate = min(plan.depth_block, whole.depth - start), start > 0
        prepare_right(plan, &prepared, moved(whole.right, 0, start, 0), areas)
        top = 0
        while top < whole.extent.rows:
            strip = prepared
            strip.extent.rows = min(plan.strip, whole.extent.rows - top)
            if plan.is_symmetric:
                skipped = max(0, (below_diagonal + top) // kernel.columns)
                strip.right.data += skipped * strip.panel_step
                skipped *= kernel.columns
                strip.extent.columns -= skipped
                if strip.extent.columns <= 0:
                    break
            prepare_left(plan, &strip, moved(whole.left, 0, top, start), areas)
            strip.out = out = moved(whole.out, 0, top, skipped)
            if stages_out:
                strip.out = dense(
                    areas[<int>FOR_SUMS], plan.sum_size, strip.extent.rows, strip.extent.columns
                )
                if whole.depth > plan.depth_block:
                    strip.out.data += top * whole.extent.columns * plan.sum_size
            sweep(plan, &strip)
            if stages_out and start + strip.depth == whole.depth:
                unstage(out, strip.out, strip.extent, plan.out.convert, areas[<int>SPARE])
            top += strip.extent.rows
        start += prepared.depth


cdef inline Py_ssize_t next_block(
    Py_ssize_t* task, Py_ssize_t length, Py_ssize_t block, Py_ssize_t* taken
) noexcept nogil:
    """Split the task's place along one axis off its number: where it starts, and its length."""
    cdef Py_ssize_t start = 0, n_blocks
    if length > block:
        n_blocks = ceil_div(length, block)
        start, task[0] = task[0] % n_blocks * block, task[0] // n_blocks
    taken[0] = min(block, length - start)
    return start


cdef inline Stack stack_at(const Side* side, const Cursor* cursor, int operand) noexcept nogil:
    cdef Stack stack = side.stack
    stack.data += cursor.offsets[operand] * stack.itemsize
    return stack


cdef inline Stack sums_of_part(const Job* job, Py_ssize_t part, Py_ssize_t stack) noexcept nogil:
    plan = job.plan
    cdef char* sums = job.parts + part * job.n_sums * plan.sum_size
    return moved(dense(sums, plan.sum_size, plan.rows, plan.columns), stack * plan.count, 0, 0)


cdef void run_tasks(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef const Job* job = <Job*>context
    cdef const Plan* plan = job.plan
    cdef (char*)[<int>N_AREAS] areas
    cdef Block block
    cdef Cursor cursor
    cdef Py_ssize_t rest
    for area in range(<int>N_AREAS):
        areas[area] = job.scratch + thread * job.areas[<int>N_AREAS] + job.areas[area]
    for task in range(begin, end):
        rest = task
        first = next_block(&rest, plan.columns, plan.column_block, &block.extent.columns)
        top = next_block(&rest, plan.rows, plan.row_block, &block.extent.rows)
        start = next_block(&rest, plan.depth, plan.part_depth, &block.depth)
        matrix = next_block(&rest, plan.count, plan.count_block, &block.extent.count)
        if plan.is_symmetric and top >= first + block.extent.columns:
            continue
        seek(&plan.batch, &cursor, rest)
        if plan.n_parts > 1:
            block.out = sums_of_part(job, start // plan.part_depth, rest)
        else:
            block.out = stack_at(&plan.out, &cursor, OUT)
        block.out = moved(block.out, matrix, top, first)
        block.left = moved(stack_at(&plan.left, &cursor, LEFT), matrix, top, start)
        block.right = moved(stack_at(&plan.right, &cursor, RIGHT), matrix, start, first)
        multiply_block(plan, &block, top - first, areas)


cdef void add_parts(const Job* job) noexcept nogil:
    """Add them in pairs, and write the total to `out`."""
    cdef const Plan* plan = job.plan
    cdef Py_ssize_t remaining = plan.n_parts, half
    cdef Cursor cursor
    while remaining > 1:
        half = remaining // 2
        remaining -= half
        plan.kernel.add(job.parts, sums_of_part(job, remaining, 0).data, half * job.n_sums)
    for stack in range(plan.n_stacks):
        seek(&plan.batch, &cursor, stack)
        unstage(
            stack_at(&plan.out, &cursor, OUT), sums_of_part(job, 0, stack),
            Extent(plan.count, plan.rows, plan.columns), plan.out.convert,
            sums_of_part(job, 1, 0).data,
        )


cdef void mirror_bands(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    """Fill in what a symmetric product left out: in each band of rows, all before the diagonal."""
    cdef const Plan* plan = <Plan*>context
    cdef Py_ssize_t rest, height
    for band in range(begin, end):
        rest = band
        top = next_block(&rest, plan.rows, plan.kernel.columns, &height)
        if top:
            copy_stack(
                moved(plan.out.stack, rest, top, 0),
                transposed(moved(plan.out.stack, rest, 0, top)),
                Extent(1, height, top),
            )


cdef Py_ssize_t lay_out_scratch(Job* job) noexcept:
    """The bytes that each thread needs."""
    plan = job.plan
    cdef Py_ssize_t[<int>N_AREAS] sizes = [0, 0, 0, 0, 0]
    cdef Py_ssize_t columns = plan.column_block
    cdef Py_ssize_t depth = round_up(plan.depth_block, plan.kernel.group)
    cdef Py_ssize_t sum_rows = plan.strip if plan.depth == plan.depth_block else plan.row_block
    if plan.left.is_staged:
        sizes[<int>FOR_LEFT] = plan.count_block * plan.strip * depth * plan.left_size
    if plan.in_panels:
        n_panels = ceil_div(columns, plan.kernel.columns)
        sizes[<int>FOR_RIGHT] = n_panels * panel_bytes(plan, plan.depth_block)
        if plan.right.is_staged:
            sizes[<int>FOR_PACKING] = plan.right_size * max(
                plan.kernel.columns * depth, PACKING_ROWS * columns
            )
    elif plan.right.is_staged:
        sizes[<int>FOR_RIGHT] = plan.count_block * columns * depth * plan.right_size
    if plan.out.is_staged:
        sizes[<int>FOR_SUMS] = plan.count_block * sum_rows * columns * plan.sum_size
    # No dtype is wider than the one that it is computed in.
    sizes[<int>SPARE] = max(
        sizes[<int>FOR_LEFT], sizes[<int>FOR_PACKING if plan.in_panels else <int>FOR_RIGHT],
        plan.count_block * plan.strip * columns * plan.sum_size if plan.out.convert else 0,
    )
    job.areas[0] = 0
    for area in range(<int>N_AREAS):
        job.areas[area + 1] = job.areas[area] + round_up(sizes[area], ALIGNMENT)
    return job.areas[<int>N_AREAS]


cdef inline bint run_in_place(const Plan* plan) noexcept:
    """Do a small product that needs neither scratch memory nor blocks."""
    if plan.work >= SMALL_WORK or plan.n_stacks > 1 or plan.depth > plan.depth_block:
        return False
    if plan.out.is_staged or plan.left.is_staged or plan.right.is_staged or plan.in_panels:
        return False
    cdef Block block
    block.out, block.left = plan.out.stack, plan.left.stack
    take_right_as(plan, &block, plan.right.stack)
    block.extent = Extent(plan.count, plan.rows, plan.columns)
    block.depth, block.accumulate = plan.depth, False
    sweep(plan, &block)
    return True


cdef int run_matmul(View out, View left, View right) except -1:
    """The back end's verb. An input may also have any dtype that promotes to that of `out`."""
    return run_product(out, left, right, False)


cdef int run_conjugated_matmul(View out, View left, View right) except -1:
    """With the complex conjugate of `left`, which has the dtype of `out`."""
    return run_product(out, left, right, True)


cdef int run_product(View out, View left, View right, bint conjugate) except -1:
    cdef Plan plan
    make_plan(&plan, out, left, right, conjugate)
    if left.dtype == right.dtype == out.dtype and not conjugate:
        if multiply_shuffled(&plan, out.dtype) or multiply_in_blas(&plan, out.dtype):
            return 0
    if run_in_place(&plan):
        return 0
    cdef int n_threads = threads_for(plan.work)
    if n_threads > 1:
        share_out(&plan, n_threads)
    cdef Py_ssize_t n_batches = batch_count(plan.work, n_threads)
    if n_batches > 1:
        shorten_tasks(&plan, n_batches * n_threads)
    cdef Job job
    job.plan, job.n_sums = &plan, plan.n_stacks * plan.count * plan.rows * plan.columns
    cdef Py_ssize_t scratch_bytes = n_threads * lay_out_scratch(&job)
    cdef Py_ssize_t parts_bytes = (plan.n_parts > 1) * plan.n_parts * job.n_sums * plan.sum_size
    cdef Storage memory = allocate(scratch_bytes + parts_bytes)
    job.scratch, job.parts = memory.data, memory.data + scratch_bytes
    if plan.is_symmetric:
        memset(job.parts, 0, parts_bytes)
    run_interruptibly(run_tasks, &job, task_count(&plan), n_threads, plan.work)
    if plan.n_parts > 1:
        add_parts(&job)
    cdef double copying = <double>job.n_sums * plan.sum_size
    if plan.is_symmetric:
        n_bands = plan.count * ceil_div(plan.rows, plan.kernel.columns)
        run_parallel(mirror_bands, &plan, n_bands, threads_for(copying), copying)
    return 0
