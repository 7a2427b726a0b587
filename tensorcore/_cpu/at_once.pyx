"""Runs a small program of one step as a single strip, which needs no plan and no threads."""

from tensorcore._core.dtypes cimport DType, itemsize_of
from tensorcore._core.limits cimport MAX_ARITY
from tensorcore._core.ops cimport COPY_LOOPS, Loop
from tensorcore._cpu.blocks cimport elementwise, tiles, work_per_element
from tensorcore._cpu.kernels.tables cimport ALL_VECTORS, FIRST_IS_SCALAR, LoopKernel, Tile
from tensorcore._cpu.threads cimport SMALL_WORK

cdef enum:
    FEW = 256  # elements


# For an operand that is packed or converted on the stack.
cdef struct Buffer:
    double[1024] elements


cdef inline bint fits(Py_ssize_t n, DType dtype) noexcept:
    return n <= <Py_ssize_t>sizeof(Buffer) // itemsize_of(dtype)


cdef inline Tile tile_of(const Program* program, int operand) noexcept:
    cdef const Py_ssize_t* strides = &program.space.strides[operand][0]
    cdef int last = program.space.ndim - 1
    return Tile(program.operands[operand].data, strides[0] if last else 0, strides[last])


cdef inline bint is_dense(Tile tile, Py_ssize_t rows, Py_ssize_t columns) noexcept:
    return (tile.column_stride == 1 or columns == 1) and (tile.row_stride == columns or rows == 1)


cdef inline void cast(char* target, DType to, char* source, DType of, Py_ssize_t n) noexcept:
    cdef (char*)[2] args
    args[0], args[1] = source, target
    elementwise.casts[of][to](args, n, NULL)


cdef inline char* staged(
    Tile tile, DType of, DType to, Py_ssize_t rows, Py_ssize_t columns,
    Buffer* buffer, Buffer* spare,
) noexcept:
    """Where an input's elements are contiguous and of the loop's dtype; NULL if too many."""
    cdef char* data = tile.data
    if not is_dense(tile, rows, columns):
        if not fits(rows * columns, of):
            return NULL
        data = <char*>(buffer if of == to else spare)
        tiles.copy[itemsize_of(of)](Tile(data, columns, 1), tile, rows, columns)
    if of == to:
        return data
    if not fits(rows * columns, to):
        return NULL
    cast(<char*>buffer, to, data, of, rows * columns)
    return <char*>buffer


cdef void run_in_line(const Loop* loop, int variant, char** args, Py_ssize_t n) noexcept:
    """First take the elements that bring the inputs to the start of a cache line."""
    cdef const LoopKernel* kernel = &elementwise.loops[loop.number]
    cdef (char*)[3] rest
    cdef Py_ssize_t head = (-<size_t>args[0] & 63) // itemsize_of(loop.inputs[0])
    kernel.variants[variant](args, head, kernel.context)
    rest[0] = args[0] + head * itemsize_of(loop.inputs[0])
    rest[1] = args[1] + head * itemsize_of(loop.inputs[1]) * (variant == ALL_VECTORS)
    rest[2] = args[2] + head * itemsize_of(loop.result)
    kernel.variants[variant](rest, n - head, kernel.context)


cdef bint run_at_once(Program* program) noexcept:
    """False, with nothing done, if the job is not that simple."""
    if not 0 < program.space.ndim <= 2 or program.n_steps != 1 or program.n_outputs != 1:
        return False
    cdef const Loop* loop = program.steps[0].loop
    cdef const LoopKernel* kernel = &elementwise.loops[loop.number]
    cdef Py_ssize_t columns = program.space.shape[program.space.ndim - 1]
    cdef Py_ssize_t rows = program.space.shape[0] if program.space.ndim == 2 else 1
    cdef Py_ssize_t n = rows * columns, itemsize = itemsize_of(loop.inputs[loop.arity - 1])
    cdef Buffer[MAX_ARITY + 1] buffers
    cdef (char*)[MAX_ARITY + 1] args
    cdef Tile out = tile_of(program, 0), tile = tile_of(program, 1)
    cdef DType dtype = program.operands[1].dtype
    cdef int variant = ALL_VECTORS
    if n > FEW and n * work_per_element(program) >= 1.5 * SMALL_WORK:
        return False
    if program.operands[0].dtype != loop.result:
        return False
    if loop == COPY_LOOPS[dtype] and (
        n <= FEW or rows == 1 or out.column_stride == tile.column_stride == 1
    ):
        tiles.copy[itemsize](out, tile, rows, columns)
        return True
    if not is_dense(out, rows, columns) and not fits(n, loop.result):
        return False
    args[loop.arity] = out.data if is_dense(out, rows, columns) else <char*>&buffers[<int>MAX_ARITY]

    if loop == COPY_LOOPS[loop.result]:
        args[0] = staged(tile, dtype, dtype, rows, columns, &buffers[0], NULL)
        if args[0] == NULL:
            return False
        cast(args[1], loop.result, args[0], dtype, n)
    else:
        for position in range(loop.arity):
            operand = program.steps[0].args[position]
            tile, dtype = tile_of(program, operand), program.operands[operand].dtype
            is_single = (
                tile.column_stride == 0
                and tile.row_stride == 0
                and variant == ALL_VECTORS
                and loop.arity == 2
                and kernel.variants[FIRST_IS_SCALAR + position] != NULL
            )
            variant = FIRST_IS_SCALAR + position if is_single else variant
            args[position] = staged(
                tile, dtype, loop.inputs[position], 1 if is_single else rows,
                1 if is_single else columns, &buffers[position], &buffers[position + 1],
            )
            if args[position] == NULL:
                return False
        run_loop(loop, variant, args, n)
    if args[loop.arity] != out.data:
        tiles.copy[itemsize_of(loop.result)](out, Tile(args[loop.arity], columns, 1), rows, columns)
    return True
