"""Functions that set a tensor against shifted or repeated views of itself."""

from tensorcore._core.axes cimport parse_axis, parse_integers, parse_length, parse_shape
from tensorcore._core.backend cimport backend_of
from tensorcore._core.dtypes cimport BOOL, NO_DTYPE
from tensorcore._core.layout cimport Layout, blank_layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM, mul_overflows
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.view cimport View
from tensorcore._ops.copying cimport assign, convert, initialize
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.results cimport layout_like, new_tensor, truth
from tensorcore._ops.views cimport broadcast, with_layout
from tensorcore._tensor.importing cimport as_view
from tensorcore._tensor.joining cimport as_parts, flat, join, slab

import operator

cdef Op SUBTRACT = find_op("subtract"), NOT_EQUAL = find_op("not_equal"), WHERE = find_op("where")


cdef tuple one_or_many(object value):
    if type(value) is tuple:
        return value
    if type(value) is int or not hasattr(value, "__iter__") or getattr(value, "ndim", 1) == 0:
        return (value,)
    return tuple(value)


cdef int copy_rolled(View target, View source, const Py_ssize_t* shifts, int axis) except -1:
    """Each shifted axis, from this one on, cuts both in two."""
    while axis < source.layout.ndim and shifts[axis] == 0:
        axis += 1
    if axis == source.layout.ndim:
        return assign("roll", target, source)
    cdef Py_ssize_t shift = shifts[axis], rest = source.layout.shape[axis] - shift
    copy_rolled(slab(target, axis, shift, rest), slab(source, axis, 0, rest), shifts, axis + 1)
    copy_rolled(slab(target, axis, 0, shift), slab(source, axis, rest, shift), shifts, axis + 1)
    return 0


def roll(x, /, shift, axis=None):
    """x shifted along axes, with what leaves one end coming in at the other.

    With no axis, the elements move in row-major order.

    >>> tc.roll(tc.arange(4), 1)
    Tensor([3, 0, 1, 2])
    """
    cdef Py_ssize_t[MAX_NDIM] totals
    cdef View view = as_view("roll", x), source = flat(view) if axis is None else view
    cdef tuple shifts = one_or_many(shift), axes = (0,) if axis is None else one_or_many(axis)
    cdef int along
    if len(shifts) == 1:
        shifts *= len(axes)
    elif len(axes) == 1:
        axes *= len(shifts)
    elif len(shifts) != len(axes):
        raise ValueError(f"roll: shift {shift} and axis {axis} differ in length")
    for along in range(source.layout.ndim):
        totals[along] = 0
    for position in range(len(axes)):
        along = parse_axis("roll", axes[position], source.layout.ndim)
        length = <object>max(source.layout.shape[along], 1)
        totals[along] = (operator.index(shifts[position]) + totals[along]) % length
    cdef View result = new_tensor(backend_of(view), layout_like(source.layout, "K"), view.dtype)
    if view.layout.size:
        copy_rolled(result, source, totals, 0)
    if axis is None:
        result.layout = layout_like(view.layout, "C")
    return result


def tile(x, /, reps):
    """x repeated as a whole, `reps[k]` times along axis k; the shorter is padded in front with 1s.

    >>> tc.tile([1, 2], 2)
    Tensor([1, 2, 1, 2])
    """
    cdef Py_ssize_t[MAX_NDIM] counts, shape
    cdef Py_ssize_t[2 * MAX_NDIM] lengths, strides
    cdef View view = as_view("tile", x)
    cdef int n_counts = parse_shape("tile", reps, counts), n_axes = 0
    cdef int ndim = max(n_counts, view.layout.ndim), own
    cdef Py_ssize_t count, length
    # The result is a copy of a view that has an axis of stride 0 before each of x's.
    for axis in range(ndim):
        own = axis - ndim + view.layout.ndim
        count = counts[axis - ndim + n_counts] if axis >= ndim - n_counts else 1
        length = view.layout.shape[own] if own >= 0 else 1
        if mul_overflows(count, length, &shape[axis]):
            raise ValueError(f"tile: {reps} times shape {view.layout.shape_tuple()} is too large")
        if count != 1:
            lengths[n_axes], strides[n_axes] = count, 0
            n_axes += 1
        if length != 1:
            lengths[n_axes], strides[n_axes] = length, view.layout.strides[own]
            n_axes += 1
    cdef Layout tiled = dense_layout(ndim, shape)
    if tiled.size == 0:
        return new_tensor(backend_of(view), tiled, view.dtype)
    cdef Layout repeating = blank_layout(n_axes)
    repeating.offset = view.layout.offset
    for axis in range(n_axes):
        repeating.shape[axis], repeating.strides[axis] = lengths[axis], strides[axis]
    cdef View result = convert("tile", with_layout(view, repeating.seal(), True), view.dtype, "C")
    result.layout = tiled
    return result


