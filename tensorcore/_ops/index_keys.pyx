"""NumPy's advanced indexing: turns a key into one tensor of indices along one axis."""

cimport cython

from tensorcore._core.axes cimport AxisSet
from tensorcore._core.backend cimport REPLACE, IndexedAxis, backend_of
from tensorcore._core.dtypes cimport BOOL, INT64
from tensorcore._core.iteration cimport Space, broadcast_shapes
from tensorcore._core.layout cimport SCALAR_LAYOUT, Layout, dense_layout
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.view cimport WRITE, acquire, on_host
from tensorcore._cpu.kernels.lane_tables cimport Scaling
from tensorcore._cpu.masking cimport scale_indices
from tensorcore._ops.copying cimport convert, in_dtype
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.gathering cimport (
    CHECKED,
    FEW_INDICES,
    along_axis,
    as_indices,
    check_indices,
    dense,
    gather,
    in_memory,
    insert_indices,
)
from tensorcore._ops.masks cimport chosen_elements, fill_where, true_coordinates, true_positions
from tensorcore._ops.results cimport layout_like, new_tensor
from tensorcore._ops.scattering cimport scatter
from tensorcore._ops.views cimport without_axes


cdef Op ADD = find_op("add"), MULTIPLY = find_op("multiply"), REMAINDER = find_op("remainder")
cdef object WHOLE_AXIS = slice(None)


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Term:
    """One tensor of indices, and the axis that it picks along."""

    cdef View indices
    cdef IndexedAxis axis
    cdef int unchecked_axis


cdef inline Term new_term(View indices, Py_ssize_t length, Py_ssize_t stride, int unchecked_axis):
    cdef Term term = Term.__new__(Term)
    term.indices, term.unchecked_axis = indices, unchecked_axis
    term.axis = IndexedAxis(length, stride)
    return term


cdef int add_mask_terms(str name, list terms, View x, View mask, int first) except -1:
    """A mask over x's axes from `first` on. If they are evenly spaced, they count as one."""
    cdef Layout layout = x.layout
    cdef Py_ssize_t stride = 0, covered = 1, length
    cdef bint is_even = True
    for k in reversed(range(mask.layout.ndim)):
        length = layout.shape[first + k]
        if mask.layout.shape[k] != length and mask.layout.shape[k]:
            raise IndexError(
                f"{name}: a mask of shape {mask.layout.shape_tuple()} does not match shape "
                f"{layout.shape_tuple()} along axis {first + k}"
            )
        if length > 1:
            stride = layout.strides[first + k] if covered == 1 else stride
            is_even &= layout.strides[first + k] == stride * covered
            covered *= length
    mask = in_memory(name, mask, x)
    if is_even:
        terms.append(new_term(true_positions(name, mask), covered, stride, CHECKED))
        return 0
    for k, indices in enumerate(true_coordinates(name, mask)):
        terms.append(new_term(indices, layout.shape[first + k], layout.strides[first + k], CHECKED))
    return 0


cdef View add_offsets(str name, View total, Term term, Py_ssize_t bias):
    """total + bias + the distance in elements that each index stands for. `total` may be None."""
    cdef View indices = term.indices, out
    cdef Py_ssize_t length = term.axis.length
    if not on_host(indices):
        if term.unchecked_axis != CHECKED:
            check_indices(name, indices, length, term.unchecked_axis)
        out = apply(MULTIPLY, (apply(REMAINDER, (indices, length)), term.axis.stride))
        out = apply(ADD, (out, bias)) if bias else out
        return out if total is None else apply(ADD, (total, out))
    indices = dense(name, indices, INT64)
    cdef bint joins = (
        total is not None
        and total.layout.is_c_contiguous
        and total.layout.has_shape(indices.layout.ndim, indices.layout.shape)
    )
    cdef Scaling scaling = Scaling(length, term.axis.stride, bias)
    if joins:
        out = total
    else:
        out = new_tensor(backend_of(indices), layout_like(indices.layout, "C"), INT64)
    if not scale_indices(out, total if joins else None, indices, scaling):
        check_indices(name, indices, length, term.unchecked_axis)
    return out if joins or total is None else apply(ADD, (total, out))


cdef Layout common_shape(str name, list terms):
    cdef Layout layout = (<Term>terms[0]).indices.layout
    cdef Space space
    for term in terms:
        if not (<Term>term).indices.layout.has_shape(layout.ndim, layout.shape):
            break
    else:
        return layout
    try:
        broadcast_shapes(name, &space, tuple([(<Term>term).indices.layout for term in terms]))
    except ValueError as error:
        raise IndexError(f"{error} as indices") from None
    return dense_layout(space.ndim, space.shape)


