"""Every element-wise operation, one row each. Pure Python, because the build reads it too.

A row's formula is the function of the same name in include/tensorcore/formulas.hpp. Its CPU loops,
CUDA kernels, public function, type stub, NumPy dispatch and tests follow from the row.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from tensorcore._core.dtype_table import (
    BY_NAME,
    WEAK,
    DTypeInfo,
    casts_safely,
    computed_in,
    of_kinds,
    promote,
    real_part,
)

BOOL, INT64, UINT64, FLOAT64 = (BY_NAME[name] for name in ("bool", "int64", "uint64", "float64"))
FLOAT32 = BY_NAME["float32"]

# A signature is written with one letter per operand, then the result's.
_LETTERS: dict[str, Callable[[DTypeInfo], DTypeInfo]] = {
    "T": lambda dtype: dtype,
    "R": real_part,
    "B": lambda _: BOOL,
}


class Op(NamedTuple):
    name: str
    signature: str
    kinds: str  # the kinds of dtype that T may be; other inputs are promoted to one of them
    doc: str
    numpy: str | None = ""  # NumPy's ufunc, where its name differs; None if there is none
    cost: int = 1  # time per real element, roughly, in additions
    libm: str = ""  # the C function whose vector form the CPU calls for real floats
    borrows_complex: bool = False  # the CPU runs NumPy's loop for complex dtypes
    public: bool = True  # False: reached only through another function
    signals: bool = False  # can raise a floating-point exception
    rejects_bool: bool = False
    compares: bool = False  # exact between any two integers
    on_bits: bool = False  # half precision is not widened to float32

    @property
    def arity(self) -> int:
        return self.signature.index(">")

    @property
    def operand_names(self) -> list[str]:
        return ["x"] if self.arity == 1 else [f"x{k + 1}" for k in range(self.arity)]

    @property
    def ufunc(self) -> str | None:
        return self.name if self.numpy == "" else self.numpy


class Loop(NamedTuple):
    """An operation at one signature: what a back end has a kernel for."""

    op: Op
    inputs: tuple[DTypeInfo, ...]
    result: DTypeInfo

    @property
    def name(self) -> str:
        return "_".join([self.op.name, *(dtype.ctype for dtype in self.inputs)])

    @property
    def cost(self) -> int:
        """As Op.cost, allowing for the dtypes that have no quick vector form."""
        dtype = self.inputs[-1]
        if dtype.kind == "c" and self.op.borrows_complex:
            return 100
        if dtype.kind == "c" and self.op.name in ("divide", "reciprocal", "abs", "sign"):
            return 3
        return self.op.cost * (3 if dtype.kind in "iu" else 1) if self.op.cost > 3 else self.op.cost

    @property
    def widened(self) -> "Loop":
        """The loop that does the arithmetic: float32's in the case of half precision."""
        if self.op.on_bits:
            return self
        return Loop(self.op, tuple(map(computed_in, self.inputs)), computed_in(self.result))


def _libm(name: str, doc: str, numpy: str | None = "", cost: int = 4, kinds: str = "fc") -> Op:
    return Op(name, "T>T", kinds, doc, numpy, cost, name, borrows_complex=True, signals=True)


def _comparison(name: str, symbol: str) -> Op:
    return Op(name, "TT>B", "biufc", f"Whether x1 {symbol} x2.", compares=True)


