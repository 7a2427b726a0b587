"""New layouts on the same storage."""

from tensorcore._core.axes cimport (
    as_tuple,
    parse_axis,
    parse_axis_list,
    parse_axis_set,
    parse_integers,
    parse_permutation,
    parse_shape,
)
from tensorcore._core.dtypes cimport dtype_name, itemsize_of, real_part
from tensorcore._core.layout cimport blank_layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM, mul_overflows
from tensorcore._core.storage cimport Storage, borrowed_storage
from tensorcore._core.view cimport READ, acquire, new_view
from tensorcore._ops.copying cimport convert


cdef inline View addressable(View x):
    """A Scalar has no views: a writable copy stands in for it."""
    return convert("view", x, x.dtype, "C") if x.is_scalar else x


cdef View with_layout(View x, Layout layout, bint read_only=False):
    """The layout reaches only elements of x's storage, and each once unless `read_only`."""
    cdef Py_ssize_t nbytes
    if read_only and mul_overflows(layout.size, itemsize_of(x.dtype), &nbytes):
        raise ValueError(f"shape {layout.shape_tuple()} is too large for {dtype_name(x.dtype)}")
    x = addressable(x)
    return new_view(x.storage, layout, x.dtype, read_only or x.read_only)


cdef Layout reversed_axes(Layout layout):
    cdef int[MAX_NDIM] axes
    parse_permutation("transpose", None, layout.ndim, axes)
    return layout.permuted(axes)


cdef inline bint reads_by_columns(Layout layout, Py_UCS4 order) noexcept:
    return order == "F" or (order == "A" and layout.is_f_contiguous and not layout.is_c_contiguous)


cdef View reshape(View x, int ndim, const Py_ssize_t* shape, Py_UCS4 order, object copy):
    """`shape` has x's size; `copy` is None for "only if needed"."""
    cdef Py_ssize_t[MAX_NDIM] backwards
    cdef bint fortran = reads_by_columns(x.layout, order)
    cdef Layout layout = None
    if not copy and fortran:
        for axis in range(ndim):
            backwards[axis] = shape[ndim - 1 - axis]
        layout = reversed_axes(x.layout).reshaped(ndim, backwards)
        layout = layout if layout is None else reversed_axes(layout)
    elif not copy:
        layout = x.layout.reshaped(ndim, shape)
    if layout is not None:
        return with_layout(x, layout)
    if copy is not None and not copy:
        raise ValueError(
            f"reshape: {x.layout!r} needs a copy to take the shape {as_tuple(ndim, shape)}"
        )
    x = convert("reshape", x, x.dtype, "F" if fortran else "C")
    x.layout = dense_layout(ndim, shape, fortran)
    return x


cdef inline bint fills_its_span_forwards(Layout layout) noexcept:
    return (
        layout.low == layout.offset
        and layout.high - layout.low == layout.size
        and not layout.may_repeat_elements()
    )


cdef View ravel(View x, Py_UCS4 order, bint always_copy):
    """Contiguous and 1-D; a view if the elements already lie in this order."""
    if x.layout.ndim == 1 and x.layout.is_c_contiguous and not always_copy:
        return with_layout(x, x.layout)
    cdef Layout flat = dense_layout(1, &x.layout.size)
    cdef bint in_order = x.layout.is_f_contiguous if order == "F" else x.layout.is_c_contiguous
    in_order |= order == "A" and x.layout.is_f_contiguous
    if always_copy or not (in_order or (order == "K" and fills_its_span_forwards(x.layout))):
        x = convert("ravel", x, x.dtype, order)
        x.layout = flat
        return x
    flat.offset = x.layout.offset
    return with_layout(x, flat.seal())


cdef View permute(str name, View x, object axes):
    cdef int[MAX_NDIM] order
    parse_permutation(name, axes, x.layout.ndim, order)
    return x if x.is_scalar else with_layout(x, x.layout.permuted(order))


cdef View swap_axes(str name, View x, object first, object second):
    cdef int[MAX_NDIM] order
    cdef int a = parse_axis(name, first, x.layout.ndim), b = parse_axis(name, second, x.layout.ndim)
    for axis in range(x.layout.ndim):
        order[axis] = b if axis == a else a if axis == b else axis
    return with_layout(x, x.layout.permuted(order))


cdef View matrix_transpose(View x):
    if x.layout.ndim < 2:
        raise ValueError(
            f"matrix_transpose: shape {x.layout.shape_tuple()} has fewer than two axes"
        )
    return swap_axes("matrix_transpose", x, -2, -1)


cdef View move_axes(View x, object source, object destination):
    cdef int[MAX_NDIM] sources, destinations, order
    cdef int ndim = x.layout.ndim, count = parse_axis_list("moveaxis", source, ndim, sources)
    cdef AxisSet moved = 0, taken = 0
    cdef int place = 0
    if parse_axis_list("moveaxis", destination, ndim, destinations) != count:
        raise ValueError(f"moveaxis: {source} and {destination} differ in length")
    for position in range(count):
        order[destinations[position]] = sources[position]
        moved |= 1ULL << sources[position]
        taken |= 1ULL << destinations[position]
    for axis in range(ndim):
        if not moved >> axis & 1:
            while taken >> place & 1:
                place += 1
            order[place] = axis
            place += 1
    return with_layout(x, x.layout.permuted(order))


cdef Layout unsealed_copy(Layout layout, AxisSet dropped, int n_added=0):
    """The remaining axes, and room for more after them."""
    cdef int ndim = 0
    for axis in range(layout.ndim):
        ndim += not dropped >> axis & 1
    cdef Layout result = blank_layout(ndim + n_added)
    result.offset, ndim = layout.offset, 0
    for axis in range(layout.ndim):
        if not dropped >> axis & 1:
            result.shape[ndim], result.strides[ndim] = layout.shape[axis], layout.strides[axis]
            ndim += 1
    return result


