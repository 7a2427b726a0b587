"""Between Python's numbers and single elements in host memory."""

from cpython.complex cimport PyComplex_FromDoubles
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_AsUnsignedLongLongMask
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from tensorcore._core.dtypes cimport (
    BFLOAT16,
    COMPLEX64,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    dtype_name,
    is_complex,
    is_float,
    is_unsigned,
    itemsize_of,
    real_part,
)

cdef extern from "tensorcore/dtypes.hpp" namespace "tensorcore" nogil:
    ctypedef struct f16:
        pass
    ctypedef struct bf16:
        pass
    float widen_f16 "tensorcore::widen"(f16)
    float widen_bf16 "tensorcore::widen"(bf16)
    f16 to_f16 "tensorcore::convert<tensorcore::f16>"(double)
    bf16 to_bf16 "tensorcore::convert<tensorcore::bf16>"(double)
    int64_t to_i64 "tensorcore::convert<tensorcore::i64>"(double)
    uint64_t to_u64 "tensorcore::convert<tensorcore::u64>"(double)


cdef object load_number(const char* element, DType dtype):
    if dtype == FLOAT64:
        return (<double*>element)[0]
    elif dtype == FLOAT32:
        return (<float*>element)[0]
    elif dtype == BOOL:
        return element[0] != 0
    elif dtype == INT8:
        return (<int8_t*>element)[0]
    elif dtype == UINT8:
        return (<uint8_t*>element)[0]
    elif dtype == INT16:
        return (<int16_t*>element)[0]
    elif dtype == UINT16:
        return (<uint16_t*>element)[0]
    elif dtype == INT32:
        return (<int32_t*>element)[0]
    elif dtype == UINT32:
        return (<uint32_t*>element)[0]
    elif dtype == INT64:
        return (<int64_t*>element)[0]
    elif dtype == UINT64:
        return (<uint64_t*>element)[0]
    elif dtype == FLOAT16:
        return widen_f16((<f16*>element)[0])
    elif dtype == BFLOAT16:
        return widen_bf16((<bf16*>element)[0])
    elif dtype == COMPLEX64:
        return PyComplex_FromDoubles((<float*>element)[0], (<float*>element)[1])
    return PyComplex_FromDoubles((<double*>element)[0], (<double*>element)[1])


cdef inline void store_real(char* element, DType dtype, double value) noexcept:
    if dtype == FLOAT64:
        (<double*>element)[0] = value
    elif dtype == FLOAT32:
        (<float*>element)[0] = <float>value
    elif dtype == FLOAT16:
        (<f16*>element)[0] = to_f16(value)
    else:
        (<bf16*>element)[0] = to_bf16(value)


cdef inline void store_bits(char* element, Py_ssize_t itemsize, uint64_t bits) noexcept:
    if itemsize == 8:
        (<uint64_t*>element)[0] = bits
    elif itemsize == 4:
        (<uint32_t*>element)[0] = <uint32_t>bits
    elif itemsize == 2:
        (<uint16_t*>element)[0] = <uint16_t>bits
    else:
        (<uint8_t*>element)[0] = <uint8_t>bits


cdef inline uint64_t highest_of(DType dtype) noexcept:
    return <uint64_t>-1 >> (64 - 8 * itemsize_of(dtype) + (not is_unsigned(dtype)))


cdef inline int64_t lowest_of(DType dtype) noexcept:
    return 0 if is_unsigned(dtype) else <int64_t>~highest_of(dtype)


cdef int compare_to_range(object integer, DType dtype) except -2:
    """-1 below the range of an integer dtype, 1 above it, and 0 within it."""
    cdef int overflow
    cdef int64_t value = PyLong_AsLongLongAndOverflow(integer, &overflow)
    if overflow:
        return 0 if overflow > 0 and dtype == UINT64 and integer.bit_length() == 64 else overflow
    if value < 0:
        return -1 if value < lowest_of(dtype) else 0
    return <uint64_t>value > highest_of(dtype)


cdef int store_number(str name, char* element, DType dtype, object number) except -1:
    """An integer must fit an integer dtype; a float truncates and saturates, as in a cast."""
    cdef uint64_t bits
    if dtype == BOOL:
        element[0] = <bint>number
    elif is_complex(dtype):
        store_real(element, real_part(dtype), number.real)
        store_real(element + itemsize_of(dtype) // 2, real_part(dtype), number.imag)
    elif type(number) is complex:
        raise TypeError(f"{name}: cannot convert the complex {number} to {dtype_name(dtype)}")
    elif is_float(dtype):
        store_real(element, dtype, number)
    elif type(number) is float:
        if <double>number < 0:
            bits = <uint64_t>max(to_i64(number), lowest_of(dtype))
        else:
            bits = min(to_u64(number), highest_of(dtype))
        store_bits(element, itemsize_of(dtype), bits)
    elif compare_to_range(number, dtype):
        raise OverflowError(
            f"{name}: Python integer {number} out of bounds for {dtype_name(dtype)}"
        )
    else:
        store_bits(element, itemsize_of(dtype), PyLong_AsUnsignedLongLongMask(number))
    return 0
