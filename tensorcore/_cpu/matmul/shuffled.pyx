"""Series of products so tiny that several fit in a vector: points, colours, 3x3 matrices.

An item of the series is a matrix of a stack, or one row or column of a long and narrow product.
"""

from tensorcore._core.limits cimport ceil_div
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.product_tables cimport *
from tensorcore._cpu.matmul.plan cimport Stack, moved, transposed
from tensorcore._cpu.threads cimport run_parallel, threads_for

cdef enum:
    FEWEST_ITEMS = 32
    STEPS_PER_TASK = 512

cdef const ProductTable* kernels = <ProductTable*>kernel_table("products")


# The stacks' matrices are the items. The right side is transposed, so that for both sides a
# column is a step along the depth.
cdef struct Series:
    Stack out
    Stack left
    Stack right
    Py_ssize_t count
    Py_ssize_t rows
    Py_ssize_t columns
    Py_ssize_t depth


cdef struct Job:
    Series series
    ShuffledFn kernel
    ShuffledRun run
    Py_ssize_t per_step  # items
    Py_ssize_t n_tasks  # in one series
    Steps between  # from one series to the next, in bytes


cdef inline Py_ssize_t span(
    Stack side, Py_ssize_t count, Py_ssize_t rows, Py_ssize_t depth
) noexcept nogil:
    return moved(side, count - 1, rows - 1, depth - 1).data + side.itemsize - side.data


cdef Py_ssize_t most_in_window(Stack side, Py_ssize_t rows, Py_ssize_t depth) noexcept:
    cdef Py_ssize_t room = 2 * kernels.vector_bytes - span(side, 1, rows, depth)
    if room < 0 or min(side.matrix_stride, side.row_stride, side.column_stride) < 0:
        return 0
    return 1 + room // (side.matrix_stride * side.itemsize) if side.matrix_stride else MAX_PIECES


cdef Py_ssize_t items_per_step(const Series* series) noexcept:
    """0 if the series does not suit the kernel, which writes whole vectors of `out`."""
    out = series.out
    cdef Py_ssize_t size = series.rows * series.columns
    if out.matrix_stride != size or min(out.row_stride, out.column_stride) < 1:
        return 0
    if span(out, 1, series.rows, series.columns) != size * out.itemsize:
        return 0
    return min(
        kernels.vector_bytes // (size * out.itemsize),
        most_in_window(series.left, series.rows, series.depth),
        most_in_window(series.right, series.columns, series.depth),
    )


cdef void fill_window(Window* window, const Job* job, Stack side, bint is_left) noexcept:
    series = &job.series
    cdef int pieces = side.itemsize // 4
    cdef Py_ssize_t target, source
    window.step = job.per_step * side.matrix_stride * side.itemsize
    window.depth_step = side.column_stride * pieces
    for piece in range(MAX_PIECES):
        window.places[piece] = piece % pieces
    for item in range(job.per_step):
        for row in range(series.rows):
            for column in range(series.columns):
                target = (moved(series.out, item, row, column).data - series.out.data) // 4
                source = (moved(side, item, row if is_left else column, 0).data - side.data) // 4
                for piece in range(pieces):
                    window.places[target + piece] = source + piece


cdef void run_steps(
    const Job* job, Py_ssize_t which, Py_ssize_t first, Py_ssize_t count, Py_ssize_t per_step
) noexcept nogil:
    series = &job.series
    cdef ShuffledRun run = job.run
    run.out = moved(series.out, first, 0, 0).data + which * job.between.out
    run.left.data = moved(series.left, first, 0, 0).data + which * job.between.left
    run.right.data = moved(series.right, first, 0, 0).data + which * job.between.right
    run.out_bytes = span(series.out, per_step, series.rows, series.columns)
    run.left.nbytes = span(series.left, per_step, series.rows, series.depth)
    run.right.nbytes = span(series.right, per_step, series.columns, series.depth)
    run.count, run.depth = count, series.depth
    job.kernel(&run)


cdef void run_tasks(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef const Job* job = <Job*>context
    cdef Py_ssize_t per_task = STEPS_PER_TASK * job.per_step
    for task in range(begin, end):
        which, first = task // job.n_tasks, task % job.n_tasks * per_task
        count = min(per_task, job.series.count - first)
        rest = count % job.per_step
        if count > rest:
            run_steps(job, which, first, count // job.per_step, job.per_step)
        if rest:
            run_steps(job, which, first + count - rest, 1, rest)


cdef inline Stack row_by_row(Stack stack, bint moves) noexcept:
    stack.matrix_stride = stack.row_stride if moves else 0
    return stack


cdef bint multiply_shuffled(const Plan* plan, DType dtype) noexcept:
    """Do the product, all of one dtype, and return True if this is the quickest way."""
    cdef Py_ssize_t longer = max(plan.rows, plan.columns), shorter = min(plan.rows, plan.columns)
    cdef Py_ssize_t n_series = 1
    if plan.depth > MAX_SHUFFLED_DEPTH or max(plan.count, longer) < FEWEST_ITEMS:
        return False
    if kernels.shuffled[dtype] == NULL or plan.n_stacks > 1:
        return False
    cdef Job job
    cdef Stack out = plan.out.stack, left = plan.left.stack, right = transposed(plan.right.stack)
    if plan.columns > plan.rows:
        out, left, right = transposed(out), right, left
    job.between = Steps(
        out.matrix_stride * out.itemsize, left.matrix_stride * out.itemsize,
        right.matrix_stride * out.itemsize,
    )
    job.series = Series(out, left, right, plan.count, longer, shorter, plan.depth)
    if longer >= FEWEST_ITEMS:
        n_series = plan.count
        job.series = Series(
            row_by_row(out, True), row_by_row(left, True), row_by_row(right, False),
            longer, 1, shorter, plan.depth,
        )
    job.per_step = items_per_step(&job.series)
    if job.per_step == 0:
        return False
    cdef double step_cycles = 3 + plan.depth * (1.3 if job.series.right.matrix_stride else 0.8)
    cdef double cycles = n_series * (60 + step_cycles * job.series.count / job.per_step)
    if cycles >= plan.cycles * plan.count:
        return False
    job.kernel = kernels.shuffled[dtype]
    job.n_tasks = ceil_div(job.series.count, STEPS_PER_TASK * job.per_step)
    fill_window(&job.run.left, &job, job.series.left, True)
    fill_window(&job.run.right, &job, job.series.right, False)
    cdef double work = plan.work * max(0.5, cycles / (plan.cycles * plan.count))
    run_parallel(run_tasks, &job, n_series * job.n_tasks, threads_for(work), work)
    return True
