"""NumPy's statistics, composed from our operations, in their usual forms.

One that returns NotImplemented leaves the call to NumPy.
"""

import math
from collections.abc import Callable
from typing import Any

from tensorcore._dtype_functions import result_type
from tensorcore._fusion import fuse
from tensorcore._operands import beside
from tensorcore._tensor import elementwise, statistics
from tensorcore._tensor.arithmetic import where
from tensorcore._tensor.creation import asarray
from tensorcore._tensor.joining import atleast_2d, concat
from tensorcore._tensor.tensor import Tensor


def replacing_nan(function: Callable[..., Tensor], neutral: int) -> Callable[..., Tensor]:
    def native(
        a: Any, /, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Tensor:
        a = asarray(a)
        if a.dtype.kind not in "biu":
            a = where(elementwise.isnan(a), neutral, a)
        return function(a, axis, dtype, out, keepdims)

    return fuse(native)


def extreme_without_nan(function: Callable[..., Tensor], worst: float) -> Callable[..., Any]:
    """`worst` is the infinity that never wins."""
    locates = function in (statistics.argmax, statistics.argmin)

    def native(a: Tensor, /, axis: Any = None, *, keepdims: bool = False) -> Any:
        if a.dtype.kind != "f":
            is_exact = a.dtype.kind in "biu"
            return function(a, axis, keepdims=keepdims) if is_exact else NotImplemented
        if locates and not (a == a).any(axis).all():
            raise ValueError(f"nan{function.__name__}: a slice holds only NaN")
        result = function(where(a == a, a, worst), axis, keepdims=keepdims)
        if not locates and (result == worst).any():
            return where((a == a).any(axis, keepdims=keepdims), result, math.nan)[()]
        return result

    return fuse(native)


@fuse
def nanmean(
    a: Any, /, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Tensor:
    a = asarray(a)
    return statistics.mean(a, axis, dtype, out, keepdims, where=a == a)


def skipping_nan(function: Callable[..., Tensor]) -> Callable[..., Any]:
    def native(a: Any, /, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
        a = asarray(a)
        if a.dtype.kind in "biu":
            return NotImplemented
        return function(a, axis, ddof=ddof, keepdims=keepdims, where=a == a)

    return fuse(native)


def ptp(a: Any, /, axis: Any = None, out: Any = None, keepdims: bool = False) -> Tensor:
    greatest, least = (
        statistics.max(a, axis, None, keepdims),
        statistics.min(a, axis, None, keepdims),
    )
    return elementwise.subtract(greatest, least, out)


def average(a: Any, /, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    a = asarray(a)
    if weights is None:
        return a.mean(axis, keepdims=keepdims)
    weights = beside(weights, a)
    if weights.shape != a.shape:
        if type(axis) is not int or weights.shape != a.shape[axis:][:1] or axis < -a.ndim:
            return NotImplemented
        weights = weights.reshape([-1 if k == axis % a.ndim else 1 for k in range(a.ndim)])
    dtype = result_type(a, weights, "float64" if a.dtype.kind in "biu" else a)
    total = weights.sum(axis, dtype, keepdims=keepdims)
    if not total.all():
        raise ZeroDivisionError("average: the weights sum to zero")
    return elementwise.multiply(a, weights, dtype=dtype).sum(axis, keepdims=keepdims) / total


def cov(m: Any, /, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: Any = None) -> Any:
    given = [asarray(each) for each in ([m] if y is None else [m, y])]
    if any(x.ndim not in (1, 2) or min(x.shape) < 2 for x in given) or type(ddof) is float:
        return NotImplemented
    parts = [atleast_2d(x) if rowvar or x.ndim == 1 else x.T for x in given]
    rows = parts[0] if y is None else concat(parts)
    freedom = rows.shape[1] - (int(not bias) if ddof is None else ddof)
    if freedom <= 0:
        return NotImplemented
    rows = rows - rows.mean(1, result_type(rows, "float64"), keepdims=True)
    return (rows @ rows.T.conj() / freedom).squeeze()


def corrcoef(x: Any, /, y: Any = None, rowvar: bool = True) -> Any:
    covariance = cov(x, y, rowvar)
    if covariance is NotImplemented or covariance.ndim == 0 or covariance.dtype.kind == "c":
        return NotImplemented
    deviations = elementwise.sqrt(covariance.diagonal())
    return (covariance / deviations[:, None] / deviations).clip(-1, 1)
