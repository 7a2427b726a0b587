"""Vector norms of every order, and the count of non-zero elements."""

from libc.math cimport INFINITY

from tensorcore._core.axes cimport parse_axis_set
from tensorcore._core.dtypes cimport BOOL, FLOAT64, INT64, NO_DTYPE, UINT64
from tensorcore._core.ops cimport Loop, Op, find_op
from tensorcore._core.program cimport MAXIMUM, MINIMUM, NORM, SUM
from tensorcore._core.view cimport View
from tensorcore._ops.copying cimport in_dtype
from tensorcore._ops.elementwise cimport apply, choose_loop
from tensorcore._ops.reductions cimport (
    Request,
    default_result_dtype,
    reduce,
    reduce_mapped,
    reduced_count,
)
from tensorcore._ops.views cimport with_layout, without_axes
from tensorcore._tensor.importing cimport as_view

from tensorcore._ops.sessions import run_fused

cdef str NAME = "vector_norm"
cdef Op ABS = find_op("abs"), POW = find_op("pow"), NOT_EQUAL = find_op("not_equal")


cdef View power_norm(Request request, View x, double order):
    """Dividing by the extreme magnitude first keeps the powers in range."""
    cdef View sizes = apply(ABS, (x,), None, FLOAT64), scale
    cdef Request extreme = Request(
        MAXIMUM if order > 0 else MINIMUM, request.axes, True, FLOAT64, 0
    )
    request.kind, request.dtype = SUM, FLOAT64
    if sizes.layout.size == 0:
        return apply(POW, (reduce(NAME, request, sizes), 1 / order))
    scale = reduce(NAME, extreme, sizes)
    is_usable = apply(find_op("logical_and"), (apply(find_op("isfinite"), (scale,)), scale))
    scale = apply(find_op("where"), (is_usable, scale, 1))
    total = reduce(NAME, request, apply(POW, (apply(find_op("divide"), (sizes, scale)), order)))
    if not request.keepdims:
        scale = with_layout(scale, without_axes(scale.layout, request.axes))
    return apply(find_op("multiply"), (apply(POW, (total, 1 / order)), scale))


def vector_norm(x, /, *, axis=None, keepdims=False, ord=2):
    """The norm of order `ord` over the given axes, with no overflow or underflow on the way.

    >>> tc.linalg.vector_norm([3e200, 4e200])
    Scalar(5.e+200)
    """
    cdef View view = as_view(NAME, x)
    cdef const Loop* loop
    if isinstance(ord, str):
        raise ValueError(f"{NAME}: ord must be a number, not {ord!r}")
    cdef double order = 2 if ord is None else ord
    cdef Request request = Request(
        NORM, parse_axis_set(NAME, axis, view.layout.ndim), keepdims, 0, 0
    )
    request.dtype = default_result_dtype(NORM, view.dtype)
    if order == 2 or (order > 0 and reduced_count(view.layout, request.axes) == 0):
        return reduce(NAME, request, view)
    if order == 0:
        inputs = choose_loop(NOT_EQUAL, (view, False), NO_DTYPE, &loop)
    elif order == 1 or abs(order) == INFINITY:
        # The magnitude of the lowest integer does not fit its own dtype.
        inputs = choose_loop(ABS, (view,), FLOAT64 if view.dtype <= UINT64 else NO_DTYPE, &loop)
    else:
        return in_dtype(NAME, run_fused(power_norm, (request, view, order), {}), request.dtype)
    request.kind = MAXIMUM if order > 1 else MINIMUM if order < 0 else SUM
    return reduce_mapped(NAME, request, loop, inputs)


def count_nonzero(x, /, axis=None, *, keepdims=False):
    """How many elements are not zero, over the given axes; by default, over all."""
    cdef View view = as_view("count_nonzero", x)
    cdef const Loop* loop
    if view.layout.ndim == 0 and type(axis) is int and axis in (0, -1):
        axis = None  # as NumPy allows
    axes = parse_axis_set("count_nonzero", axis, view.layout.ndim)
    cdef Request request = Request(SUM, axes, keepdims, INT64, 0)
    if view.dtype == BOOL:
        return reduce("count_nonzero", request, view)
    inputs = choose_loop(NOT_EQUAL, (view, False), NO_DTYPE, &loop)
    return reduce_mapped("count_nonzero", request, loop, inputs)
