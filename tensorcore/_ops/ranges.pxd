from tensorcore._core.backend cimport Backend
from tensorcore._core.dtypes cimport DType
from tensorcore._core.view cimport View


cdef View progression(
    str name, Backend backend, Py_ssize_t count, View first, View step, DType dtype
)
