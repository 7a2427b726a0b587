"""Chooses the kernel, the orientation and the blocks of a matrix product."""

from tensorcore._core.dtypes cimport *
from tensorcore._core.iteration cimport simplify, size_of
from tensorcore._core.layout cimport Layout
from tensorcore._core.limits cimport ceil_div, magnitude, round_up
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.view cimport address_of
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.product_tables cimport *
from tensorcore._cpu.kernels.tables cimport ALL_VECTORS, ElementwiseTable

from tensorcore._cpu import machine

cdef enum:
    WORK_PER_CYCLE = 14
    PAGE = 4096
    SMALL_PRODUCT = 4096  # multiplications that do not repay grouping narrow integers into words
    # These bound the chains of additions, and so the rounding error.
    OUTER_DEPTH = 384  # words
    DOT_DEPTH = 256  # vectors
    PARTS_BYTES = 2 << 20  # the most that the sums of all parts of the depth may take

cdef const ProductTable* kernels = <ProductTable*>kernel_table("products")
cdef const ElementwiseTable* loops = <ElementwiseTable*>kernel_table("elementwise")
cdef Op CONJ = find_op("conj")
cdef Py_ssize_t L1_BYTES = machine.L1_BYTES, L2_BYTES = machine.L2_BYTES


cdef Stack stack_of(Plan* plan, int operand, View view) noexcept:
    cdef Layout layout = view.layout
    cdef int row = layout.ndim - 2, column = layout.ndim - 1
    for axis in range(row):
        plan.batch.shape[axis] = layout.shape[axis]
        plan.batch.strides[operand][axis] = layout.strides[axis]
    # An axis of length 1 is as good as contiguous.
    return Stack(
        address_of(view), itemsize_of(view.dtype), 0,
        layout.strides[row] if layout.shape[row] > 1 else 1,
        layout.strides[column] if layout.shape[column] > 1 else 1,
    )


cdef void choose_stack_axis(Plan* plan) noexcept:
    """Take one axis out of the batch, for kernels to run along."""
    batch = &plan.batch
    simplify(batch)
    cdef int chosen = batch.ndim - 1
    for axis in reversed(range(chosen)):
        if batch.shape[chosen] < min(16, batch.shape[axis]):
            chosen = axis
    plan.out.stack.matrix_stride = batch.strides[<int>OUT][chosen]
    plan.left.stack.matrix_stride = batch.strides[<int>LEFT][chosen]
    plan.right.stack.matrix_stride = batch.strides[<int>RIGHT][chosen]
    plan.count, batch.shape[chosen] = batch.shape[chosen], 1
    plan.n_stacks = size_of(batch)


cdef Arithmetic arithmetic_for(const Plan* plan, DType dtype, bint of_bytes) noexcept:
    if dtype >= FLOAT16:
        return <Arithmetic>(<int>OF_FLOAT32 + computed_in(dtype) - FLOAT32)
    # Booleans add their true products up, as bytes, and the total must not wrap.
    if dtype >= INT64 or (dtype == BOOL and plan.depth >> 24):
        return OF_INT64
    if (dtype >= INT32 and not of_bytes) or plan.depth < 4:
        return OF_INT32
    if <double>plan.rows * plan.columns * plan.depth < SMALL_PRODUCT:
        return OF_INT32
    return OF_INT16_PAIRS


cdef inline double moving_cycles(const Plan* plan, double elements, bint is_contiguous) noexcept:
    if is_contiguous:
        return 0
    cdef double each = 0.3 if plan.out.stack.itemsize <= 4 else 0.5
    return each * elements + (100 if plan.count == 1 else 0)


cdef inline double outer_cycles(
    const Plan* plan, const ProductKernel* kernel, double rows, Py_ssize_t columns,
    Py_ssize_t out_stride, Py_ssize_t left_stride, Py_ssize_t right_stride,
) noexcept:
    """About how long one matrix takes in the outer form, given the strides along its rows."""
    cdef double depth = plan.depth, vectors = rows * ceil_div(columns, kernel.lanes)
    cdef double step = vectors * (0.5 if columns > kernel.lanes else 0.7)
    if plan.depth > 16:
        step = max(step, 4.0 if rows > 2 else 1.5 * rows)  # an addition waits for the one before
    cdef double words = depth / kernel.group
    return (
        step * words + 1.5 * vectors
        + depth * columns * (0.1 if kernel.group > 1 else 0.02)
        + moving_cycles(plan, rows * depth, left_stride == 1 or kernel.group == 1)
        + moving_cycles(plan, words * columns, right_stride == 1)
        + moving_cycles(plan, rows * columns, out_stride == 1)
    )


