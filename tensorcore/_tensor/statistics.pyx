"""The reductions, which serve as functions and as methods."""

from libc.math cimport NAN

from tensorcore._core.axes cimport AxisSet, parse_axis_set, parse_length
from tensorcore._core.dtypes cimport (
    BOOL,
    FLOAT64,
    NO_DTYPE,
    UINT64,
    DType,
    check_cast,
    is_complex,
    parse_dtype,
    promote,
)
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.numbers cimport python_type_of
from tensorcore._core.program cimport (
    ALL,
    ANY,
    ARGMAX,
    ARGMIN,
    DEVIATION,
    MAXIMUM,
    MEAN,
    MINIMUM,
    NORM,
    PRODUCT,
    SUM,
    VARIANCE,
    ReductionKind,
)
from tensorcore._core.view cimport View
from tensorcore._ops.copying cimport in_dtype
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.reductions cimport (
    Request,
    default_result_dtype,
    reduce,
    reduced_count,
)
from tensorcore._ops.views cimport broadcast, complex_part
from tensorcore._tensor.destinations cimport deliver
from tensorcore._tensor.importing cimport as_view, as_view_beside

from tensorcore._ops.sessions import run_fused

cdef Op WHERE = find_op("where"), SQRT = find_op("sqrt")
cdef Op ADD = find_op("add"), SUBTRACT = find_op("subtract"), DIVIDE = find_op("divide")
cdef Op GREATEST = find_op("maximum"), GREATER = find_op("greater")
# What joins an `initial` value to the result.
cdef dict JOINS = {
    SUM: ADD, PRODUCT: find_op("multiply"), MINIMUM: find_op("minimum"), MAXIMUM: GREATEST
}


cdef inline AxisSet axes_of(str name, object axis, View x) except? 0xffffffffffffffff:
    if x.layout.ndim == 0 and type(axis) is int and axis in (0, -1):
        return 0  # as NumPy allows
    return parse_axis_set(name, axis, x.layout.ndim)


cdef inline DType working_dtype(str name, ReductionKind kind, View x, dtype, out) except -1:
    """As in NumPy, a wider `out` widens the arithmetic too."""
    if dtype is not None or out is None or kind not in (SUM, PRODUCT, MEAN, VARIANCE, DEVIATION):
        return parse_dtype(dtype, NO_DTYPE)
    cdef DType given = as_view(name, out).dtype
    return promote(default_result_dtype(kind, x.dtype), given) if given > UINT64 else NO_DTYPE


cdef View mask_for(str name, View x, object where):
    cdef View mask = as_view_beside(name, where, x, BOOL)
    check_cast(name, mask.dtype, BOOL, "safe")
    return broadcast(name, mask, x.layout.shape_tuple())


cdef View fold_with_options(str name, Request request, View x, initial, View mask):
    cdef View start = None, result
    cdef bint has_identity = request.kind != MINIMUM and request.kind != MAXIMUM
    if request.dtype == NO_DTYPE:
        request.dtype = default_result_dtype(request.kind, x.dtype)
    if initial is not None:
        start = in_dtype(name, as_view_beside(name, initial, x, request.dtype), request.dtype)
        if start.layout.ndim:
            raise ValueError(f"{name}: initial must be a number, not {start.layout.shape_tuple()}")
    if mask is not None:
        if not has_identity and start is None:
            raise ValueError(f"{name}: `where` needs an `initial` value, in case nothing is chosen")
        neutral = request.kind == PRODUCT or request.kind == ALL if has_identity else start
        x = apply(WHERE, (mask, x, neutral))
    if not has_identity and reduced_count(x.layout, request.axes) == 0:
        request.kind = SUM
        return apply(WHERE, (True, start, reduce(name, request, x)))
    result = reduce(name, request, x)
    return result if start is None else apply(JOINS[request.kind], (result, start))


