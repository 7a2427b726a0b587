"""Exact matrix products of codes."""

import numpy as np

from tensorcore._tensor.creation import empty_like, ones
from tensorcore._tensor.elementwise import multiply, subtract
from tensorcore._tensor.products import matmul
from tensorcore._tensor.tensor import Tensor

_INT8, _INT32, _INT64 = np.dtype("int8"), np.dtype("int32"), np.dtype("int64")
_FLOAT32, _FLOAT64 = np.dtype("float32"), np.dtype("float64")

# How many terms are summed at a time. A code is less than 2**8 or 2**16 from its zero point, so
# these sums fit int32 and the 53 bits of a float64. Sums of them are kept in int64.
_TERMS_IN_INT32 = 1 << 15
_TERMS_IN_FLOAT64 = 1 << 21


def _sums_of_bytes(a: Tensor, a_zero: Tensor, b: Tensor, b_zero: Tensor) -> Tensor:
    """The products of raw codes, corrected for the zero points. Wrapping on the way cancels."""
    sums = matmul(a, b, dtype=_INT32)
    length = a.shape[-1]
    # Products with ones give the sums of columns and rows faster than reductions do.
    if a_zero.any():
        sums -= a_zero * matmul(ones((1, length), _INT8, device=b.device), b, dtype=_INT32)
    if b_zero.any():
        row_sums = matmul(a, ones((length, 1), _INT8, device=a.device), dtype=_INT32)
        sums -= b_zero * (row_sums - length * a_zero)
    return sums


def _sums_of_shorts(a: Tensor, a_zero: Tensor, b: Tensor, b_zero: Tensor) -> Tensor:
    return matmul(subtract(a, a_zero, dtype=_FLOAT64), subtract(b, b_zero, dtype=_FLOAT64))


def centred_product(a: Tensor, a_zero: Tensor, b: Tensor, b_zero: Tensor) -> Tensor:
    """(a - a_zero) @ (b - b_zero), exactly, for matrices of 8- and 16-bit codes."""
    sums_of, limit = _sums_of_bytes, _TERMS_IN_INT32
    if a.itemsize > 1 or b.itemsize > 1:
        sums_of, limit = _sums_of_shorts, _TERMS_IN_FLOAT64
    if a.shape[-1] <= limit or a.shape[-1] != b.shape[-2]:  # matmul reports a mismatch
        return sums_of(a, a_zero, b, b_zero)
    parts = (
        sums_of(a[..., k : k + limit], a_zero, b[..., k : k + limit, :], b_zero).astype(_INT64)
        for k in range(0, a.shape[-1], limit)
    )
    return sum(parts, next(parts))


def scaled(sums: Tensor, a_scale: Tensor, b_scale: Tensor) -> Tensor:
    """The scales' product is taken in float64, where it is exact and always in range."""
    out = empty_like(sums, _FLOAT32)
    return multiply(sums, multiply(a_scale, b_scale, dtype=_FLOAT64), out=out)
