"""Running sums, products and extremes along one axis."""

from tensorcore._core.backend cimport Lanes, backend_of
from tensorcore._core.dtypes cimport (
    INT64,
    UINT64,
    computed_in,
    is_complex,
    numpy_dtype_of,
    real_part,
)
from tensorcore._core.layout cimport Layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.program cimport PRODUCT, SUM
from tensorcore._core.view cimport new_view, on_host
from tensorcore._ops.copying cimport assign, convert, in_dtype, initialize
from tensorcore._ops.float_errors cimport any_flag_raised, clear_flags, errors_matter, replay
from tensorcore._ops.results cimport layout_like, new_tensor
from tensorcore._ops.views cimport with_layout

import numpy as np


cdef Lanes lanes_of(Layout layout, int axis) noexcept:
    """For a layout without gaps, in any order of axes."""
    cdef Py_ssize_t length = layout.shape[axis], inner = layout.strides[axis] if length > 1 else 1
    return Lanes(layout.size // (length * inner), length, inner)


cdef inline View retyped(View x, DType dtype):
    """The memory of a contiguous tensor as integers of the other sign, or as real parts."""
    if x.dtype == dtype:
        return x
    cdef Py_ssize_t scale = 1 + is_complex(x.dtype), size = scale * x.layout.size
    cdef Layout layout = dense_layout(1, &size)
    layout.offset = scale * x.layout.offset
    return new_view(x.storage, layout.seal(), dtype, x.read_only)


cdef View after_identity(str name, ReductionKind kind, View x, int axis, DType dtype):
    """A copy with one more element at the start of each lane."""
    cdef Py_ssize_t[MAX_NDIM] shape
    for k in range(x.layout.ndim):
        shape[k] = x.layout.shape[k] + (k == axis)
    cdef View out = new_tensor(backend_of(x), dense_layout(x.layout.ndim, shape), dtype)
    cdef tuple before = (slice(None),) * axis
    initialize(name, with_layout(out, out.layout.select((*before, 0))), 1 if kind == PRODUCT else 0)
    assign(name, with_layout(out, out.layout.select((*before, slice(1, None)))), x)
    return out


cdef View scan(
    str name, ReductionKind kind, View x, int axis, DType dtype, bint include_initial=False
):
    """The elements are converted to `dtype` first, which the result has too."""
    cdef DType wide = INT64 if dtype < UINT64 else computed_in(dtype)
    cdef View out, given = x
    cdef bint watches = (
        (kind == SUM or kind == PRODUCT) and dtype > UINT64 and on_host(x) and errors_matter()
    )
    if watches:
        clear_flags()
    if wide != dtype:
        x = in_dtype(name, x, dtype)
    if include_initial:
        x = out = after_identity(name, kind, x, axis, wide)
    elif x.dtype == wide and (x.layout.is_c_contiguous or x.layout.is_f_contiguous):
        out = new_tensor(backend_of(x), layout_like(x.layout, "K"), wide)
    else:
        x = out = convert(name, x, wide, "K")
    cdef Lanes lanes
    if out.layout.size:
        lanes = lanes_of(out.layout, axis)
        if wide == UINT64 and (kind == SUM or kind == PRODUCT):
            wide = INT64  # wraps alike
        elif is_complex(wide) and kind == SUM:
            wide = real_part(wide)
            lanes.inner *= 2
        backend_of(out).scan(retyped(out, wide), retyped(x, wide), lanes, kind)
    out = in_dtype(name, out, dtype)
    if watches and any_flag_raised():
        options = {"axis": axis, "dtype": numpy_dtype_of(dtype)}
        replay(np.cumsum if kind == SUM else np.cumprod, (given,), options)
    return out
