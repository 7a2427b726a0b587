"""Where each element of a tensor lies, with no data attached."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING
from cpython.number cimport PyNumber_AsSsize_t
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.slice cimport PySlice_GetIndicesEx

from tensorcore._core.axes cimport (
    as_tuple,
    parse_integers,
    parse_length,
    parse_new_shape,
    parse_order,
    parse_permutation,
    parse_shape,
)
from tensorcore._core.limits cimport MAX_NDIM, add_overflows, ceil_div, magnitude, mul_overflows
from tensorcore._core.recycling cimport recycle, uninitialized

cdef extern from *:
    """
    #define TC_SET_REFERENCES(layout, model) \\
        (layout->__pyx_vtab = model->__pyx_vtab, layout->cached_shape = Py_NewRef(Py_None), \\
         layout->more_axes = Py_NewRef(Py_None))
    """
    void set_references "TC_SET_REFERENCES"(Layout layout, Layout model)


@cython.final
@cython.no_gc
@cython.binding(False)
cdef class Layout:
    """Layout(shape, strides=None, *, offset=0, order="C")

    An immutable map from indices to offsets, counted in elements.

    >>> tc.Layout((2, 3))[:, 1:].offset_of((1, 0))
    4
    """

    def __cinit__(self, shape=None, strides=None, *, offset=None, order=None):
        self.shape = self.inline_axes
        self.strides = self.inline_axes + <int>INLINE_NDIM
        self.size = self.high = 1
        self.is_c_contiguous = self.is_f_contiguous = True
        if shape is not None:
            construct(self, shape, strides, offset, order)

    def __init__(self, shape, strides=None, *, offset=0, order="C"):
        if shape is None:
            raise TypeError("Layout: expected a shape, got None")

    cdef Layout seal(self):
        """Check a layout whose shape, strides and offset are filled in, and derive the rest."""
        cdef Py_ssize_t size = 1, c_stride = 1, length, reach
        cdef bint overflow = False, empty = False
        cdef int axis, last
        cdef Py_ssize_t low = self.offset, high = self.offset
        cdef bint is_c = True, is_f = True
        for axis in range(self.ndim):
            length = self.shape[axis]
            if length > 1:
                is_f &= self.strides[axis] == size
                overflow |= mul_overflows(size, length, &size)
                overflow |= mul_overflows(length - 1, self.strides[axis], &reach)
                if reach < 0:
                    overflow |= add_overflows(low, reach, &low)
                else:
                    overflow |= add_overflows(high, reach, &high)
            empty |= length == 0
            last = self.ndim - 1 - axis
            if self.shape[last] > 1:
                is_c &= self.strides[last] == c_stride
                mul_overflows(c_stride, self.shape[last], &c_stride)
        overflow |= add_overflows(high, 1, &high)
        if low < 0:  # high - low must fit too
            overflow |= add_overflows(high, -(low + 1), &reach)
            overflow |= add_overflows(reach, 1, &reach)
        if overflow:
            raise ValueError(f"shape {self.shape_tuple()} or its strides are too large")
        self.low, self.high, self.is_c_contiguous, self.is_f_contiguous = low, high, is_c, is_f
        self.size = size
        if empty:
            self.size = 0
            self.low = self.high = self.offset
            self.is_c_contiguous = self.is_f_contiguous = True
        return self

    cdef tuple shape_tuple(self):
        if self.cached_shape is None:
            self.cached_shape = as_tuple(self.ndim, self.shape)
        return self.cached_shape

    cdef bint may_repeat_elements(self) noexcept nogil:
        """False only if each axis steps clear of everything that the finer axes cover."""
        cdef int[MAX_NDIM] axes
        cdef Py_ssize_t covered = 0, stride
        if self.is_c_contiguous or self.is_f_contiguous:
            return False
        for position in reversed(range(axes_by_stride(self, axes))):
            stride = magnitude(self.strides[axes[position]])
            if stride <= covered:
                return True
            covered += stride * (self.shape[axes[position]] - 1)
        return False

    cdef Py_ssize_t checked_offset_of(self, const Py_ssize_t* index) except? -1 nogil:
        for axis in range(self.ndim):
            if not 0 <= index[axis] < self.shape[axis]:
                with gil:
                    raise out_of_bounds(self, axis, index[axis])
        return self.unchecked_offset_of(index)

    cdef bint find_index(self, Py_ssize_t offset, Py_ssize_t* index) noexcept nogil:
        """Write an index that has this offset, if there is one."""
        cdef int[MAX_NDIM] axes
        if not self.low <= offset < self.high:
            return False
        for axis in range(self.ndim):
            index[axis] = 0
        return search_index(
            self, axes, axes_by_stride(self, axes),
            offset - self.low, self.high - 1 - self.low, index,
        )

    cdef int checked_index_of(self, Py_ssize_t offset, Py_ssize_t* index) except -1 nogil:
        if not self.find_index(offset, index):
            with gil:
                raise IndexError(f"index_of: no element of {self!r} lies at offset {offset}")
        return 0

    cdef Layout select(self, object key):
        """Apply a basic index: integers, slices, None and one ellipsis."""
        cdef PyObject* only_item = <PyObject*>key
        cdef PyObject** items = PySequence_Fast_ITEMS(key) if type(key) is tuple else &only_item
        cdef Py_ssize_t n_items = len(<tuple>key) if type(key) is tuple else 1
        cdef Py_ssize_t used = 0, dropped = 0, added = 0, start, stop, step, length
        cdef int source = 0, target = 0
        for position in range(n_items):
            item = <object>items[position]
            if item is None:
                added += 1
            elif item is not Ellipsis:
                used += 1
                dropped += type(item) is not slice
        if used > self.ndim:
            raise IndexError(f"too many indices: {used} for shape {self.shape_tuple()}")
        if n_items - used - added > 1:
            raise IndexError("an index can only have a single ellipsis ('...')")
        if self.ndim - dropped + added > MAX_NDIM:
            raise IndexError(f"indexing: a tensor has at most {<int>MAX_NDIM} axes")

        cdef Layout result = blank_layout(self.ndim - dropped + added)
        result.offset = self.offset
        for position in range(n_items):
            item = <object>items[position]
            if type(item) is slice:
                PySlice_GetIndicesEx(item, self.shape[source], &start, &stop, &step, &length)
                result.shape[target] = length
                result.strides[target] = self.strides[source] * (step if length > 1 else 1)
                if length > 0:
                    result.offset += start * self.strides[source]
                source += 1
                target += 1
            elif item is None:
                result.shape[target] = 1
                result.strides[target] = 0
                target += 1
            elif item is Ellipsis:
                copy_axes(result, target, self, source, self.ndim - used)
                source += self.ndim - used
                target += self.ndim - used
            else:
                result.offset += parse_position(self, source, item) * self.strides[source]
                source += 1
        copy_axes(result, target, self, source, self.ndim - source)
        if self.size == 0:
            result.offset = self.offset
        return result.seal()

    cdef Layout permuted(self, const int* axes):
        cdef Layout result = blank_layout(self.ndim)
        result.offset = self.offset
        for axis in range(self.ndim):
            copy_axes(result, axis, self, axes[axis], 1)
        return result.seal()

    cdef Layout broadcast(self, int ndim, const Py_ssize_t* shape):
        """The layout stretched to `shape`, or None if it does not broadcast."""
        cdef int added = ndim - self.ndim
        if added < 0:
            return None
        cdef Layout result = blank_layout(ndim)
        result.offset = self.offset
        for axis in range(ndim):
            result.shape[axis] = shape[axis]
            if axis >= added and self.shape[axis - added] == shape[axis]:
                result.strides[axis] = self.strides[axis - added]
            elif axis < added or self.shape[axis - added] == 1:
                result.strides[axis] = 0
            else:
                return None
        return result.seal()

    cdef Layout reshaped(self, int ndim, const Py_ssize_t* shape):
        """The same elements in row-major order under a shape of the same size, or None."""
        cdef Layout result = blank_layout(ndim)
        cdef Py_ssize_t stride = 1, run = 1
        cdef int source = self.ndim
        result.offset = self.offset
        if self.is_c_contiguous:
            fill_dense(result, shape, False)
            return result.seal()
        # From the last axis on, `run` elements at a constant `stride` remain to be handed out.
        for axis in reversed(range(ndim)):
            while run % shape[axis] != 0:
                if source == 0:
                    return None
                source -= 1
                if self.shape[source] == 1:
                    continue
                if run == 1:
                    stride = self.strides[source]
                elif self.strides[source] != stride * run:
                    return None
                run *= self.shape[source]
            result.shape[axis] = shape[axis]
            result.strides[axis] = stride
            stride *= shape[axis]
            run //= shape[axis]
        return result.seal()

    @staticmethod
    def padded(shape, multiple):
        """C order, with each row's pitch rounded up to a multiple of `multiple` elements."""
        cdef Py_ssize_t[MAX_NDIM] lengths
        cdef int ndim = parse_shape("Layout.padded", shape, lengths)
        cdef Py_ssize_t unit = parse_length("Layout.padded", multiple), width
        if unit < 1:
            raise ValueError(f"Layout.padded: multiple must be positive, not {unit}")
        if ndim == 0:
            return SCALAR_LAYOUT
        width = lengths[ndim - 1]
        if add_overflows(width, unit, &lengths[ndim - 1]):
            raise ValueError(f"Layout.padded: a row of {width} padded to {unit} is too large")
        lengths[ndim - 1] = ceil_div(width, unit) * unit
        return dense_layout(ndim, lengths).select((Ellipsis, slice(width)))

    @property
    def shape(self):
        return self.shape_tuple()

    @property
    def strides(self):
        return as_tuple(self.ndim, self.strides)

    @property
    def span(self):
        """The elements that a buffer needs to hold this layout."""
        return self.high if self.size else 0

    @property
    def is_contiguous(self):
        return self.is_c_contiguous or self.is_f_contiguous

    @property
    def has_padding(self):
        """Whether unused elements lie between the lowest and the highest offset."""
        cdef int[MAX_NDIM] axes
        cdef Py_ssize_t covered = 0, stride
        for position in reversed(range(axes_by_stride(self, axes) if self.size else 0)):
            stride = magnitude(self.strides[axes[position]])
            if stride > covered + 1:
                return True
            covered += stride * (self.shape[axes[position]] - 1)
        return False

    def offset_of(self, index):
        """The offset of the element at `index`; IndexError outside the layout."""
        cdef Py_ssize_t[MAX_NDIM] position
        try:
            count = parse_integers("offset_of", index, position)
        except ValueError as error:
            raise IndexError(str(error)) from None
        if count != self.ndim:
            raise IndexError(f"offset_of: index {index} does not fit shape {self.shape_tuple()}")
        return self.checked_offset_of(position)

    def index_of(self, offset):
        """The index of the element at `offset`; IndexError outside the layout or in a gap."""
        cdef Py_ssize_t[MAX_NDIM] index
        self.checked_index_of(PyNumber_AsSsize_t(offset, IndexError), index)
        return as_tuple(self.ndim, index)

    def offsets(self):
        """Iterate over the elements' offsets in row-major order."""
        cdef Py_ssize_t flat, rest, offset
        for flat in range(self.size):
            rest, offset = flat, self.offset
            for axis in reversed(range(self.ndim)):
                offset += rest % self.shape[axis] * self.strides[axis]
                rest //= self.shape[axis]
            yield offset

    def permute(self, axes):
        cdef int[MAX_NDIM] order
        parse_permutation("permute", axes, self.ndim, order)
        return self.permuted(order)

    def broadcast_to(self, shape):
        cdef Py_ssize_t[MAX_NDIM] lengths
        cdef int ndim = parse_shape("broadcast_to", shape, lengths)
        cdef Layout result = self.broadcast(ndim, lengths)
        if result is None:
            raise ValueError(
                f"broadcast_to: shape {self.shape_tuple()} does not broadcast to "
                f"{as_tuple(ndim, lengths)}"
            )
        return result

    def reshape(self, shape):
        """The same elements under another shape; ValueError if that needs a copy."""
        cdef Py_ssize_t[MAX_NDIM] lengths
        cdef int ndim = parse_new_shape(shape, self.size, lengths)
        cdef Layout result = self.reshaped(ndim, lengths)
        if result is None:
            raise ValueError(f"reshape: {self!r} needs a copy to take the shape {shape}")
        return result

    def __getitem__(self, key):
        return self.select(key)

    def __eq__(self, other):
        if not isinstance(other, Layout):
            return NotImplemented
        return fields(self) == fields(other)

    def __hash__(self):
        return hash(fields(self))

    def __reduce__(self):
        return rebuild_layout, fields(self)

    def __repr__(self):
        return "Layout({}, {}, offset={})".format(*fields(self))


