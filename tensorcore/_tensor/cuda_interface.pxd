from tensorcore._core.view cimport View


cdef dict export_interface(View x)
cdef View import_interface(str name, object producer, object interface)