cdef Layout without_axes(Layout layout, AxisSet axes):
    return unsealed_copy(layout, axes).seal()


cdef View flip(View x, AxisSet axes):
    cdef Layout layout = unsealed_copy(x.layout, 0)
    for axis in range(layout.ndim if x.layout.size else 0):
        if axes >> axis & 1 and layout.shape[axis] > 1:
            layout.offset += layout.strides[axis] * (layout.shape[axis] - 1)
            layout.strides[axis] *= -1
    return with_layout(x, layout.seal())


cdef View squeeze(View x, object axes):
    cdef AxisSet chosen = parse_axis_set("squeeze", axes, x.layout.ndim)
    for axis in range(x.layout.ndim):
        if chosen >> axis & 1 and x.layout.shape[axis] != 1:
            if axes is not None:
                raise ValueError(
                    f"squeeze: axis {axis} of shape {x.layout.shape_tuple()} does not have length 1"
                )
            chosen ^= 1ULL << axis
    return with_layout(x, without_axes(x.layout, chosen)) if chosen else x


cdef View expand_dims(View x, object axes):
    cdef Py_ssize_t[MAX_NDIM] given
    cdef int count = parse_integers("expand_dims", axes, given), source = 0
    cdef Layout layout = blank_layout(x.layout.ndim + count)
    if type(axes) is not int:
        axes = as_tuple(count, given)
    cdef AxisSet added = parse_axis_set("expand_dims", axes, layout.ndim)
    layout.offset = x.layout.offset
    for axis in range(layout.ndim):
        layout.shape[axis], layout.strides[axis] = 1, 0
        if not added >> axis & 1:
            layout.shape[axis] = x.layout.shape[source]
            layout.strides[axis] = x.layout.strides[source]
            source += 1
    return with_layout(x, layout.seal())


cdef View broadcast(str name, View x, object shape):
    cdef Py_ssize_t[MAX_NDIM] lengths
    cdef int ndim = parse_shape(name, shape, lengths)
    cdef Layout layout = x.layout.broadcast(ndim, lengths)
    if layout is None:
        raise ValueError(
            f"{name}: shape {x.layout.shape_tuple()} "
            f"does not broadcast to {as_tuple(ndim, lengths)}"
        )
    return with_layout(x, layout, True)


cdef View diagonal(View x, Py_ssize_t offset, object first, object second, bint read_only):
    cdef Layout source = x.layout
    if source.ndim < 2:
        raise ValueError(f"diagonal: shape {source.shape_tuple()} has fewer than two axes")
    cdef int row = parse_axis("diagonal", first, source.ndim)
    cdef int column = parse_axis("diagonal", second, source.ndim)
    if row == column:
        raise ValueError(f"diagonal: both axes are {row}")
    offset = max(-source.shape[row], min(offset, source.shape[column]))
    cdef Py_ssize_t top = max(-offset, 0), left = max(offset, 0)
    cdef Py_ssize_t length = min(source.shape[row] - top, source.shape[column] - left)
    cdef Layout layout = unsealed_copy(source, 1ULL << row | 1ULL << column, 1)
    layout.shape[layout.ndim - 1] = length
    layout.strides[layout.ndim - 1] = (
        source.strides[row] + source.strides[column] if length > 1 else 1
    )
    if length and source.size:
        layout.offset += top * source.strides[row] + left * source.strides[column]
    return with_layout(x, layout.seal(), read_only)


cdef View reinterpret(View x, DType dtype):
    """The same bytes as another dtype. If its size differs, the last axis takes up the change."""
    x = addressable(x)
    cdef Py_ssize_t old = itemsize_of(x.dtype), new = itemsize_of(dtype)
    cdef Layout layout = unsealed_copy(x.layout, 0)
    cdef Storage storage = x.storage
    cdef int last = layout.ndim - 1
    cdef size_t alignment = itemsize_of(real_part(dtype))
    cdef bint fits = x.layout.size == 0 or <size_t>acquire("view", x, READ) % alignment == 0
    if old != new:
        fits &= last >= 0 and layout.shape[last] * old % new == 0 and (
            layout.strides[last] == 1 or layout.shape[last] == 1 or x.layout.size == 0
        )
        for axis in range(last):
            fits &= layout.shape[axis] < 2 or layout.strides[axis] * old % new == 0
            layout.strides[axis] = layout.strides[axis] * old // new
    if not fits:
        raise ValueError(
            f"view: {dtype_name(x.dtype)} elements at {x.layout!r} do not line up as "
            f"{dtype_name(dtype)}; copy() them first"
        )
    if old != new:
        layout.shape[last], layout.strides[last] = layout.shape[last] * old // new, 1
        layout.offset, rest = x.layout.offset * old // new, x.layout.offset * old % new
        if rest:
            storage = borrowed_storage(
                storage.device, storage.data + rest, storage.nbytes - rest, storage
            )
            storage.is_constant = x.storage.is_constant
    return new_view(storage, layout.seal(), dtype, x.read_only)


cdef View complex_part(View x, bint imaginary):
    x = addressable(x)
    cdef Layout layout = unsealed_copy(x.layout, 0)
    layout.offset = 2 * layout.offset + imaginary
    for axis in range(layout.ndim):
        layout.strides[axis] *= 2
    return new_view(x.storage, layout.seal(), real_part(x.dtype), x.read_only)
