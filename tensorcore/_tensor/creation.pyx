"""Functions that make tensors, from data or from nothing."""

from tensorcore._core.axes cimport parse_length, parse_order, parse_shape
from tensorcore._core.backend cimport Backend, backend_of, find_backend
from tensorcore._core.device cimport HOST
from tensorcore._core.dtypes cimport FLOAT64, NO_DTYPE, DType, check_cast, parse_dtype
from tensorcore._core.layout cimport Layout, blank_layout, dense_layout, ordered_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.view cimport INLINE, View
from tensorcore._ops.copying cimport assign, convert_lazily, convert_scalar, initialize, to_backend
from tensorcore._ops.results cimport layout_like, new_tensor
from tensorcore._ops.views cimport diagonal, with_layout
from tensorcore._tensor.dlpack cimport import_dlpack
from tensorcore._tensor.importing cimport as_view, import_data

cdef object C_ORDER = "C"
cdef Layout last_layout = dense_layout(0, NULL)  # loops ask for one shape again and again


cdef inline bint has_order(Layout layout, Py_UCS4 order) noexcept:
    return layout.is_c_contiguous if order == "C" else order != "F" or layout.is_f_contiguous


cdef object adapt(str name, object data, View x, DType dtype, device, copy, Py_UCS4 order):
    """Give `x`, which is `data` as a view, what was asked for, with as few copies as possible."""
    cdef Backend backend = backend_of(x) if device is None else find_backend(device)
    cdef bint is_new = x.owns_data and x is not data and not x.is_scalar
    cdef bint moves = backend is not backend_of(x)
    cdef bint converts = (dtype != NO_DTYPE and dtype != x.dtype) or not has_order(x.layout, order)
    if copy is not None and not copy and (moves or converts or x.is_scalar):
        raise ValueError(f"{name}: this conversion of {type(data).__name__} needs a copy")
    if converts or (not moves and (x.is_scalar or (copy and not is_new))):
        x = convert_lazily(name, x, x.dtype if dtype == NO_DTYPE else dtype, order)
    elif not moves and isinstance(data, View):
        return data
    return to_backend(x, backend)


cdef object as_tensor(str name, data, dtype, device, copy, Py_UCS4 order):
    cdef DType code = parse_dtype(dtype, NO_DTYPE)
    cdef View x = import_data(name, data, code, copy is None or copy)
    return adapt(name, data, x, code, device, copy, order)


cdef object with_axes(object data, Py_ssize_t ndim):
    """Add leading axes until there are `ndim`."""
    cdef View x = as_view("array", data)
    if x.layout.ndim >= ndim:
        return data
    return with_layout(x, x.layout.select((None,) * (min(ndim, MAX_NDIM + 1) - x.layout.ndim)))


def asarray(x, /, dtype=None, device=None, copy=None, *, order=None):
    """A tensor that shares x's memory if it can: an array's, a buffer's or a DLPack producer's.

    >>> tc.asarray([[1, 2], [3, 4]], dtype=tc.float32)
    Tensor([[1., 2.],
            [3., 4.]], dtype=float32)
    """
    if dtype is None and device is None and copy is None and order is None:
        if isinstance(x, View) and not (<View>x).is_scalar:
            return x
    return as_tensor("asarray", x, dtype, device, copy, parse_order("asarray", order, "K", "CFAK"))


def array(x, /, dtype=None, *, device=None, copy=True, order=None, ndmin=0):
    """A copy of x."""
    result = as_tensor("array", x, dtype, device, copy, parse_order("array", order, "K", "CFAK"))
    return with_axes(result, parse_length("array", ndmin))


def ascontiguousarray(x, /, dtype=None):
    """x in C order with at least one axis, copied only if necessary."""
    return with_axes(as_tensor("ascontiguousarray", x, dtype, None, None, "C"), 1)


def asfortranarray(x, /, dtype=None):
    """x in Fortran order with at least one axis, copied only if necessary."""
    return with_axes(as_tensor("asfortranarray", x, dtype, None, None, "F"), 1)


def copy(x, /, order="K"):
    """A writable copy of x."""
    return as_tensor("copy", x, None, None, True, parse_order("copy", order, "K", "CFAK"))


def astype(x, dtype, /, order="K", casting="unsafe", *, copy=True, device=None):
    """x in another dtype. Floats become integers by truncating and saturating; NaN gives 0."""
    cdef View view = as_view("astype", x)
    cdef DType code = parse_dtype(dtype, FLOAT64)
    check_cast("astype", view.dtype, code, casting)
    if view.is_scalar and device is None:
        return convert_scalar("astype", view, code)
    cdef Py_UCS4 wanted = parse_order("astype", order, "K", "CFAK")
    return adapt("astype", x, view, code, device, True if copy else None, wanted)


def to_device(x, device, /, *, stream=None):
    """x itself if it is on that device, or else a copy there."""
    if stream is not None:
        raise ValueError("to_device: choose the stream with `with stream:`, not as an argument")
    cdef View view = as_view("to_device", x), moved = to_backend(view, find_backend(device))
    if moved is view:
        return x if isinstance(x, View) else view
    return convert_scalar("to_device", moved, moved.dtype) if view.is_scalar else moved


def from_dlpack(x, /, *, device=None, copy=None):
    """A tensor on the memory of any object that has `__dlpack__`."""
    if isinstance(x, View):  # DLPack would copy negative strides
        view = as_view("from_dlpack", x)
    else:
        view = import_dlpack("from_dlpack", x, copy is None or copy)
    return adapt("from_dlpack", x, view, NO_DTYPE, device, copy, "K")


