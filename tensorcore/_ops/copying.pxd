from tensorcore._core.backend cimport Backend
from tensorcore._core.dtypes cimport DType
from tensorcore._core.view cimport View


cdef int warn_if_lossy(str name, DType source, DType target) except -1
cdef View convert(str name, View source, DType dtype, Py_UCS4 order)
cdef View convert_lazily(str name, View source, DType dtype, Py_UCS4 order)
cdef View convert_scalar(str name, View source, DType dtype)
cdef View in_dtype(str name, View source, DType dtype)
cdef View to_backend(View source, Backend backend)
cdef View to_host(View source)
cdef int assign(str name, View target, View source) except -1
cdef int initialize(str name, View target, object number) except -1
cdef View read_scalar(View source, Py_ssize_t offset)
cdef object read_number(View source)
