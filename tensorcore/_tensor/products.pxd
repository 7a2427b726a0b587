from tensorcore._core.view cimport View


cdef object matmul_operator(object first, object second)
cdef object matmul_in_place(View left, object right)
