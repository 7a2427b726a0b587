from typing import SupportsIndex

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DTypeLike, TensorLike

def cumulative_sum(
    x: TensorLike,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
    include_initial: bool = False,
) -> Tensor: ...
def cumulative_prod(
    x: TensorLike,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
    include_initial: bool = False,
) -> Tensor: ...
def cumsum(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
) -> Tensor: ...
def cumprod(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike = None,
    out: TensorLike = None,
) -> Tensor: ...
def add_accumulate(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = 0,
    dtype: DTypeLike = None,
    out: TensorLike = None,
) -> Tensor: ...
def multiply_accumulate(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = 0,
    dtype: DTypeLike = None,
    out: TensorLike = None,
) -> Tensor: ...
def minimum_accumulate(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = 0,
    dtype: DTypeLike = None,
    out: TensorLike = None,
) -> Tensor: ...
def maximum_accumulate(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = 0,
    dtype: DTypeLike = None,
    out: TensorLike = None,
) -> Tensor: ...
