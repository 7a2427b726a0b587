from typing import Literal, SupportsIndex, overload

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DeviceLike, DTypeLike, TensorLike

def arange(
    start: TensorLike = None,
    stop: TensorLike = None,
    step: TensorLike = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
) -> Tensor: ...
@overload
def linspace(
    start: TensorLike,
    stop: TensorLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike = None,
    axis: SupportsIndex = 0,
    *,
    device: DeviceLike | None = None,
) -> Tensor: ...
@overload
def linspace(
    start: TensorLike,
    stop: TensorLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    *,
    retstep: Literal[True],
    dtype: DTypeLike = None,
    axis: SupportsIndex = 0,
    device: DeviceLike | None = None,
) -> tuple[Tensor, Tensor]: ...