cdef inline double dot_cycles(const Plan* plan, const ProductKernel* kernel) noexcept:
    cdef double depth = plan.depth, vectors = ceil_div(plan.depth, kernel.lanes * kernel.group)
    cdef double step = 0.7 if min(plan.rows, plan.columns, kernel.columns) > 1 else 0.9
    cdef double totalling = 1.5 if max(plan.rows, plan.columns) >= 4 else 4
    return (
        <double>plan.rows * plan.columns * (step * vectors + totalling)
        + moving_cycles(plan, depth * plan.rows, plan.left.stack.column_stride == 1)
        + moving_cycles(plan, depth * plan.columns, plan.right.stack.row_stride == 1)
    )


cdef void transpose(Plan* plan) noexcept:
    """Compute the transpose of `out`, from those of the other two in the opposite order."""
    plan.rows, plan.columns = plan.columns, plan.rows
    plan.out.stack = transposed(plan.out.stack)
    plan.left.stack, plan.right.stack = transposed(plan.right.stack), transposed(plan.left.stack)
    left, right = &plan.batch.strides[<int>LEFT][0], &plan.batch.strides[<int>RIGHT][0]
    for axis in range(plan.batch.ndim):
        left[axis], right[axis] = right[axis], left[axis]


cdef LoopFn conversion(DType source, DType target) noexcept:
    if is_integer(source) and is_integer(target) and itemsize_of(source) == itemsize_of(target):
        return NULL
    if source == target:
        return NULL
    return loops.casts[source][target]


cdef LoopFn conjugation(DType dtype) noexcept:
    return loops.loops[CONJ.resolve(&dtype).number].variants[<int>ALL_VECTORS]


cdef int lowest_exponent(View view) noexcept:
    """Of the last place of any bfloat16 element. Very low if one is subnormal, or in doubt."""
    cdef Layout layout = view.layout
    cdef Py_ssize_t span = layout.high - layout.low
    if view.dtype != BFLOAT16 or span > 4 * layout.size:
        return -1000
    cdef char* lowest = address_of(view) + 2 * (layout.low - layout.offset)
    cdef int biased = kernels.smallest(lowest, span) >> 7
    return biased - 127 - 7 if biased else -1000


cdef void choose_arithmetic(
    const Plan* plan, DType dtype, View left, View right,
    const ProductKernel** outer, const ProductKernel** dot,
) noexcept:
    cdef bint of_bytes = dtype <= UINT8 or (
        INT8 <= left.dtype <= UINT8 and INT8 <= right.dtype <= UINT8
    )
    cdef int plain = arithmetic_for(plan, dtype, of_bytes), dense = plain
    if plain == OF_INT16_PAIRS and of_bytes:
        dense = OF_INT8_QUADS
    elif plain == OF_FLOAT32 and min(plan.rows, plan.columns, plan.depth) >= 32:
        # The instruction would take subnormal elements, products and sums for zero.
        if kernels.outer[<int>OF_BFLOAT16_PAIRS].rows and (
            lowest_exponent(left) + lowest_exponent(right) >= -126
        ):
            dense = OF_BFLOAT16_PAIRS
    outer[0] = &kernels.outer[dense if kernels.outer[dense].rows else plain]
    dot[0] = &kernels.dot[plain]


cdef bint choose_form(Plan* plan, const ProductKernel* outer, const ProductKernel* dot) noexcept:
    """Take the cheapest form and orientation. True if the product was transposed."""
    out, left, right = &plan.out.stack, &plan.left.stack, &plan.right.stack
    cdef double straight = outer_cycles(
        plan, outer, plan.rows, plan.columns, out.column_stride, left.column_stride,
        right.column_stride,
    )
    cdef double turned = outer_cycles(
        plan, outer, plan.columns, plan.rows, out.row_stride, right.row_stride, left.row_stride
    )
    plan.cycles = min(straight, turned, dot_cycles(plan, dot))
    plan.kernel = dot if plan.cycles < min(straight, turned) else outer
    cdef bint turns = plan.columns > plan.rows if plan.kernel.is_dot else turned < straight
    if turns:
        transpose(plan)
    return turns