cdef Term merge_terms(str name, list terms, Layout rest):
    """One term that counts elements from the lowest that can be reached, where `rest` is moved."""
    cdef Term term
    cdef View total = None
    cdef Py_ssize_t reach, span = 1
    cdef Layout common = common_shape(name, terms)
    if common.size == 0:  # no index is used, so none is out of range
        for term in terms:  # but NumPy takes a 0-d one for an integer, which it always checks
            if term.indices.layout.ndim == 0 and term.unchecked_axis != CHECKED:
                check_indices(name, term.indices, term.axis.length, term.unchecked_axis)
        total = new_tensor(backend_of((<Term>terms[0]).indices), layout_like(common, "C"), INT64)
        return new_term(total, 1, 1, CHECKED)
    for term in terms:
        reach = (term.axis.length - 1) * term.axis.stride
        total = add_offsets(name, total, term, max(-reach, 0))
        rest.offset += min(reach, 0)
        span += max(reach, -reach)
    return new_term(total, span, 1, CHECKED)


cdef Selection select(str name, View x, tuple key):
    """For an x that is not a Scalar."""
    cdef View item
    cdef Selection selection
    if len(key) == 1 and x.layout.ndim and isinstance(key[0], View):
        item = <View>key[0]
        if item.dtype != BOOL:
            return along_axis(name, x, item, 0)
        if item.layout.has_shape(1, x.layout.shape):
            selection = along_axis(name, x, true_positions(name, item), 0)
            selection.unchecked_axis, selection.is_distinct = CHECKED, True
            return selection
    cdef list basic = [], terms = []
    cdef int used = 0
    for each in key:
        if isinstance(each, View):
            item = <View>each
            for _ in range(item.layout.ndim if item.dtype == BOOL else 1):
                basic.append(WHOLE_AXIS)
        else:
            basic.append(each)
    for each in basic:
        used += each is not None and each is not Ellipsis
    cdef Layout sliced = x.layout.select(tuple(basic))

    # The indices' axes take the place of the first, unless something stands between two of them.
    cdef int axis = 0, sliced_axis = 0, place = -1, count
    cdef AxisSet indexed = 0  # of sliced's axes
    cdef bint has_ended = False, only_masks = True
    for each in key:
        if each is None or each is Ellipsis or type(each) is slice:
            count = x.layout.ndim - used if each is Ellipsis else 1
            axis += 0 if each is None else count
            sliced_axis += count
            has_ended = place >= 0
            continue
        place = 0 if has_ended else sliced_axis if place < 0 else place
        if not isinstance(each, View):
            axis += 1
            continue
        item, count = <View>each, 1
        if item.dtype == BOOL:
            count = item.layout.ndim
            add_mask_terms(name, terms, x, item, axis)
        else:
            only_masks = False
            item = as_indices(name, item, x)
            terms.append(new_term(item, x.layout.shape[axis], x.layout.strides[axis], axis))
        indexed |= ((1ULL << count) - 1) << sliced_axis
        axis += count
        sliced_axis += count

    cdef Layout rest = without_axes(sliced, indexed)
    if not terms:  # integers alone
        item = new_tensor(backend_of(x), SCALAR_LAYOUT, INT64, True)
        terms.append(new_term(item, 1, 0, CHECKED))
    cdef Term term = terms[0] if len(terms) == 1 else merge_terms(name, terms, rest)
    selection = insert_indices(x, rest, max(place, 0), term.indices, term.axis)
    selection.unchecked_axis, selection.is_distinct = term.unchecked_axis, only_masks
    return selection


cdef inline bint is_full_mask(View x, tuple key) noexcept:
    return (
        len(key) == 1
        and isinstance(key[0], View)
        and (<View>key[0]).dtype == BOOL
        and (<View>key[0]).layout.has_shape(x.layout.ndim, x.layout.shape)
    )


cdef View read_key(str name, View x, tuple key):
    if x.is_scalar:
        x = convert(name, x, x.dtype, "C")
    if is_full_mask(x, key) and (
        x.layout.is_c_contiguous or x.layout.ndim > 1 or x.layout.size <= FEW_INDICES
    ):
        return chosen_elements(name, x, <View>key[0])
    cdef bint fortran = x.layout.is_f_contiguous and not x.layout.is_c_contiguous
    return gather(name, select(name, x, key), fortran)


cdef int write_key(str name, View x, tuple key, View values, Landing landing) except -1:
    acquire(name, x, WRITE)
    if (
        landing == REPLACE
        and values.layout.ndim == 0
        and is_full_mask(x, key)
        and (x.layout.is_c_contiguous or x.layout.is_f_contiguous or x.layout.size <= FEW_INDICES)
    ):
        return fill_where(name, x, <View>key[0], in_dtype(name, values, x.dtype))
    return scatter(name, select(name, x, key), values, landing)
