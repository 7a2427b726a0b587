from typing import SupportsIndex

from tensorcore._core.layout import Layout
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DeviceLike, DTypeLike, Integers, TensorLike

def asarray(
    x: TensorLike,
    /,
    dtype: DTypeLike = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    *,
    order: str | None = None,
) -> Tensor: ...
def array(
    x: TensorLike,
    /,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = True,
    order: str | None = None,
    ndmin: int = 0,
) -> Tensor: ...
def ascontiguousarray(x: TensorLike, /, dtype: DTypeLike = None) -> Tensor: ...
def asfortranarray(x: TensorLike, /, dtype: DTypeLike = None) -> Tensor: ...
def copy(x: TensorLike, /, order: str = "K") -> Tensor: ...
def astype(
    x: TensorLike,
    dtype: DTypeLike,
    /,
    order: str = "K",
    casting: str = "unsafe",
    *,
    copy: bool = True,
    device: DeviceLike | None = None,
) -> Tensor: ...
def to_device(x: TensorLike, device: DeviceLike, /, *, stream: object = None) -> Tensor: ...
def from_dlpack(
    x: TensorLike, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor: ...
def from_layout(data: TensorLike, layout: Layout) -> Tensor: ...
def empty(
    shape: Integers, dtype: DTypeLike = None, order: str = "C", *, device: DeviceLike | None = None
) -> Tensor: ...
def zeros(
    shape: Integers, dtype: DTypeLike = None, order: str = "C", *, device: DeviceLike | None = None
) -> Tensor: ...
def ones(
    shape: Integers, dtype: DTypeLike = None, order: str = "C", *, device: DeviceLike | None = None
) -> Tensor: ...
def full(
    shape: Integers,
    fill_value: TensorLike,
    dtype: DTypeLike = None,
    order: str = "C",
    *,
    device: DeviceLike | None = None,
) -> Tensor: ...
def empty_like(
    x: TensorLike,
    /,
    dtype: DTypeLike = None,
    order: str = "K",
    *,
    shape: Integers | None = None,
    device: DeviceLike | None = None,
) -> Tensor: ...
def zeros_like(
    x: TensorLike,
    /,
    dtype: DTypeLike = None,
    order: str = "K",
    *,
    shape: Integers | None = None,
    device: DeviceLike | None = None,
) -> Tensor: ...
def ones_like(
    x: TensorLike,
    /,
    dtype: DTypeLike = None,
    order: str = "K",
    *,
    shape: Integers | None = None,
    device: DeviceLike | None = None,
) -> Tensor: ...
def full_like(
    x: TensorLike,
    /,
    fill_value: TensorLike,
    dtype: DTypeLike = None,
    order: str = "K",
    *,
    shape: Integers | None = None,
    device: DeviceLike | None = None,
) -> Tensor: ...
def eye(
    n_rows: SupportsIndex,
    n_cols: SupportsIndex | None = None,
    /,
    k: SupportsIndex = 0,
    dtype: DTypeLike = None,
    order: str = "C",
    *,
    M: SupportsIndex | None = None,
    device: DeviceLike | None = None,
) -> Tensor: ...
