from typing import Any, SupportsIndex, final

from tensorcore._core.device import Device
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DeviceLike, DTypeLike, Integers, TensorLike

@final
class Generator:
    state: tuple[int, int]
    def __new__(cls, seed: Any = None, device: DeviceLike | None = None) -> Generator: ...
    @property
    def device(self) -> Device: ...
    def spawn(self, n_children: SupportsIndex) -> list[Generator]: ...
    def random(
        self, size: Integers | None = None, dtype: DTypeLike = None, out: Any = None
    ) -> Tensor: ...
    def uniform(
        self,
        low: TensorLike = 0.0,
        high: TensorLike = 1.0,
        size: Integers | None = None,
        *,
        dtype: DTypeLike = None,
        out: Any = None,
    ) -> Tensor: ...
    def standard_normal(
        self, size: Integers | None = None, dtype: DTypeLike = None, out: Any = None
    ) -> Tensor: ...
    def normal(
        self,
        loc: TensorLike = 0.0,
        scale: TensorLike = 1.0,
        size: Integers | None = None,
        *,
        dtype: DTypeLike = None,
        out: Any = None,
    ) -> Tensor: ...
    def integers(
        self,
        low: TensorLike,
        high: TensorLike = None,
        size: Integers | None = None,
        dtype: DTypeLike = None,
        endpoint: bool = False,
        *,
        out: Any = None,
    ) -> Tensor: ...
    def permutation(self, x: TensorLike, axis: SupportsIndex = 0) -> Tensor: ...
    def shuffle(self, x: Any, axis: SupportsIndex = 0) -> None: ...

def fill_random(
    x: Tensor, /, low: TensorLike = -1.0, high: TensorLike = 1.0, *, rng: Any = None
) -> None: ...
