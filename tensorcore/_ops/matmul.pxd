from tensorcore._core.dtypes cimport DType
from tensorcore._core.view cimport View

# Which operands are stacks of vectors rather than of matrices, and whether `left` is conjugated.
cdef enum:
    LEFT_VECTOR = 1
    RIGHT_VECTOR = 2
    CONJUGATE = 4


cdef View multiply(
    str name, View left, View right, int form, View out=*, DType dtype=*, str casting=*
)
cdef View multiply_in_place(View left, View right)
cdef View contract(
    str name, View left, View right, int count, const int* left_axes, const int* right_axes
)


cdef inline int form_of(View left, View right) noexcept:
    """The form of `left @ right`."""
    return LEFT_VECTOR * (left.layout.ndim == 1) | RIGHT_VECTOR * (right.layout.ndim == 1)
