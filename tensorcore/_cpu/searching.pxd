from tensorcore._core.view cimport View


cdef int run_search(View out, View table, View values, bint right) except -1
