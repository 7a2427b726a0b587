"""Sorting, and searching what is sorted."""

from tensorcore._core.backend cimport backend_of
from tensorcore._core.dtypes cimport (
    BOOL,
    INT64,
    UINT8,
    DType,
    computed_in,
    is_complex,
    is_float,
    promote,
)
from tensorcore._core.ndarrays cimport as_ndarray, view_of_ndarray
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.view cimport READ, WRITE, on_host
from tensorcore._cpu.searching cimport run_search
from tensorcore._ops.copying cimport assign, convert, in_dtype, read_scalar
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.gathering cimport (
    CHECKED,
    Selection,
    along_axis,
    dense,
    gather,
    in_memory,
    paired_along_axis,
)
from tensorcore._ops.results cimport layout_like, new_result, new_tensor
from tensorcore._ops.views cimport complex_part, swap_axes

cdef Op ADD = find_op("add"), WHERE = find_op("where"), ISNAN = find_op("isnan")
cdef Op LESS = find_op("less"), GREATER = find_op("greater"), NOT = find_op("logical_not")
cdef Op OR = find_op("logical_or")

cdef enum:
    FEW_COMPLEX = 1024  # up to here, comparing is quicker than a sort for each key


cdef inline View last_axis_swapped(str name, View x, int axis):
    return x if axis == x.layout.ndim - 1 else swap_axes(name, x, axis, -1)


cdef View picked(str name, Selection selection):
    """For indices of our own, which are in range."""
    selection.unchecked_axis = CHECKED
    return gather(name, selection)


cdef list sort_keys(View x, bint descending=False):
    """Real tensors that decide x's order, the weakest first.

    As in NumPy, complex numbers with a NaN come last: first those with a real part, then those
    with an imaginary part, then those with neither.
    """
    if not is_complex(x.dtype):
        return [x]
    cdef View real = complex_part(x, False), imaginary = complex_part(x, True)
    cdef View rank = in_dtype("sort", apply(ISNAN, (imaginary,)), UINT8)
    rank = apply(WHERE, (apply(ISNAN, (real,)), apply(ADD, (rank, 2)), rank))
    return [imaginary, real, apply(find_op("bitwise_invert"), (rank,)) if descending else rank]


cdef View sort_in_numpy(str name, View x, bint wants_order):
    cdef View out = convert(name, x, x.dtype, "C")
    if wants_order:
        out = view_of_ndarray(as_ndarray(name, out, READ).argsort(-1, "stable"))
        return convert(name, out, INT64, "C")
    as_ndarray(name, out, WRITE).sort(-1, "stable")
    return out


cdef View sort_rows(str name, View x, bint descending, bint wants_order):
    """Along the last axis, into C order."""
    cdef int last = x.layout.ndim - 1
    cdef View out = None, key
    if is_complex(x.dtype) and on_host(x) and x.layout.size <= FEW_COMPLEX and not descending:
        return sort_in_numpy(name, x, wants_order)
    if is_complex(x.dtype):
        for key in sort_keys(x, descending):
            if out is None:
                out = sort_rows(name, key, descending, True)
            else:
                key = picked(name, paired_along_axis(name, key, out, last))
                key = sort_rows(name, key, descending, True)
                out = picked(name, paired_along_axis(name, out, key, last))
        return out if wants_order else picked(name, paired_along_axis(name, x, out, last))
    x = dense(name, x, x.dtype)
    out = new_tensor(backend_of(x), layout_like(x.layout, "C"), INT64 if wants_order else x.dtype)
    if x.layout.size:
        backend_of(x).sort(
            None if wants_order else out, out if wants_order else None, x, x.layout.shape[last],
            descending,
        )
    return out


cdef View sort(str name, View x, int axis, bint descending):
    """The result's axes lie in memory as x's do."""
    cdef View rows = sort_rows(name, last_axis_swapped(name, x, axis), descending, False)
    if x.layout.ndim == 1 or (axis == x.layout.ndim - 1 and x.layout.is_c_contiguous):
        return rows
    cdef View out = last_axis_swapped(name, rows, axis)
    if out.layout.is_f_contiguous and x.layout.is_f_contiguous:
        rows.layout = out.layout
        return rows
    out = new_tensor(backend_of(x), layout_like(x.layout, "K"), x.dtype)
    assign(name, last_axis_swapped(name, out, axis), rows)
    return out


cdef View argsort(str name, View x, int axis, bint descending):
    cdef View rows = sort_rows(name, last_axis_swapped(name, x, axis), descending, True)
    if axis == x.layout.ndim - 1:
        return rows
    return convert(name, last_axis_swapped(name, rows, axis), INT64, "C")


cdef View real_precedes(View a, View b):
    cdef View less = apply(LESS, (a, b))
    if not is_float(a.dtype):
        return less
    return apply(OR, (less, apply(LESS, (apply(ISNAN, (a,)), apply(ISNAN, (b,))))))


cdef View precedes(list first_keys, list second_keys):
    cdef View verdict = None
    for a, b in zip(first_keys, second_keys):
        if verdict is None:
            verdict = real_precedes(a, b)
        else:  # a stronger key overrules, unless it ties
            verdict = apply(GREATER, (verdict, real_precedes(b, a)))
            verdict = apply(OR, (verdict, real_precedes(a, b)))
    return verdict


cdef View search_by_rounds(str name, View table, View values, bint right):
    """All the binary searches at once, one halving at a time."""
    cdef View low = new_tensor(backend_of(values), layout_like(values.layout, "C"), INT64, True)
    cdef View middle, goes_on
    cdef list keys = sort_keys(values), probes
    cdef Py_ssize_t left = table.layout.size
    while left:
        middle = apply(ADD, (low, left // 2))
        probe = picked(name, along_axis(name, table, middle, 0))
        probes = sort_keys(in_dtype(name, probe, values.dtype))
        goes_on = apply(NOT, (precedes(keys, probes),)) if right else precedes(probes, keys)
        if left == 1:
            return apply(ADD, (low, goes_on))
        low = apply(WHERE, (goes_on, middle, low))
        left -= left // 2
    return low


cdef View search(str name, View table, View values, bint right):
    """Where each value would go in a sorted 1-D table; a Scalar for a value without axes."""
    cdef DType dtype = promote(table.dtype, values.dtype)
    cdef View out
    if dtype == BOOL:
        dtype = UINT8
    dtype = computed_in(dtype)
    if not (values.is_scalar and on_host(table) and on_host(values)):
        values = dense(name, in_memory(name, values, table), dtype)
    values = in_dtype(name, values, dtype)
    if not on_host(table) or is_complex(dtype) or table.layout.size == 0 or (
        # Converting a long table would take longer than a few searches.
        table.dtype != dtype and table.layout.size > 50_000 + 200 * values.layout.size
    ):
        out = search_by_rounds(name, table, in_memory(name, values, table), right)
        return out if out.layout.ndim else read_scalar(out, 0)
    if table.dtype != dtype or table.layout.strides[0] == 0:
        table = convert(name, table, dtype, "C")
    out = new_result(backend_of(table), layout_like(values.layout, "C"), INT64)
    run_search(out, table, values, right)
    return out
