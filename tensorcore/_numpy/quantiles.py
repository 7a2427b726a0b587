"""NumPy's medians and quantiles, by sorting.

One that returns NotImplemented leaves the call to NumPy.
"""

import math
from collections.abc import Callable
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from tensorcore._dtype_functions import result_type
from tensorcore._operands import NUMBERS, is_real
from tensorcore._tensor import elementwise
from tensorcore._tensor.arithmetic import where
from tensorcore._tensor.creation import asarray
from tensorcore._tensor.joining import concat, stack
from tensorcore._tensor.manipulation import moveaxis
from tensorcore._tensor.ordering import sort
from tensorcore._tensor.selection import take_along_axis
from tensorcore._tensor.tensor import Tensor

_FEW_QUANTILES = 4  # more are found all at once
_LONG_LINE = 20_000  # in a longer one, a few passes are quicker than a sort


def _lines(a: Tensor, axis: Any, keepdims: bool) -> tuple[Tensor, list[int]]:
    """The reduced axes as one last axis, and the shape of a result."""
    if axis is None:
        return a.reshape(-1), [1] * (a.ndim if keepdims else 0)
    axes = normalize_axis_tuple(axis, a.ndim)
    kept = [length for k, length in enumerate(a.shape) if k not in axes]
    lines = moveaxis(a, axes, range(-len(axes), 0)).reshape(*kept, -1)
    ones = [1 if k in axes else length for k, length in enumerate(a.shape)]
    return lines, ones if keepdims else kept


def _bracketed(line: Tensor, sample: Tensor, start: int, stop: int) -> Tensor | None:
    """`sort(line)[start:stop]`, from the values that a sorted sample points to; else None."""
    middle, margin = start * sample.size // line.size, 3 * math.isqrt(sample.size)
    if not margin <= middle < sample.size - margin:
        return None
    low, high = sample[middle - margin], sample[middle + margin]
    before = int((line < low).sum())
    near = line[(line >= low) & (line <= high)]
    if not before <= start < stop <= before + near.size:
        return None
    return sort(near)[start - before : stop - before]


def _in_order(lines: Tensor, spans: list[tuple[int, int]]) -> tuple[list[Tensor], Tensor]:
    """Those spans of the sorted lines, and each line's last element."""
    if lines.ndim == 1 and lines.size > _LONG_LINE:
        sample = sort(lines[:: int(lines.size ** (1 / 3)) | 1])
        found = [part for span in spans if (part := _bracketed(lines, sample, *span)) is not None]
        if len(found) == len(spans):
            return found, lines.max()
    lines = sort(lines)
    return [lines[..., start:stop] for start, stop in spans], lines[..., -1]


def _unless_nan(lasts: Tensor, values: Tensor, shape: list[int]) -> Tensor:
    """NaN sorts last, and spoils its line."""
    if lasts.dtype.kind == "f":
        values = where(elementwise.isnan(lasts), math.nan, values)
    return values.reshape(shape)[()]


def median(a: Tensor, /, axis: Any = None, *, keepdims: bool = False) -> Any:
    if not (is_real(a) and a.size):
        return NotImplemented
    lines, shape = _lines(a, axis, keepdims)
    count = lines.shape[-1]
    (middles,), lasts = _in_order(lines, [((count - 1) // 2, count // 2 + 1)])
    return _unless_nan(lasts, middles.mean(-1), shape)


def _last_numbers(lines: Tensor) -> Tensor:
    """In each line, the position before the first NaN once it is sorted; or 0."""
    return elementwise.maximum((lines == lines).sum(-1, keepdims=True) - 1, 0)


def nanmedian(a: Tensor, /, axis: Any = None, *, keepdims: bool = False) -> Any:
    if not (a.dtype.char in "fd" and a.size):
        return median(a, axis, keepdims=keepdims)
    lines, shape = _lines(a, axis, keepdims)
    lines, last = sort(lines), _last_numbers(lines)
    middles = take_along_axis(lines, concat([last >> 1, (last + 1) >> 1], -1), -1)
    low, high = middles[..., 0], middles[..., 1]
    return where(low == high, low, middles.mean(-1)).reshape(shape)[()]  # a sum may overflow


def _interpolate(pairs: Tensor, weight: float, dtype: Any) -> Tensor:
    low, high = pairs[..., 0], pairs[..., -1]
    gap = (high - low).astype(dtype)
    return low + gap * weight if weight < 0.5 else high - gap * (1 - weight)


def _interpolate_all(lines: Tensor, last: Any, fractions: Tensor, dtype: Any) -> Tensor:
    """The quantile for each fraction, along a new first axis. Each line ends at `last`."""
    positions = last * fractions.reshape(*[1] * (lines.ndim - 1), -1)
    below = positions.astype("int64")
    values = low = take_along_axis(lines, below, -1)
    if fractions.dtype.kind == "f":
        high = take_along_axis(lines, elementwise.minimum(below + 1, last), -1)
        gap, weight = (high - low).astype(dtype), positions - below
        values = where(weight < 0.5, low + gap * weight, high - gap * (1 - weight))
    return moveaxis(values, -1, 0).astype(dtype, "C")


def quantiles_out_of(whole: int, skips_nan: bool = False) -> Callable[..., Any]:
    def native(
        a: Any, /, q: Any, axis: Any = None, *, method: str = "linear", keepdims: bool = False
    ) -> Any:
        if not (isinstance(a, Tensor) and is_real(a) and a.size and method == "linear"):
            return NotImplemented
        fractions = asarray(q, device="cpu")
        # An integer share is the least or the greatest element itself, in its own dtype.
        is_exact = whole == 1 and fractions.dtype.kind in "biu"
        fractions = fractions.astype("int64") if is_exact else fractions / whole
        if fractions.dtype not in ("float64", "int64") or fractions.ndim > 1 or not fractions.size:
            return NotImplemented
        shares = fractions.ravel().tolist()
        if not all(0 <= share <= 1 for share in shares):
            return NotImplemented
        lines, shape = _lines(a, axis, keepdims)
        if a.dtype.kind != "f":  # the gap between two integers may not fit their dtype
            lines = lines if a.dtype.itemsize == 8 else lines.astype("int64")
        dtype = a.dtype if is_exact else result_type(a, 1.0 if type(q) in NUMBERS else "float64")
        count = lines.shape[-1]
        if len(shares) > _FEW_QUANTILES or skips_nan or is_exact:
            lines, last = sort(lines), _last_numbers(lines) if skips_nan else count - 1
            values = _interpolate_all(lines, last, fractions.to_device(a.device), dtype)
            whole_shape = [*fractions.shape, *shape]
            if skips_nan:
                return values.reshape(whole_shape)[()]
            return _unless_nan(lines[..., -1], values, whole_shape)
        positions = [(count - 1) * share for share in shares]
        pairs, lasts = _in_order(lines, [(int(at), min(int(at) + 2, count)) for at in positions])
        results = [
            _unless_nan(lasts, _interpolate(pair, position % 1, dtype), shape)
            for pair, position in zip(pairs, positions, strict=True)
        ]
        return stack(results) if fractions.ndim else results[0]

    return native
