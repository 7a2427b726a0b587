cdef bint errors_matter() except -1
cdef void clear_flags() noexcept
cdef bint any_flag_raised() noexcept
cdef bint divided_by_zero() noexcept
cdef int replay(object function, tuple views, dict options) except -1
