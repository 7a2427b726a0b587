from tensorcore._core.view cimport View


cdef object array_ufunc_method(type cls)
cdef object array_function(View caller, object function, object types, tuple args, dict options)