# fmt: off
OPS = (
    Op("copy", "T>T", "biufc", "x itself.", None, public=False, on_bits=True),
    # Arithmetic
    Op("add", "TT>T", "biufc", "x1 + x2.", signals=True),
    Op("subtract", "TT>T", "iufc", "x1 - x2.", signals=True, rejects_bool=True),
    Op("multiply", "TT>T", "biufc", "x1 * x2.", signals=True),
    Op("divide", "TT>T", "fc", "x1 / x2.", signals=True),
    Op("floor_divide", "TT>T", "iuf", "x1 / x2, rounded down.", cost=4, signals=True),
    Op("remainder", "TT>T", "iuf", "x1 modulo x2, with the sign of x2.", cost=4, signals=True),
    Op("fmod", "TT>T", "iuf", "x1 modulo x2, with the sign of x1.", cost=4, signals=True),
    Op("pow", "TT>T", "iufc", "x1 to the power x2.", "power", 10, "pow", True, signals=True),
    Op("negative", "T>T", "iufc", "-x.", rejects_bool=True, on_bits=True),
    Op("positive", "T>T", "iufc", "+x.", rejects_bool=True, on_bits=True),
    Op("abs", "T>R", "biufc", "The magnitude of x.", "absolute", on_bits=True),
    Op("sign", "T>T", "iufc", "x divided by its magnitude, or 0.", rejects_bool=True),
    Op("conj", "T>T", "iufc", "The complex conjugate of x.", "conjugate"),
    Op("square", "T>T", "iufc", "x * x.", signals=True),
    Op("reciprocal", "T>T", "iufc", "1 / x.", cost=2, signals=True),
    Op("sqrt", "T>T", "fc", "The square root of x.", cost=2, borrows_complex=True, signals=True),
    Op("cube", "T>T", "iufc", "x ** 3.", None, public=False),
    Op("fourth_power", "T>T", "iuf", "x ** 4.", None, public=False),
    Op("half_power", "T>T", "f", "x ** 0.5.", None, cost=2, public=False),
    Op("progression", "TTTT>T", "iufc", "(x1 + x2) * x3 + x4.", None, public=False),
    Op("quantize", "TTT>T", "f", "rint(x1 / x2) + x3.", None, cost=3, public=False),
    Op("dequantize", "TTT>T", "f", "(x1 - x3) * x2.", None, public=False),
    # Rounding and the parts of a float
    Op("ceil", "T>T", "biuf", "x rounded up."),
    Op("floor", "T>T", "biuf", "x rounded down."),
    Op("trunc", "T>T", "biuf", "x rounded towards zero."),
    Op("rint", "T>T", "fc", "x rounded to the nearest integer, ties to even."),
    Op("copysign", "TT>T", "f", "The magnitude of x1 with the sign of x2.", on_bits=True),
    Op("nextafter", "TT>T", "f", "The next float after x1 towards x2.", cost=2, on_bits=True),
    Op("signbit", "T>B", "f", "Whether the sign bit of x is set."),
    Op("isfinite", "T>B", "biufc", "Whether x is neither infinite nor NaN."),
    Op("isinf", "T>B", "biufc", "Whether x is infinite."),
    Op("isnan", "T>B", "biufc", "Whether x is NaN."),
    # Exponentials and logarithms
    _libm("exp", "e to the power x.", cost=3),
    _libm("exp2", "2 to the power x.", cost=3),
    # NumPy's complex loop misses the standard's special values.
    _libm("expm1", "exp(x) - 1, accurate near zero.")._replace(borrows_complex=False),
    _libm("log", "The natural logarithm of x.", cost=3),
    _libm("log1p", "log(1 + x), accurate near zero."),
    _libm("log2", "The base-2 logarithm of x.", cost=3),
    _libm("log10", "The base-10 logarithm of x.", cost=3),
    _libm("cbrt", "The cube root of x.", kinds="f"),
    _libm("erf", "The error function of x.", None, kinds="f"),
    Op("logaddexp", "TT>T", "f", "log(exp(x1) + exp(x2)).", cost=8, signals=True),
    # Trigonometry
    _libm("sin", "The sine of x.", cost=3),
    _libm("cos", "The cosine of x.", cost=3),
    _libm("tan", "The tangent of x."),
    _libm("asin", "The inverse sine of x.", "arcsin"),
    _libm("acos", "The inverse cosine of x.", "arccos"),
    _libm("atan", "The inverse tangent of x.", "arctan"),
    _libm("sinh", "The hyperbolic sine of x."),
    _libm("cosh", "The hyperbolic cosine of x."),
    _libm("tanh", "The hyperbolic tangent of x.", cost=3),
    _libm("asinh", "The inverse hyperbolic sine of x.", "arcsinh", 6),
    _libm("acosh", "The inverse hyperbolic cosine of x.", "arccosh", 6),
    _libm("atanh", "The inverse hyperbolic tangent of x.", "arctanh", 6),
    Op("atan2", "TT>T", "f", "The angle of the point (x2, x1).", "arctan2", 6, "atan2",
       signals=True),
    Op("hypot", "TT>T", "f", "sqrt(x1**2 + x2**2), without overflow.", cost=3, signals=True),
    # Comparison and choice
    _comparison("equal", "=="),
    _comparison("not_equal", "!="),
    _comparison("less", "<"),
    _comparison("less_equal", "<="),
    _comparison("greater", ">"),
    _comparison("greater_equal", ">="),
    Op("maximum", "TT>T", "biufc", "The greater of x1 and x2; NaN if either is."),
    Op("minimum", "TT>T", "biufc", "The lesser of x1 and x2; NaN if either is."),
    Op("fmax", "TT>T", "biufc", "The greater of x1 and x2, ignoring NaN."),
    Op("fmin", "TT>T", "biufc", "The lesser of x1 and x2, ignoring NaN."),
    Op("where", "BTT>T", "biufc", "x2 where x1 is true, else x3.", None, public=False,
       on_bits=True),
    Op("clip", "TTT>T", "biufc", "x1 limited to [x2, x3].", None, public=False),
    Op("isclose", "TTRR>B", "fc", "Whether |x1 - x2| <= x4 + x3 * |x2|.", None, 2, public=False),
    Op("isclose_or_nan", "TTRR>B", "fc", "isclose, or both NaN.", None, 2, public=False),
    # Logic and bits
    Op("logical_and", "BB>B", "b", "Whether x1 and x2 are both true."),
    Op("logical_or", "BB>B", "b", "Whether x1 or x2 is true."),
    Op("logical_xor", "BB>B", "b", "Whether exactly one of x1 and x2 is true."),
    Op("logical_not", "B>B", "b", "Whether x is false."),
    Op("bitwise_and", "TT>T", "biu", "x1 & x2."),
    Op("bitwise_or", "TT>T", "biu", "x1 | x2."),
    Op("bitwise_xor", "TT>T", "biu", "x1 ^ x2."),
    Op("bitwise_invert", "T>T", "biu", "~x.", "invert"),
    Op("bitwise_left_shift", "TT>T", "iu", "x1 << x2.", "left_shift"),
    Op("bitwise_right_shift", "TT>T", "iu", "x1 >> x2.", "right_shift"),
)
# fmt: on

