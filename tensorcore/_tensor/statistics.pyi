from typing import SupportsIndex

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DTypeLike, Integers, TensorLike

def sum(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
    keepdims: bool = False,
    initial: TensorLike = None,
    where: TensorLike = True,
) -> Tensor: ...
def prod(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
    keepdims: bool = False,
    initial: TensorLike = None,
    where: TensorLike = True,
) -> Tensor: ...
def min(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    out: TensorLike = None,
    keepdims: bool = False,
    initial: TensorLike = None,
    where: TensorLike = True,
) -> Tensor: ...
def max(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    out: TensorLike = None,
    keepdims: bool = False,
    initial: TensorLike = None,
    where: TensorLike = True,
) -> Tensor: ...
def any(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    out: TensorLike = None,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
) -> Tensor: ...
def all(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    out: TensorLike = None,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
) -> Tensor: ...
def argmin(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = None,
    out: TensorLike = None,
    *,
    keepdims: bool = False,
) -> Tensor: ...
def argmax(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = None,
    out: TensorLike = None,
    *,
    keepdims: bool = False,
) -> Tensor: ...
def mean(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
) -> Tensor: ...
def var(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
    mean: TensorLike = None,
    correction: float | None = None,
) -> Tensor: ...
def std(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
    mean: TensorLike = None,
    correction: float | None = None,
) -> Tensor: ...
def numpy_var(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
    mean: TensorLike = None,
    correction: float | None = None,
) -> Tensor: ...
def numpy_std(
    x: TensorLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
    mean: TensorLike = None,
    correction: float | None = None,
) -> Tensor: ...
