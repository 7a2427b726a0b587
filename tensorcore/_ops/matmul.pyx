"""Plans matrix products: promotion, vectors, broadcast batches, and where the result goes."""

from tensorcore._core.axes cimport AxisSet, as_tuple
from tensorcore._core.backend cimport Backend, backend_of
from tensorcore._core.device cimport HOST
from tensorcore._core.dtypes cimport *
from tensorcore._core.layout cimport SCALAR_LAYOUT, Layout, blank_layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.ops cimport Loop, Op, find_op
from tensorcore._core.program cimport ALL, SUM
from tensorcore._core.view cimport READ, WRITE, acquire, new_view
from tensorcore._cpu.matmul.run cimport run_conjugated_matmul
from tensorcore._ops.copying cimport assign, convert, initialize, read_number
from tensorcore._ops.elementwise cimport apply, choose_loop
from tensorcore._ops.float_errors cimport any_flag_raised, clear_flags, errors_matter, replay
from tensorcore._ops.launch cimport common_backend, fill_new, may_share_memory
from tensorcore._ops.reductions cimport Request, reduce, reduce_mapped
from tensorcore._ops.results cimport new_result
from tensorcore._ops.views cimport reshape, with_layout

import numpy as np

cdef enum:
    OUT, LEFT, RIGHT, RESULT

cdef enum:
    LONG_ROW = 256

cdef Op CONJ = find_op("conj"), MULTIPLY = find_op("multiply")
# Loops repeat their shapes, and making layouts would take a third of a tiny product's time.
cdef list recent_layouts = [SCALAR_LAYOUT] * 4


# The three operands as the back ends take them: a batch of matrices each.
cdef struct Product:
    int n_batch_axes
    Py_ssize_t[MAX_NDIM] batch
    Py_ssize_t[3][MAX_NDIM] batch_strides
    Py_ssize_t[3][2] shapes
    Py_ssize_t[3][2] strides


cdef inline int matrix_ndim(int form, int vector) noexcept:
    return 1 if form & vector else 2


cdef int result_shape(
    str name, Layout left, Layout right, int form, Py_ssize_t* shape
) except -1:
    """Check the operands' shapes, fill in the result's, and return its length."""
    cdef int left_batch = left.ndim - matrix_ndim(form, LEFT_VECTOR)
    cdef int right_batch = right.ndim - matrix_ndim(form, RIGHT_VECTOR)
    if left_batch < 0 or right_batch < 0:
        raise ValueError(
            f"{name}: shapes {left.shape_tuple()} and {right.shape_tuple()} have too few axes"
        )
    if left.shape[left.ndim - 1] != right.shape[right_batch]:
        raise ValueError(
            f"{name}: shapes {left.shape_tuple()} and {right.shape_tuple()} do not line up: "
            f"{left.shape[left.ndim - 1]} is not {right.shape[right_batch]}"
        )
    cdef int ndim = max(left_batch, right_batch)
    cdef Py_ssize_t first, second
    for axis in range(ndim):
        first = left.shape[axis - ndim + left_batch] if axis >= ndim - left_batch else 1
        second = right.shape[axis - ndim + right_batch] if axis >= ndim - right_batch else 1
        if first != second and first != 1 and second != 1:
            raise ValueError(
                f"{name}: the leading axes of shapes {left.shape_tuple()} and "
                f"{right.shape_tuple()} do not broadcast"
            )
        shape[axis] = second if first == 1 else first
    if not form & LEFT_VECTOR:
        shape[ndim] = left.shape[left_batch]
        ndim += 1
    if not form & RIGHT_VECTOR:
        shape[ndim] = right.shape[right.ndim - 1]
        ndim += 1
    return ndim


cdef void describe(
    Product* product, int operand, Layout layout, bint has_rows, bint has_columns
) noexcept:
    """The product's batch is settled. A vector becomes a matrix with one row or one column."""
    cdef int own = layout.ndim - has_rows - has_columns, added = product.n_batch_axes - own
    for axis in range(product.n_batch_axes):
        is_broadcast = axis < added or layout.shape[axis - added] == 1
        product.batch_strides[operand][axis] = 0 if is_broadcast else layout.strides[axis - added]
    product.shapes[operand][0] = layout.shape[own] if has_rows else 1
    product.strides[operand][0] = layout.strides[own] if has_rows else 0
    product.shapes[operand][1] = layout.shape[layout.ndim - 1] if has_columns else 1
    product.strides[operand][1] = layout.strides[layout.ndim - 1] if has_columns else 0


