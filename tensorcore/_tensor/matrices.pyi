from typing import final

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

@final
class Routine:
    def __new__(
        cls, name: str, signature: str, types: str, nanoseconds: float, *, is_ours: bool = False
    ) -> Routine: ...
    def __call__(self, *inputs: TensorLike) -> list[Tensor] | None: ...
