from typing import SupportsIndex

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import Integers, TensorLike

def roll(x: TensorLike, /, shift: Integers, axis: Integers | None = None) -> Tensor: ...
def tile(x: TensorLike, /, reps: Integers) -> Tensor: ...
def diff(
    x: TensorLike,
    /,
    n: SupportsIndex = 1,
    axis: SupportsIndex = -1,
    prepend: TensorLike | None = None,
    append: TensorLike | None = None,
) -> Tensor: ...
def tril(x: TensorLike, /, k: SupportsIndex = 0) -> Tensor: ...
def triu(x: TensorLike, /, k: SupportsIndex = 0) -> Tensor: ...
def sliding_window_view(
    x: TensorLike, /, window_shape: Integers, axis: Integers | None = None
) -> Tensor: ...
