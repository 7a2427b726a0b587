"""The reductions that a back end provides. Pure Python, because the build reads it too."""

from typing import NamedTuple

from tensorcore._core.dtype_table import BY_NAME, DTypeInfo, of_kinds


class Reducer(NamedTuple):
    kind: str  # a ReductionKind of program.pxd
    dtype: DTypeInfo  # of the elements, after conversion
    result: DTypeInfo  # before conversion to the output's dtype
    state: str  # its C++ type in include/tensorcore/reducers.hpp

    @property
    def name(self) -> str:
        return f"{self.kind.lower()}_{self.dtype.ctype}"


def _named(names: str) -> tuple[DTypeInfo, ...]:
    return tuple(BY_NAME[name] for name in names.split())


BOOL, INT64, FLOAT64, COMPLEX128 = _named("bool int64 float64 complex128")
_FLOATS = _named("float32 float64")
_ORDERED = (*of_kinds("biu"), *_FLOATS, *of_kinds("c"))

# Half precision arrives as float32, and complex sums and norms as their real parts.
# Integer sums and products wrap, so int64 serves for uint64 too.
REDUCERS = (
    *(Reducer("SUM", d, INT64, "Sum<i64>") for d in of_kinds("biu")),
    *(Reducer("SUM", d, FLOAT64, "Sum<f64>") for d in _FLOATS),
    *(Reducer("MEAN", d, FLOAT64, "Sum<f64>") for d in (*of_kinds("biu")[:7], *_FLOATS)),
    *(Reducer("PRODUCT", d, d, f"Product<{d.ctype}>") for d in (INT64, *_FLOATS, *of_kinds("c"))),
    *(Reducer("MINIMUM", d, d, f"Minimum<{d.ctype}>") for d in _ORDERED[1:]),
    *(Reducer("MAXIMUM", d, d, f"Maximum<{d.ctype}>") for d in _ORDERED[1:]),
    *(Reducer("ARGMIN", d, INT64, f"ArgMin<{d.ctype}>") for d in _ORDERED),
    *(Reducer("ARGMAX", d, INT64, f"ArgMax<{d.ctype}>") for d in _ORDERED),
    Reducer("ANY", BOOL, BOOL, "Maximum<b8>"),
    Reducer("ALL", BOOL, BOOL, "Minimum<b8>"),
    *(Reducer(kind, d, FLOAT64, "Moments") for kind in ("VARIANCE", "DEVIATION") for d in _FLOATS),
    *(Reducer("NORM", d, FLOAT64, "Squares") for d in _FLOATS),
)
