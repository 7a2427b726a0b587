"""New tensors, and the layouts that they get."""

from tensorcore._core.device cimport HOST
from tensorcore._core.dtypes cimport BOOL, dtype_name, itemsize_of
from tensorcore._core.iteration cimport Space, broadcast_shapes, memory_order, set_strides
from tensorcore._core.layout cimport SCALAR_LAYOUT, dense_layout, ordered_layout
from tensorcore._core.limits cimport MAX_NDIM, mul_overflows
from tensorcore._core.numbers cimport store_number
from tensorcore._core.view cimport INLINE, address_of, new_scalar, new_view

cdef View false = None, true = None  # made on first use, when the Scalar class exists


cdef View new_tensor(Backend backend, Layout layout, DType dtype, bint zeroed=False):
    """A writable tensor in new memory. The layout has no gaps and starts at offset 0."""
    cdef Py_ssize_t nbytes
    if mul_overflows(layout.size, itemsize_of(dtype), &nbytes):
        raise ValueError(f"shape {layout.shape_tuple()} is too large for {dtype_name(dtype)}")
    storage = backend.allocate_zeroed(nbytes) if zeroed else backend.allocate(nbytes)
    cdef View view = new_view(storage, layout, dtype, False)
    view.owns_data = True
    return view


cdef View new_result(Backend backend, Layout layout, DType dtype):
    """As new_tensor, but a Scalar if there are no axes."""
    if layout.ndim:
        return new_tensor(backend, layout, dtype)
    if backend.device is HOST:
        return new_scalar(INLINE, dtype)
    return new_scalar(backend.allocate(itemsize_of(dtype)), dtype)


cdef View scalar_of(str name, object number, DType dtype):
    cdef View scalar = new_scalar(INLINE, dtype)
    store_number(name, address_of(scalar), dtype, number)
    return scalar


cdef View truth(bint value):
    """Scalars never change, so two serve for all booleans."""
    global false, true
    if true is None:
        false, true = scalar_of("", False, BOOL), scalar_of("", True, BOOL)
    return true if value else false


cdef inline bint is_plain(Layout layout) noexcept:
    """Whether a contiguous layout can serve new memory as it is."""
    if layout.offset != 0:
        return False
    for axis in range(layout.ndim):
        if layout.shape[axis] < 2:  # its stride is arbitrary
            return False
    return True


cdef Layout layout_like(Layout model, Py_UCS4 order):
    """A layout without gaps for the model's shape, in NumPy's order "C", "F", "A" or "K"."""
    cdef Space space
    cdef int[MAX_NDIM] axes
    if order == "K" and model.ndim > 1 and not (model.is_c_contiguous or model.is_f_contiguous):
        space.ndim, space.n_operands = model.ndim, 1
        for axis in range(model.ndim):
            space.strides[0][axis] = model.strides[axis] if model.shape[axis] > 1 else 0
        memory_order(&space, 0, axes)
        return ordered_layout(model.ndim, model.shape, axes)
    cdef bint fortran = order == "F" or (
        order != "C" and model.is_f_contiguous and not model.is_c_contiguous
    )
    if (model.is_f_contiguous if fortran else model.is_c_contiguous) and is_plain(model):
        return model
    return dense_layout(model.ndim, model.shape, fortran)


cdef inline bint stretches_to(Layout layout, Layout other) noexcept:
    cdef int added = other.ndim - layout.ndim
    for axis in range(layout.ndim if added >= 0 else 0):
        if layout.shape[axis] != 1 and layout.shape[axis] != other.shape[axis + added]:
            return False
    return added >= 0


cdef Layout broadcast_layout(str name, tuple views):
    """The layout of an element-wise result: ordered like the operands, and C where they differ."""
    cdef Layout model = SCALAR_LAYOUT, layout
    cdef bint fits_model = True
    cdef int n_ordered = 0  # operands that have a say in the order of the axes
    for view in views:
        layout = (<View>view).layout
        if layout.ndim > model.ndim or layout.ndim == model.ndim and (
            layout.size > model.size
            or layout.size == model.size and layout.is_c_contiguous > model.is_c_contiguous
        ):
            model = layout
    if model.ndim == 0:
        return SCALAR_LAYOUT
    for view in views:
        layout = (<View>view).layout
        fits_model &= layout is model or stretches_to(layout, model)
        n_ordered += layout.ndim > 1
    if fits_model and (model.is_c_contiguous or model.is_f_contiguous or n_ordered < 2):
        return layout_like(model, "K")

    cdef Space space
    cdef int[MAX_NDIM] axes
    broadcast_shapes(name, &space, tuple([(<View>view).layout for view in views]))
    space.n_operands = len(views)
    for operand in range(space.n_operands):
        set_strides(&space, operand, (<View>views[operand]).layout)
    memory_order(&space, 0, axes)
    return ordered_layout(space.ndim, space.shape, axes)
