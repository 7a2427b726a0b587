"""Linear algebra. Matrices lie in the last two axes, and any others are a batch.

Products and norms run on every device. Decompositions and solvers run on the CPU only.
"""

import math
import operator
from typing import Any, SupportsIndex

from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import LinAlgError

from tensorcore import _grids
from tensorcore._lapack import (
    cholesky,
    det,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    inv,
    lstsq,
    matrix_rank,
    pinv,
    qr,
    slogdet,
    solve,
    svd,
    svdvals,
)
from tensorcore._tensor import manipulation, products
from tensorcore._tensor.creation import asarray, eye
from tensorcore._tensor.joining import stack, unstack
from tensorcore._tensor.manipulation import matrix_transpose
from tensorcore._tensor.norms import vector_norm
from tensorcore._tensor.products import matmul, tensordot, vecdot
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DTypeLike, TensorLike

__all__ = [
    "LinAlgError",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


def cross(x1: TensorLike, x2: TensorLike, /, *, axis: SupportsIndex = -1) -> Tensor:
    """The cross products of the vectors of length 3 along an axis."""
    x1, x2 = asarray(x1), asarray(x2)
    if manipulation.moveaxis(x1, axis, 0).shape[0] != 3 or x2.shape[axis] != 3:
        raise ValueError(f"cross: axis {axis} of {x1.shape} and {x2.shape} must have length 3")
    a, b = unstack(x1, axis=axis), unstack(x2, axis=axis)
    return stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


def diagonal(x: TensorLike, /, *, offset: SupportsIndex = 0) -> Tensor:
    """A read-only view of a diagonal of each matrix."""
    return manipulation.diagonal(x, offset, -2, -1)


def trace(x: TensorLike, /, *, offset: SupportsIndex = 0, dtype: DTypeLike = None) -> Tensor:
    """The sum along a diagonal of each matrix."""
    return _grids.trace(x, offset, -2, -1, dtype)


def outer(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The outer product of two vectors."""
    x1, x2 = asarray(x1), asarray(x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: shapes {x1.shape} and {x2.shape} are not both vectors")
    return products.outer(x1, x2)


def matrix_power(x: TensorLike, n: SupportsIndex, /) -> Tensor:
    """Square matrices to an integer power; a negative one inverts them, on the CPU."""
    square: Tensor = asarray(x)
    n = operator.index(n)
    if square.ndim < 2 or square.shape[-1] != square.shape[-2]:
        raise LinAlgError(f"matrix_power: shape {square.shape} does not hold square matrices")
    if n == 0:
        identity = eye(square.shape[-1], dtype=square.dtype, device=square.device)
        return manipulation.broadcast_to(identity, square.shape).copy()
    if n < 0:
        square, n = inv(square), -n
    result = square
    for bit in f"{n:b}"[1:]:
        result = result @ result @ square if bit == "1" else result @ result
    return result


def _matrix_norm(x: Tensor, order: Any, axis: Any, keepdims: bool) -> Tensor:
    rows, columns = axes = normalize_axis_tuple(axis, x.ndim)
    if order in (None, "fro", "f"):
        return vector_norm(x, axis=axes, keepdims=keepdims)
    if order in (1, -1, math.inf, -math.inf):
        values = vector_norm(x, axis=rows if abs(order) == 1 else columns, keepdims=True, ord=1)
    elif order in (2, -2, "nuc"):
        values = svdvals(manipulation.moveaxis(x, axes, (-2, -1)))
        values = manipulation.moveaxis(values[..., None], (-2, -1), axes)
    else:
        raise ValueError(f"norm: {order!r} is not an order of a matrix norm")
    if order == "nuc":
        return values.sum(axes, keepdims=keepdims)
    if order < 0:
        return values.min(axes, keepdims=keepdims)
    return values.max(axes, keepdims=keepdims, initial=0)


def matrix_norm(x: TensorLike, /, *, keepdims: bool = False, ord: Any = "fro") -> Tensor:
    """The norm of each matrix. `ord` is "fro", "nuc", or plus or minus 1, 2 or infinity."""
    return _matrix_norm(asarray(x), ord, (-2, -1), keepdims)


def norm(x: TensorLike, /, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    """A vector norm over one axis or a matrix norm over two, as `np.linalg.norm`.

    >>> tc.linalg.norm([[3.0, 0.0], [0.0, 4.0]]).item()
    5.0
    """
    if ord is None and type(axis) is not tuple:
        return vector_norm(x, axis=axis, keepdims=keepdims)
    x = asarray(x)
    axes = tuple(range(x.ndim)) if axis is None else axis if type(axis) is tuple else (axis,)
    if len(axes) == 2:
        return _matrix_norm(x, ord, axes, keepdims)
    if len(axes) != 1:
        raise ValueError(f"norm: axes {axes} of shape {x.shape} are neither one nor two")
    if isinstance(ord, str):
        raise ValueError(f"norm: {ord!r} is not an order of a vector norm")
    return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
