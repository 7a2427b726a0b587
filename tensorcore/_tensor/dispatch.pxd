cdef object array_ufunc(object ufunc, object method, tuple inputs, dict options)
cdef object array_function(object function, object types, tuple args, dict options)
