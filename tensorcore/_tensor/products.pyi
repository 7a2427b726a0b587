from typing import Any, SupportsIndex

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DTypeLike, Integers, TensorLike

def matmul(
    x1: TensorLike,
    x2: TensorLike,
    /,
    out: Any = None,
    *,
    dtype: DTypeLike = None,
    casting: str | None = None,
) -> Tensor: ...

matvec = matmul
vecmat = matmul

def vecdot(
    x1: TensorLike,
    x2: TensorLike,
    /,
    out: Any = None,
    *,
    axis: SupportsIndex = -1,
    dtype: DTypeLike = None,
    casting: str | None = None,
) -> Tensor: ...
def vdot(a: TensorLike, b: TensorLike, /) -> Tensor: ...
def dot(a: TensorLike, b: TensorLike, out: Any = None) -> Tensor: ...
def inner(a: TensorLike, b: TensorLike, /) -> Tensor: ...
def outer(a: TensorLike, b: TensorLike, out: Any = None) -> Tensor: ...
def tensordot(
    x1: TensorLike, x2: TensorLike, /, axes: SupportsIndex | tuple[Integers, Integers] = 2
) -> Tensor: ...