cdef View extended(View x, int axis, object before, object after):
    cdef list parts = as_parts("diff", [part for part in (before, x, after) if part is not None])
    end_shape = list(x.layout.shape_tuple())
    end_shape[axis] = 1
    for position, part in enumerate(parts):
        if (<View>part).layout.ndim == 0:
            parts[position] = broadcast("diff", part, end_shape)
    return join("diff", parts, axis, NO_DTYPE, None)


def diff(x, /, n=1, axis=-1, prepend=None, append=None):
    """The differences between neighbours along an axis, taken `n` times.

    >>> tc.diff([1, 4, 9], prepend=0)
    Tensor([1, 3, 5])
    """
    cdef View view = as_view("diff", x)
    cdef Py_ssize_t times = parse_length("diff", n), length
    if times < 0:
        raise ValueError(f"diff: n is negative: {times}")
    if times == 0:
        return x if isinstance(x, View) else view
    cdef int along = parse_axis("diff", axis, view.layout.ndim)
    if prepend is not None or append is not None:
        view = extended(view, along, prepend, append)
    cdef Op op = NOT_EQUAL if view.dtype == BOOL else SUBTRACT
    if times >= view.layout.shape[along]:
        return convert("diff", slab(view, along, 0, 0), view.dtype, "K")
    for _ in range(times):
        length = view.layout.shape[along] - 1
        view = apply(op, (slab(view, along, 1, length), slab(view, along, 0, length)))
    return view


cdef View lower_mask(str name, View x, object k):
    """True on and below diagonal k. A vector counts as every row."""
    cdef int ndim = x.layout.ndim
    if ndim == 0:
        raise ValueError(f"{name}: a tensor of shape () has no diagonals")
    if x.layout.size == 0 and ndim > 1:
        return truth(False)
    cdef Py_ssize_t n_rows = x.layout.shape[max(ndim - 2, 0)], n_columns = x.layout.shape[ndim - 1]
    cdef Py_ssize_t count = <object>n_rows + n_columns
    cdef View diagonals = new_tensor(backend_of(x), dense_layout(1, &count), BOOL, True)
    initialize(name, slab(diagonals, 0, 0, min(max(k + n_rows, 0), count)), True)
    # Each row is the one above, moved one step to the right.
    cdef Layout layout = blank_layout(2)
    layout.shape[0], layout.strides[0], layout.offset = n_rows, -1, max(n_rows - 1, 0)
    layout.shape[1], layout.strides[1] = n_columns, 1
    return with_layout(diagonals, layout.seal(), True)


def tril(x, /, k=0):
    """A copy with zeros above diagonal k of the last two axes."""
    cdef View view = as_view("tril", x)
    return apply(WHERE, (lower_mask("tril", view, operator.index(k)), view, False))


def triu(x, /, k=0):
    """A copy with zeros below diagonal k of the last two axes."""
    cdef View view = as_view("triu", x)
    return apply(WHERE, (lower_mask("triu", view, operator.index(k) - 1), False, view))


def sliding_window_view(x, /, window_shape, axis=None):
    """A read-only view of every window along the axes. The windows' own axes come last."""
    cdef Py_ssize_t[MAX_NDIM] widths, axes
    cdef View view = as_view("sliding_window_view", x)
    cdef int ndim = view.layout.ndim, along
    cdef int count = parse_shape("sliding_window_view", window_shape, widths)
    if parse_integers("sliding_window_view", range(ndim) if axis is None else axis, axes) != count:
        raise ValueError(
            f"sliding_window_view: windows of shape {window_shape} do not match axis {axis} of "
            f"shape {view.layout.shape_tuple()}"
        )
    cdef Layout layout = blank_layout(ndim + count)
    layout.offset = view.layout.offset
    for along in range(ndim):
        layout.shape[along] = view.layout.shape[along]
        layout.strides[along] = view.layout.strides[along]
    for position in range(count):
        along = parse_axis("sliding_window_view", axes[position], ndim)
        if widths[position] > layout.shape[along]:
            raise ValueError(
                f"sliding_window_view: windows of shape {window_shape} do not fit in shape "
                f"{view.layout.shape_tuple()}"
            )
        layout.shape[along] -= widths[position] - 1
        layout.shape[ndim + position] = widths[position]
        layout.strides[ndim + position] = layout.strides[along]
    return with_layout(view, layout.seal(), True)
