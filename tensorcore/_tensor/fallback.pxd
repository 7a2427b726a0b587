from tensorcore._core.view cimport View


cdef int check_host(str name, View x) except -1
cdef object run_in_numpy(str name, object function, tuple args, dict options, tuple written)
