"""Running sums, products and extremes."""

from tensorcore._core.axes cimport parse_axis
from tensorcore._core.dtypes cimport parse_dtype, promote
from tensorcore._core.program cimport MAXIMUM, MINIMUM, PRODUCT, SUM, ReductionKind
from tensorcore._core.view cimport View
from tensorcore._ops.reductions cimport default_result_dtype
from tensorcore._ops.scans cimport scan
from tensorcore._ops.views cimport ravel
from tensorcore._tensor.destinations cimport deliver, direct_target
from tensorcore._tensor.importing cimport as_view


cdef object run(str name, ReductionKind kind, View x, axis, dtype, out, bint include_initial):
    """With no axis, over all the elements in row-major order."""
    if x.layout.ndim != 1 and (axis is None or x.layout.ndim == 0):
        x = ravel(x, "C", False)
    cdef int chosen = 0 if axis is None else parse_axis(name, axis, x.layout.ndim)
    cdef int default = default_result_dtype(kind, x.dtype)
    cdef View target = None if out is None else direct_target(name, out)
    if target is not None:  # as in NumPy, it takes part in choosing the dtype to compute in
        default = promote(x.dtype, target.dtype)
    cdef View result = scan(name, kind, x, chosen, parse_dtype(dtype, default), include_initial)
    return deliver(name, result, out, "unsafe")


cdef object run_standard(
    str name, ReductionKind kind, data, axis, dtype, out, bint include_initial
):
    cdef View x = as_view(name, data)
    if axis is None and x.layout.ndim > 1:
        raise ValueError(f"{name}: shape {x.layout.shape_tuple()} has several axes, so name one")
    return run(name, kind, x, axis, dtype, out, include_initial)


def cumulative_sum(x, /, *, axis=None, dtype=None, out=None, include_initial=False):
    """The running sums along an axis; with `include_initial`, after a leading 0."""
    return run_standard("cumulative_sum", SUM, x, axis, dtype, out, include_initial)


def cumulative_prod(x, /, *, axis=None, dtype=None, out=None, include_initial=False):
    """The running products along an axis; with `include_initial`, after a leading 1."""
    return run_standard("cumulative_prod", PRODUCT, x, axis, dtype, out, include_initial)


def cumsum(x, /, axis=None, dtype=None, out=None):
    """The running sums along an axis, or of all the elements in row-major order."""
    return run("cumsum", SUM, as_view("cumsum", x), axis, dtype, out, False)


def cumprod(x, /, axis=None, dtype=None, out=None):
    """The running products along an axis, or of all the elements in row-major order."""
    return run("cumprod", PRODUCT, as_view("cumprod", x), axis, dtype, out, False)


cdef object accumulate(str name, ReductionKind kind, data, axis, dtype, out):
    cdef View x = as_view(name, data)
    if x.layout.ndim == 0 or type(axis) is tuple or (axis is None and x.layout.ndim > 1):
        return NotImplemented  # for NumPy to accept or refuse
    return run(name, kind, x, axis, dtype, out, False)


def add_accumulate(x, /, axis=0, dtype=None, out=None):
    return accumulate("add.accumulate", SUM, x, axis, dtype, out)


def multiply_accumulate(x, /, axis=0, dtype=None, out=None):
    return accumulate("multiply.accumulate", PRODUCT, x, axis, dtype, out)


def minimum_accumulate(x, /, axis=0, dtype=None, out=None):
    return accumulate("minimum.accumulate", MINIMUM, x, axis, dtype, out)


def maximum_accumulate(x, /, axis=0, dtype=None, out=None):
    return accumulate("maximum.accumulate", MAXIMUM, x, axis, dtype, out)
