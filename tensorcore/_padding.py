"""pad."""

from typing import Any

import numpy as np

from tensorcore._tensor.creation import asarray, empty
from tensorcore._tensor.fallback import call_in_numpy
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

_COPYING_MODES = ("edge", "reflect", "symmetric", "wrap")
_FEW_BYTES = 1 << 17  # filling them all is quicker than filling each side


def _pairs(value: Any, ndim: int) -> list[Any]:
    """(before, after) for each axis, from one value, one pair, or a pair for each."""
    if type(value) in (int, float):
        return [(value, value)] * ndim
    values = np.asarray(value.to_device("cpu") if isinstance(value, Tensor) else value)
    if values.shape != (ndim, 2):
        try:
            values = np.broadcast_to(values, (ndim, 2))
        except ValueError:
            raise ValueError(f"pad: {value!r} is not a pair for each of {ndim} axes") from None
    return [(values[axis, 0], values[axis, 1]) for axis in range(ndim)]


def _widths(pad_width: Any, ndim: int) -> list[tuple[int, int]]:
    if type(pad_width) is int and pad_width >= 0:
        return [(pad_width, pad_width)] * ndim
    if isinstance(pad_width, dict):
        pairs = [(0, 0)] * ndim
        for axis, width in pad_width.items():
            pairs[axis] = _pairs(width, 1)[0]
    else:
        pairs = _pairs(pad_width, ndim)
    if not all(isinstance(width, (int, np.integer)) for pair in pairs for width in pair):
        raise TypeError(f"pad: the widths must be integers, not {pad_width!r}")
    if any(width < 0 for pair in pairs for width in pair):
        raise ValueError(f"pad: the widths must not be negative: {pad_width!r}")
    return [(int(before), int(after)) for before, after in pairs]


def _extend(line: Tensor, length: int, mode: str) -> None:
    """Fill the first axis from its first `length` positions."""
    if mode == "edge" or length == 1:
        line[length:] = line[length - 1 : length]
        return
    done = period = length
    if mode != "wrap":
        mirrored = (line[1 : length - 1] if mode == "reflect" else line[:length])[::-1]
        period += len(mirrored)
        done = min(period, len(line))
        line[length:done] = mirrored[: done - length]
    while done < len(line):  # `done` is a whole number of periods
        count = min(done, len(line) - done)
        line[done : done + count] = line[:count]
        done += count


def pad(x: TensorLike, /, pad_width: Any, mode: Any = "constant", **options: Any) -> Tensor:
    """x with more elements before and after each axis, as `np.pad`.

    The modes "constant" (with `constant_values`), "edge", "reflect", "symmetric" and "wrap" run on
    every device, and the others in NumPy.

    >>> tc.pad([1, 2, 3], (2, 1), "reflect")
    Tensor([3, 2, 1, 2, 3, 2])
    """
    x = asarray(x)
    is_constant = mode == "constant" and options.keys() <= {"constant_values"}
    if not is_constant and (mode not in _COPYING_MODES or options):
        return asarray(call_in_numpy(np.pad, x, pad_width, mode, **options))
    widths = _widths(pad_width, x.ndim)
    shape, region = [], []
    for length, (before, after) in zip(x.shape, widths, strict=True):
        shape.append(before + length + after)
        region.append(slice(before, before + length))
    is_fortran = x.layout.is_f_contiguous and not x.layout.is_c_contiguous
    padded = empty(shape, x.dtype, "F" if is_fortran else "C", device=x.device)
    value = options.get("constant_values", 0)
    if type(value) is int and x.dtype.kind == "u":
        value %= 1 << 8 * x.itemsize  # as in NumPy, -1 is the highest
    is_filled = is_constant and type(value) in (int, float) and padded.nbytes < _FEW_BYTES
    if is_filled:
        padded[...] = value
    padded[(*region, ...)] = x
    if is_filled:
        return padded
    values = _pairs(value, x.ndim)
    for axis, (before, after) in enumerate(widths):
        region[axis], length = slice(None), x.shape[axis]
        if before == after == 0:
            continue
        line = padded[tuple(region)].swapaxes(0, axis)
        if is_constant:
            line[:before], line[before + length :] = values[axis]
        elif length == 0:
            raise ValueError(f"pad: mode {mode!r} cannot extend axis {axis} of shape {x.shape}")
        else:
            _extend(line[before:], length, mode)
            _extend(line[: before + length][::-1], length, mode)
    return padded
