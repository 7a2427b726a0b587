"""Writing to what indices select. Where they repeat, the last value wins, or all add up."""

from libc.stdint cimport int64_t

from tensorcore._core.backend cimport ADD, KEEP_LARGER, REPLACE, backend_of
from tensorcore._core.dtypes cimport FLOAT64, INT64, NO_DTYPE
from tensorcore._core.layout cimport Layout, blank_layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.program cimport ANY, SUM
from tensorcore._core.view cimport INLINE, READ, WRITE, acquire, new_view, on_host
from tensorcore._cpu.picking cimport run_scatter, scatter_few
from tensorcore._ops.copying cimport convert, in_dtype, read_number
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.gathering cimport (
    CHECKED,
    along_axis,
    are_few,
    bounds_of,
    check_selection,
    dense,
    flat_part,
    gather,
    in_memory,
    paired_along_axis,
    positions,
    stretched,
)
from tensorcore._ops.launch cimport may_share_memory
from tensorcore._ops.ordering cimport argsort
from tensorcore._ops.reductions cimport Request, reduce
from tensorcore._ops.results cimport new_tensor, scalar_of
from tensorcore._ops.views cimport reshape, with_layout

cdef Op PLUS = find_op("add"), MULTIPLY = find_op("multiply"), REMAINDER = find_op("remainder")
cdef Op EQUAL = find_op("equal"), WHERE = find_op("where")

cdef enum:
    MAX_PARTIAL_COUNTS = 64


cdef inline View sliced(View x, object start, object stop):
    return with_layout(x, x.layout.select(slice(start, stop)))


cdef View rows_of(str name, View x, View order):
    cdef Selection selection = along_axis(name, x, order, 0)
    selection.unchecked_axis = CHECKED
    return gather(name, selection)


cdef tuple as_rows(str name, Selection selection, View values):
    """The same writes as `along_axis(table, keys, 0)`, with one key for each row of values.

    Keys are not negative, and differ unless their rows land on the same elements.
    """
    cdef Layout base = selection.base.layout, table
    cdef View indices = stretched(selection.indices, base), steps
    cdef int[MAX_NDIM] axes
    cdef Py_ssize_t[MAX_NDIM + 1] shape
    cdef list keyed = [
        k for k in range(base.ndim)
        if base.shape[k] == 1 or indices.layout.strides[k] or not base.strides[k]
    ]
    cdef list others = [k for k in range(base.ndim) if k not in keyed]
    for k, axis in enumerate(keyed + others):
        axes[k] = axis
    indices = with_layout(
        indices, indices.layout.permuted(axes).select((...,) + (0,) * len(others))
    )
    cdef View keys = apply(REMAINDER, (indices, selection.axis.length))
    table = blank_layout(1 + len(others))
    table.offset = base.offset
    table.shape[0], table.strides[0] = selection.axis.length, selection.axis.stride
    if any([base.shape[axis] > 1 and base.strides[axis] for axis in keyed]):
        # Lanes have indices of their own, so a key is an element's offset in the storage.
        keys = apply(PLUS, (apply(MULTIPLY, (keys, selection.axis.stride)), base.offset))
        for k, axis in enumerate(keyed):
            steps = positions(name, backend_of(keys), base.shape[axis])
            steps = apply(MULTIPLY, (steps, base.strides[axis]))
            steps = with_layout(steps, steps.layout.select((...,) + (None,) * (len(keyed) - 1 - k)))
            keys = apply(PLUS, (keys, steps))
        table.offset, table.shape[0], table.strides[0] = 0, selection.tensor.layout.high, 1
    shape[0] = keys.layout.size
    for k, axis in enumerate(others):
        shape[1 + k] = table.shape[1 + k] = base.shape[axis]
        table.strides[1 + k] = base.strides[axis]
    values = with_layout(values, values.layout.permuted(axes), True)
    return (
        new_view(selection.base.storage, table.seal(), values.dtype, False),
        reshape(keys, 1, shape, "C", None),
        reshape(values, table.ndim, shape, "C", None),
    )


cdef int scatter_as_is(Selection selection, View values, Landing landing) except -1:
    cdef View base = selection.base
    return backend_of(base).scatter(
        base, stretched(values, base.layout), stretched(selection.indices, base.layout),
        selection.axis, landing,
    )


cdef View sum_runs(str name, View keys, View values):
    """Add to each row those before it that have the same key, in a tree of fixed shape."""
    cdef Py_ssize_t reach = 1
    cdef View same, later
    while reach < keys.layout.size:
        same = apply(EQUAL, (sliced(keys, reach, None), sliced(keys, None, -reach)))
        if not read_number(reduce(name, Request(ANY, 1, False, NO_DTYPE, 0), same)):
            break
        same = with_layout(same, same.layout.select((...,) + (None,) * (values.layout.ndim - 1)))
        later = sliced(values, reach, None)
        apply(WHERE, (same, apply(PLUS, (sliced(values, None, -reach), later)), later), later)
        reach *= 2
    return values


