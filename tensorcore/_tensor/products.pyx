"""Products of vectors, matrices and tensors."""

from tensorcore._core.axes cimport parse_axis, parse_axis_list
from tensorcore._core.dtypes cimport NO_DTYPE, parse_dtype
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.ops cimport Op, find_op
from tensorcore._ops.copying cimport convert_scalar
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.matmul cimport (
    CONJUGATE,
    LEFT_VECTOR,
    RIGHT_VECTOR,
    contract,
    form_of,
    multiply,
    multiply_in_place,
)
from tensorcore._ops.views cimport expand_dims, move_axes, reshape
from tensorcore._tensor.destinations cimport deliver, direct_target
from tensorcore._tensor.importing cimport as_operands, as_view, is_known, is_operand, stable

import operator

import numpy as np

cdef Op MULTIPLY = find_op("multiply")


cdef inline bint is_plain(object operand) noexcept:
    return isinstance(operand, View) and not (<View>operand).is_dynamic


cdef inline View as_strong(str name, object operand):
    """In NumPy's products a Python number is not weak: it has its default dtype."""
    if isinstance(operand, View):
        return <View>operand
    cdef View number = as_view(name, operand)
    return convert_scalar(name, number, number.dtype)


cdef inline tuple as_view_pair(str name, object first, object second):
    if not (is_operand(first) and is_operand(second)):
        first, second = as_operands(name, (first, second))
    return as_strong(name, first), as_strong(name, second)


cdef object matmul_operator(object first, object second):
    if not (is_plain(first) and is_plain(second)):
        if not (is_known(first) and is_known(second)):
            return NotImplemented
        first, second = as_view_pair("matmul", first, second)
    return multiply("matmul", <View>first, <View>second, form_of(<View>first, <View>second))


cdef object matmul_in_place(View left, object right):
    if left.is_scalar:
        return NotImplemented
    cdef View target = stable(left)
    if is_known(right):
        multiply_in_place(target, as_view_pair("matmul", target, right)[1])
    elif hasattr(right, "__array__") and getattr(right, "__array_ufunc__", True) is not None:
        # Leaving it to the other type would rebind the name, and lose the write.
        multiply_in_place(target, as_view("matmul", np.asanyarray(right)))
    else:
        return NotImplemented
    return left


cdef object call(str name, View left, View right, int form, object out, object dtype, str casting):
    if type(out) is tuple and len(<tuple>out) == 1:
        out = out[0]
    cdef View target = None if out is None else direct_target(name, out)
    result = multiply(name, left, right, form, target, parse_dtype(dtype, NO_DTYPE), casting)
    return deliver(name, result, out, casting or "same_kind") if target is None else out


cdef View flat(View x):
    return x if x.layout.ndim == 1 else reshape(x, 1, &x.layout.size, "C", None)


def matmul(x1, x2, /, out=None, *, dtype=None, str casting=None):
    """The matrix product over the last two axes; the others broadcast. A 1-D operand is a vector.

    With `dtype=tc.int32`, 8-bit integers of either sign are multiplied exactly.

    >>> tc.matmul(tc.full(4, 255, tc.uint8), tc.full(4, 127, tc.int8), dtype=tc.int32).item()
    129540
    """
    left, right = as_view_pair("matmul", x1, x2)
    return call("matmul", left, right, form_of(left, right), out, dtype, casting)


def matvec(x1, x2, /, out=None, *, dtype=None, str casting=None):
    """Matrices in x1's last two axes times vectors in x2's last; the other axes broadcast."""
    left, right = as_view_pair("matvec", x1, x2)
    return call("matvec", left, right, RIGHT_VECTOR, out, dtype, casting)


def vecmat(x1, x2, /, out=None, *, dtype=None, str casting=None):
    """Conjugated vectors in x1's last axis times matrices in x2's last two; the rest broadcast."""
    left, right = as_view_pair("vecmat", x1, x2)
    return call("vecmat", left, right, LEFT_VECTOR | CONJUGATE, out, dtype, casting)