cdef bint fold(Product* product, int axis, int moving, int shared, int side) noexcept:
    """Make a batch axis part of the rows (`side` 0) or the columns (1), if the strides allow it.

    One large product with the operand that the batch shares is quicker than many small ones.
    """
    cdef Py_ssize_t length = product.shapes[<int>OUT][side]
    cdef int[2] operands = [<int>OUT, moving]
    if product.batch_strides[shared][axis] != 0:
        return False
    for operand in operands:
        past_the_end = length * product.strides[operand][side]
        if length > 1 and product.batch_strides[operand][axis] != past_the_end:
            return False
    for operand in operands:
        product.shapes[operand][side] *= product.batch[axis]
        if length == 1:
            product.strides[operand][side] = product.batch_strides[operand][axis]
    return True


cdef Layout layout_of(const Product* product, int operand, Layout original):
    cdef Py_ssize_t[MAX_NDIM + 2] shape, strides
    cdef int ndim = 0
    for axis in range(product.n_batch_axes):
        if product.batch[axis] > 1:
            shape[ndim], strides[ndim] = product.batch[axis], product.batch_strides[operand][axis]
            ndim += 1
    for side in range(2):
        shape[ndim], strides[ndim] = product.shapes[operand][side], product.strides[operand][side]
        ndim += 1
    cdef Layout layout = <Layout>recent_layouts[operand]
    cdef bint is_same = layout.offset == original.offset and layout.has_shape(ndim, shape)
    for axis in range(ndim if is_same else 0):
        is_same &= layout.strides[axis] == strides[axis]
    if not is_same:
        layout = blank_layout(ndim)
        layout.offset = original.offset
        for axis in range(ndim):
            layout.shape[axis], layout.strides[axis] = shape[axis], strides[axis]
        recent_layouts[operand] = layout.seal()
    return layout


cdef inline Layout result_layout(int ndim, const Py_ssize_t* shape):
    if not (<Layout>recent_layouts[<int>RESULT]).has_shape(ndim, shape):
        recent_layouts[<int>RESULT] = dense_layout(ndim, shape)
    return <Layout>recent_layouts[<int>RESULT]


cdef inline View as_matrices(const Product* product, int operand, View view):
    if view.layout.ndim == 2 and product.n_batch_axes == 0:
        return view
    return new_view(view.storage, layout_of(product, operand, view.layout), view.dtype, True)


cdef int launch(Backend backend, View out, View left, View right, int form) except -1:
    """Nothing is empty. Nobody else sees `out`, whose layout is changed for the back end."""
    cdef Product product
    cdef Layout layout = out.layout
    cdef bint has_rows = not form & LEFT_VECTOR, has_columns = not form & RIGHT_VECTOR
    if not (has_rows and has_columns and layout.ndim == 2):
        product.n_batch_axes = layout.ndim - has_rows - has_columns
        describe(&product, OUT, layout, has_rows, has_columns)
        describe(&product, LEFT, left.layout, has_rows, True)
        describe(&product, RIGHT, right.layout, True, has_columns)
        for axis in reversed(range(product.n_batch_axes)):
            product.batch[axis] = layout.shape[axis]
            if product.batch[axis] > 1 and (
                fold(&product, axis, LEFT, RIGHT, 0) or fold(&product, axis, RIGHT, LEFT, 1)
            ):
                product.batch[axis] = 1
        left, right = as_matrices(&product, LEFT, left), as_matrices(&product, RIGHT, right)
        out.layout = layout_of(&product, OUT, layout)
    if form & CONJUGATE:
        run_conjugated_matmul(out, left, right)
    else:
        backend.matmul(out, left, right)
    out.layout = layout
    return 0


cdef View taken_as(str name, View view, DType dtype, Backend backend):
    """The host converts by blocks where no value changes; otherwise it takes a copy."""
    if view.dtype == dtype or (backend.device is HOST and promote(view.dtype, dtype) == dtype):
        return view
    return convert(name, view, dtype, "K")


cdef View leading(View view, int axis, Py_ssize_t length):
    return with_layout(view, view.layout.select((slice(None),) * axis + (slice(length),)))


