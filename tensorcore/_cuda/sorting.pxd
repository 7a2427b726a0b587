from tensorcore._core.view cimport View
from tensorcore._cuda.context cimport Queue


cdef int run_sort(
    Queue queue, View values, View order, View source, Py_ssize_t length, bint descending
) except -1