cdef object fold(str name, ReductionKind kind, data, axis, dtype, out, keepdims, initial, where):
    cdef View x = as_view(name, data)
    cdef Request request = Request(kind, axes_of(name, axis, x), keepdims, NO_DTYPE, 0)
    request.dtype = working_dtype(name, kind, x, dtype, out)
    if initial is None and where is True:
        return deliver(name, reduce(name, request, x), out, "unsafe")
    mask = None if where is True else mask_for(name, x, where)
    result = run_fused(fold_with_options, (name, request, x, initial, mask), {})
    return deliver(name, result, out, "unsafe")


def sum(x, /, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True):
    """The sum over the given axes; by default, all. Its error does not grow with their length."""
    return fold("sum", SUM, x, axis, dtype, out, keepdims, initial, where)


def prod(x, /, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True):
    """The product over the given axes; by default, over all."""
    return fold("prod", PRODUCT, x, axis, dtype, out, keepdims, initial, where)


def min(x, /, axis=None, out=None, keepdims=False, initial=None, where=True):
    """The least element over the given axes; NaN if there is one."""
    return fold("min", MINIMUM, x, axis, None, out, keepdims, initial, where)


def max(x, /, axis=None, out=None, keepdims=False, initial=None, where=True):
    """The greatest element over the given axes; NaN if there is one."""
    return fold("max", MAXIMUM, x, axis, None, out, keepdims, initial, where)


def any(x, /, axis=None, out=None, keepdims=False, *, where=True):
    """Whether some element is true, over the given axes."""
    return fold("any", ANY, x, axis, None, out, keepdims, None, where)


def all(x, /, axis=None, out=None, keepdims=False, *, where=True):
    """Whether every element is true, over the given axes."""
    return fold("all", ALL, x, axis, None, out, keepdims, None, where)


cdef object locate(str name, ReductionKind kind, data, axis, out, keepdims):
    cdef View x = as_view(name, data)
    if axis is not None and type(axis) is not int:
        axis = parse_length(name, axis)  # one axis only
    cdef Request request = Request(kind, axes_of(name, axis, x), keepdims, NO_DTYPE, 0)
    return deliver(name, reduce(name, request, x), out, "same_kind")


def argmin(x, /, axis=None, out=None, *, keepdims=False):
    """The index of the first least element, or of the first NaN; with no axis, the flat index."""
    return locate("argmin", ARGMIN, x, axis, out, keepdims)


def argmax(x, /, axis=None, out=None, *, keepdims=False):
    """The index of the first greatest element or the first NaN; with no axis, the flat index."""
    return locate("argmax", ARGMAX, x, axis, out, keepdims)


cdef View count_chosen(str name, Request request, View mask):
    return reduce(name, Request(SUM, request.axes, request.keepdims, FLOAT64, 0), mask)


cdef View masked_mean(str name, Request request, View x, View mask):
    cdef DType dtype = request.dtype
    if dtype == NO_DTYPE:
        dtype = default_result_dtype(MEAN, x.dtype)
    # The total may overflow a narrow float where the mean does not.
    request.dtype = promote(dtype, FLOAT64) if dtype > UINT64 else dtype
    request.kind, request.divisor = MEAN, 1
    cdef View total = reduce(name, request, apply(WHERE, (mask, x, False)))
    return in_dtype(name, apply(DIVIDE, (total, count_chosen(name, request, mask))), dtype)


def mean(x, /, axis=None, dtype=None, out=None, keepdims=False, *, where=True):
    """The mean over the given axes; by default, over all."""
    cdef View view = as_view("mean", x)
    cdef Request request = Request(MEAN, axes_of("mean", axis, view), keepdims, NO_DTYPE, 0)
    request.dtype = working_dtype("mean", MEAN, view, dtype, out)
    request.divisor = reduced_count(view.layout, request.axes)
    if where is True:
        return deliver("mean", reduce("mean", request, view), out, "unsafe")
    result = run_fused(masked_mean, ("mean", request, view, mask_for("mean", view, where)), {})
    return deliver("mean", result, out, "unsafe")


cdef View complex_variance(str name, Request request, View x):
    request.kind, request.dtype = VARIANCE, FLOAT64
    parts = [reduce(name, request, complex_part(x, imaginary)) for imaginary in range(2)]
    return apply(ADD, tuple(parts))