cdef bint is_all_true_early(Backend backend, View out, View left, View right, int form) except -1:
    """A boolean sum ends at its first true product, so try short beginnings of the depth first."""
    cdef int left_axis = left.layout.ndim - 1
    cdef int right_axis = right.layout.ndim - matrix_ndim(form, RIGHT_VECTOR)
    cdef Py_ssize_t tried = 64
    while tried <= left.layout.shape[left_axis] // 8:
        first, second = leading(left, left_axis, tried), leading(right, right_axis, tried)
        launch(backend, out, first, second, form)
        if read_number(reduce("matmul", Request(ALL, <AxisSet>-1, False, BOOL, 0), out)):
            return True
        tried *= 16
    return False


cdef int compute(str name, Backend backend, View out, View left, View right, int form) except -1:
    if out.layout.size == 0:
        return 0
    if left.layout.size == 0:
        return initialize(name, out, 0)
    if not (out.dtype == INT32 and INT8 <= left.dtype <= UINT8 and INT8 <= right.dtype <= UINT8):
        left = taken_as(name, left, out.dtype, backend)
        right = taken_as(name, right, out.dtype, backend)
    if not is_complex(left.dtype):
        form &= ~CONJUGATE
    elif form & CONJUGATE and not (backend.device is HOST and left.dtype == out.dtype):
        left, form = apply(CONJ, (left,)), form & ~CONJUGATE
    cdef const Loop* loop
    if form == 0 and INT8 <= out.dtype <= UINT16 and left.layout.shape[left.layout.ndim - 1] == 1:
        if out.layout.shape[out.layout.ndim - 1] >= LONG_ROW:  # the kernels would widen to 32 bits
            inputs = choose_loop(MULTIPLY, (left, right), out.dtype, &loop)
            return fill_new(name, loop, out, inputs)
    acquire(name, left, READ)
    acquire(name, right, READ)
    if out.dtype == BOOL and backend.device is HOST:
        if is_all_true_early(backend, out, left, right, form):
            return 0
    return launch(backend, out, left, right, form)


cdef inline bint sums_across_memory(View left, View right, int form, DType dtype) noexcept:
    """Whether these are dot products of columns, which a reduction takes in memory's order."""
    cdef Layout layout = left.layout
    if not (form & LEFT_VECTOR and form & RIGHT_VECTOR and left.dtype == right.dtype == dtype):
        return False
    if dtype == BOOL or is_complex(dtype) or not right.layout.has_shape(layout.ndim, layout.shape):
        return False
    for axis in range(layout.ndim - 1):
        if layout.shape[axis] > 1 and 0 < layout.strides[axis] < layout.strides[layout.ndim - 1]:
            return True
    return False


cdef int check_out(str name, Layout out, int ndim, const Py_ssize_t* shape, int form) except -1:
    """As in NumPy, the batch may broadcast to that of `out`."""
    cdef int added = out.ndim - ndim
    cdef int n_batch_axes = ndim - (not form & LEFT_VECTOR) - (not form & RIGHT_VECTOR)
    for axis in range(ndim):
        if added < 0 or not (
            out.shape[axis + added] == shape[axis] or (shape[axis] == 1 and axis < n_batch_axes)
        ):
            raise ValueError(
                f"{name}: the result has shape {as_tuple(ndim, shape)}, but the output has "
                f"shape {out.shape_tuple()}"
            )
    return 0


cdef int replay_in_numpy(View left, View right, int form, DType dtype) except -1:
    if form & CONJUGATE:
        function = np.vecdot if form & RIGHT_VECTOR else np.vecmat
    else:
        function = np.matvec if form == RIGHT_VECTOR and right.layout.ndim > 1 else np.matmul
    return replay(function, (left, right), {"dtype": numpy_dtype_of(dtype), "casting": "unsafe"})


