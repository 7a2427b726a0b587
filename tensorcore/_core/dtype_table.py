"""The 15 dtypes and their promotion. Pure Python, because the build reads it too."""

from functools import cache
from typing import NamedTuple


class DTypeInfo(NamedTuple):
    code: int  # the position in DTYPES and in the enum of dtypes.pxd
    name: str
    kind: str  # b, i, u, f or c, as NumPy
    itemsize: int  # 0 for a Python scalar
    ctype: str  # how an element lies in memory; declared in include/tensorcore/dtypes.hpp

    @property
    def is_half(self) -> bool:
        return self.kind == "f" and self.itemsize == 2


DTYPES = tuple(
    DTypeInfo(code, *row)
    for code, row in enumerate(
        [
            ("bool", "b", 1, "b8"),
            ("int8", "i", 1, "i8"),
            ("uint8", "u", 1, "u8"),
            ("int16", "i", 2, "i16"),
            ("uint16", "u", 2, "u16"),
            ("int32", "i", 4, "i32"),
            ("uint32", "u", 4, "u32"),
            ("int64", "i", 8, "i64"),
            ("uint64", "u", 8, "u64"),
            ("float16", "f", 2, "f16"),
            ("bfloat16", "f", 2, "bf16"),
            ("float32", "f", 4, "f32"),
            ("float64", "f", 8, "f64"),
            ("complex64", "c", 8, "c64"),
            ("complex128", "c", 16, "c128"),
        ]
    )
)
# Python's int, float and complex, which take the precision of the other operand.
WEAK = tuple(
    DTypeInfo(len(DTYPES) + position, name, name[0], 0, "")
    for position, name in enumerate(["int", "float", "complex"])
)
BY_NAME = {dtype.name: dtype for dtype in DTYPES}

_CATEGORY = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
_DEFAULTS = {"i": BY_NAME["int64"], "f": BY_NAME["float64"], "c": BY_NAME["complex128"]}


def of_kinds(kinds: str) -> tuple[DTypeInfo, ...]:
    return tuple(dtype for dtype in DTYPES if dtype.kind in kinds)


def real_part(dtype: DTypeInfo) -> DTypeInfo:
    return BY_NAME[f"float{dtype.itemsize * 4}"] if dtype.kind == "c" else dtype


def computed_in(dtype: DTypeInfo) -> DTypeInfo:
    return BY_NAME["float32"] if dtype.is_half else dtype


def casts_safely(source: DTypeInfo, target: DTypeInfo) -> bool:
    """NumPy's "safe" rule, which counts 64-bit integers as fitting float64."""
    if source == target or source.kind == "b":
        return True
    if _CATEGORY[source.kind] > _CATEGORY[target.kind] or (source.kind, target.kind) == ("i", "u"):
        return False
    source_size, target_size = real_part(source).itemsize, real_part(target).itemsize
    if target.kind in "fc" and target_size == 8:
        return True
    if target.kind == "c" and source.kind == "f":
        return target_size >= source_size
    return target_size > source_size


def casts_within_kind(source: DTypeInfo, target: DTypeInfo) -> bool:
    """NumPy's "same_kind" rule."""
    return "buifc".index(source.kind) <= "buifc".index(target.kind)


@cache
def promote(*dtypes: DTypeInfo) -> DTypeInfo:
    """The dtype that NumPy 2 gives to a mixture of operands."""
    strong = [dtype for dtype in dtypes if dtype not in WEAK]
    common = next(target for target in DTYPES if all(casts_safely(d, target) for d in strong))
    kind = max((dtype.kind for dtype in dtypes), key=_CATEGORY.__getitem__)
    if _CATEGORY[kind] <= _CATEGORY[common.kind]:
        return common
    if common.kind == "f":
        return promote(common, BY_NAME["complex64"])
    return _DEFAULTS[kind]
