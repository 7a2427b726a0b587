"""NumPy's calculus and convolution.

One that returns NotImplemented leaves the call to NumPy.
"""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tensorcore._dtype_functions import result_type
from tensorcore._operands import NUMBERS, beside, is_few, is_real
from tensorcore._tensor import elementwise
from tensorcore._tensor.creation import asarray, empty_like, zeros
from tensorcore._tensor.manipulation import moveaxis
from tensorcore._tensor.shifting import diff, sliding_window_view
from tensorcore._tensor.tensor import Tensor

_FEW_SAMPLES = 512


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
    if len(spacings) != len(axes) or not all(type(each) in NUMBERS for each in spacings):
        return NotImplemented
    if not (axes and is_real(f) and all(f.shape[each] > 1 for each in axes)):
        return NotImplemented
    f = f if f.dtype.kind == "f" else f.astype("float64")
    slopes = tuple(_slope(f, *pair) for pair in zip(axes, spacings, strict=True))
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: Any, /, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = asarray(y)
    y = moveaxis(y, normalize_axis_index(axis, y.ndim), -1)
    if x is not None:
        x = beside(x, y)
        if x.ndim != 1:
            return NotImplemented
        dx = diff(x)
    elif type(dx) not in NUMBERS:
        return NotImplemented
    return (dx * (y[..., 1:] + y[..., :-1]) / 2.0).sum(-1)


def _slide(signal: Tensor, kernel: Tensor, mode: Any, is_mirrored: bool) -> Any:
    """The products of a kernel with every window of a signal that is at least as long."""
    if is_few(signal, _FEW_SAMPLES) or signal.ndim != 1 or kernel.ndim != 1 or kernel.size == 0:
        return NotImplemented
    width, dtype = kernel.size, result_type(signal, kernel)
    if mode not in ("valid", "same", "full") or dtype.kind == "V":
        return NotImplemented
    if mode != "valid":
        if not elementwise.isfinite(kernel).all():  # the padding would give NaN
            return NotImplemented
        added = width - 1 if mode == "same" else 2 * (width - 1)
        before = (added + 1) // 2
        padded = zeros(signal.size + added, dtype, device=signal.device)
        padded[before : before + signal.size] = signal
        signal = padded
    windows = sliding_window_view(asarray(signal, dtype, order="C"), width)
    products = windows @ asarray(kernel, dtype, order="C")
    return products[::-1].copy() if is_mirrored else products


def convolve(a: Any, v: Any, mode: Any = "full") -> Any:
    a, v = beside(a, v), beside(v, a)
    a, v = (v, a) if v.size > a.size else (a, v)
    return _slide(a, v[::-1], mode, False) if v.ndim else NotImplemented


def correlate(a: Any, v: Any, mode: Any = "valid") -> Any:
    a, v = beside(a, v), beside(v, a).conj()
    return _slide(v, a, mode, True) if v.size > a.size else _slide(a, v, mode, False)