INTEGER_DIVISIONS = ("floor_divide", "remainder", "fmod")


def _loops_of(op: Op) -> list[Loop]:
    inputs, result = op.signature.split(">")
    loops = [
        Loop(op, tuple(_LETTERS[letter](dtype) for letter in inputs), _LETTERS[result](dtype))
        for dtype in of_kinds(op.kinds)
    ]
    if op.compares:
        loops += [Loop(op, (INT64, UINT64), BOOL), Loop(op, (UINT64, INT64), BOOL)]
    if op.name == "dequantize":  # reading bytes directly saves the pass that would convert them
        loops += [Loop(op, (BY_NAME[x], FLOAT32, FLOAT32), FLOAT32) for x in ("int8", "uint8")]
    return loops


# A loop's position here is its number in programs and in the back ends' kernel tables.
LOOPS = tuple(loop for op in OPS for loop in _loops_of(op))


@cache
def resolve(op: Op, operands: tuple[DTypeInfo, ...]) -> Loop:
    """The loop that NumPy would choose for these operands; TypeError if there is none."""
    loops = _loops_of(op)
    if op.name == "dequantize" and (exact := [x for x in loops if x.inputs == operands]):
        return exact[0]
    promoted = [dtype for k, dtype in enumerate(operands) if op.signature[k] == "T"]
    if not promoted:
        return loops[0]
    common = promote(*promoted)
    kinds = {dtype.kind for dtype in promoted}
    if op.compares and common == FLOAT64 and kinds == {"i", "u"}:
        return Loop(op, tuple(INT64 if d.kind == "i" else UINT64 for d in promoted), BOOL)
    if op.name in ("divide", "isclose", "isclose_or_nan") and common.kind in "biu":
        promoted = [FLOAT64]
    if not (op.rejects_bool and common == BOOL):
        promoted = [common if dtype in WEAK else dtype for dtype in promoted]
        for loop in loops:
            if all(casts_safely(dtype, loop.inputs[op.signature.index("T")]) for dtype in promoted):
                return loop
    names = ", ".join(dtype.name for dtype in operands)
    raise TypeError(f"{op.name}: not defined for operands of type {names}")
