"""Moves blocks of a product between the user's layouts and dtypes and those of the kernels."""

from libc.string cimport memset

from tensorcore._core.limits cimport ceil_div, magnitude
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.product_tables cimport Packing
from tensorcore._cpu.kernels.tables cimport Tile, TileTable
from tensorcore._cpu.matmul.plan cimport PACKING_ROWS, moved, transposed

cdef enum:
    LONG_ROW = 32  # elements that repay a call of their own

cdef const TileTable* tiles = <TileTable*>kernel_table("tiles")


cdef inline Tile tile_of(Stack stack) noexcept nogil:
    return Tile(stack.data, stack.row_stride, stack.column_stride)


cdef inline bint rows_run_on(Stack stack, Extent extent) noexcept nogil:
    return extent.count == 1 or stack.matrix_stride == extent.rows * stack.row_stride


cdef void copy_stack(Stack target, Stack source, Extent extent) noexcept nogil:
    if rows_run_on(target, extent) and rows_run_on(source, extent):
        extent = Extent(1, extent.count * extent.rows, extent.columns)
    elif extent.count > extent.rows and extent.rows * extent.columns < 64:
        # Tiny matrices go a row of each at a time.
        extent.count, extent.rows = extent.rows, extent.count
        target.matrix_stride, target.row_stride = target.row_stride, target.matrix_stride
        source.matrix_stride, source.row_stride = source.row_stride, source.matrix_stride
    for matrix in range(extent.count):
        tiles.copy[source.itemsize](
            tile_of(moved(target, matrix, 0, 0)), tile_of(moved(source, matrix, 0, 0)),
            extent.rows, extent.columns,
        )


cdef inline void convert_run(
    LoopFn convert, char* target, char* source, Py_ssize_t n
) noexcept nogil:
    cdef (char*)[2] args = [source, target]
    convert(args, n, NULL)


cdef bint convert_directly(
    Stack target, Stack source, Extent extent, LoopFn convert
) noexcept nogil:
    """Convert between contiguous rows, unless they are short and apart."""
    if target.column_stride != 1 or source.column_stride != 1:
        return False
    if target.row_stride == source.row_stride == extent.columns:
        if rows_run_on(target, extent) and rows_run_on(source, extent):
            size = extent.count * extent.rows * extent.columns
            convert_run(convert, target.data, source.data, size)
            return True
    if extent.columns < LONG_ROW:
        return False
    for matrix in range(extent.count):
        for row in range(extent.rows):
            convert_run(
                convert, moved(target, matrix, row, 0).data, moved(source, matrix, row, 0).data,
                extent.columns,
            )
    return True


cdef void stage(
    Stack target, Stack source, Extent extent, LoopFn convert, char* spare
) noexcept nogil:
    """Fill a dense stack. `spare` has room for it in the source's dtype."""
    if convert == NULL:
        copy_stack(target, source, extent)
    elif not convert_directly(target, source, extent, convert):
        copy_stack(dense(spare, source.itemsize, extent.rows, target.row_stride), source, extent)
        convert_run(convert, target.data, spare, extent.count * target.matrix_stride)


cdef void unstage(
    Stack target, Stack source, Extent extent, LoopFn convert, char* spare
) noexcept nogil:
    """Empty a dense stack. `spare` has room for it in the target's dtype."""
    if convert == NULL:
        copy_stack(target, source, extent)
    elif not convert_directly(target, source, extent, convert):
        convert_run(convert, spare, source.data, extent.count * source.matrix_stride)
        copy_stack(target, dense(spare, target.itemsize, extent.rows, extent.columns), extent)


cdef void clear_padding(Stack stack, Extent extent) noexcept nogil:
    cdef Py_ssize_t nbytes = (stack.row_stride - extent.columns) * stack.itemsize
    for row in range(extent.count * extent.rows if nbytes else 0):
        memset(moved(stack, 0, row, extent.columns).data, 0, nbytes)


cdef Py_ssize_t panel_bytes(const Plan* plan, Py_ssize_t depth) noexcept nogil:
    kernel = plan.kernel
    cdef Py_ssize_t rows = ceil_div(depth, kernel.group) + (kernel.start_panel != NULL)
    return rows * kernel.columns * plan.sum_size


cdef void pack_rows(
    const Plan* plan, Packing packing, Stack source, char* staged, char* spare
) noexcept nogil:
    kernel = plan.kernel
    if not plan.right.is_staged:
        packing.source, packing.pitch = source.data, source.row_stride * source.itemsize
        kernel.pack(&packing)
        return
    cdef Py_ssize_t depth = packing.rows, top = 0
    packing.source, packing.pitch = staged, packing.columns * plan.right_size
    while top < depth:
        packing.rows = min(<Py_ssize_t>PACKING_ROWS, depth - top)
        stage(
            dense(staged, plan.right_size, packing.rows, packing.columns), moved(source, 0, top, 0),
            Extent(1, packing.rows, packing.columns), plan.right.convert, spare,
        )
        kernel.pack(&packing)
        packing.panels += PACKING_ROWS * kernel.columns * plan.right_size
        top += PACKING_ROWS


cdef void pack_columns(
    const Plan* plan, Packing packing, Stack source, char* staged, char* spare
) noexcept nogil:
    """Neighbours along the depth already form words here, so a panel is a transpose of words."""
    kernel = plan.kernel
    cdef Py_ssize_t words = ceil_div(packing.rows, kernel.group), first = 0
    cdef Extent extent
    while first < packing.columns:
        extent = Extent(1, min(<Py_ssize_t>kernel.columns, packing.columns - first), packing.rows)
        columns = transposed(moved(source, 0, 0, first))
        if plan.right.convert or kernel.group > 1:
            target = dense(staged, plan.right_size, extent.rows, words * kernel.group)
            stage(target, columns, extent, plan.right.convert, spare)
            clear_padding(target, extent)
            columns = dense(staged, plan.sum_size, extent.rows, words)
        tiles.copy[plan.sum_size](
            Tile(packing.panels, kernel.columns, 1), tile_of(transposed(columns)),
            words, extent.rows
        )
        packing.panels += packing.panel_step
        first += kernel.columns


cdef void pack_panels(
    const Plan* plan, char* panels, Stack source, Py_ssize_t depth, Py_ssize_t columns,
    char* staged, char* spare,
) noexcept nogil:
    """Lay a block of the right side out in the order that the outer form reads it."""
    kernel = plan.kernel
    cdef Packing packing = Packing(panels, panel_bytes(plan, depth), NULL, 0, depth, columns)
    if kernel.start_panel:
        packing.panels += kernel.columns * plan.sum_size
    if source.column_stride != 1 and magnitude(source.row_stride) < magnitude(source.column_stride):
        pack_columns(plan, packing, source, staged, spare)
    else:
        pack_rows(plan, packing, source, staged, spare)
    for panel in range(ceil_div(columns, kernel.columns) if kernel.start_panel else 0):
        kernel.start_panel(
            panels + panel * packing.panel_step, ceil_div(depth, kernel.group), plan.is_flipped
        )
