"""What integer indices select, and reading it."""

cimport cython

from tensorcore._core.backend cimport backend_of
from tensorcore._core.dtypes cimport BOOL, INT64, NO_DTYPE, dtype_name, is_integer
from tensorcore._core.layout cimport blank_layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.program cimport MAXIMUM, MINIMUM
from tensorcore._core.view cimport INLINE, new_view, on_host
from tensorcore._cpu.masking cimport find_bounds
from tensorcore._cpu.picking cimport gather_few, run_gather
from tensorcore._ops.copying cimport convert, read_number, to_backend
from tensorcore._ops.launch cimport common_backend
from tensorcore._ops.ranges cimport progression
from tensorcore._ops.reductions cimport Request, reduce
from tensorcore._ops.results cimport layout_like, new_result, new_tensor, scalar_of


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Selection:
    pass


cdef View in_memory(str name, View x, View partner):
    """A tensor on the partner's device, where a Scalar of the host is copied to."""
    if x.storage is INLINE:
        if on_host(partner):
            return convert(name, x, x.dtype, "C")
        return to_backend(x, backend_of(partner))
    if x.storage.device is not partner.storage.device:
        common_backend(name, (partner, x))
        return to_backend(x, backend_of(partner))  # the partner is a Scalar of the host
    return x


cdef View dense(str name, View x, DType dtype):
    """The tensor itself if it is C-contiguous and has that dtype, or else a copy that does."""
    if x.dtype == dtype and x.layout.is_c_contiguous and not x.is_scalar:
        return x
    return convert(name, x, dtype, "C")


cdef View flat_part(View x, Py_ssize_t start, Py_ssize_t length):
    """A 1-D view of some elements of a contiguous tensor, in memory order."""
    cdef Layout layout = blank_layout(1)
    layout.shape[0], layout.strides[0], layout.offset = length, 1, x.layout.offset + start
    return new_view(x.storage, layout.seal(), x.dtype, x.read_only)


cdef View stretched(View x, Layout model):
    """`x`, which is not a Scalar of the host, broadcast to a shape that it is known to fit."""
    if x.layout.has_shape(model.ndim, model.shape):
        return x
    return new_view(x.storage, x.layout.broadcast(model.ndim, model.shape), x.dtype, True)


cdef View positions(str name, Backend backend, Py_ssize_t count):
    """0, 1, ..., count - 1."""
    cdef View zero = scalar_of(name, 0, INT64), one = scalar_of(name, 1, INT64)
    return progression(name, backend, count, zero, one, INT64)


cdef View as_indices(str name, View indices, View partner):
    if indices.dtype == INT64:
        return in_memory(name, indices, partner)
    if not (is_integer(indices.dtype) or indices.dtype == BOOL):
        raise TypeError(f"{name}: indices must be integers, not {dtype_name(indices.dtype)}")
    return convert(name, in_memory(name, indices, partner), INT64, "K")


cdef int bounds_of(str name, View indices, int64_t* least, int64_t* most) except -1:
    """Of int64 elements, of which there is one at least."""
    if on_host(indices) and (indices.layout.is_c_contiguous or indices.layout.is_f_contiguous):
        return find_bounds(indices, least, most)
    least[0] = read_number(reduce(name, Request(MINIMUM, <size_t>-1, False, NO_DTYPE, 0), indices))
    most[0] = read_number(reduce(name, Request(MAXIMUM, <size_t>-1, False, NO_DTYPE, 0), indices))
    return 0


cdef int check_indices(str name, View indices, Py_ssize_t length, int axis) except -1:
    cdef int64_t least, most
    if indices.layout.size == 0:
        return 0
    bounds_of(name, indices, &least, &most)
    if most >= length or least < -length:
        raise IndexError(
            f"{name}: index {most if most >= length else least} is out of bounds for axis {axis} "
            f"with size {length}"
        )
    return 0


cdef int check_selection(str name, Selection selection) except -1:
    if selection.unchecked_axis != CHECKED:
        check_indices(name, selection.indices, selection.axis.length, selection.unchecked_axis)
    return 0


cdef Selection new_selection(View x, Layout base, View indices, IndexedAxis axis):
    cdef Selection selection = Selection.__new__(Selection)
    selection.tensor, selection.indices, selection.axis = x, indices, axis
    selection.base = new_view(x.storage, base.seal(), x.dtype, x.read_only)
    selection.unchecked_axis = CHECKED
    return selection