cdef View masked_variance(
    str name, Request request, View x, View mask, center, double correction, double no_freedom
):
    cdef Request centering = Request(MEAN, request.axes, True, promote(x.dtype, FLOAT64), 0)
    if center is not None:
        x = apply(SUBTRACT, (x, as_view_beside(name, center, x, NO_DTYPE)), None, centering.dtype)
    # The second round takes out the rounding error of the first mean.
    for _ in range(2 if center is None else 0):
        x = apply(SUBTRACT, (x, masked_mean(name, centering, x, mask)))
    cdef View distances = apply(WHERE, (mask, x, False))
    cdef View norm = reduce(
        name, Request(NORM, request.axes, request.keepdims, FLOAT64, 0), distances
    )
    cdef View freedom = apply(SUBTRACT, (count_chosen(name, request, mask), correction))
    freedom = apply(WHERE, (apply(GREATER, (freedom, 0)), freedom, no_freedom))
    return apply(DIVIDE, (apply(find_op("square"), (norm,)), freedom))


cdef object spread(
    str name, ReductionKind kind,
    data, axis, dtype, out, ddof, keepdims, where, center, correction, double no_freedom,
):
    """`no_freedom` is the divisor when the correction leaves no degrees of freedom."""
    cdef View x = as_view(name, data), result
    if correction is not None and ddof != 0:
        raise ValueError(f"{name}: give ddof ({ddof}) or correction ({correction}), not both")
    cdef double removed = ddof if correction is None else correction
    cdef Request request = Request(kind, axes_of(name, axis, x), keepdims, NO_DTYPE, 0)
    request.dtype = working_dtype(name, kind, x, dtype, out)
    if request.dtype == NO_DTYPE:
        request.dtype = default_result_dtype(kind, x.dtype)
        if center is not None and python_type_of(center) == NO_DTYPE:
            given = as_view_beside(name, center, x, NO_DTYPE).dtype
            request.dtype = default_result_dtype(kind, promote(request.dtype, given))
    request.divisor = reduced_count(x.layout, request.axes) - removed
    if request.divisor <= 0:
        request.divisor = no_freedom
    if where is True and center is None and not is_complex(x.dtype):
        return deliver(name, reduce(name, request, x), out, "unsafe")
    if where is True and center is None:
        result = complex_variance(name, request, x)
    else:
        mask = mask_for(name, x, [True] if where is True and x.layout.ndim else where)
        arguments = (name, request, x, mask, center, removed, no_freedom)
        result = run_fused(masked_variance, arguments, {})
    result = apply(SQRT, (result,)) if kind == DEVIATION else result
    return deliver(name, in_dtype(name, result, request.dtype), out, "unsafe")


def var(
    x, /, axis=None, dtype=None, out=None, ddof=0, keepdims=False,
    *, where=True, mean=None, correction=None,
):
    """The variance, with `n - correction` as the divisor; NaN unless that is positive."""
    return spread(
        "var", VARIANCE, x, axis, dtype, out, ddof, keepdims, where, mean, correction, NAN
    )


def std(
    x, /, axis=None, dtype=None, out=None, ddof=0, keepdims=False,
    *, where=True, mean=None, correction=None,
):
    """The square root of the variance."""
    return spread(
        "std", DEVIATION, x, axis, dtype, out, ddof, keepdims, where, mean, correction, NAN
    )


def numpy_var(
    x, /, axis=None, dtype=None, out=None, ddof=0, keepdims=False,
    *, where=True, mean=None, correction=None,
):
    """The variance, with `max(n - ddof, 0)` as the divisor."""
    return spread(
        "var", VARIANCE, x, axis, dtype, out, ddof, keepdims, where, mean, correction, 0
    )


def numpy_std(
    x, /, axis=None, dtype=None, out=None, ddof=0, keepdims=False,
    *, where=True, mean=None, correction=None,
):
    """The square root of the variance."""
    return spread(
        "std", DEVIATION, x, axis, dtype, out, ddof, keepdims, where, mean, correction, 0
    )
