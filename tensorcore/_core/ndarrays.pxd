from tensorcore._core.view cimport Access, View


cdef int require_host(str name, View view) except -1
cdef object as_ndarray(str name, View view, Access access)
cdef View view_of_ndarray(object array)
