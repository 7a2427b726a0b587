from tensorcore._core.iteration cimport Space
from tensorcore._core.limits cimport ceil_div
from tensorcore._core.view cimport View
from tensorcore._cpu.kernels.product_tables cimport ProductKernel
from tensorcore._cpu.kernels.tables cimport LoopFn

cdef enum:
    OUT, LEFT, RIGHT  # the operands of Plan.batch
    PACKING_ROWS = 16  # rows of the right side that are staged at a time on their way into panels


# Matrices at equal distances. Strides count elements.
cdef struct Stack:
    char* data
    Py_ssize_t itemsize
    Py_ssize_t matrix_stride
    Py_ssize_t row_stride
    Py_ssize_t column_stride


cdef struct Side:
    Stack stack
    LoopFn convert  # to the kernel's dtype, or for `out` from it; NULL if they are the same
    bint is_staged  # goes through scratch memory, in contiguous rows of the kernel's dtype


# A task is one block of `out`, over one part of the depth. The order of additions follows from
# `kernel`, `depth_block` and `part_depth`, which is why the thread count has no say in them.
cdef struct Plan:
    const ProductKernel* kernel
    Side out
    Side left
    Side right
    Py_ssize_t count  # matrices in a stack
    Py_ssize_t rows
    Py_ssize_t columns
    Py_ssize_t depth
    Py_ssize_t n_stacks
    Py_ssize_t left_size  # bytes in an element of the kernel's dtypes
    Py_ssize_t right_size
    Py_ssize_t sum_size
    bint in_panels  # the right side is packed
    bint is_flipped  # see ProductKernel.start_panel
    bint is_symmetric  # a matrix times its transpose: what lies below the diagonal is copied
    Py_ssize_t count_block
    Py_ssize_t row_block
    Py_ssize_t column_block
    Py_ssize_t depth_block
    Py_ssize_t strip  # rows of a block that are staged at a time
    Py_ssize_t part_depth
    Py_ssize_t n_parts
    Py_ssize_t ahead  # see Run
    double cycles  # an estimate, for one matrix
    double work
    Space batch  # where each stack starts


cdef void make_plan(Plan* plan, View out, View left, View right, bint conjugate) noexcept
cdef void share_out(Plan* plan, int n_threads) noexcept
cdef void shorten_tasks(Plan* plan, Py_ssize_t n_tasks) noexcept


cdef inline Stack transposed(Stack stack) noexcept nogil:
    stack.row_stride, stack.column_stride = stack.column_stride, stack.row_stride
    return stack


cdef inline Stack moved(
    Stack stack, Py_ssize_t matrix, Py_ssize_t row, Py_ssize_t column
) noexcept nogil:
    stack.data += stack.itemsize * (
        matrix * stack.matrix_stride + row * stack.row_stride + column * stack.column_stride
    )
    return stack


cdef inline Py_ssize_t task_count(const Plan* plan) noexcept nogil:
    return (
        plan.n_stacks * ceil_div(plan.count, plan.count_block) * plan.n_parts
        * ceil_div(plan.rows, plan.row_block) * ceil_div(plan.columns, plan.column_block)
    )
