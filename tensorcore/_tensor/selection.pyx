"""Functions that pick elements by indices, masks or counts."""

from tensorcore._core.axes cimport parse_axis, parse_length
from tensorcore._core.backend cimport REPLACE, backend_of
from tensorcore._core.dtypes cimport FLOAT64, INT64, NO_DTYPE, check_cast
from tensorcore._core.layout cimport Layout, blank_layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM, mul_overflows
from tensorcore._core.ops cimport find_op
from tensorcore._core.view cimport WRITE, View, acquire
from tensorcore._ops.copying cimport assign, convert, read_number
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.gathering cimport (
    along_axis,
    as_indices,
    gather,
    in_memory,
    paired_along_axis,
    positions,
    take_few,
)
from tensorcore._ops.masks cimport (
    chosen_elements,
    repeat_each,
    true_coordinates,
    true_positions,
)
from tensorcore._ops.results cimport new_tensor
from tensorcore._ops.scattering cimport count_bins, scatter
from tensorcore._ops.views cimport ravel, with_layout
from tensorcore._tensor.destinations cimport deliver, direct_target
from tensorcore._tensor.importing cimport as_view, as_view_beside


cdef inline View with_an_axis(View x, object axis):
    """No axis stands for all the elements, in row-major order."""
    if x.layout.ndim == 0 or (axis is None and x.layout.ndim > 1):
        return ravel(x, "C", False)
    return x


cdef inline int axis_of(str name, View x, object axis) except -1:
    return 0 if axis is None else parse_axis(name, axis, x.layout.ndim)


cdef inline View first_operand(str name, object data, object other):
    return as_view_beside(name, data, <View>other if isinstance(other, View) else None, NO_DTYPE)


cdef View take_from(str name, View x, View indices, int axis):
    cdef View picked = take_few(x, indices) if axis == 0 else None
    return gather(name, along_axis(name, x, indices, axis)) if picked is None else picked