def from_layout(data, Layout layout not None):
    """View contiguous 1-D data through a Layout, which may cover less than all of it.

    >>> tc.from_layout(tc.arange(8), tc.Layout((2, 2), (4, 1), offset=1))
    Tensor([[1, 2],
            [5, 6]])
    """
    cdef View x = as_view("from_layout", data)
    if x.layout.ndim != 1 or not x.layout.is_c_contiguous:
        raise ValueError(f"from_layout: the data must be contiguous and 1-D, not {x.layout!r}")
    if layout.size and not 0 <= layout.low < layout.high <= x.layout.size:
        raise ValueError(f"from_layout: {layout!r} reaches outside the {x.layout.size} elements")
    cdef Layout placed = blank_layout(layout.ndim)
    for axis in range(layout.ndim):
        placed.shape[axis], placed.strides[axis] = layout.shape[axis], layout.strides[axis]
    placed.offset = x.layout.offset + (layout.offset if layout.size else 0)
    return with_layout(x, placed.seal(), layout.may_repeat_elements())


cdef View new_shaped(str name, shape, DType dtype, order, device, bint zeroed):
    global last_layout
    cdef Py_ssize_t[MAX_NDIM] lengths
    cdef int ndim = parse_shape(name, shape, lengths)
    cdef Layout layout = last_layout
    if order is not C_ORDER and parse_order(name, order, "C", "CF") == "F":
        layout = dense_layout(ndim, lengths, True)
    elif not layout.has_shape(ndim, lengths):
        layout = last_layout = dense_layout(ndim, lengths)
    cdef Backend backend = <Backend>HOST.backend if device is None else find_backend(device)
    return new_tensor(backend, layout, dtype, zeroed)


cdef Layout reshaped_like(str name, Layout model, shape, Py_UCS4 order):
    """Another shape, with its axes lying in memory as the model's do if there are as many."""
    cdef Py_ssize_t[MAX_NDIM] lengths
    cdef int[MAX_NDIM] axes
    cdef int ndim = parse_shape(name, shape, lengths)
    if order == "K" and ndim == model.ndim:
        steps = [-model.strides[axis] for axis in range(ndim)]
        for position, axis in enumerate(sorted(range(ndim), key=steps.__getitem__)):
            axes[position] = axis
        return ordered_layout(ndim, lengths, axes)
    return dense_layout(ndim, lengths, order == "F" or (order == "A" and not model.is_c_contiguous))


cdef View new_like(str name, x, dtype, order, shape, device, bint zeroed):
    cdef View model = as_view(name, x)
    cdef DType code = parse_dtype(dtype, model.dtype)
    cdef Py_UCS4 wanted = parse_order(name, order, "K", "CFAK")
    cdef Layout layout = layout_like(model.layout, wanted)
    if device is None:
        device = model.storage.device
    if shape is not None:
        layout = reshaped_like(name, layout, shape, wanted)
    return new_tensor(find_backend(device), layout, code, zeroed)


cdef View filled(str name, View x, View value):
    assign(name, x, value if value.storage is INLINE else to_backend(value, backend_of(x)))
    return x


def empty(shape, dtype=None, order="C", *, device=None):
    """A tensor whose elements are not set."""
    return new_shaped("empty", shape, parse_dtype(dtype, FLOAT64), order, device, False)


def zeros(shape, dtype=None, order="C", *, device=None):
    """A tensor of zeros."""
    return new_shaped("zeros", shape, parse_dtype(dtype, FLOAT64), order, device, True)


def ones(shape, dtype=None, order="C", *, device=None):
    """A tensor of ones."""
    cdef View x = new_shaped("ones", shape, parse_dtype(dtype, FLOAT64), order, device, False)
    initialize("ones", x, 1)
    return x


def full(shape, fill_value, dtype=None, order="C", *, device=None):
    """A tensor filled with one value, whose dtype is the default."""
    cdef View value = import_data("full", fill_value, parse_dtype(dtype, NO_DTYPE), True)
    if device is None:
        device = value.storage.device
    code = parse_dtype(dtype, value.dtype)
    return filled("full", new_shaped("full", shape, code, order, device, False), value)


def empty_like(x, /, dtype=None, order="K", *, shape=None, device=None):
    """As empty, with x's shape, dtype, order and device as the defaults."""
    return new_like("empty_like", x, dtype, order, shape, device, False)


def zeros_like(x, /, dtype=None, order="K", *, shape=None, device=None):
    """As zeros, with x's shape, dtype, order and device as the defaults."""
    return new_like("zeros_like", x, dtype, order, shape, device, True)


def ones_like(x, /, dtype=None, order="K", *, shape=None, device=None):
    """As ones, with x's shape, dtype, order and device as the defaults."""
    cdef View result = new_like("ones_like", x, dtype, order, shape, device, False)
    initialize("ones_like", result, 1)
    return result


def full_like(x, /, fill_value, dtype=None, order="K", *, shape=None, device=None):
    """As full, with x's shape, dtype, order and device as the defaults."""
    cdef View result = new_like("full_like", x, dtype, order, shape, device, False)
    return filled("full_like", result, import_data("full_like", fill_value, result.dtype, True))


def eye(n_rows, n_cols=None, /, k=0, dtype=None, order="C", *, M=None, device=None):
    """A matrix of zeros with ones on diagonal `k`, which is above the main one if positive.

    `M` is NumPy's name for `n_cols`.
    """
    if M is not None:
        if n_cols is not None:
            raise TypeError(f"eye: got the number of columns twice, as {n_cols} and M={M}")
        n_cols = M
    shape = (n_rows, n_rows if n_cols is None else n_cols)
    cdef View x = new_shaped("eye", shape, parse_dtype(dtype, FLOAT64), order, device, True)
    if not (type(k) is int and abs(k) > x.layout.size):  # a diagonal may lie any way outside
        initialize("eye", diagonal(x, parse_length("eye", k), 0, 1, False), 1)
    return x
