from tensorcore._core.view cimport View


cdef View sort(str name, View x, int axis, bint descending)
cdef View argsort(str name, View x, int axis, bint descending)
cdef View search(str name, View table, View values, bint right)
