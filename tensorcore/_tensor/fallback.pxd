cdef object run_in_numpy(str name, object function, tuple args, dict options, tuple written)
