# Inside the library a dtype is its position in dtype_table.DTYPES.
ctypedef int DType

cdef enum:
    BOOL
    INT8
    UINT8
    INT16
    UINT16
    INT32
    UINT32
    INT64
    UINT64
    FLOAT16
    BFLOAT16
    FLOAT32
    FLOAT64
    COMPLEX64
    COMPLEX128
    # Python scalars, which only promotion sees.
    WEAK_INT
    WEAK_FLOAT
    WEAK_COMPLEX
    N_DTYPES = 15
    N_OPERAND_TYPES = 18
    NO_DTYPE = -2  # "not given", or "not one of ours"; -1 signals an exception
    MAX_ITEMSIZE = 16


cdef inline Py_ssize_t itemsize_of(DType dtype) noexcept nogil:
    # One hexadecimal digit per dtype, BOOL last: the base-2 logarithm of its size in bytes.
    return 1 << ((0x433211332211000ULL >> (4 * dtype)) & 15)


cdef inline bint is_integer(DType dtype) noexcept nogil:
    return INT8 <= dtype <= UINT64


cdef inline bint is_unsigned(DType dtype) noexcept nogil:
    return is_integer(dtype) and dtype % 2 == 0


cdef inline bint is_half(DType dtype) noexcept nogil:
    return dtype == FLOAT16 or dtype == BFLOAT16


cdef inline bint is_float(DType dtype) noexcept nogil:
    return FLOAT16 <= dtype <= FLOAT64


cdef inline bint is_complex(DType dtype) noexcept nogil:
    return dtype == COMPLEX64 or dtype == COMPLEX128


cdef inline DType real_part(DType dtype) noexcept nogil:
    return FLOAT32 if dtype == COMPLEX64 else FLOAT64 if dtype == COMPLEX128 else dtype


cdef inline DType computed_in(DType dtype) noexcept nogil:
    return FLOAT32 if is_half(dtype) else dtype


cdef DType match_dtype(object numpy_dtype) except -1
cdef DType parse_dtype(object spec, DType default) except -1
cdef object numpy_dtype_of(DType dtype)
cdef str dtype_name(DType dtype)
cdef DType promote(DType first, DType second) except -1
cdef int check_cast(str name, DType source, DType target, str casting) except -1
