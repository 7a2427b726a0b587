from tensorcore._core.view cimport View


cdef object array_ufunc(object ufunc, object method, tuple inputs, dict options)
cdef object array_function(View caller, object function, object types, tuple args, dict options)
