from tensorcore._core.view cimport View
from tensorcore._cuda.context cimport Queue


cdef int run_matmul(Queue queue, View out, View left, View right) except -1