def rebuild_layout(shape, strides, offset):
    return Layout(shape, strides, offset=offset)


cdef tuple fields(Layout layout):
    return layout.shape_tuple(), as_tuple(layout.ndim, layout.strides), layout.offset


cdef int construct(Layout layout, shape, strides, offset, order) except -1:
    cdef Py_ssize_t[MAX_NDIM] values
    make_room(layout, parse_shape("Layout", shape, values))
    fill_dense(layout, values, parse_order("Layout", order, "C", "CF") == "F")
    if strides is not None:
        if parse_integers("Layout", strides, values) != layout.ndim:
            raise ValueError(f"Layout: strides {strides} do not match shape {layout.shape_tuple()}")
        for axis in range(layout.ndim):
            layout.strides[axis] = values[axis]
    if offset is not None:
        layout.offset = parse_length("Layout", offset)
    layout.seal()
    return 0


cdef inline int make_room(Layout layout, Py_ssize_t ndim) except -1:
    if ndim > INLINE_NDIM:
        if ndim > MAX_NDIM:
            raise ValueError(f"a tensor has at most {<int>MAX_NDIM} axes, not {ndim}")
        layout.more_axes = bytearray(2 * ndim * sizeof(Py_ssize_t))
        layout.shape = <Py_ssize_t*>PyByteArray_AS_STRING(layout.more_axes)
        layout.strides = layout.shape + ndim
    layout.ndim = ndim
    return 0


