from tensorcore._core.view cimport View

cdef int run_matmul(View out, View left, View right) except -1
cdef int run_conjugated_matmul(View out, View left, View right) except -1
