from tensorcore._core.view cimport View


cdef object get_item(View x, object key)
cdef int set_item(View x, object key, object value) except -1
cdef View as_source(str name, object value, View target)