cdef inline void fill_dense(Layout layout, const Py_ssize_t* shape, bint fortran) noexcept:
    cdef Py_ssize_t stride = 1
    cdef int axis
    for position in range(layout.ndim):
        axis = position if fortran else layout.ndim - 1 - position
        layout.shape[axis] = shape[axis]
        layout.strides[axis] = stride
        mul_overflows(stride, max(shape[axis], 1), &stride)  # seal() reports an overflow


cdef inline void copy_axes(Layout target, int to, Layout source, int start, int count) noexcept:
    for step in range(count):
        target.shape[to + step] = source.shape[start + step]
        target.strides[to + step] = source.strides[start + step]


cdef object out_of_bounds(Layout layout, int axis, object position):
    return IndexError(
        f"index {position} is out of bounds for axis {axis} with size {layout.shape[axis]}"
    )


cdef inline Py_ssize_t parse_position(Layout layout, int axis, object item) except -1:
    if type(item) is not int and (type(item) is bool or not hasattr(item, "__index__")):
        raise IndexError(f"{item!r} is not an integer, a slice, None or an ellipsis")
    cdef Py_ssize_t position = PyNumber_AsSsize_t(item, IndexError)
    if not -layout.shape[axis] <= position < layout.shape[axis]:
        raise out_of_bounds(layout, axis, position)
    return position + layout.shape[axis] if position < 0 else position


