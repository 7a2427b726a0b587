"""Exact matrix products of codes."""

import numpy as np

from tensorcore._tensor.creation import empty_like
from tensorcore._tensor.elementwise import multiply, subtract
from tensorcore._tensor.products import matmul
from tensorcore._tensor.tensor import Tensor

# How many terms are summed at a time. A code is less than 2**8 or 2**16 from its zero point, so
# these sums fit int32 and the 53 bits of a float64. Sums of them are kept in int64.
_TERMS_IN_INT32 = 1 << 15
_TERMS_IN_FLOAT64 = 1 << 21


def _sums_of_bytes(a: Tensor, a_zero: Tensor, b: Tensor, b_zero: Tensor) -> Tensor:
    """The products of raw codes, corrected for the zero points. Wrapping on the way cancels."""
    sums = matmul(a, b, dtype=np.int32)
    if a_zero.any():
        sums -= a_zero * b.sum(-2, np.int32, keepdims=True)
    if b_zero.any():
        sums -= b_zero * (a.sum(-1, np.int32, keepdims=True) - a.shape[-1] * a_zero)
    return sums


def _sums_of_shorts(a: Tensor, a_zero: Tensor, b: Tensor, b_zero: Tensor) -> Tensor:
    return matmul(subtract(a, a_zero, dtype=np.float64), subtract(b, b_zero, dtype=np.float64))


def centred_product(a: Tensor, a_zero: Tensor, b: Tensor, b_zero: Tensor) -> Tensor:
    """(a - a_zero) @ (b - b_zero), exactly, for matrices of 8- and 16-bit codes."""
    sums_of, limit = _sums_of_bytes, _TERMS_IN_INT32
    if a.itemsize > 1 or b.itemsize > 1:
        sums_of, limit = _sums_of_shorts, _TERMS_IN_FLOAT64
    if a.shape[-1] <= limit or a.shape[-1] != b.shape[-2]:  # matmul reports a mismatch
        return sums_of(a, a_zero, b, b_zero)
    parts = (
        sums_of(a[..., k : k + limit], a_zero, b[..., k : k + limit, :], b_zero).astype(np.int64)
        for k in range(0, a.shape[-1], limit)
    )
    return sum(parts, next(parts))


def scaled(sums: Tensor, a_scale: Tensor, b_scale: Tensor) -> Tensor:
    """The scales' product is taken in float64, where it is exact and always in range."""
    out = empty_like(sums, np.float32)
    return multiply(sums, multiply(a_scale, b_scale, dtype=np.float64), out=out)
