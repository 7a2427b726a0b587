# Quick allocation for the one class of a module whose objects come and go with every operation.
# Going through __new__ would take as long as the rest of a small operation.

cdef extern from *:
    """
    static void* tc_spare_objects[64];
    static int tc_n_spare_objects;

    static inline void tc_keep_spare(void* object) {
        if (tc_n_spare_objects < 64) tc_spare_objects[tc_n_spare_objects++] = object;
        else PyObject_Free(object);
    }
    static inline PyObject* tc_uninitialized(PyTypeObject* cls) {
        if (tc_n_spare_objects == 0) return _PyObject_New(cls);
        return PyObject_Init((PyObject*)tc_spare_objects[--tc_n_spare_objects], cls);
    }
    #ifdef __SANITIZE_ADDRESS__  // reuse would hide a use after free
    #define TC_RECYCLE(cls)
    #else
    #define TC_RECYCLE(cls) (((PyTypeObject*)cls)->tp_free = tc_keep_spare)
    #endif
    #define TC_UNINITIALIZED(cls) tc_uninitialized((PyTypeObject*)cls)
    """
    # Call it before any subclass is made. The class must be hidden from the garbage collector.
    void recycle "TC_RECYCLE"(type cls)
    # The caller sets every field, and those that hold references from C. `cls` is the recycled
    # class, or a subclass of the same size.
    object uninitialized "TC_UNINITIALIZED"(void* cls)
