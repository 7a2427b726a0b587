"""Discrete Fourier transforms: NumPy's FFT on views of host tensors, with lines on all threads.

`n` or `s` crops or zero-pads the signal. `norm` says which direction divides by its length:
"backward", "forward" or, for both by the square root, "ortho". Single precision stays single.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tensorcore._cpu.callbacks import map_parts
from tensorcore._tensor.creation import asarray, empty_like
from tensorcore._tensor.destinations import deliver_result
from tensorcore._tensor.fallback import from_numpy, readable_array
from tensorcore._tensor.shifting import roll
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DeviceLike, DTypeLike, TensorLike

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

_Axes: TypeAlias = Sequence[int] | None
_Norm: TypeAlias = str | None
# One of NumPy's 1-D transforms, its `n` and its axis.
_Step: TypeAlias = tuple[Callable[..., Any], int | None, int]

_OPPOSITE = {None: "forward", "backward": "forward", "forward": "backward"}
_FEW_ELEMENTS = 1 << 14


def _transform_lines(signal: np.ndarray, step: _Step, norm: _Norm) -> np.ndarray:
    """A writable signal is the result of an earlier step, and may be overwritten."""
    function, n, axis = step
    axis = normalize_axis_index(axis, signal.ndim)
    if signal.shape[axis] == 0 and n:  # NumPy's irfft would read memory that it never set
        signal = np.zeros((*signal.shape[:axis], 1, *signal.shape[axis + 1 :]), signal.dtype)
    others = [other for other in range(signal.ndim) if other != axis and signal.shape[other] > 1]
    if signal.size < _FEW_ELEMENTS or not others:
        result: np.ndarray = function(signal, n, axis, norm)
        return result
    # Cut where the parts lie furthest apart, unless that axis is too short to share out evenly.
    cut = max(others, key=lambda k: (min(signal.shape[k], 64), abs(signal.strides[k])))
    before = (slice(None),) * cut
    sample = function(signal[(*before, slice(0))], n, axis, norm)
    shape = (*sample.shape[:cut], signal.shape[cut], *sample.shape[cut + 1 :])
    result = signal
    if not (signal.flags.writeable and signal.shape == shape and signal.dtype == sample.dtype):
        result = empty_like(signal, sample.dtype, shape=shape).numpy()

    def transform(part: slice) -> None:
        function(signal[(*before, part)], n, axis, norm, result[(*before, part)])

    map_parts(transform, shape[cut], result.size * (2 + math.log2(shape[axis]) / 2))
    return result


def _run(name: str, x: TensorLike, steps: list[_Step], norm: _Norm, out: Any) -> Tensor:
    signal = readable_array(name, x)
    if signal.dtype.kind == "V":  # bfloat16
        signal = readable_array(name, asarray(x, "float32"))
    for step in steps:
        signal = _transform_lines(signal, step, norm)
    result: Tensor = from_numpy(signal) if steps else asarray(x)
    return result if out is None else deliver_result(name, result, out)


def _steps(name: str, x: TensorLike, s: _Axes, axes: _Axes, last: Any, rest: Any) -> list[_Step]:
    """`last` transforms the last of the axes and `rest` the others, in the order NumPy has."""
    shape = readable_array(name, x).shape
    axes = range(-len(shape if s is None else s), 0) if axes is None else axes
    axes = [normalize_axis_index(axis, len(shape), name) for axis in axes]
    if s is not None and len(s) != len(axes):
        raise ValueError(f"{name}: s {s} and axes {axes} differ in length")
    if not axes and last is not rest:
        raise ValueError(f"{name}: needs at least one axis, but has none of shape {shape}")
    steps: list[_Step] = []
    for position, axis in enumerate(axes):
        n = None if s is None else shape[axis] if s[position] == -1 else s[position]
        steps.append((last if position == len(axes) - 1 else rest, n, axis))
    return steps if last is np.fft.irfft else steps[::-1]


def fft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The transform along one axis.

    >>> tc.fft.fft([1.0, 1.0])
    Tensor([2.+0.j, 0.+0.j])
    """
    return _run("fft", x, [(np.fft.fft, n, axis)], norm, out)


def ifft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of fft."""
    return _run("ifft", x, [(np.fft.ifft, n, axis)], norm, out)


def rfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The non-negative frequencies of a real signal."""
    return _run("rfft", x, [(np.fft.rfft, n, axis)], norm, out)


def irfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of rfft; `n` is the signal's length, by default an even one."""
    return _run("irfft", x, [(np.fft.irfft, n, axis)], norm, out)


def hfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The real spectrum of a signal with Hermitian symmetry, from its first half."""
    return _run(
        "hfft", asarray(x).conj(), [(np.fft.irfft, n, axis)], _OPPOSITE.get(norm, norm), out
    )


def ihfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of hfft."""
    result = _run("ihfft", x, [(np.fft.rfft, n, axis)], _OPPOSITE.get(norm, norm), None)
    return deliver_result("ihfft", result.conj(), out)


def fftn(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = None, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The transform along several axes; by default, along all."""
    return _run("fftn", x, _steps("fftn", x, s, axes, np.fft.fft, np.fft.fft), norm, out)


def ifftn(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = None, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of fftn."""
    return _run("ifftn", x, _steps("ifftn", x, s, axes, np.fft.ifft, np.fft.ifft), norm, out)


def rfftn(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = None, norm: _Norm = None, out: Any = None
) -> Tensor:
    """fftn of a real signal, with only the non-negative frequencies along the last axis given."""
    return _run("rfftn", x, _steps("rfftn", x, s, axes, np.fft.rfft, np.fft.fft), norm, out)


def irfftn(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = None, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of rfftn."""
    return _run("irfftn", x, _steps("irfftn", x, s, axes, np.fft.irfft, np.fft.ifft), norm, out)


def fft2(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = (-2, -1), norm: _Norm = None, out: Any = None
) -> Tensor:
    """fftn, by default along the last two axes."""
    return fftn(x, s, axes, norm, out)


def ifft2(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = (-2, -1), norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of fft2."""
    return ifftn(x, s, axes, norm, out)


def rfft2(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = (-2, -1), norm: _Norm = None, out: Any = None
) -> Tensor:
    """rfftn, by default along the last two axes."""
    return rfftn(x, s, axes, norm, out)


def irfft2(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = (-2, -1), norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of rfft2."""
    return irfftn(x, s, axes, norm, out)


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike = None, device: DeviceLike | None = None
) -> Tensor:
    """The frequencies of fft's results, for `n` samples that are `d` apart."""
    return asarray(np.fft.fftfreq(operator.index(n), float(d)), dtype, device)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike = None, device: DeviceLike | None = None
) -> Tensor:
    """The frequencies of rfft's results, for `n` samples that are `d` apart."""
    return asarray(np.fft.rfftfreq(operator.index(n), float(d)), dtype, device)


def _roll_by_halves(x: Tensor, axes: int | _Axes, sign: int) -> Tensor:
    axes = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim, None, True)
    return roll(x, [sign * (x.shape[axis] // 2) for axis in axes], axes)


def fftshift(x: TensorLike, /, axes: int | _Axes = None) -> Tensor:
    """x with the zero frequency moved to the middle of the axes. It runs on every device."""
    return _roll_by_halves(asarray(x), axes, 1)


def ifftshift(x: TensorLike, /, axes: int | _Axes = None) -> Tensor:
    """The inverse of fftshift."""
    return _roll_by_halves(asarray(x), axes, -1)
