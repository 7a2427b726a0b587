from typing import Protocol, TypeVar, overload

from tensorcore._tensor.tensor import ReadOnlyTensor
from tensorcore._typing import DeviceLike, DTypeLike

_V_co = TypeVar("_V_co", covariant=True)

class _HasReadOnlyView(Protocol[_V_co]):
    def get_read_only_view(self) -> _V_co: ...

@overload
def as_read_only_tensor(x: _HasReadOnlyView[_V_co]) -> _V_co: ...  # type: ignore[overload-overlap]
@overload
def as_read_only_tensor(
    x: object, *, dtype: DTypeLike = None, device: DeviceLike | None = None
) -> ReadOnlyTensor: ...
@overload
def read_only_tensor(x: _HasReadOnlyView[_V_co]) -> _V_co: ...  # type: ignore[overload-overlap]
@overload
def read_only_tensor(
    x: object, *, dtype: DTypeLike = None, device: DeviceLike | None = None
) -> ReadOnlyTensor: ...
