from typing import Literal, SupportsIndex

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

def sort(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Tensor: ...
def sort_in_place(
    x: TensorLike,
    /,
    axis: SupportsIndex = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> None: ...
def argsort(
    x: TensorLike,
    /,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Tensor: ...
def searchsorted(
    x1: TensorLike,
    x2: TensorLike,
    /,
    side: Literal["left", "right"] = "left",
    sorter: TensorLike = None,
) -> Tensor: ...