cdef double estimate_work(const Plan* plan, DType dtype) noexcept:
    cdef double nbytes = (
        <double>plan.depth * (plan.rows + plan.columns) * plan.left.stack.itemsize
        + <double>plan.rows * plan.columns * plan.out.stack.itemsize
    )
    cdef double cycles = plan.cycles * (2 if is_complex(dtype) else 1)
    return max(cycles * WORK_PER_CYCLE, nbytes / 2) * plan.count * plan.n_stacks


cdef void consider_vector_kernels(Plan* plan, DType left_dtype, DType right_dtype) noexcept:
    """They also serve for very few vectors, if the matrix would have to be widened otherwise."""
    cdef const ProductKernel* kernel
    cdef bint fits
    if plan.kernel.is_dot:
        kernel = &kernels.one_column[left_dtype]
        fits = plan.columns <= (3 if left_dtype < FLOAT32 else 1)
        fits &= plan.left.stack.column_stride == 1
        fits &= kernel.right_dtype in (right_dtype, plan.kernel.right_dtype)
    else:
        kernel = &kernels.one_row[right_dtype]
        fits = plan.rows <= (2 if right_dtype < FLOAT32 or plan.columns <= kernel.lanes else 1)
        fits &= plan.right.stack.column_stride == 1 and plan.depth >= 16
    if fits and kernel.rows and kernel.sum_dtype == plan.kernel.sum_dtype:
        plan.kernel = kernel


cdef void choose_kernel(Plan* plan, DType dtype, View left, View right, bint conjugate) noexcept:
    cdef const ProductKernel* outer
    cdef const ProductKernel* dot
    choose_arithmetic(plan, dtype, left, right, &outer, &dot)
    cdef bint turned = choose_form(plan, outer, dot)
    cdef DType left_dtype = right.dtype if turned else left.dtype
    cdef DType right_dtype = left.dtype if turned else right.dtype
    if dtype == BOOL and plan.kernel.is_dot:  # one side of only 0s and 1s is enough
        left_dtype = UINT8
    elif dtype == BOOL:
        right_dtype = UINT8
    if plan.kernel.group == 4 and right_dtype == UINT8:
        plan.kernel = &kernels.outer[<int>OF_UINT8_QUADS]
    if not (conjugate and turned):  # they take the right side as it is
        consider_vector_kernels(plan, left_dtype, right_dtype)
    plan.left_size = itemsize_of(plan.kernel.left_dtype)
    plan.right_size = itemsize_of(plan.kernel.right_dtype)
    plan.sum_size = itemsize_of(plan.kernel.sum_dtype)
    plan.out.convert = conversion(plan.kernel.sum_dtype, dtype)
    plan.left.convert = conversion(left_dtype, plan.kernel.left_dtype)
    plan.right.convert = conversion(right_dtype, plan.kernel.right_dtype)
    # The low byte of a product does not depend on signs, so only a wider result needs the flip.
    plan.is_flipped = plan.kernel.group == 4 and dtype > UINT8 and left_dtype == right_dtype
    if plan.is_flipped:
        plan.left.convert = kernels.flip
    if conjugate and plan.kernel.is_dot and not turned:
        plan.kernel = &kernels.dot[<int>OF_CONJUGATE64 + dtype - COMPLEX64]
    elif conjugate:
        (&plan.right if turned else &plan.left).convert = conjugation(dtype)


cdef void block_dot_form(Plan* plan) noexcept:
    kernel = plan.kernel
    cdef bint is_ragged = plan.depth & (kernel.group - 1)
    plan.left.is_staged = plan.left.convert != NULL or plan.left.stack.column_stride != 1 or (
        is_ragged and plan.left_size == plan.right_size
    )
    plan.right.is_staged = (
        plan.right.convert != NULL or plan.right.stack.row_stride != 1 or is_ragged
    )
    plan.out.is_staged = plan.out.convert != NULL
    plan.in_panels, plan.ahead = False, 2048
    plan.depth_block = DOT_DEPTH * kernel.lanes * kernel.group
    if plan.columns > 1 or plan.left.is_staged:
        plan.depth_block //= 4  # a tile's rows are used again, so they should stay in L1
    plan.depth_block = min(plan.depth_block, plan.depth)
    plan.column_block = min(plan.columns, 32)