cdef Selection insert_indices(View x, Layout rest, int place, View indices, IndexedAxis axis):
    """The indices' axes go before axis `place` of `rest`, which has x's axes that stay.

    `rest` need not be sealed.
    """
    cdef int added = indices.layout.ndim, ndim = rest.ndim + added
    if ndim > MAX_NDIM:
        raise IndexError(f"indexing: a tensor has at most {<int>MAX_NDIM} axes, not {ndim}")
    cdef Layout base = blank_layout(ndim), padded
    base.offset = rest.offset
    for k in range(rest.ndim):
        base.shape[k if k < place else k + added] = rest.shape[k]
        base.strides[k if k < place else k + added] = rest.strides[k]
    for k in range(added):
        base.shape[place + k], base.strides[place + k] = indices.layout.shape[k], 0
    if place < rest.ndim:
        padded = blank_layout(ndim - place)
        padded.offset = indices.layout.offset
        for k in range(padded.ndim):
            padded.shape[k] = indices.layout.shape[k] if k < added else 1
            padded.strides[k] = indices.layout.strides[k] if k < added else 0
        indices = new_view(indices.storage, padded.seal(), INT64, True)
    return new_selection(x, base, indices, axis)


cdef Selection along_axis(str name, View x, View indices, int axis):
    """x[:, ..., :, indices], for an x with axes."""
    cdef Layout layout = x.layout, rest = blank_layout(layout.ndim - 1)
    rest.offset = layout.offset
    for k in range(rest.ndim):
        rest.shape[k] = layout.shape[k + (k >= axis)]
        rest.strides[k] = layout.strides[k + (k >= axis)]
    cdef IndexedAxis indexed = IndexedAxis(layout.shape[axis], layout.strides[axis])
    cdef Selection selection = insert_indices(x, rest, axis, as_indices(name, indices, x), indexed)
    selection.unchecked_axis = axis
    return selection


cdef Selection paired_along_axis(str name, View x, View indices, int axis):
    """Each lane of the indices picks from the matching lane of x; the other axes broadcast."""
    cdef Layout layout = x.layout, given = indices.layout, base = blank_layout(layout.ndim)
    if given.ndim != layout.ndim:
        raise ValueError(
            f"{name}: shapes {layout.shape_tuple()} and {given.shape_tuple()} differ in their "
            "number of axes"
        )
    if not is_integer(indices.dtype):
        raise IndexError(f"{name}: indices must be integers, not {dtype_name(indices.dtype)}")
    base.offset = layout.offset
    for k in range(layout.ndim):
        base.shape[k], base.strides[k] = given.shape[k], 0
        if k != axis and layout.shape[k] != 1:
            if given.shape[k] != 1 and given.shape[k] != layout.shape[k]:
                raise IndexError(
                    f"{name}: shapes {layout.shape_tuple()} and {given.shape_tuple()} do not "
                    f"broadcast outside axis {axis}"
                )
            base.shape[k], base.strides[k] = layout.shape[k], layout.strides[k]
    cdef Selection selection = new_selection(
        x, base, as_indices(name, indices, x), IndexedAxis(layout.shape[axis], layout.strides[axis])
    )
    selection.unchecked_axis = axis if base.size else CHECKED
    return selection


cdef View gather(str name, Selection selection, bint fortran=False):
    """A Scalar if the selection has no axes."""
    cdef View base = selection.base
    cdef Layout layout = dense_layout(base.layout.ndim, base.layout.shape, fortran)
    if layout.size == 0 or selection.axis.length == 0:
        check_selection(name, selection)
        return new_result(backend_of(base), layout, base.dtype)
    cdef View out = new_result(backend_of(base), layout, base.dtype)
    if on_host(base):
        all_fit = run_gather(out, base, selection.indices, selection.axis)
    else:
        all_fit = backend_of(base).gather(
            out, base, stretched(selection.indices, layout), selection.axis
        )
    if not all_fit:
        check_selection(name, selection)
    return out


cdef View take_few(View x, View indices):
    """x[indices], or None to leave it to the general way."""
    cdef Layout layout = x.layout
    cdef Py_ssize_t[MAX_NDIM] shape
    if layout.ndim == 0 or not are_few(x, indices):
        return None
    if layout.ndim == 1:
        layout = layout_like(indices.layout, "C")
    elif layout.is_c_contiguous and indices.layout.ndim == 1 and 0 < layout.size:
        for axis in range(layout.ndim):
            shape[axis] = layout.shape[axis] if axis else indices.layout.size
        layout = dense_layout(layout.ndim, shape)
    else:
        return None
    if layout.size > 4 * FEW_INDICES:
        return None
    cdef View out = new_tensor(backend_of(x), layout, x.dtype)
    return out if gather_few(out, x, indices) else None
