"""Functions that join tensors along an axis, and that cut them apart."""

from libc.string cimport memcpy

from tensorcore._core.axes cimport parse_axis, parse_length
from tensorcore._core.backend cimport backend_of
from tensorcore._core.dtypes cimport (
    BOOL,
    NO_DTYPE,
    check_cast,
    itemsize_of,
    parse_dtype,
    promote,
)
from tensorcore._core.layout cimport Layout, blank_layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM, add_overflows
from tensorcore._core.numbers cimport python_type_of
from tensorcore._core.view cimport INLINE, READ, acquire, address_of, on_host
from tensorcore._ops.copying cimport assign, read_scalar, to_backend
from tensorcore._ops.launch cimport common_backend
from tensorcore._ops.results cimport new_tensor
from tensorcore._ops.views cimport expand_dims, reshape, with_layout
from tensorcore._tensor.destinations cimport deliver
from tensorcore._tensor.importing cimport as_view, as_view_beside

cdef enum:
    # Below both, memcpy is done before the engine has planned.
    FEW_ROWS = 32
    FEW_BYTES = 32768


cdef View slab(View x, int axis, Py_ssize_t start, Py_ssize_t length):
    """The view of `length` positions along an axis. They are within it."""
    cdef Layout layout = blank_layout(x.layout.ndim)
    for each in range(layout.ndim):
        layout.shape[each], layout.strides[each] = x.layout.shape[each], x.layout.strides[each]
    layout.shape[axis], layout.offset = length, x.layout.offset
    if length and x.layout.size:
        layout.offset += start * layout.strides[axis]
    return with_layout(x, layout.seal())


cdef View flat(View x):
    return x if x.layout.ndim == 1 else reshape(x, 1, &x.layout.size, "C", None)


cdef list as_parts(str name, object arrays):
    """Views of them all. Numbers and lists, which are on no device yet, go to the others'."""
    cdef View partner = None, part
    cdef list parts = []
    if not (type(arrays) is list or type(arrays) is tuple or hasattr(arrays, "__getitem__")):
        raise TypeError(f"{name}: expected a sequence of tensors, got {type(arrays).__name__}")
    cdef tuple given = tuple(arrays)
    for data in given:
        if isinstance(data, View) and not on_host(<View>data):
            partner = <View>data
    for data in given:
        part = as_view_beside(name, data, partner, NO_DTYPE)
        if partner is not None and part.storage is INLINE:
            part = to_backend(part, backend_of(partner))
        parts.append(part)
    return parts


cdef DType common_dtype(list parts) except -1:
    # Starting from the highest makes the result independent of their order.
    cdef DType dtype = BOOL
    for part in parts:
        dtype = max(dtype, (<View>part).dtype)
    for part in parts:
        dtype = promote(dtype, (<View>part).dtype)
    return dtype


cdef Layout joined_layout(str name, list parts, int axis):
    cdef Py_ssize_t[MAX_NDIM] shape
    cdef Layout first = (<View>parts[0]).layout, layout
    cdef bint all_c = True, all_f = True, fits
    cdef Py_ssize_t total = 0
    for each in range(first.ndim):
        shape[each] = first.shape[each]
    for part in parts:
        layout = (<View>part).layout
        fits = layout.ndim == first.ndim
        if fits:
            shape[axis] = layout.shape[axis]
        if not (fits and layout.has_shape(first.ndim, shape)):
            raise ValueError(
                f"{name}: shapes {first.shape_tuple()} and {layout.shape_tuple()} do not join "
                f"along axis {axis}"
            )
        if add_overflows(total, layout.shape[axis], &total):
            raise ValueError(f"{name}: the result is too long along axis {axis}")
        all_c &= layout.is_c_contiguous
        all_f &= layout.is_f_contiguous
    shape[axis] = total
    return dense_layout(first.ndim, shape, all_f and not all_c)


