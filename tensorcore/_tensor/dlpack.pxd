from tensorcore._core.view cimport View


cdef tuple dlpack_device(View x)
cdef object export_dlpack(View x, object stream, object max_version, object dl_device, object copy)
cdef View import_dlpack(str name, object producer, bint may_copy)
