from typing import SupportsIndex, overload

from tensorcore._tensor.tensor import Tensor

class Scalar(Tensor):
    def __hash__(self) -> int: ...
    @overload
    def __round__(self, ndigits: None = None) -> int: ...
    @overload
    def __round__(self, ndigits: SupportsIndex) -> Scalar: ...
