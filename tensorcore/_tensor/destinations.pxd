from tensorcore._core.view cimport View


cdef View direct_target(str name, object out)
cdef object deliver(str name, View result, object out, str casting)
