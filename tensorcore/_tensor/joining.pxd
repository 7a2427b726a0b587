from tensorcore._core.dtypes cimport DType
from tensorcore._core.view cimport View


cdef View slab(View x, int axis, Py_ssize_t start, Py_ssize_t length)
cdef View flat(View x)
cdef list as_parts(str name, object arrays)
cdef View join(str name, list parts, object along, DType dtype, str casting)
