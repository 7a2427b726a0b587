from tensorcore._core.dtypes cimport BOOL, NO_DTYPE, WEAK_COMPLEX, WEAK_FLOAT, WEAK_INT, DType


cdef inline DType python_type_of(object value) noexcept:
    """NO_DTYPE unless `value` is exactly a Python number: subclasses are not weak, as in NumPy."""
    if type(value) is float:
        return WEAK_FLOAT
    if type(value) is int:
        return WEAK_INT
    if type(value) is bool:
        return BOOL
    return WEAK_COMPLEX if type(value) is complex else NO_DTYPE


cdef object load_number(const char* element, DType dtype)
cdef int store_number(str name, char* element, DType dtype, object number) except -1
cdef int compare_to_range(object integer, DType dtype) except -2