cdef int axes_by_stride(Layout layout, int* axes) noexcept nogil:
    """List the axes longer than 1, the widest stride first, and return how many."""
    cdef int count = 0, place
    for axis in range(layout.ndim):
        if layout.shape[axis] > 1:
            place = count
            while place and (
                magnitude(layout.strides[axes[place - 1]]) < magnitude(layout.strides[axis])
            ):
                axes[place] = axes[place - 1]
                place -= 1
            axes[place] = axis
            count += 1
    return count


cdef bint search_index(
    Layout layout, const int* axes, int count,
    Py_ssize_t wanted, Py_ssize_t reach, Py_ssize_t* index,
) noexcept nogil:
    """Find steps along `axes`, which together span `reach`, that add up to `wanted`.

    Unless axes interleave, each has at most one candidate.
    """
    if count == 0 or layout.strides[axes[0]] == 0:
        return wanted == 0
    cdef int axis = axes[0]
    cdef Py_ssize_t stride = magnitude(layout.strides[axis]), last = layout.shape[axis] - 1
    cdef Py_ssize_t steps = min(wanted // stride, last)
    reach -= stride * last
    while steps >= 0 and wanted - steps * stride <= reach:
        if search_index(layout, axes + 1, count - 1, wanted - steps * stride, reach, index):
            index[axis] = steps if layout.strides[axis] > 0 else last - steps
            return True
        steps -= 1
    return False


cdef Layout blank_layout(Py_ssize_t ndim):
    """A layout for the caller to fill in and seal."""
    cdef Layout layout = <Layout>uninitialized(<void*>Layout)
    set_references(layout, SCALAR_LAYOUT)
    layout.shape = layout.inline_axes
    layout.strides = layout.inline_axes + <int>INLINE_NDIM
    layout.offset = 0
    make_room(layout, ndim)
    return layout


cdef Layout dense_layout(int ndim, const Py_ssize_t* shape, bint fortran=False):
    cdef Layout layout = blank_layout(ndim)
    fill_dense(layout, shape, fortran)
    return layout.seal()


cdef Layout ordered_layout(int ndim, const Py_ssize_t* shape, const int* order):
    """A layout without gaps whose axes lie in memory as `order` lists them, slowest first."""
    cdef Layout layout = blank_layout(ndim)
    cdef Py_ssize_t stride = 1
    for position in reversed(range(ndim)):
        axis = order[position]
        layout.shape[axis] = shape[axis]
        layout.strides[axis] = stride
        mul_overflows(stride, max(shape[axis], 1), &stride)
    return layout.seal()


recycle(Layout)
SCALAR_LAYOUT = Layout.__new__(Layout)