cdef void block_outer_form(Plan* plan) noexcept:
    kernel, left, right = plan.kernel, &plan.left.stack, &plan.right.stack
    cdef Py_ssize_t limit = OUTER_DEPTH * kernel.group
    plan.depth_block = plan.depth
    if plan.depth > limit:
        plan.depth_block = round_up(ceil_div(plan.depth, ceil_div(plan.depth, limit)), 16)
    plan.column_block = plan.columns
    plan.out.is_staged = plan.out.convert != NULL or plan.out.stack.column_stride != 1
    plan.right.is_staged = plan.right.convert != NULL or right.column_stride != 1
    plan.left.is_staged = plan.left.convert != NULL or (
        kernel.group > 1 and (left.column_stride != 1 or plan.depth & (kernel.group - 1))
    )
    cdef double row_bytes = <double>plan.columns * plan.right_size
    plan.in_panels, plan.ahead = kernel.group > 1, 1024
    if row_bytes * plan.depth <= 4 * PAGE and not plan.in_panels:
        return

    # A left side that is read down its columns would take a cache line for each step of each tile.
    if magnitude(left.column_stride) * left.itemsize > 256 and plan.columns > 2 * kernel.columns:
        plan.left.is_staged = True
    if plan.rows <= 2 * kernel.rows and not (plan.right.is_staged or plan.in_panels):
        # Packing would cost more than the product. Read a few long rows at a time, as they lie.
        if row_bytes * plan.depth <= L2_BYTES / 2:
            plan.depth_block = min(plan.depth_block, 64)
        elif row_bytes <= PAGE:
            plan.depth_block = min(plan.depth_block, max(16, <Py_ssize_t>(2 * PAGE / row_bytes)))
            plan.ahead = plan.depth_block * right.row_stride * right.itemsize
        else:
            plan.depth_block = min(plan.depth_block, 32 if plan.rows <= 2 else 16)
        limit = L1_BYTES // (2 * plan.rows * plan.sum_size)
    else:
        plan.in_panels |= plan.right.is_staged or not 0 <= right.row_stride <= kernel.columns
        limit = max(1, L2_BYTES // (2 * max(plan.depth_block, 32) * plan.right_size))
    plan.column_block = even_blocks(plan.columns, ceil_div(plan.columns, limit), kernel.columns)


cdef inline Py_ssize_t even_blocks(Py_ssize_t length, Py_ssize_t n_blocks, int granule) noexcept:
    return min(length, round_up(ceil_div(length, n_blocks), granule))


cdef void split_depth(Plan* plan) noexcept:
    """Sum a long depth in parts, which gives threads their shares and keeps the error small."""
    plan.n_parts, plan.part_depth = 1, plan.depth
    if plan.depth < 512:
        return
    cdef Py_ssize_t n_sums = plan.n_stacks * plan.count * plan.rows * plan.columns
    cdef Py_ssize_t shortest = max(
        256, 32 * min(plan.rows, plan.columns), 16384 // max(plan.rows, plan.columns)
    )
    cdef Py_ssize_t n_parts = min(plan.depth // shortest, PARTS_BYTES // plan.sum_size // n_sums)
    if n_parts > 1:
        plan.part_depth = round_up(ceil_div(plan.depth, n_parts), plan.depth_block)
        plan.n_parts = ceil_div(plan.depth, plan.part_depth)


cdef void block_rows(Plan* plan) noexcept:
    plan.count_block, plan.row_block, plan.strip = 1, plan.rows, plan.rows
    left, out = &plan.left.stack, &plan.out.stack
    cdef Py_ssize_t row_bytes = 0, fewest = plan.kernel.rows
    if plan.count > 1 and plan.depth == plan.depth_block and not plan.in_panels:
        row_bytes = (plan.depth + plan.columns) * plan.sum_size
        if plan.rows < L1_BYTES and plan.columns == plan.column_block:
            plan.count_block = L1_BYTES // ((plan.rows + plan.columns) * row_bytes)
            plan.count_block = min(max(plan.count_block, 1), plan.count)
        if plan.count_block > 1:
            return
        row_bytes = 0
    if plan.left.is_staged:
        row_bytes += plan.depth_block * plan.left_size
        if magnitude(left.row_stride) < magnitude(left.column_stride):
            fewest = 8 * plan.kernel.rows  # to use the whole of each cache line
    if plan.out.is_staged:
        row_bytes += plan.column_block * plan.sum_size
        if magnitude(out.row_stride) < magnitude(out.column_stride):
            fewest = 8 * plan.kernel.rows
        if plan.depth > plan.depth_block:  # the sums wait in scratch memory for the next block
            plan.row_block = max(fewest, 2 * L2_BYTES // (plan.column_block * plan.sum_size))
            plan.row_block = even_blocks(plan.rows, ceil_div(plan.rows, plan.row_block), fewest)
    if plan.is_symmetric:
        plan.strip = max(fewest, 2 * plan.kernel.rows)
    elif row_bytes:
        plan.strip = max(1, L1_BYTES // (2 * row_bytes * fewest)) * fewest
    plan.strip = min(plan.strip, plan.row_block)


cdef bint is_symmetric(const Plan* plan, View left, View right) noexcept:
    if plan.rows != plan.columns or plan.rows <= plan.kernel.columns or plan.depth < 32:
        return False
    first, second = &plan.left.stack, &plan.right.stack
    return (
        first.data == second.data and left.dtype == right.dtype and not plan.kernel.is_dot
        and first.row_stride == second.column_stride and first.column_stride == second.row_stride
        and first.matrix_stride == second.matrix_stride and plan.n_stacks == 1
    )


cdef void make_plan(Plan* plan, View out, View left, View right, bint conjugate) noexcept:
    """Plan for one thread."""
    cdef int ndim = out.layout.ndim
    plan.batch.ndim, plan.batch.n_operands = ndim - 2, 3
    plan.rows, plan.columns = out.layout.shape[ndim - 2], out.layout.shape[ndim - 1]
    plan.depth = left.layout.shape[ndim - 1]
    plan.out.stack = stack_of(plan, OUT, out)
    plan.left.stack = stack_of(plan, LEFT, left)
    plan.right.stack = stack_of(plan, RIGHT, right)
    plan.count = plan.n_stacks = 1
    if ndim > 2:
        choose_stack_axis(plan)
    choose_kernel(plan, out.dtype, left, right, conjugate)
    plan.work = estimate_work(plan, out.dtype)
    plan.is_symmetric = not conjugate and is_symmetric(plan, left, right)
    if plan.kernel.is_dot:
        block_dot_form(plan)
    else:
        block_outer_form(plan)
    split_depth(plan)
    block_rows(plan)


cdef void share_out(Plan* plan, int n_threads) noexcept:
    """Cut blocks smaller until every thread has a fair share of them."""
    kernel = plan.kernel
    cdef Py_ssize_t plenty = 8 * n_threads
    plan.count_block = min(plan.count_block, ceil_div(plan.count * plan.n_stacks, plenty))
    cdef Py_ssize_t others = plan.n_stacks * ceil_div(plan.count, plan.count_block) * plan.n_parts
    cdef Py_ssize_t down = ceil_div(plan.rows, plan.row_block)
    cdef Py_ssize_t across = ceil_div(plan.columns, plan.column_block)
    # Each block of rows packs the right side again, which many rows hardly notice.
    cdef Py_ssize_t free_rows = 512 if plan.in_panels or plan.right.is_staged else 8 * kernel.rows
    if plan.is_symmetric and others % n_threads == 0:
        return  # they have equal work already, which smaller blocks would not
    if plan.is_symmetric:
        free_rows = min(free_rows, 96)  # blocks differ in their work
    while others * down * across < plenty:
        if plan.rows >= (down + 1) * free_rows:
            down += 1
        elif task_count(plan) % n_threads == 0 and not plan.is_symmetric:
            break
        elif plan.column_block > kernel.columns and 2 * plan.column_block >= plan.row_block:
            across += 1
        elif plan.row_block > kernel.rows:
            down += 1
        else:
            break
        plan.row_block = even_blocks(plan.rows, down, kernel.rows)
        plan.column_block = even_blocks(plan.columns, across, kernel.columns)
    plan.strip = min(plan.strip, plan.row_block)


cdef void shorten_tasks(Plan* plan, Py_ssize_t n_tasks) noexcept:
    """Halve the blocks until there are this many, since Ctrl-C has to wait for a task's end."""
    kernel = plan.kernel
    while task_count(plan) < n_tasks:
        if plan.column_block > max(kernel.columns, plan.row_block):
            plan.column_block = even_blocks(plan.column_block, 2, kernel.columns)
        elif plan.row_block > kernel.rows:
            plan.row_block = even_blocks(plan.row_block, 2, kernel.rows)
        else:
            break
    plan.strip = min(plan.strip, plan.row_block)