cdef int scatter_once_each(str name, Selection selection, View values, Landing landing) except -1:
    """For devices that keep no order: merge the rows that collide, and skip all but the last."""
    cdef View table, keys, order, winners, earlier
    table, keys, values = as_rows(name, selection, stretched(values, selection.base.layout))
    cdef Py_ssize_t length = table.layout.shape[0], count = keys.layout.size
    if landing == REPLACE and length <= 16 * count:
        order = positions(name, backend_of(keys), count)
        winners = new_tensor(backend_of(keys), dense_layout(1, &length), INT64, True)
        scatter_as_is(along_axis(name, winners, keys, 0), order, KEEP_LARGER)
        keys = apply(WHERE, (apply(EQUAL, (rows_of(name, winners, keys), order)), keys, length))
    else:
        order = argsort(name, keys, 0, False)
        keys, values = rows_of(name, keys, order), rows_of(name, values, order)
        if landing == ADD:
            values = apply(PLUS, (rows_of(name, table, keys), sum_runs(name, keys, values)))
        earlier = sliced(keys, None, -1)
        apply(WHERE, (apply(EQUAL, (earlier, sliced(keys, 1, None))), length, earlier), earlier)
    return scatter_as_is(along_axis(name, table, keys, 0), values, REPLACE)


cdef View fitted(str name, View values, Layout layout):
    """Check that the values broadcast to the layout, once extra leading axes of 1 are dropped."""
    cdef Layout given = values.layout
    cdef int extra = given.ndim - layout.ndim
    for k in range(given.ndim):
        if given.shape[k] != 1 and (k < extra or given.shape[k] != layout.shape[k - extra]):
            raise ValueError(
                f"{name}: values of shape {given.shape_tuple()} do not broadcast to the "
                f"selection's shape {layout.shape_tuple()}"
            )
    return with_layout(values, given.select((0,) * extra)) if extra > 0 else values


cdef inline View apart_from(str name, View x, View target):
    acquire(name, x, READ)
    return convert(name, x, x.dtype, "K") if may_share_memory(x, target) else x


cdef int scatter(str name, Selection selection, View values, Landing landing) except -1:
    """Nothing is written if anything is wrong. The values are converted to the tensor's dtype."""
    cdef View x = selection.tensor
    acquire(name, x, WRITE)
    values = fitted(name, values, selection.base.layout)
    check_selection(name, selection)
    values = in_dtype(name, values, x.dtype)
    if values.storage is not INLINE or not on_host(x):
        values = apart_from(name, in_memory(name, values, x), x)
    if selection.base.layout.size == 0:
        return 0
    selection.indices = apart_from(name, selection.indices, x)
    if on_host(x):
        return run_scatter(selection.base, values, selection.indices, selection.axis, landing)
    if selection.is_distinct if landing == REPLACE else x.dtype == INT64:
        return scatter_as_is(selection, values, landing)
    return scatter_once_each(name, selection, values, landing)


cdef bint put_few(View x, View indices, View values, Landing landing) except -1:
    """Scatter to x[indices], or return False to leave it to the general way."""
    cdef Layout layout = values.layout
    cdef bint is_paired = layout.ndim == 0 or (
        layout.is_c_contiguous and layout.has_shape(indices.layout.ndim, indices.layout.shape)
    )
    if x.layout.ndim != 1 or not are_few(x, indices):
        return False
    if not (is_paired and values.dtype == x.dtype and on_host(values)):
        return False
    acquire("assignment", x, WRITE)
    acquire("assignment", indices, READ)
    acquire("assignment", values, READ)
    if may_share_memory(x, indices) or may_share_memory(x, values):
        return False
    return scatter_few(x, values, indices, landing)


cdef int add_into(str name, View totals, View bins, View amounts) except -1:
    """Along the last axis, with bins that are in range."""
    if put_few(totals, bins, amounts, ADD):
        return 0
    cdef Selection selection = paired_along_axis(name, totals, bins, totals.layout.ndim - 1)
    selection.unchecked_axis = CHECKED
    return scatter(name, selection, amounts, ADD)


cdef View count_bins(str name, View bins, View weights, Py_ssize_t min_length):
    """`bins` is 1-D int64. `weights` is None, or has its shape."""
    cdef Py_ssize_t size = bins.layout.size, length = min_length
    cdef int64_t least, most
    if size:
        bounds_of(name, bins, &least, &most)
        if least < 0:
            raise ValueError(f"{name}: {least} is negative")
        if most >= 1LL << 60:
            raise ValueError(f"{name}: {most} bins are too many")
        length = max(length, most + 1)
    cdef int dtype = INT64 if weights is None else FLOAT64
    cdef View amounts, totals
    amounts = scalar_of(name, 1, INT64) if weights is None else dense(name, weights, dtype)
    # Threads count stretches of their own. The sizes alone decide how many, to be repeatable.
    cdef Py_ssize_t pitch = max(length, 1024)  # keeps threads off each other's cache lines
    cdef Py_ssize_t parts = min(size // 16 // pitch, <Py_ssize_t>MAX_PARTIAL_COUNTS) & -2
    if parts == 0:
        totals = new_tensor(backend_of(bins), dense_layout(1, &length), dtype, True)
        add_into(name, totals, bins, amounts)
        return totals
    cdef Py_ssize_t[2] shape = [parts, pitch]
    cdef View partial = new_tensor(backend_of(bins), dense_layout(2, shape), dtype, True)
    partial = with_layout(partial, partial.layout.select((..., slice(length))))
    shape[1] = size // parts
    cdef Py_ssize_t whole = parts * shape[1]
    add_into(
        name, partial, reshape(sliced(bins, None, whole), 2, shape, "C", None),
        amounts if weights is None else reshape(flat_part(amounts, 0, whole), 2, shape, "C", None),
    )
    totals = reduce(name, Request(SUM, 1, False, NO_DTYPE, 0), partial)
    if weights is not None:
        amounts = sliced(amounts, whole, None)
    add_into(name, totals, sliced(bins, whole, None), amounts)
    return totals
