"""From masks and counts to positions. The host has loops for these; others compose the verbs."""

from libc.stdint cimport int64_t

from tensorcore._core.backend cimport ADD, REPLACE, IndexedAxis, Lanes, backend_of
from tensorcore._core.dtypes cimport BOOL, INT64, itemsize_of
from tensorcore._core.layout cimport Layout, dense_layout
from tensorcore._core.limits cimport mul_overflows
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.program cimport SUM
from tensorcore._core.view cimport READ, acquire, new_view, on_host
from tensorcore._cpu.masking cimport (
    Tally,
    count_true,
    divide_positions,
    fill_chosen,
    repeat_elements,
    write_chosen,
)
from tensorcore._ops.copying cimport convert, read_number, read_scalar
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.gathering cimport (
    CHECKED,
    Selection,
    along_axis,
    bounds_of,
    dense,
    flat_part,
    gather,
    in_memory,
    positions,
    stretched,
)
from tensorcore._ops.launch cimport may_share_memory
from tensorcore._ops.results cimport new_tensor, scalar_of
from tensorcore._ops.scans cimport scan

cdef Op WHERE = find_op("where"), SUBTRACT = find_op("subtract")
cdef Op FLOOR_DIVIDE = find_op("floor_divide"), REMAINDER = find_op("remainder")


cdef View as_mask(str name, View x):
    """C-contiguous booleans."""
    return dense(name, x, BOOL)


cdef inline View new_vector(View partner, Py_ssize_t length, int dtype, bint zeroed=False):
    return new_tensor(backend_of(partner), dense_layout(1, &length), dtype, zeroed)


cdef inline Py_ssize_t last_of(View x) except? -1:
    return read_number(read_scalar(x, x.layout.size - 1)) if x.layout.size else 0


cdef View start_of(View x, Layout model):
    """The first element of a new tensor at every place of `model`, as scatter wants its target."""
    cdef Layout first = flat_part(x, 0, 1).layout
    return new_view(x.storage, first.broadcast(model.ndim, model.shape), x.dtype, False)


cdef View true_positions(str name, View mask):
    """The row-major positions of the elements that are not zero."""
    cdef Tally tally
    cdef View out
    mask = as_mask(name, mask)
    if on_host(mask):
        count_true(&tally, mask, 8)
        out = new_vector(mask, tally.total, INT64)
        write_chosen(out, None, mask, &tally)
        return out
    cdef Py_ssize_t size = mask.layout.size
    mask = flat_part(mask, 0, size)
    cdef View ranks = scan(name, SUM, mask, 0, INT64)
    cdef Py_ssize_t count = last_of(ranks)
    out = new_vector(mask, count, INT64)
    if count:
        backend_of(mask).scatter(
            start_of(out, mask.layout),
            positions(name, backend_of(mask), size),
            apply(WHERE, (mask, apply(SUBTRACT, (ranks, 1)), count)),  # out of range is skipped
            IndexedAxis(count, 1),
            REPLACE,
        )
    return out


cdef tuple true_coordinates(str name, View mask):
    """One tensor of indices for each axis, of which there is one at least."""
    cdef View rest = true_positions(name, mask), index
    cdef Py_ssize_t inner = mask.layout.size
    cdef list coordinates = []
    for axis in range(mask.layout.ndim - 1):
        inner = inner // mask.layout.shape[axis] if mask.layout.size else 1
        if on_host(mask):
            index = new_tensor(backend_of(mask), rest.layout, INT64)
            divide_positions(index, rest, inner)
        else:
            index = apply(FLOOR_DIVIDE, (rest, inner))
            rest = apply(REMAINDER, (rest, inner))
        coordinates.append(index)
    coordinates.append(rest)
    return tuple(coordinates)


cdef View chosen_elements(str name, View x, View mask):
    """x[mask], for a mask of x's size."""
    cdef Tally tally
    cdef View out
    cdef Selection selection
    mask = as_mask(name, in_memory(name, mask, x))
    x = dense(name, x, x.dtype)
    if not on_host(x):
        selection = along_axis(name, flat_part(x, 0, x.layout.size), true_positions(name, mask), 0)
        selection.unchecked_axis = CHECKED
        return gather(name, selection)
    count_true(&tally, mask, itemsize_of(x.dtype))
    out = new_vector(x, tally.total, x.dtype)
    write_chosen(out, x, mask, &tally)
    return out


cdef int fill_where(str name, View x, View mask, View value) except -1:
    """x[mask] = value, for a mask of x's shape and a value of its dtype."""
    mask = in_memory(name, mask, x)
    if not (on_host(x) and (x.layout.is_c_contiguous or x.layout.is_f_contiguous)):
        apply(WHERE, (mask, value, x), x)
        return 0
    cdef bint fortran = not x.layout.is_c_contiguous
    acquire(name, mask, READ)
    acquire(name, value, READ)
    if may_share_memory(x, mask) or not (
        mask.layout.is_f_contiguous if fortran else mask.layout.is_c_contiguous
    ):
        mask = convert(name, mask, BOOL, "F" if fortran else "C")
    if not on_host(value) or may_share_memory(x, value):
        value = convert(name, in_memory(name, value, x), x.dtype, "C")
    return fill_chosen(x, value, mask)


cdef View repeated_items(str name, View items, View counts):
    """Each item, or if there are none each position k, counts[k] times. Items are the host's."""
    cdef Py_ssize_t size = counts.layout.size, total
    cdef int64_t least, most
    cdef View ends = convert(name, counts, INT64, "C"), out  # no other thread can change a copy
    if size == 0:
        return ends
    bounds_of(name, ends, &least, &most)
    if least < 0:
        raise ValueError(f"{name}: a count of {least} is negative")
    backend_of(ends).scan(ends, ends, Lanes(1, size, 1), SUM)
    if mul_overflows(most, size, &total):
        bounds_of(name, ends, &least, &most)
        if least < 0:  # as the first sum to wrap is
            raise ValueError(f"{name}: the counts add up to too many elements")
    total = last_of(ends)
    if on_host(ends):
        items = positions(name, backend_of(ends), size) if items is None else items
        out = new_vector(ends, total, items.dtype)
        repeat_elements(out, items, ends)
        return out
    out = new_vector(ends, total, INT64, True)
    if total:
        one = stretched(in_memory(name, scalar_of(name, 1, INT64), ends), ends.layout)
        backend_of(ends).scatter(start_of(out, ends.layout), one, ends, IndexedAxis(total, 1), ADD)
        out = scan(name, SUM, out, 0, INT64)
    return out


cdef View repeat_each(str name, View x, View counts, int axis):
    """For int64 counts on x's device, one for each place along the axis."""
    if on_host(x) and x.layout.ndim == 1 and x.layout.size and itemsize_of(x.dtype) <= 8:
        return repeated_items(name, dense(name, x, x.dtype), counts)
    return gather(name, along_axis(name, x, repeated_items(name, None, counts), axis))
