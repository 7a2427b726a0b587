# Cython gives a class's instances no vectorcall, which spares a call its tuple and dict.

cdef extern from *:
    """
    #define TC_USE_VECTORCALL(self, slot) \\
        (Py_TYPE(self)->tp_vectorcall_offset = (char*)(slot) - (char*)(self), \\
         Py_TYPE(self)->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL)
    """
    # `slot` is the field of `self` that holds the function.
    void use_vectorcall "TC_USE_VECTORCALL"(object self, void** slot)
