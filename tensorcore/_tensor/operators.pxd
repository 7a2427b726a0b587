from tensorcore._core.view cimport View


cdef object compare(object left, object right, int comparison)


cdef class Operators(View):
    pass
