"""Discrete Fourier transforms: NumPy's FFT on views of host tensors, with lines on all threads.

`n` or `s` crops or zero-pads the signal. `norm` says which direction divides by its length:
"backward", "forward" or, for both by the square root, "ortho". Single precision stays single.
"""

import itertools
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tensorcore._tensor.creation import asarray, empty_like
from tensorcore._tensor.destinations import deliver_result
from tensorcore._tensor.elementwise import conj, positive
from tensorcore._tensor.fourier import FFT, IFFT, IRFFT, RFFT, transform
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
# The kind of a 1-D transform, its `n` and its axis.
_Step: TypeAlias = tuple[int, int | None, int]

_OPPOSITE = {None: "forward", "backward": "forward", "forward": "backward"}
_FEW_ELEMENTS = 8192  # with more, it pays to transform half of a real signal's spectrum


def _spectrum_of_real(name: str, x: Tensor, steps: list[_Step], norm: _Norm) -> Tensor:
    """The negative frequencies mirror the positive ones, and an inverse is a conjugate."""
    (kind, n, axis), *others = steps
    norm = _OPPOSITE.get(norm, norm) if kind == IFFT else norm
    half = transform(name, RFFT, x, n, axis, norm)
    for _, length, other in others:
        half = transform(name, FFT, half, length, other, norm)
    shape, count = list(half.shape), half.shape[axis]
    shape[axis] = x.shape[axis] if n is None else n
    whole = empty_like(half, shape=shape)
    # For each axis, pairs of places in the whole and their mirror images in the half.
    mirrors = [[(slice(None), slice(None))]] * x.ndim
    for _, _, other in others:
        mirrors[other] = [(slice(1), slice(1)), (slice(1, None), slice(None, 0, -1))]
    mirrors[axis] = [(slice(count, None), slice(shape[axis] - count, 0, -1))]
    copy, mirror = (conj, positive) if kind == IFFT else (positive, conj)
    copy(half, whole[(*[slice(None)] * (axis % x.ndim), slice(count))])
    for pairs in itertools.product(*mirrors):
        target, source = zip(*pairs, strict=True)
        mirror(half[source], whole[target])
    if kind == IFFT:  # what mirrors itself is real, and a conjugate's -0 would turn its angle round
        own_images = [slice(None)] * x.ndim
        for _, _, each in steps:
            own_images[each] = slice(None, None, shape[each] // (2 - shape[each] % 2))
        whole.imag[tuple(own_images)] += 0.0
    return whole


def _run(name: str, x: TensorLike, steps: list[_Step], norm: _Norm, out: Any) -> Tensor:
    result = asarray(x)
    if (
        result.size > _FEW_ELEMENTS
        and result.dtype.kind != "c"
        and {kind for kind, _, _ in steps} in ({FFT}, {IFFT})
        and len({axis for _, _, axis in steps}) == len(steps)
    ):
        result = _spectrum_of_real(name, result, steps, norm)
    else:
        for kind, n, axis in steps:
            result = transform(name, kind, result, n, axis, norm)
    return result if out is None else deliver_result(name, result, out)


def _run_along(
    name: str, last: int, x: TensorLike, s: _Axes, axes: _Axes, norm: _Norm, out: Any
) -> Tensor:
    """`last` transforms the last of the axes. The order of the steps is NumPy's."""
    x = asarray(x)
    shape, rest = x.shape, FFT if last in (FFT, RFFT) else IFFT
    axes = range(-len(shape if s is None else s), 0) if axes is None else axes
    axes = [normalize_axis_index(axis, len(shape), name) for axis in axes]
    if s is not None and len(s) != len(axes):
        raise ValueError(f"{name}: s {s} and axes {axes} differ in length")
    if not axes and last != rest:
        raise ValueError(f"{name}: needs at least one axis, but has none of shape {shape}")
    steps: list[_Step] = []
    for position, axis in enumerate(axes):
        kind = last if position == len(axes) - 1 else rest
        if s is None:
            steps.append((kind, 2 * (shape[axis] - 1) if kind == IRFFT else shape[axis], axis))
        else:
            steps.append((kind, shape[axis] if s[position] == -1 else s[position], axis))
    return _run(name, x, steps if last == IRFFT else steps[::-1], norm, out)


def fft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The transform along one axis.

    >>> tc.fft.fft([1.0, 1.0])
    Tensor([2.+0.j, 0.+0.j])
    """
    return _run("fft", x, [(FFT, n, axis)], norm, out)


def ifft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of fft."""
    return _run("ifft", x, [(IFFT, n, axis)], norm, out)


def rfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The non-negative frequencies of a real signal."""
    return _run("rfft", x, [(RFFT, n, axis)], norm, out)


def irfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of rfft; `n` is the signal's length, by default an even one."""
    return _run("irfft", x, [(IRFFT, n, axis)], norm, out)


def hfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The real spectrum of a signal with Hermitian symmetry, from its first half."""
    return _run("hfft", asarray(x).conj(), [(IRFFT, n, axis)], _OPPOSITE.get(norm, norm), out)


def ihfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of hfft."""
    result = _run("ihfft", x, [(RFFT, n, axis)], _OPPOSITE.get(norm, norm), None)
    return deliver_result("ihfft", result.conj(), out)


def fftn(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = None, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The transform along several axes; by default, along all."""
    return _run_along("fftn", FFT, x, s, axes, norm, out)


def ifftn(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = None, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of fftn."""
    return _run_along("ifftn", IFFT, x, s, axes, norm, out)


def rfftn(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = None, norm: _Norm = None, out: Any = None
) -> Tensor:
    """fftn of a real signal, with only the non-negative frequencies along the last axis given."""
    return _run_along("rfftn", RFFT, x, s, axes, norm, out)


def irfftn(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = None, norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of rfftn."""
    return _run_along("irfftn", IRFFT, x, s, axes, norm, out)


def fft2(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = (-2, -1), norm: _Norm = None, out: Any = None
) -> Tensor:
    """fftn, by default along the last two axes."""
    return _run_along("fft2", FFT, x, s, axes, norm, out)


def ifft2(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = (-2, -1), norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of fft2."""
    return _run_along("ifft2", IFFT, x, s, axes, norm, out)


def rfft2(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = (-2, -1), norm: _Norm = None, out: Any = None
) -> Tensor:
    """rfftn, by default along the last two axes."""
    return _run_along("rfft2", RFFT, x, s, axes, norm, out)


def irfft2(
    x: TensorLike, /, s: _Axes = None, axes: _Axes = (-2, -1), norm: _Norm = None, out: Any = None
) -> Tensor:
    """The inverse of rfft2."""
    return _run_along("irfft2", IRFFT, x, s, axes, norm, out)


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
    shape = x.shape
    axes = range(x.ndim) if axes is None else normalize_axis_tuple(axes, x.ndim, None, True)
    return roll(x, tuple([sign * (shape[axis] // 2) for axis in axes]), tuple(axes))


def fftshift(x: TensorLike, /, axes: int | _Axes = None) -> Tensor:
    """x with the zero frequency moved to the middle of the axes. It runs on every device."""
    return _roll_by_halves(asarray(x), axes, 1)


def ifftshift(x: TensorLike, /, axes: int | _Axes = None) -> Tensor:
    """The inverse of fftshift."""
    return _roll_by_halves(asarray(x), axes, -1)