def take(x, /, indices, axis=None, out=None, mode="raise"):
    """The elements at `indices` along an axis, or with no axis among all in row-major order.

    `mode` says what an index out of range does: "raise", "wrap" or "clip".
    """
    cdef View view = with_an_axis(first_operand("take", x, indices), axis)
    cdef int chosen = axis_of("take", view, axis)
    cdef View wanted = as_view_beside("take", indices, view, INT64)
    cdef Py_ssize_t length = view.layout.shape[chosen]
    if mode != "raise":
        if mode not in ("wrap", "clip"):
            raise ValueError(f"take: mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
        wanted = as_indices("take", wanted, view)
        if length and mode == "wrap":
            wanted = apply(find_op("remainder"), (wanted, length))
        elif length:
            wanted = apply(find_op("clip"), (wanted, 0, length - 1))
    return deliver("take", take_from("take", view, wanted, chosen), out, "same_kind")


def take_along_axis(x, indices, /, axis=-1):
    """From each lane along an axis, the elements at the matching lane of `indices`."""
    cdef str name = "take_along_axis"
    cdef View view = first_operand(name, x, indices)
    if axis is None:
        view = with_an_axis(view, None)
    cdef View wanted = as_view_beside(name, indices, view, NO_DTYPE)
    return gather(name, paired_along_axis(name, view, wanted, axis_of(name, view, axis)))


def put_along_axis(x, /, indices, values, axis):
    """Write `values` where take_along_axis would read. If indices repeat, the last value wins."""
    cdef str name = "put_along_axis"
    cdef bint is_staged = not isinstance(x, View) and direct_target(name, x) is None
    cdef View view = as_view(name, x)
    if is_staged:  # memory that no tensor can describe
        view = convert(name, view, view.dtype, "C")
    cdef View target = view
    acquire(name, view, WRITE)
    if axis is None:
        target = with_an_axis(view, None)
    cdef View wanted = as_view_beside(name, indices, view, NO_DTYPE)
    scatter(
        name, paired_along_axis(name, target, wanted, axis_of(name, target, axis)),
        as_view_beside(name, values, view, view.dtype), REPLACE,
    )
    if target.storage is not view.storage:
        assign(name, view, with_layout(target, dense_layout(view.layout.ndim, view.layout.shape)))
    if is_staged:
        deliver(name, view, x, "unsafe")


def nonzero(x, /):
    """For each axis, the indices of the elements that are not zero, in row-major order."""
    cdef View view = as_view("nonzero", x)
    if view.layout.ndim == 0:
        raise ValueError("nonzero: the tensor has no axes")
    return true_coordinates("nonzero", view)


def flatnonzero(x, /):
    """The row-major positions of the elements that are not zero."""
    return true_positions("flatnonzero", as_view("flatnonzero", x))


def argwhere(x, /):
    """One row of indices for each element that is not zero, in row-major order."""
    cdef View view = as_view("argwhere", x)
    cdef tuple coordinates = true_coordinates("argwhere", view)
    cdef Py_ssize_t[2] shape = [(<View>coordinates[0]).layout.size, view.layout.ndim]
    cdef View out = coordinates[0]
    if view.layout.ndim == 1:
        out.layout = dense_layout(2, shape)
        return out
    out = new_tensor(backend_of(view), dense_layout(2, shape, True), INT64)
    for axis in range(view.layout.ndim):
        assign("argwhere", with_layout(out, out.layout.select((..., axis))), coordinates[axis])
    return out


def compress(condition, x, /, axis=None, out=None):
    """The slices along an axis, or with no axis the elements, where a 1-D condition is true."""
    cdef View view = with_an_axis(first_operand("compress", x, condition), axis), result
    cdef int chosen = axis_of("compress", view, axis)
    cdef View mask = as_view_beside("compress", condition, view, NO_DTYPE)
    if mask.layout.ndim != 1:
        raise ValueError(
            f"compress: the condition has shape {mask.layout.shape_tuple()}, not one axis"
        )
    if view.layout.has_shape(1, mask.layout.shape):
        result = chosen_elements("compress", view, mask)
    else:
        result = take_from("compress", view, true_positions("compress", mask), chosen)
    return deliver("compress", result, out, "same_kind")


def compress_method(x, /, condition, axis=None, out=None):
    """The slices along an axis, or with no axis the elements, where a 1-D condition is true."""
    return compress(condition, x, axis, out)


cdef View repeat_evenly(View x, int axis, Py_ssize_t count):
    """A copy of x seen with one more axis, of stride 0."""
    if x.layout.ndim == MAX_NDIM:  # no room for it
        steps = positions("repeat", backend_of(x), x.layout.shape[axis])
        return take_from("repeat", x, repeat_evenly(steps, 0, count), axis)
    cdef Layout layout = x.layout, stuttered = blank_layout(layout.ndim + 1)
    cdef Py_ssize_t[MAX_NDIM] shape
    for k in range(layout.ndim):
        shape[k] = stuttered.shape[k + (k > axis)] = layout.shape[k]
        stuttered.strides[k + (k > axis)] = layout.strides[k]
    if count < 0 or mul_overflows(shape[axis], count, &shape[axis]):
        raise ValueError(
            f"repeat: a count of {count} is {'negative' if count < 0 else 'too large'}"
        )
    stuttered.shape[axis + 1], stuttered.strides[axis + 1] = count, 0
    stuttered.offset = layout.offset
    cdef View out = convert("repeat", with_layout(x, stuttered.seal(), True), x.dtype, "C")
    out.layout = dense_layout(layout.ndim, shape)
    return out


def repeat(x, /, repeats, axis=None):
    """Each element, or slice along an axis, several times in a row: one count for all, or each."""
    cdef View view = with_an_axis(first_operand("repeat", x, repeats), axis)
    cdef int chosen = axis_of("repeat", view, axis)
    if type(repeats) is int:
        return repeat_evenly(view, chosen, parse_length("repeat", repeats))
    cdef View counts = as_indices("repeat", as_view_beside("repeat", repeats, view, INT64), view)
    if counts.layout.ndim > 1 or counts.layout.size not in (1, view.layout.shape[chosen]):
        raise ValueError(
            f"repeat: counts of shape {counts.layout.shape_tuple()} do not fit axis {chosen} of "
            f"shape {view.layout.shape_tuple()}"
        )
    if counts.layout.size == 1:
        return repeat_evenly(view, chosen, read_number(counts))
    return repeat_each("repeat", view, counts, chosen)


def bincount(x, /, weights=None, minlength=0):
    """How often each integer from 0 on occurs in a 1-D tensor, or the sum of its weights."""
    cdef View bins = first_operand("bincount", x, weights), amounts = None
    if bins.layout.size == 0 and isinstance(x, (list, tuple)):
        bins = convert("bincount", bins, INT64, "C")
    cdef Py_ssize_t min_length = parse_length("bincount", minlength)
    if bins.layout.ndim != 1:
        raise ValueError(
            f"bincount: the tensor has shape {bins.layout.shape_tuple()}, not one axis"
        )
    if min_length < 0:
        raise ValueError(f"bincount: minlength {min_length} is negative")
    if weights is not None:
        amounts = in_memory("bincount", as_view_beside("bincount", weights, bins, NO_DTYPE), bins)
        check_cast("bincount", amounts.dtype, FLOAT64, "safe")
        if not amounts.layout.has_shape(1, bins.layout.shape):
            raise ValueError(
                f"bincount: weights have shape {amounts.layout.shape_tuple()}, not "
                f"{bins.layout.shape_tuple()}"
            )
    return count_bins("bincount", as_indices("bincount", bins, bins), amounts, min_length)
