"""Between NumPy's dtype objects and our codes."""

cimport numpy as cnp

import numpy as np

from tensorcore._core import dtype_table
from tensorcore._core.errors import UnsupportedDataError

cnp.import_array()

cdef tuple INFO = dtype_table.DTYPES + dtype_table.WEAK
cdef list numpy_dtypes = [
    None if info.code == BFLOAT16 else np.dtype(info.name) for info in dtype_table.DTYPES
]
cdef dict code_of_scalar_type = {
    np.dtype(char).type: dtype_table.BY_NAME[np.dtype(char).name].code
    for char in "?bBhHiIlLqQefdFD"
}
cdef DType[<int>cnp.NPY_NTYPES_LEGACY] code_of_type_number
cdef DType[N_OPERAND_TYPES][N_OPERAND_TYPES] promotions  # each plus one; 0 until first asked for


cdef fill_type_numbers():
    for number in range(<int>cnp.NPY_NTYPES_LEGACY):
        code_of_type_number[number] = NO_DTYPE
    for scalar_type, code in code_of_scalar_type.items():
        code_of_type_number[np.dtype(scalar_type).num] = code


fill_type_numbers()


cdef DType match_dtype(object numpy_dtype) except -1:
    """Our code for a NumPy dtype object of either byte order, or NO_DTYPE."""
    cdef int number = (<cnp.dtype>numpy_dtype).type_num
    if 0 <= number < <int>cnp.NPY_NTYPES_LEGACY:
        return code_of_type_number[number]
    if numpy_dtype is numpy_dtypes[BFLOAT16]:
        return BFLOAT16
    scalar_type = numpy_dtype.type
    if scalar_type.__name__ == "bfloat16" and scalar_type is numpy_dtype_of(BFLOAT16).type:
        return BFLOAT16
    return NO_DTYPE


cdef DType parse_dtype(object spec, DType default) except -1:
    """The code for a user's `dtype=` argument."""
    if spec is None:
        return default
    if not isinstance(spec, cnp.dtype):
        if type(spec) is type and spec in code_of_scalar_type:
            return code_of_scalar_type[spec]
        if type(spec) is str and spec == "bfloat16":
            return BFLOAT16
        try:
            spec = np.dtype(spec)
        except SyntaxError:  # NumPy evaluates what looks like a shape
            raise TypeError(f"data type {spec!r} not understood") from None
    cdef DType dtype = match_dtype(spec)
    if dtype == NO_DTYPE:
        raise UnsupportedDataError(f"dtype {spec} is not one of the 15 that tensors hold")
    return dtype


cdef object numpy_dtype_of(DType dtype):
    if dtype == BFLOAT16 and numpy_dtypes[dtype] is None:
        import ml_dtypes  # slow to import, so only on first use
        numpy_dtypes[dtype] = np.dtype(ml_dtypes.bfloat16)
    return numpy_dtypes[dtype]


cdef str dtype_name(DType dtype):
    return INFO[dtype].name


cdef DType promote(DType first, DType second) except -1:
    if promotions[first][second] == 0:
        promotions[first][second] = dtype_table.promote(INFO[first], INFO[second]).code + 1
    return promotions[first][second] - 1


cdef int check_cast(str name, DType source, DType target, str casting) except -1:
    """Raise TypeError unless NumPy's rule of that name allows the cast."""
    cdef bint allowed
    if casting == "same_kind":
        allowed = (
            promote(source, target) == target
            or (is_float(source) and is_float(target))
            or dtype_table.casts_within_kind(INFO[source], INFO[target])
        )
    elif casting == "unsafe":
        allowed = True
    elif casting == "safe":
        allowed = promote(source, target) == target
    elif casting == "no" or casting == "equiv":
        allowed = source == target
    else:
        raise ValueError(
            f"{name}: casting must be 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', "
            f"not {casting!r}"
        )
    if not allowed:
        raise TypeError(
            f"{name}: cannot cast {dtype_name(source)} to {dtype_name(target)} "
            f"under the rule {casting!r}"
        )
    return 0


def as_dtype(spec):
    """The native NumPy dtype that `spec` names; TypeError unless a tensor can hold it."""
    return numpy_dtype_of(parse_dtype(spec, FLOAT64))


def holds_dtype(cnp.dtype dtype not None):
    """Whether a tensor can hold this NumPy dtype."""
    return match_dtype(dtype) != NO_DTYPE
