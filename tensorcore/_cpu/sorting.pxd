from tensorcore._core.view cimport View


cdef int run_sort(
    View values, View order, View source, Py_ssize_t length, bint descending
) except -1
