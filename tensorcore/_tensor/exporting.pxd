from tensorcore._core.view cimport View


cdef int export_buffer(View x, Py_buffer* buffer, int flags) except -1
cdef void release_buffer(Py_buffer* buffer) noexcept
cdef object to_numpy(str name, View x)
cdef object to_numpy_scalar(View x)
