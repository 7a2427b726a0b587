"""The element-wise functions that are more than a row of the op table."""

from tensorcore._core.axes cimport parse_length
from tensorcore._core.backend cimport backend_of
from tensorcore._core.dtypes cimport (
    FLOAT64,
    NO_DTYPE,
    UINT64,
    computed_in,
    is_complex,
    is_float,
    is_integer,
    real_part,
)
from tensorcore._core.numbers cimport compare_to_range
from tensorcore._core.ops cimport Loop, Op, find_op
from tensorcore._core.program cimport ALL
from tensorcore._core.view cimport View
from tensorcore._ops.copying cimport convert, convert_scalar, in_dtype, read_number
from tensorcore._ops.elementwise cimport apply, choose_loop
from tensorcore._ops.reductions cimport Request, reduce_mapped
from tensorcore._ops.results cimport layout_like, new_tensor, scalar_of
from tensorcore._ops.views cimport complex_part, with_layout
from tensorcore._tensor.destinations cimport deliver
from tensorcore._tensor.elementwise cimport call
from tensorcore._tensor.importing cimport as_operands, as_view

from tensorcore._tensor.selection import nonzero

from tensorcore._ops.sessions import run_fused

cdef Op CLIP = find_op("clip"), WHERE = find_op("where"), EQUAL = find_op("equal")
cdef Op MAXIMUM = find_op("maximum"), MINIMUM = find_op("minimum"), COPY = find_op("copy")
cdef Op ISCLOSE = find_op("isclose"), ISCLOSE_OR_NAN = find_op("isclose_or_nan")
cdef Op RINT = find_op("rint"), MULTIPLY = find_op("multiply"), DIVIDE = find_op("divide")


cdef View choose(tuple operands):
    cdef View result = apply(WHERE, as_operands("where", operands))
    return convert("where", result, result.dtype, "C") if result.is_scalar else result


def where(condition, x1=None, x2=None, /):
    """x1 where the condition is true, and x2 elsewhere. With neither, `nonzero(condition)`."""
    return nonzero(condition) if x1 is None and x2 is None else choose((condition, x1, x2))


def numpy_where(*operands):
    """As where, but None is an operand, which no tensor holds, and so leaves the call to NumPy."""
    if len(operands) == 1:
        return nonzero(operands[0])
    return choose(operands) if len(operands) == 3 else NotImplemented


cdef tuple plan_clip(View view, min, max):
    """The op that applies these bounds, and its operands."""
    if is_integer(view.dtype):  # a bound beyond the dtype's range limits nothing
        min = None if type(min) is int and compare_to_range(min, view.dtype) < 0 else min
        max = None if type(max) is int and compare_to_range(max, view.dtype) > 0 else max
    if min is None:
        return (COPY, (view,)) if max is None else (MINIMUM, (view, max))
    return (MAXIMUM, (view, min)) if max is None else (CLIP, (view, min, max))


def promoting_clip(x, /, min=None, max=None, out=None):
    """x limited to [min, max], in the dtype that all three promote to. Either bound may be None."""
    op, operands = plan_clip(as_view("clip", x), min, max)
    return call(op, operands, out)


def clip(x, /, min=None, max=None, out=None, *, a_min=None, a_max=None):
    """x limited to [min, max]. Either bound may be None; bounds of x's kind keep its dtype.

    `a_min` and `a_max` are NumPy's names for the bounds.
    """
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise TypeError("clip: got a bound twice; give min and max, or a_min and a_max")
    min, max = a_min if min is None else min, a_max if max is None else max
    cdef View view = as_view("clip", x)
    op, operands = plan_clip(view, min, max)
    if out is None and is_float(view.dtype):  # rounding the bounds first changes no result
        return apply(op, as_operands("clip", operands), None, view.dtype)
    result = call(op, operands, out)
    if out is None and is_integer(view.dtype) and is_integer((<View>result).dtype):
        return in_dtype("clip", result, view.dtype)
    return result


cdef View round_scaled(View x, Py_ssize_t places):
    cdef double factor = 10.0 ** abs(<double>places)
    wide = FLOAT64 if x.dtype <= UINT64 else computed_in(x.dtype)
    cdef View scaled = apply(MULTIPLY if places > 0 else DIVIDE, (x, factor), None, wide)
    scaled = apply(DIVIDE if places > 0 else MULTIPLY, (apply(RINT, (scaled,)), factor))
    return scaled if wide == x.dtype else apply(COPY, (scaled,), None, x.dtype, "unsafe")


def round(x, /, decimals=0, out=None):
    """x rounded to a number of decimal places, ties to even."""
    cdef View view = as_view("round", x)
    cdef Py_ssize_t places = parse_length("round", decimals)
    if is_integer(view.dtype) and places >= 0:
        return call(COPY, (view,), out)
    if places == 0:
        return call(RINT, (view,), out)
    return deliver("round", run_fused(round_scaled, (view, places), {}), out, "same_kind")


cdef View part_of(View x, bint imaginary):
    cdef View part = complex_part(x, imaginary)
    return convert_scalar("real", part, real_part(x.dtype)) if x.is_scalar else part


def real(x, /):
    """A view of the real parts."""
    cdef View view = as_view("real", x)
    return part_of(view, False) if is_complex(view.dtype) else view


def imag(x, /):
    """A view of the imaginary parts; for a real dtype, read-only zeros."""
    cdef View view = as_view("imag", x)
    if is_complex(view.dtype):
        return part_of(view, True)
    if view.is_scalar:
        return scalar_of("imag", 0, view.dtype)
    cdef View zeros = new_tensor(backend_of(view), layout_like(view.layout, "A"), view.dtype, True)
    return with_layout(zeros, zeros.layout, True)


def isclose(a, b, rtol=1e-5, atol=1e-8, equal_nan=False):
    """Whether |a - b| <= atol + rtol * |b|, element by element."""
    return call(ISCLOSE_OR_NAN if equal_nan else ISCLOSE, (a, b, rtol, atol), None)


cdef bint holds_everywhere(str name, Op op, tuple operands) except -1:
    cdef const Loop* loop
    operands = choose_loop(op, as_operands(name, operands), NO_DTYPE, &loop)
    cdef Request request = Request(ALL, <size_t>-1, False, NO_DTYPE, 0)
    return read_number(reduce_mapped(name, request, loop, operands))


def allclose(a, b, rtol=1e-5, atol=1e-8, equal_nan=False):
    """Whether isclose holds for every element."""
    return holds_everywhere(
        "allclose", ISCLOSE_OR_NAN if equal_nan else ISCLOSE, (a, b, rtol, atol)
    )


def array_equal(a1, a2, equal_nan=False):
    """Whether both have the same shape and equal elements."""
    cdef View a, b
    a, b = [as_view("array_equal", x) for x in as_operands("array_equal", (a1, a2))]
    if not a.layout.has_shape(b.layout.ndim, b.layout.shape):
        return False
    if equal_nan and a.dtype > UINT64 and b.dtype > UINT64:
        return holds_everywhere("array_equal", ISCLOSE_OR_NAN, (a, b, 0, 0))
    return holds_everywhere("array_equal", EQUAL, (a, b))
