from typing import Literal, SupportsIndex

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

def take(
    x: TensorLike,
    /,
    indices: TensorLike,
    axis: SupportsIndex | None = None,
    out: TensorLike = None,
    mode: Literal["raise", "wrap", "clip"] = "raise",
) -> Tensor: ...
def take_along_axis(
    x: TensorLike, indices: TensorLike, /, axis: SupportsIndex | None = -1
) -> Tensor: ...
def put_along_axis(
    x: TensorLike, /, indices: TensorLike, values: TensorLike, axis: SupportsIndex | None
) -> None: ...
def nonzero(x: TensorLike, /) -> tuple[Tensor, ...]: ...
def flatnonzero(x: TensorLike, /) -> Tensor: ...
def argwhere(x: TensorLike, /) -> Tensor: ...
def compress(
    condition: TensorLike,
    x: TensorLike,
    /,
    axis: SupportsIndex | None = None,
    out: TensorLike = None,
) -> Tensor: ...
def compress_method(
    x: TensorLike,
    /,
    condition: TensorLike,
    axis: SupportsIndex | None = None,
    out: TensorLike = None,
) -> Tensor: ...
def repeat(x: TensorLike, /, repeats: TensorLike, axis: SupportsIndex | None = None) -> Tensor: ...
def bincount(
    x: TensorLike, /, weights: TensorLike = None, minlength: SupportsIndex = 0
) -> Tensor: ...
