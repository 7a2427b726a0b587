from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import Integers, TensorLike

def vector_norm(
    x: TensorLike, /, *, axis: Integers | None = None, keepdims: bool = False, ord: float = 2
) -> Tensor: ...
def count_nonzero(
    x: TensorLike, /, axis: Integers | None = None, *, keepdims: bool = False
) -> Tensor: ...