cdef View multiply(
    str name, View left, View right, int form, View out=None, DType dtype=NO_DTYPE, str casting=None
):
    """`dtype` is the one to compute in; `casting` is NumPy's rule, by default "same_kind"."""
    cdef Py_ssize_t[MAX_NDIM + 1] shape
    if out is not None:
        acquire(name, out, WRITE)
    cdef bint checks_casts = dtype != NO_DTYPE or casting is not None
    if dtype == NO_DTYPE:
        dtype = left.dtype if left.dtype == right.dtype else promote(left.dtype, right.dtype)
    if checks_casts:
        check_cast(name, left.dtype, dtype, casting or "same_kind")
        check_cast(name, right.dtype, dtype, casting or "same_kind")
    cdef int ndim = result_shape(name, left.layout, right.layout, form, shape)
    cdef Backend backend = backend_of(left)
    if out is not None or right.storage.device is not left.storage.device:
        backend = common_backend(name, (left, right), out)
    cdef View result
    cdef const Loop* loop
    cdef bint watches = dtype >= FLOAT16 and backend.device is HOST and errors_matter()
    cdef bint is_direct = False
    if out is not None:
        check_cast(name, dtype, out.dtype, casting or "same_kind")
        check_out(name, out.layout, ndim, shape, form)
        is_direct = out.dtype == dtype and out.layout.has_shape(ndim, shape) and not (
            watches or may_share_memory(out, left) or may_share_memory(out, right)
        )
    if watches:
        clear_flags()
    if ndim and sums_across_memory(left, right, form, dtype):
        is_direct = False
        inputs = choose_loop(MULTIPLY, (left, right), computed_in(dtype), &loop)
        last_axis = 1ULL << (left.layout.ndim - 1)
        result = reduce_mapped(name, Request(SUM, last_axis, False, dtype, 0), loop, inputs)
    else:
        if is_direct:
            result = new_view(out.storage, out.layout, dtype, False)
        else:
            result = new_result(backend, result_layout(ndim, shape), dtype)
        compute(name, backend, result, left, right, form)
    if watches and any_flag_raised():
        replay_in_numpy(left, right, form, dtype)
    if out is None:
        return result
    if not is_direct:
        assign(name, out, result)
    return out


cdef View multiply_in_place(View left, View right):
    cdef Py_ssize_t[MAX_NDIM + 1] shape
    acquire("matmul", left, WRITE)
    cdef int ndim = result_shape("matmul", left.layout, right.layout, form_of(left, right), shape)
    if not left.layout.has_shape(ndim, shape):
        raise ValueError(
            f"matmul: the result has shape {as_tuple(ndim, shape)}, so it cannot replace the left "
            f"operand of shape {left.layout.shape_tuple()}"
        )
    return multiply("matmul", left, right, form_of(left, right), left)


cdef View as_matrix(
    View x, int count, const int* summed, bint summed_first, Py_ssize_t* kept_shape
):
    """Merge the summed axes, and the others, whose lengths go into `kept_shape`."""
    cdef int[MAX_NDIM] order
    cdef Py_ssize_t[2] shape = [1, 1]
    cdef int n_kept = 0
    cdef AxisSet is_summed = 0
    for position in range(count):
        order[position if summed_first else x.layout.ndim - count + position] = summed[position]
        shape[not summed_first] *= x.layout.shape[summed[position]]
        is_summed |= 1ULL << summed[position]
    for axis in range(x.layout.ndim):
        if not is_summed >> axis & 1:
            order[count * summed_first + n_kept] = axis
            kept_shape[n_kept] = x.layout.shape[axis]
            shape[summed_first] *= x.layout.shape[axis]
            n_kept += 1
    return reshape(with_layout(x, x.layout.permuted(order)), 2, shape, "C", None)


cdef View contract(
    str name, View left, View right, int count, const int* left_axes, const int* right_axes
):
    """Sum products over `count` pairs of axes. The result has the other axes, the left's first."""
    cdef Py_ssize_t[2 * MAX_NDIM] shape
    cdef int n_left = left.layout.ndim - count, ndim = n_left + right.layout.ndim - count
    for pair in range(count):
        if left.layout.shape[left_axes[pair]] != right.layout.shape[right_axes[pair]]:
            raise ValueError(
                f"{name}: axis {left_axes[pair]} of shape {left.layout.shape_tuple()} and axis "
                f"{right_axes[pair]} of shape {right.layout.shape_tuple()} differ in length"
            )
    if ndim > MAX_NDIM:
        raise ValueError(f"{name}: the result would have {ndim} axes; the limit is {<int>MAX_NDIM}")
    left = as_matrix(left, count, left_axes, False, shape)
    right = as_matrix(right, count, right_axes, True, shape + n_left)
    cdef View result = multiply(name, left, right, 0)
    result.layout = dense_layout(ndim, shape)
    return result
