"""Broadcasting several tensors at once, coordinate grids, and diagonals."""

import operator
from typing import Any, SupportsIndex

from tensorcore._core.layout import Layout
from tensorcore._tensor.creation import asarray, zeros
from tensorcore._tensor.manipulation import broadcast_to, diagonal
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DTypeLike, Integers, TensorLike


def broadcast_shapes(*shapes: Integers) -> tuple[int, ...]:
    """The shape that all these broadcast to.

    >>> tc.broadcast_shapes((3, 1), (4,))
    (3, 4)
    """
    result: tuple[int, ...] = ()
    for given in shapes:
        shape = Layout(given).shape
        if shape == result:
            continue
        longer, shorter = (shape, result) if len(shape) > len(result) else (result, shape)
        lengths = list(longer)
        for axis, length in enumerate(shorter, -len(shorter)):
            if lengths[axis] == 1:
                lengths[axis] = length
            elif length != 1 and length != lengths[axis]:
                raise ValueError(f"broadcast_shapes: shapes {result} and {shape} do not broadcast")
        result = tuple(lengths)
    return result


def broadcast_arrays(*arrays: TensorLike) -> tuple[Tensor, ...]:
    """The tensors under their common shape. Those that it changes become read-only views."""
    tensors = [asarray(x) for x in arrays]
    shapes = {x.shape for x in tensors}
    if len(shapes) < 2:
        return tuple(tensors)
    shape = broadcast_shapes(*shapes)
    return tuple([x if x.shape == shape else broadcast_to(x, shape) for x in tensors])


def meshgrid(
    *arrays: TensorLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Tensor, ...]:
    """One coordinate tensor for each vector. "xy" swaps the first two axes, and "ij" does not."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    grids = tuple(
        asarray(x).reshape([-1 if axis == own else 1 for axis in range(len(arrays))])
        for x, own in zip(arrays, axes, strict=True)
    )
    if not sparse:
        grids = broadcast_arrays(*grids)
    return tuple(grid.copy() for grid in grids) if copy else grids


def diag(x: TensorLike, /, k: SupportsIndex = 0) -> Tensor:
    """A matrix's diagonal k, as a read-only view; or a matrix with a vector on that diagonal."""
    x, k = asarray(x), operator.index(k)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag: shape {x.shape} is neither a vector nor a matrix")
    length = x.size + abs(k)
    matrix = zeros((length, length), x.dtype, device=x.device)
    first = k if k >= 0 else -k * length
    matrix.reshape(-1)[first :: length + 1][: x.size] = x
    return matrix


def trace(
    x: TensorLike,
    /,
    offset: SupportsIndex = 0,
    axis1: SupportsIndex = 0,
    axis2: SupportsIndex = 1,
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> Tensor:
    """The sum along a diagonal across two axes."""
    return diagonal(x, offset, axis1, axis2).sum(-1, dtype, out)
