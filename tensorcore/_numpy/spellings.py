"""NumPy's names and arguments for what our functions do.

One that returns NotImplemented leaves the call to NumPy.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tensorcore import _dtype_functions, linalg
from tensorcore._fusion import fuse
from tensorcore._tensor import arithmetic, creation, elementwise, joining, manipulation, spacing
from tensorcore._tensor.tensor import Tensor

_NOT_GIVEN: Any = object()

# Descriptions


def shape(a: Tensor) -> tuple[int, ...]:
    return a.shape


def ndim(a: Tensor) -> int:
    return a.ndim


def size(a: Tensor, axis: Any = None) -> Any:
    if axis is None:
        return a.size
    return a.shape[axis] if type(axis) is int and -a.ndim <= axis < a.ndim else NotImplemented


def iscomplexobj(x: Tensor) -> bool:
    return x.dtype.kind == "c"


def isrealobj(x: Tensor) -> bool:
    return x.dtype.kind != "c"


def result_type(*arrays_and_dtypes: Any) -> Any:
    try:
        return _dtype_functions.result_type(*arrays_and_dtypes)
    except TypeError:  # an operand that NumPy may know, such as a Series
        return NotImplemented


def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    return np.can_cast(from_.dtype if isinstance(from_, Tensor) else from_, to, casting)


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Any:
    try:
        return arithmetic.array_equal(a1, a2, equal_nan)
    except ValueError:  # a ragged list equals nothing
        return False


def linspace(start: Any, stop: Any, /, num: Any = 50, endpoint: bool = True, **options: Any) -> Any:
    bounds = [bound for bound in (start, stop) if isinstance(bound, Tensor)]
    if any(bound.ndim for bound in bounds) or not bounds or options.keys() - {"dtype", "retstep"}:
        return NotImplemented
    return spacing.linspace(start, stop, num, endpoint, device=bounds[0].device, **options)


# Shapes


def fliplr(m: Tensor) -> Any:
    return m[:, ::-1] if m.ndim > 1 else NotImplemented


def flipud(m: Tensor) -> Any:
    return m[::-1] if m.ndim > 0 else NotImplemented


def rot90(m: Tensor, k: int = 1, axes: Any = (0, 1)) -> Any:
    if len(axes) != 2 or not isinstance(k, int):
        return NotImplemented
    first, second = axes
    flipped = manipulation.flip(m, (first, second))  # which checks the axes
    if k % 2 == 0:
        return flipped if k % 4 else m[...]
    return manipulation.flip(m, second if k % 4 == 1 else first).swapaxes(first, second)


def hsplit(ary: Any, indices_or_sections: Any) -> Any:
    return joining.split(ary, indices_or_sections, 1 if np.ndim(ary) > 1 else 0)


def vsplit(ary: Any, indices_or_sections: Any) -> Any:
    return joining.split(ary, indices_or_sections) if np.ndim(ary) > 1 else NotImplemented


# Writing


def copyto(dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> Any:
    if not isinstance(dst, Tensor):
        return NotImplemented
    is_number = type(src) in (bool, int, float, complex)
    dtype = _dtype_functions.result_type(dst, src) if is_number else creation.asarray(src).dtype
    is_plain = dtype is dst.dtype and casting == "same_kind"
    if not (is_plain or _dtype_functions.can_cast(dtype, dst.dtype, casting)):
        raise TypeError(f"copyto: cannot cast {dtype} to {dst.dtype} under the rule {casting!r}")
    if where is True:
        dst[...] = src
    else:
        source = creation.asarray(src, dst.dtype, dst.device if is_number else None)
        mask = creation.asarray(where, device=None if isinstance(where, Tensor) else dst.device)
        if mask.dtype != bool:
            return NotImplemented
        dst[...] = arithmetic.where(mask, source, dst)
    return None


def fill_diagonal(a: Any, val: Any, wrap: bool = False) -> Any:
    if wrap or a.ndim != 2 or not (a.layout.is_c_contiguous and a.size):
        return NotImplemented
    if not isinstance(val, (int, float, complex)) and np.ndim(val):
        return NotImplemented
    width = a.shape[1]
    a.reshape(-1)[: width * width : width + 1] = val
    return None


# Element-wise functions


def clip(
    a: Any,
    a_min: Any = _NOT_GIVEN,
    a_max: Any = _NOT_GIVEN,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Any:
    if a_min is _NOT_GIVEN and a_max is _NOT_GIVEN:
        return arithmetic.promoting_clip(a, min, max, out)
    if a_min is _NOT_GIVEN or a_max is _NOT_GIVEN or min is not None or max is not None:
        return NotImplemented
    return arithmetic.promoting_clip(a, a_min, a_max, out)


def _on_floats(function: Callable[..., Tensor], *more: float) -> Callable[..., Any]:
    def native(x: Any, /, out: Any = None) -> Any:
        is_float = isinstance(x, Tensor) and x.dtype.char in "fd"
        return function(x, *more, out) if is_float else NotImplemented

    return native


fabs = _on_floats(elementwise.abs)
radians = _on_floats(elementwise.multiply, math.pi / 180)
degrees = _on_floats(elementwise.multiply, 180 / math.pi)


def divide_with_remainder(x1: Any, x2: Any, /) -> tuple[Tensor, Tensor]:
    return elementwise.floor_divide(x1, x2), elementwise.remainder(x1, x2)


def angle(z: Tensor, deg: bool = False) -> Any:
    if z.dtype.kind != "c":
        return NotImplemented
    result = elementwise.atan2(z.imag, z.real)
    return result * (180 / math.pi) if deg else result


@fuse
def nan_to_num(
    x: Tensor, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    are_numbers = all(
        value is None or type(value) in (int, float) for value in (nan, posinf, neginf)
    )
    if x.dtype.kind != "f" or x.ndim == 0 or copy is not True or not are_numbers:
        return NotImplemented
    largest = _dtype_functions.finfo(x).max
    result = arithmetic.where(elementwise.isnan(x), nan, arithmetic.clip(x, -largest, largest))
    for infinity, value in (math.inf, posinf), (-math.inf, neginf):
        if value is not None:
            result = arithmetic.where(x == infinity, value, result)
    return result


@fuse
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    choices = [*choicelist, default]
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        return NotImplemented
    if not all(isinstance(each, Tensor) and each.dtype == bool for each in condlist):
        return NotImplemented
    if not all(isinstance(each, (Tensor, np.ndarray, np.generic, int, float)) for each in choices):
        return NotImplemented
    result = creation.asarray(default, _dtype_functions.result_type(*choices), condlist[0].device)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = arithmetic.where(condition, choice, result)
    return result


@fuse
def polyval(p: Any, x: Any) -> Any:
    if not (isinstance(x, Tensor) or type(x) is np.ndarray) or isinstance(p, np.poly1d):
        return NotImplemented
    x = creation.asarray(x)
    result = creation.zeros_like(x)
    for coefficient in creation.asarray(p):
        result = result * x + coefficient
    return result


# Products


def cross(a: Any, b: Any, *, axis: int = -1) -> Any:
    a, b = creation.asarray(a), creation.asarray(b)
    if not (a.ndim and b.ndim and a.shape[-1] == b.shape[-1] == 3 and axis == -1):
        return NotImplemented
    return linalg.cross(a, b)


def kron(a: Any, b: Any) -> Any:
    a, b = creation.asarray(a), creation.asarray(b)
    if a.ndim != 2 or b.ndim != 2:
        return NotImplemented
    blocks = elementwise.multiply(a[:, None, :, None], b[:, None, :], order="C")
    return blocks.reshape(a.shape[0] * b.shape[0], a.shape[1] * b.shape[1])


# ufunc.reduce, whose axis is the first by default


def reducing(function: Callable[..., Tensor], takes_dtype: bool) -> Callable[..., Any]:
    def reduce(
        array: Any,
        /,
        axis: Any = 0,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = _NOT_GIVEN,
        where: Any = True,
    ) -> Any:
        options = {} if initial is _NOT_GIVEN else {"initial": initial}
        if initial is None or (options and function.__name__ in ("any", "all")):
            return NotImplemented
        if takes_dtype:
            return function(array, axis, dtype, out, keepdims, where=where, **options)
        if dtype is not None:
            return NotImplemented
        return function(array, axis, out, keepdims, where=where, **options)

    return reduce


# What `like=` reaches


def asarray(
    a: Any, dtype: Any = None, order: Any = None, *, device: Any, copy: Any = None
) -> Tensor:
    return creation.asarray(a, dtype, device, copy, order=order)


def arange(*bounds: Any, dtype: Any = None, device: Any) -> Any:
    if not 1 <= len(bounds) <= 3:
        return NotImplemented
    return spacing.arange(*bounds, dtype=dtype, device=device)  # type: ignore[misc]
