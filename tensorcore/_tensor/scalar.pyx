"""Scalars: what stands where NumPy would return one of its own."""

cimport cython

from tensorcore._core.dtypes cimport BOOL
from tensorcore._core.view cimport View, refuse_write, register_classes
from tensorcore._ops.copying cimport read_number
from tensorcore._tensor.operators cimport compare
from tensorcore._tensor.tensor cimport ReadOnlyTensor, Tensor

import math
import numbers

from tensorcore._core.dtype_table import DTYPES
from tensorcore._tensor import arithmetic, printing
from tensorcore._tensor.tensor import add_attributes


@cython.binding(False)
cdef class Scalar(Tensor):
    """An immutable tensor with no axes that holds its own value, and acts as a number."""

    def __hash__(self):
        value = read_number(self)
        return hash(value) if value == value else id(self) >> 4  # a NaN hashes by identity

    def __richcmp__(self, other, int comparison):  # a class that hashes does not inherit this
        return compare(self, other, comparison)

    def __repr__(self):
        return printing.tensor_repr(self, "Scalar")

    def __setitem__(self, key, value):
        # Code for the Array API, such as SciPy's, writes `r[mask] = nan` to results with no axes.
        # Under a false mask that writes nothing, so there is nothing to refuse.
        if not (isinstance(key, View) and (<View>key).dtype == BOOL and key.ndim == 0 and not key):
            refuse_write("assignment", self)

    def __round__(self, ndigits=None):
        return round(read_number(self)) if ndigits is None else arithmetic.round(self, ndigits)


@cython.binding(False)
cdef class RealScalar(Scalar):
    def __trunc__(self):
        return math.trunc(read_number(self))

    def __floor__(self):
        return math.floor(read_number(self))

    def __ceil__(self):
        return math.ceil(read_number(self))

    def is_integer(self):
        return read_number(self) % 1 == 0

    def as_integer_ratio(self):
        return read_number(self).as_integer_ratio()


@cython.binding(False)
cdef class IntegerScalar(RealScalar):
    @property
    def numerator(self):
        return read_number(self)

    @property
    def denominator(self):
        return 1

    def bit_count(self):
        return read_number(self).bit_count()


cdef class ComplexScalar(Scalar):
    pass


numbers.Real.register(RealScalar)
numbers.Integral.register(IntegerScalar)
numbers.Complex.register(ComplexScalar)
# So that isinstance(s, Iterable) and isinstance(s, Sized) are false.
add_attributes(Scalar, __iter__=None, __len__=None)

cdef dict CLASSES = {
    "b": Scalar, "i": IntegerScalar, "u": IntegerScalar, "f": RealScalar, "c": ComplexScalar
}
register_classes(Tensor, ReadOnlyTensor, tuple([CLASSES[info.kind] for info in DTYPES]))
