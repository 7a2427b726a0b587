from tensorcore._core.backend cimport Backend
from tensorcore._core.dtypes cimport DType
from tensorcore._core.layout cimport Layout
from tensorcore._core.view cimport View


cdef View new_tensor(Backend backend, Layout layout, DType dtype, bint zeroed=*)
cdef View new_result(Backend backend, Layout layout, DType dtype)
cdef View scalar_of(str name, object number, DType dtype)
cdef View truth(bint value)
cdef Layout layout_like(Layout model, Py_UCS4 order)
cdef Layout broadcast_layout(str name, tuple views)
