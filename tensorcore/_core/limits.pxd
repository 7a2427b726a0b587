cdef enum:
    MAX_NDIM = 32
    MAX_ARITY = 4  # operands of one element-wise operation
    MAX_OPERANDS = 24  # tensors that one program reads and writes
    MAX_STEPS = 64  # operations in one program


cdef extern from *:
    bint add_overflows "__builtin_add_overflow"(Py_ssize_t, Py_ssize_t, Py_ssize_t*) noexcept nogil
    bint mul_overflows "__builtin_mul_overflow"(Py_ssize_t, Py_ssize_t, Py_ssize_t*) noexcept nogil


cdef inline Py_ssize_t magnitude(Py_ssize_t value) noexcept nogil:
    return -value if value < 0 else value


cdef inline Py_ssize_t ceil_div(Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    return (count + size - 1) // size


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t multiple) noexcept nogil:
    return ceil_div(count, multiple) * multiple
