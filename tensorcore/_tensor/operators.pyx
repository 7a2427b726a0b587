"""Python's operators, in a base class of Tensor."""

from cpython.object cimport Py_EQ, Py_NE, PyObject

from tensorcore._core.dtypes cimport BOOL
from tensorcore._core.ops cimport Op, find_op
from tensorcore._ops.elementwise cimport apply
from tensorcore._tensor.elementwise cimport call_quickly
from tensorcore._tensor.importing cimport as_operands, is_known, stable
from tensorcore._tensor.products cimport matmul_in_place, matmul_operator

import numpy as np

cdef Op ADD = find_op("add")
cdef Op SUBTRACT = find_op("subtract")
cdef Op MULTIPLY = find_op("multiply")
cdef Op DIVIDE = find_op("divide")
cdef Op FLOOR_DIVIDE = find_op("floor_divide")
cdef Op REMAINDER = find_op("remainder")
cdef Op AND = find_op("bitwise_and")
cdef Op OR = find_op("bitwise_or")
cdef Op XOR = find_op("bitwise_xor")
cdef Op LEFT_SHIFT = find_op("bitwise_left_shift")
cdef Op RIGHT_SHIFT = find_op("bitwise_right_shift")
cdef Op POW = find_op("pow")
cdef Op SQUARE = find_op("square")
cdef Op NEGATIVE = find_op("negative")
cdef Op POSITIVE = find_op("positive")
cdef Op ABS = find_op("abs")
cdef Op INVERT = find_op("bitwise_invert")
# In the order of Py_LT, Py_LE, Py_EQ, Py_NE, Py_GT and Py_GE.
cdef tuple COMPARISONS = tuple([
    find_op(name) for name in "less less_equal equal not_equal greater greater_equal".split()
])


cdef inline bint repeats(object count, object sequence) noexcept:
    """Whether this is `[0] * n`, which the sequence must answer."""
    return (
        isinstance(sequence, (list, tuple)) and isinstance(count, View) and (<View>count).is_scalar
    )


cdef object operate(Op op, object left, object right):
    cdef (PyObject*)[2] operands
    operands[0], operands[1] = <PyObject*>left, <PyObject*>right
    result = call_quickly(op, operands)
    if result is not None:
        return result
    if op is MULTIPLY and (repeats(left, right) or repeats(right, left)):
        return NotImplemented
    if is_known(left) and is_known(right):
        return apply(op, as_operands(op.name, (left, right)))
    return NotImplemented


cdef object operate_in_place(Op op, View left, object right):
    if left.is_scalar:
        return NotImplemented  # Python then computes a new one, and rebinds the name
    cdef View target = stable(left)
    if is_known(right):
        apply(op, as_operands(op.name, (target, right)), target)
    elif hasattr(right, "__array__") and getattr(right, "__array_ufunc__", True) is not None:
        # Leaving it to the other type would rebind the name, and lose the write.
        getattr(np, op.row.ufunc)(target, right, out=target)
    else:
        return NotImplemented
    return left


cdef object compare(object left, object right, int comparison):
    if (right is None or type(right) is str) and comparison in (Py_EQ, Py_NE):
        left, right = operate(<Op>COMPARISONS[Py_EQ], left, 0), 2  # a boolean never equals 2
    return operate(<Op>COMPARISONS[comparison], left, right)


cdef object divide_with_remainder(object left, object right):
    quotient = operate(FLOOR_DIVIDE, left, right)
    return quotient if quotient is NotImplemented else (quotient, operate(REMAINDER, left, right))


cdef class Operators(View):
    def __add__(self, other):
        return operate(ADD, self, other)

    def __radd__(self, other):
        return operate(ADD, other, self)

    def __iadd__(self, other):
        return operate_in_place(ADD, self, other)

    def __sub__(self, other):
        return operate(SUBTRACT, self, other)

    def __rsub__(self, other):
        return operate(SUBTRACT, other, self)

    def __isub__(self, other):
        return operate_in_place(SUBTRACT, self, other)

    def __mul__(self, other):
        return operate(MULTIPLY, self, other)

    def __rmul__(self, other):
        return operate(MULTIPLY, other, self)

    def __imul__(self, other):
        return operate_in_place(MULTIPLY, self, other)

    def __truediv__(self, other):
        return operate(DIVIDE, self, other)

    def __rtruediv__(self, other):
        return operate(DIVIDE, other, self)

    def __itruediv__(self, other):
        return operate_in_place(DIVIDE, self, other)

    def __floordiv__(self, other):
        return operate(FLOOR_DIVIDE, self, other)

    def __rfloordiv__(self, other):
        return operate(FLOOR_DIVIDE, other, self)

    def __ifloordiv__(self, other):
        return operate_in_place(FLOOR_DIVIDE, self, other)

    def __mod__(self, other):
        return operate(REMAINDER, self, other)

    def __rmod__(self, other):
        return operate(REMAINDER, other, self)

    def __imod__(self, other):
        return operate_in_place(REMAINDER, self, other)

    def __and__(self, other):
        return operate(AND, self, other)

    def __rand__(self, other):
        return operate(AND, other, self)

    def __iand__(self, other):
        return operate_in_place(AND, self, other)

    def __or__(self, other):
        return operate(OR, self, other)

    def __ror__(self, other):
        return operate(OR, other, self)

    def __ior__(self, other):
        return operate_in_place(OR, self, other)

    def __xor__(self, other):
        return operate(XOR, self, other)

    def __rxor__(self, other):
        return operate(XOR, other, self)

    def __ixor__(self, other):
        return operate_in_place(XOR, self, other)

    def __lshift__(self, other):
        return operate(LEFT_SHIFT, self, other)

    def __rlshift__(self, other):
        return operate(LEFT_SHIFT, other, self)

    def __ilshift__(self, other):
        return operate_in_place(LEFT_SHIFT, self, other)

    def __rshift__(self, other):
        return operate(RIGHT_SHIFT, self, other)

    def __rrshift__(self, other):
        return operate(RIGHT_SHIFT, other, self)

    def __irshift__(self, other):
        return operate_in_place(RIGHT_SHIFT, self, other)

    def __pow__(self, other, modulus):
        if self.dtype == BOOL and not self.is_scalar and type(other) is int and other == 2:
            if modulus is None:  # NumPy's operator squares, which gives int8; pow() gives int64
                return apply(SQUARE, (stable(self),))
        return operate(POW, self, other) if modulus is None else NotImplemented

    def __rpow__(self, other, modulus):
        return operate(POW, other, self) if modulus is None else NotImplemented

    def __ipow__(self, other):
        return operate_in_place(POW, self, other)

    def __matmul__(self, other):
        return matmul_operator(self, other)

    def __rmatmul__(self, other):
        return matmul_operator(other, self)

    def __imatmul__(self, other):
        return matmul_in_place(self, other)

    def __divmod__(self, other):
        return divide_with_remainder(self, other)

    def __rdivmod__(self, other):
        return divide_with_remainder(other, self)

    def __neg__(self):
        return apply(NEGATIVE, (stable(self),))

    def __pos__(self):
        return apply(POSITIVE, (stable(self),))

    def __abs__(self):
        return apply(ABS, (stable(self),))

    def __invert__(self):
        return apply(INVERT, (stable(self),))

    def __richcmp__(self, other, int comparison):
        return compare(self, other, comparison)
