"""NumPy's statistics and calculus, composed from our operations, in their usual forms.

One that returns NotImplemented leaves the call to NumPy.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tensorcore._dtype_functions import result_type
from tensorcore._tensor import elementwise, statistics
from tensorcore._tensor.arithmetic import where
from tensorcore._tensor.creation import asarray, empty_like
from tensorcore._tensor.joining import atleast_2d, concat, stack
from tensorcore._tensor.manipulation import moveaxis
from tensorcore._tensor.ordering import searchsorted, sort
from tensorcore._tensor.selection import bincount
from tensorcore._tensor.shifting import diff
from tensorcore._tensor.spacing import arange
from tensorcore._tensor.tensor import Tensor

_NUMBERS = (int, float)
_FEW_VALUES = 4096  # a histogram of more is worth a table or a check of its edges


def _beside(value: Any, partner: Tensor) -> Tensor:
    """Lists and numbers are on no device yet."""
    return asarray(value, device=partner.device if isinstance(value, (list, tuple)) else None)


def _for_numpy(value: Any) -> Any:
    return value.to_device("cpu").numpy()[()] if isinstance(value, Tensor) else value


def _is_real(x: Tensor) -> bool:
    """Integers, float32 or float64: the dtypes for which NumPy's result types are plain."""
    return x.dtype.kind in "iu" or x.dtype.char in "fd"


def replacing_nan(function: Callable[..., Tensor], neutral: int) -> Callable[..., Tensor]:
    def native(
        a: Any, /, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Tensor:
        a = asarray(a)
        if a.dtype.kind not in "biu":
            a = where(elementwise.isnan(a), neutral, a)
        return function(a, axis, dtype, out, keepdims)

    return native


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

    return native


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
    weights = _beside(weights, a)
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


def _sorted_lines(a: Tensor, axis: Any, keepdims: bool) -> tuple[Tensor, list[int]]:
    """The reduced axes as one sorted last axis, and the shape of a result."""
    axes = normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)
    kept = [length for k, length in enumerate(a.shape) if k not in axes]
    lines = moveaxis(a, axes, range(-len(axes), 0)).reshape(*kept, -1)
    ones = [1 if k in axes else length for k, length in enumerate(a.shape)]
    return sort(lines), ones if keepdims else kept


def _unless_nan(lines: Tensor, values: Tensor, shape: list[int]) -> Tensor:
    """NaN sorts last, and spoils its line."""
    if lines.dtype.kind == "f":
        values = where(elementwise.isnan(lines[..., -1]), math.nan, values)
    return values.reshape(shape) if shape else values[()]


