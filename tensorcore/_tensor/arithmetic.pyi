from typing import SupportsIndex, overload

from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

@overload
def where(condition: TensorLike, /) -> tuple[Tensor, ...]: ...
@overload
def where(condition: TensorLike, x1: TensorLike, x2: TensorLike, /) -> Tensor: ...
def numpy_where(*operands: TensorLike) -> Tensor | tuple[Tensor, ...]: ...
def promoting_clip(
    x: TensorLike, /, min: TensorLike = None, max: TensorLike = None, out: TensorLike = None
) -> Tensor: ...
def clip(
    x: TensorLike,
    /,
    min: TensorLike = None,
    max: TensorLike = None,
    out: TensorLike = None,
    *,
    a_min: TensorLike = None,
    a_max: TensorLike = None,
) -> Tensor: ...
def round(x: TensorLike, /, decimals: SupportsIndex = 0, out: TensorLike = None) -> Tensor: ...
def real(x: TensorLike, /) -> Tensor: ...
def imag(x: TensorLike, /) -> Tensor: ...
def isclose(
    a: TensorLike,
    b: TensorLike,
    rtol: TensorLike = 1e-5,
    atol: TensorLike = 1e-8,
    equal_nan: bool = False,
) -> Tensor: ...
def allclose(
    a: TensorLike,
    b: TensorLike,
    rtol: TensorLike = 1e-5,
    atol: TensorLike = 1e-8,
    equal_nan: bool = False,
) -> bool: ...
def array_equal(a1: TensorLike, a2: TensorLike, equal_nan: bool = False) -> bool: ...