cdef int place(str name, View result, int axis, Py_ssize_t start, View part) except -1:
    cdef Py_ssize_t itemsize = itemsize_of(result.dtype), n_rows = 1
    for each in range(axis):
        n_rows *= part.layout.shape[each]
    if not (
        n_rows <= FEW_ROWS
        and 0 < part.layout.size * itemsize <= FEW_BYTES
        and part.dtype == result.dtype
        and part.layout.is_c_contiguous
        and result.layout.is_c_contiguous
        and on_host(result)
    ):
        return assign(name, slab(result, axis, start, part.layout.shape[axis]), part)
    cdef Py_ssize_t width = part.layout.size // n_rows * itemsize
    cdef Py_ssize_t pitch = result.layout.size // n_rows * itemsize
    cdef char* source = acquire(name, part, READ)
    cdef char* target = address_of(result) + start * (width // part.layout.shape[axis])
    for row in range(n_rows):
        memcpy(target + row * pitch, source + row * width, width)
    return 0


cdef View join(str name, list parts, object along, DType dtype, str casting):
    """`casting` is None if every part may be cast to `dtype`."""
    if not parts:
        raise ValueError(f"{name}: needs at least one tensor")
    if (<View>parts[0]).layout.ndim == 0:
        raise ValueError(f"{name}: tensors of shape () have no axis to join along")
    cdef int axis = parse_axis(name, along, (<View>parts[0]).layout.ndim)
    cdef Layout layout = joined_layout(name, parts, axis)
    cdef Py_ssize_t start = 0
    if dtype == NO_DTYPE:
        dtype = common_dtype(parts)
    if casting is not None:
        for part in parts:
            check_cast(name, (<View>part).dtype, dtype, casting)
    cdef View result = new_tensor(common_backend(name, tuple(parts)), layout, dtype)
    for part in parts:
        place(name, result, axis, start, <View>part)
        start += (<View>part).layout.shape[axis]
    return result


cdef object join_into(str name, list parts, object axis, object out, object dtype, str casting):
    cdef DType code = parse_dtype(dtype, NO_DTYPE)
    if out is not None:
        if dtype is not None:
            raise TypeError(f"{name}: give out or dtype, not both")
        code = as_view(name, out).dtype
    return deliver(name, join(name, parts, axis, code, casting), out, "no")


cdef list flat_parts(str name, object arrays):
    """Each as a vector. Python's numbers are weak here, as in NumPy."""
    cdef list parts = as_parts(name, arrays), numbers = []
    cdef tuple given = tuple(arrays)
    cdef list strong = []
    for position in range(len(parts)):
        if python_type_of(given[position]) == NO_DTYPE:
            strong.append(parts[position])
        else:
            numbers.append(position)
    cdef DType dtype = common_dtype(strong)
    for position in numbers:
        dtype = promote(dtype, python_type_of(given[position]))
    for position in numbers if strong else []:
        parts[position] = as_view_beside(name, [given[position]], strong[0], dtype)
    return [flat(part) for part in parts]


def concat(arrays, /, axis=0, out=None, *, dtype=None, str casting="same_kind"):
    """The tensors joined along an existing axis; with `axis=None`, flattened and then joined.

    >>> tc.concat([tc.arange(2), [7, 8]])
    Tensor([0, 1, 7, 8])
    """
    if axis is None:
        return join_into("concat", flat_parts("concat", arrays), 0, out, dtype, casting)
    return join_into("concat", as_parts("concat", arrays), axis, out, dtype, casting)


def stack(arrays, /, axis=0, out=None, *, dtype=None, str casting="same_kind"):
    """Tensors of one shape, joined along a new axis."""
    cdef list parts = as_parts("stack", arrays)
    cdef Layout first
    if parts:
        first = (<View>parts[0]).layout
        axis = parse_axis("stack", axis, first.ndim + 1)
    for part in parts:
        if not (<View>part).layout.has_shape(first.ndim, first.shape):
            raise ValueError(
                f"stack: shapes {first.shape_tuple()} and {(<View>part).layout.shape_tuple()} "
                "differ"
            )
    parts = [expand_dims(part, axis) for part in parts]
    return join_into("stack", parts, axis, out, dtype, casting)


# The axes that NumPy adds to reach 1, 2 or 3 of them, by how many there are.
cdef tuple TO_1D = (0,), TO_2D = ((0, 1), 0), TO_3D = ((0, 1, 2), (0, 2), 2)
cdef tuple TO_COLUMN = ((0, 1), 1)


cdef View with_axes(View x, tuple added):
    return x if x.layout.ndim >= len(added) else expand_dims(x, added[x.layout.ndim])


cdef list parts_with_axes(str name, object arrays, tuple added):
    return [with_axes(part, added) for part in as_parts(name, arrays)]


cdef object each_with_axes(str name, tuple arrays, tuple added):
    results = tuple([with_axes(as_view(name, data), added) for data in arrays])
    return results[0] if len(results) == 1 else results


def atleast_1d(*arrays):
    """Each tensor with at least one axis."""
    return each_with_axes("atleast_1d", arrays, TO_1D)


def atleast_2d(*arrays):
    """Each tensor with at least two axes; a vector becomes a row."""
    return each_with_axes("atleast_2d", arrays, TO_2D)


def atleast_3d(*arrays):
    """Each tensor with at least three axes; a vector takes the middle one."""
    return each_with_axes("atleast_3d", arrays, TO_3D)


def vstack(arrays, /, *, dtype=None, str casting="same_kind"):
    """The tensors one below the other; a vector is a row."""
    return join_into("vstack", parts_with_axes("vstack", arrays, TO_2D), 0, None, dtype, casting)


def hstack(arrays, /, *, dtype=None, str casting="same_kind"):
    """The tensors side by side; vectors end to end."""
    cdef list parts = parts_with_axes("hstack", arrays, TO_1D)
    axis = 1 if parts and (<View>parts[0]).layout.ndim > 1 else 0
    return join_into("hstack", parts, axis, None, dtype, casting)


def dstack(arrays, /):
    """The tensors joined along their third axis."""
    return join("dstack", parts_with_axes("dstack", arrays, TO_3D), 2, NO_DTYPE, None)


def column_stack(arrays, /):
    """The tensors side by side; a vector is a column."""
    parts = parts_with_axes("column_stack", arrays, TO_COLUMN)
    return join("column_stack", parts, 1, NO_DTYPE, None)


def append(x, /, values, axis=None):
    """x, and then the values; with no axis, both flattened."""
    cdef list parts = as_parts("append", (x, values))
    if axis is None:
        return join("append", [flat(part) for part in parts], 0, NO_DTYPE, None)
    return join("append", parts, axis, NO_DTYPE, None)


def unstack(x, /, *, axis=0):
    """A tuple of views, one for each position along an axis."""
    cdef View view = as_view("unstack", x)
    cdef int along = parse_axis("unstack", axis, view.layout.ndim)
    cdef Layout layout = view.layout
    if layout.ndim == 1:
        return tuple([read_scalar(view, k * layout.strides[0]) for k in range(layout.size)])
    before = (slice(None),) * along
    return tuple([
        with_layout(view, layout.select((*before, k))) for k in range(layout.shape[along])
    ])


cdef list cut(str name, object x, object places, object along, bint evenly):
    cdef View view = as_view(name, x)
    cdef int axis = parse_axis(name, along, view.layout.ndim)
    cdef Py_ssize_t length = view.layout.shape[axis], count, size, rest
    if hasattr(places, "__iter__") and getattr(places, "ndim", 1):
        bounds = [None, *(places.tolist() if isinstance(places, View) else places), None]
        before = (slice(None),) * axis
        return [
            with_layout(view, view.layout.select((*before, slice(bounds[k], bounds[k + 1]))))
            for k in range(len(bounds) - 1)
        ]
    count = parse_length(name, int(places))
    if count <= 0 or (evenly and length % count):
        raise ValueError(f"{name}: cannot cut a length of {length} into {count} equal parts")
    size, rest = length // count, length % count
    cdef list pieces = [None] * count
    for k in range(count):
        pieces[k] = slab(view, axis, k * size + min(k, rest), size + (k < rest))
    return pieces


def split(x, /, indices_or_sections, axis=0):
    """A list of views: a number of equal parts, or the parts between the given positions."""
    return cut("split", x, indices_or_sections, axis, True)


def array_split(x, /, indices_or_sections, axis=0):
    """As split, but the first parts are longer by one where the length does not divide."""
    return cut("array_split", x, indices_or_sections, axis, False)