def median(a: Tensor, /, axis: Any = None, *, keepdims: bool = False) -> Any:
    if not (_is_real(a) and a.size):
        return NotImplemented
    lines, shape = _sorted_lines(a, axis, keepdims)
    count = lines.shape[-1]
    return _unless_nan(lines, lines[..., (count - 1) // 2 : count // 2 + 1].mean(-1), shape)


def _interpolate(lines: Tensor, fraction: float, dtype: Any) -> Tensor:
    position = (lines.shape[-1] - 1) * fraction
    below = math.floor(position)
    low, high = lines[..., below], lines[..., min(below + 1, lines.shape[-1] - 1)]
    gap, weight = (high - low).astype(dtype), position - below
    return low + gap * weight if weight < 0.5 else high - gap * (1 - weight)


def quantiles_out_of(whole: int) -> Callable[..., Any]:
    def native(
        a: Any, /, q: Any, axis: Any = None, *, method: str = "linear", keepdims: bool = False
    ) -> Any:
        if not (isinstance(a, Tensor) and _is_real(a) and a.size and method == "linear"):
            return NotImplemented
        fractions = asarray(q, device="cpu") / whole
        if fractions.dtype != "float64" or fractions.ndim > 1 or not 0 < fractions.size <= 16:
            return NotImplemented
        shares = fractions.ravel().tolist()
        if not all(0 <= share <= 1 for share in shares):
            return NotImplemented
        lines, shape = _sorted_lines(a, axis, keepdims)
        if a.dtype.kind != "f":  # the gap between two integers may not fit their dtype
            lines = lines if a.dtype.itemsize == 8 else lines.astype("int64")
        dtype = result_type(a, 1.0 if type(q) in _NUMBERS else "float64")
        results = [_unless_nan(lines, _interpolate(lines, share, dtype), shape) for share in shares]
        return stack(results) if fractions.ndim else results[0]

    return native


def digitize(x: Any, /, bins: Any, right: bool = False) -> Any:
    x = asarray(x)
    bins = _beside(bins, x)
    if (
        "c" in (x.dtype.kind, bins.dtype.kind)
        or bins.ndim != 1
        or not (bins[:-1] <= bins[1:]).all()
    ):
        return NotImplemented
    return searchsorted(bins, x, "left" if right else "right")


def _nearest_edges(values: Tensor, edges: Tensor) -> Tensor:
    """Right if the edges are evenly spaced, and in any case never falling as the values rise."""
    last, low, high = len(edges) - 1, edges[0], edges[-1]
    step = (high - low) / last
    positions = values - (low - step / 2)
    positions *= 1 / step
    return positions.clip(0, last, positions).astype("int64")


def _slots(values: Tensor, edges: Tensor) -> Tensor:
    """k + 1 for a value in bin k, where the last bin includes its right edge."""
    if values.size > _FEW_VALUES and edges.dtype == result_type(values, edges, 1.0):
        with np.errstate(all="ignore"):
            # If each edge finds itself, each value finds one of the two around it.
            if (_nearest_edges(edges, edges) == arange(len(edges), device=edges.device)).all():
                slots, limits = _nearest_edges(values, edges), edges.copy()
                limits[-1] = elementwise.nextafter(edges[-1], math.inf)
                slots += values >= limits[slots]
                return slots
    slots = searchsorted(edges, values, "right")
    slots -= values == edges[-1]
    return slots


def histogram(
    a: Any, /, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    if not (isinstance(a, Tensor) and _is_real(a) and a.size) or isinstance(bins, str):
        return NotImplemented
    if weights is not None:
        weights = _beside(weights, a)
        if weights.shape != a.shape or weights.dtype != "float64":
            return NotImplemented
    # NumPy's edges depend on the data only through its dtype and extremes.
    extremes = stack([a.min(), a.max()]) if range is None and np.ndim(bins) == 0 else a.ravel()[:0]
    limits = None if range is None else tuple(map(_for_numpy, range))
    found = np.histogram_bin_edges(_for_numpy(extremes), _for_numpy(bins), limits)
    if found.dtype.char not in "fdl" or found.size < 2 or not np.isfinite(found).all():
        return NotImplemented
    edges, values = asarray(found, device=a.device), a.ravel()
    if weights is None and a.dtype == "uint8" and a.size > _FEW_VALUES:
        levels = arange(256, dtype=a.dtype, device=a.device)
        counts = bincount(_slots(levels, edges), bincount(values, None, 256), len(edges) + 1)
        counts = counts[1:-1].astype("int64")
    else:
        weights = None if weights is None else weights.ravel()
        counts = bincount(_slots(values, edges), weights, len(edges) + 1)[1:-1]
    return counts / diff(edges).astype("float64") / counts.sum() if density else counts, edges


def _slope(f: Tensor, axis: int, spacing: float) -> Tensor:
    result = empty_like(f)
    line, slope = f.swapaxes(0, axis), result.swapaxes(0, axis)
    inner = elementwise.subtract(line[2:], line[:-2], slope[1:-1])
    inner /= 2.0 * spacing
    slope[0], slope[-1] = (line[1] - line[0]) / spacing, (line[-1] - line[-2]) / spacing
    return result


def gradient(f: Any, /, *varargs: Any, axis: Any = None) -> Any:
    f = asarray(f)
    axes = normalize_axis_tuple(range(f.ndim) if axis is None else axis, f.ndim)
    spacings = varargs if len(varargs) > 1 else (varargs or (1.0,)) * len(axes)
    if len(spacings) != len(axes) or not all(type(each) in _NUMBERS for each in spacings):
        return NotImplemented
    if not (axes and _is_real(f) and all(f.shape[each] > 1 for each in axes)):
        return NotImplemented
    f = f if f.dtype.kind == "f" else f.astype("float64")
    slopes = tuple(_slope(f, *pair) for pair in zip(axes, spacings, strict=True))
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: Any, /, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = asarray(y)
    y = moveaxis(y, normalize_axis_index(axis, y.ndim), -1)
    if x is not None:
        x = _beside(x, y)
        if x.ndim != 1:
            return NotImplemented
        dx = diff(x)
    elif type(dx) not in _NUMBERS:
        return NotImplemented
    return (dx * (y[..., 1:] + y[..., :-1]) / 2.0).sum(-1)