def vecdot(x1, x2, /, out=None, *, axis=-1, dtype=None, str casting=None):
    """The sum of conj(x1) * x2 along one axis; the others broadcast."""
    cdef View left, right
    left, right = as_view_pair("vecdot", x1, x2)
    if type(axis) is not int or axis != -1:
        left = move_axes(left, parse_axis("vecdot", axis, left.layout.ndim), -1)
        right = move_axes(right, parse_axis("vecdot", axis, right.layout.ndim), -1)
    return call("vecdot", left, right, LEFT_VECTOR | RIGHT_VECTOR | CONJUGATE, out, dtype, casting)


def vdot(a, b, /):
    """The sum of conj(a) * b over all elements, in row-major order."""
    left, right = as_view_pair("vdot", a, b)
    return multiply("vdot", flat(left), flat(right), LEFT_VECTOR | RIGHT_VECTOR | CONJUGATE)


def dot(a, b, out=None):
    """The sum of products along a's last axis and b's last but one (or only) axis, as `np.dot`."""
    cdef View left, right, target
    if not (is_plain(a) and is_plain(b)):
        a, b = as_view_pair("dot", a, b)
    left, right = <View>a, <View>b
    cdef int left_axis = left.layout.ndim - 1, right_axis = max(right.layout.ndim - 2, 0)
    if left.layout.ndim == 0 or right.layout.ndim == 0:
        result = apply(MULTIPLY, (left, right))
    elif right.layout.ndim > 2:
        result = contract("dot", left, right, 1, &left_axis, &right_axis)
    elif out is None:
        return multiply("dot", left, right, form_of(left, right))
    else:
        target = direct_target("dot", out)
        if target is not None and target.layout.ndim == left_axis + right.layout.ndim - 1:
            return call("dot", left, right, form_of(left, right), out, None, None)
        result = multiply("dot", left, right, form_of(left, right))
    return deliver("dot", result, out, "same_kind")


def inner(a, b, /):
    """The sum of products along the last axes. The result has all the other axes of both."""
    cdef View left, right
    left, right = as_view_pair("inner", a, b)
    cdef int left_axis = left.layout.ndim - 1, right_axis = right.layout.ndim - 1
    if left_axis < 0 or right_axis < 0:
        return apply(MULTIPLY, (left, right))
    if right_axis == 0:
        return multiply("inner", left, right, form_of(left, right))
    return contract("inner", left, right, 1, &left_axis, &right_axis)


def outer(a, b, out=None):
    """The matrix of each element of a times each element of b, both taken in row-major order."""
    cdef View left, right, target = None if out is None else direct_target("outer", out)
    left, right = as_view_pair("outer", a, b)
    if target is not None and target.layout.shape_tuple() != (left.layout.size, right.layout.size):
        target = None  # deliver() reports it
    result = apply(MULTIPLY, (expand_dims(flat(left), 1), flat(right)), target)
    return deliver("outer", result, out, "same_kind") if target is None else out


def tensordot(x1, x2, /, axes=2):
    """The sum of products over pairs of axes. The result has x1's other axes, then x2's.

    `axes` lists x1's axes and x2's, or is a number: that many of x1's last and of x2's first.
    """
    cdef View left, right
    cdef int[MAX_NDIM] left_axes, right_axes
    left, right = as_view_pair("tensordot", x1, x2)
    try:
        count = operator.index(axes)
    except TypeError:
        if len(axes) != 2:
            raise ValueError(f"tensordot: axes is {axes!r}, not a number or a pair") from None
        first, second = axes
    else:
        if not 0 <= count <= min(left.layout.ndim, right.layout.ndim):
            raise ValueError(
                f"tensordot: cannot sum over {count} axes of shapes {left.layout.shape_tuple()} "
                f"and {right.layout.shape_tuple()}"
            )
        first, second = tuple(range(-count, 0)), tuple(range(count))
    count = parse_axis_list("tensordot", first, left.layout.ndim, left_axes)
    if parse_axis_list("tensordot", second, right.layout.ndim, right_axes) != count:
        raise ValueError(f"tensordot: the axes {first} and {second} differ in number")
    return contract("tensordot", left, right, count, left_axes, right_axes)
