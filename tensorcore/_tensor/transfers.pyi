from typing import Any

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

def copy_from(self: Tensor, src: TensorLike, *, blocking: bool = True) -> Any: ...
def copy_to(self: Tensor, dst: TensorLike, *, blocking: bool = True) -> Any: ...
