"""Questions about dtypes."""

from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from tensorcore._core import dtype_table
from tensorcore._core.dtype_table import DTypeInfo
from tensorcore._core.dtypes import as_dtype
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DTypeLike, TensorLike

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
_NUMBERS: dict[type, DTypeInfo] = {
    bool: dtype_table.BY_NAME["bool"],
    **dict(zip((int, float, complex), dtype_table.WEAK, strict=True)),
}


class FloatInfo(NamedTuple):
    """The limits of a floating dtype, as Python numbers."""

    dtype: np.dtype[Any]
    bits: int
    eps: float
    epsneg: float
    max: float
    min: float
    resolution: float
    smallest_normal: float
    smallest_subnormal: float
    tiny: float
    precision: int
    nmant: int
    nexp: int
    minexp: int
    maxexp: int


def _dtype_of(value: TensorLike) -> np.dtype[Any]:
    if isinstance(value, Tensor):
        return value.dtype
    return as_dtype(value.dtype if isinstance(value, (np.ndarray, np.generic)) else value)


@cache
def _info_of(dtype: np.dtype[Any]) -> DTypeInfo:
    return dtype_table.BY_NAME[dtype.name]


@cache
def _float_info(dtype: np.dtype[Any]) -> FloatInfo:
    if _info_of(dtype).kind not in "fc":
        raise ValueError(f"finfo: {dtype} is not a floating dtype")
    limits = import_module("ml_dtypes" if dtype.name == "bfloat16" else "numpy").finfo(dtype)
    values = [getattr(limits, name) for name in FloatInfo._fields[1:]]
    numbers = [value if isinstance(value, int) else float(value) for value in values]
    return FloatInfo._make([limits.dtype, *numbers])


@lru_cache(1024, typed=True)  # a dtype equals the Python type that names it
def _promoted(*kinds: np.dtype[Any] | type) -> np.dtype[Any]:
    infos = {_NUMBERS[kind] if isinstance(kind, type) else _info_of(kind) for kind in kinds}
    return as_dtype(dtype_table.promote(*sorted(infos)).name)


def finfo(dtype: DTypeLike, /) -> FloatInfo:
    """The limits of a floating dtype or tensor; for a complex one, those of its parts."""
    return _float_info(_dtype_of(dtype))


def iinfo(dtype: DTypeLike, /) -> "np.iinfo[Any]":
    """The limits of an integer dtype or tensor."""
    return np.iinfo(_dtype_of(dtype))


def isdtype(dtype: DTypeLike, kind: DTypeLike) -> bool:
    """Whether a dtype is of a kind: a dtype, a name such as "integral", or a tuple of those."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return as_dtype(dtype) == as_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: kind {kind!r} is none of {', '.join(map(repr, _KINDS))}")
    return _info_of(as_dtype(dtype)).kind in _KINDS[kind]


def can_cast(from_: DTypeLike, to: DTypeLike, /, casting: str = "safe") -> bool:
    """Whether a dtype or tensor may become another dtype under one of NumPy's rules."""
    source, target = _info_of(_dtype_of(from_)), _info_of(as_dtype(to))
    if casting == "safe":
        return dtype_table.casts_safely(source, target)
    if casting == "same_kind":
        return dtype_table.casts_within_kind(source, target)
    if casting not in ("no", "equiv", "unsafe"):
        raise ValueError(f"can_cast: {casting!r} is not a casting rule")
    return casting == "unsafe" or source == target


def result_type(*arrays_and_dtypes: TensorLike) -> np.dtype[Any]:
    """The dtype that tensors, dtypes and Python numbers promote to.

    >>> tc.result_type(tc.int8, tc.ones(2, tc.float32), 1.0)
    dtype('float32')
    """
    if not arrays_and_dtypes:
        raise ValueError("result_type: needs at least one tensor or dtype")
    kinds: list[Any] = [
        type(each) if type(each) in _NUMBERS else _dtype_of(each) for each in arrays_and_dtypes
    ]
    return _promoted(*kinds)
