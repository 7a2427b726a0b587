from typing import SupportsIndex

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

FFT: int
IFFT: int
IRFFT: int
RFFT: int

def transform(
    name: str,
    kind: int,
    x: TensorLike,
    n: SupportsIndex | None,
    axis: SupportsIndex,
    norm: str | None,
) -> Tensor: ...
