from tensorcore._core.dtypes cimport DType
from tensorcore._core.view cimport View


cdef View from_nested(str name, object data, DType dtype)
cdef object to_nested(View x)
