from tensorcore._core.axes cimport AxisSet
from tensorcore._core.dtypes cimport DType
from tensorcore._core.layout cimport Layout
from tensorcore._core.view cimport View


cdef View with_layout(View x, Layout layout, bint read_only=*)
cdef View reshape(View x, int ndim, const Py_ssize_t* shape, Py_UCS4 order, object copy)
cdef View ravel(View x, Py_UCS4 order, bint always_copy)
cdef View permute(str name, View x, object axes)
cdef View swap_axes(str name, View x, object first, object second)
cdef View matrix_transpose(View x)
cdef View move_axes(View x, object source, object destination)
cdef View flip(View x, AxisSet axes)
cdef View squeeze(View x, object axes)
cdef Layout without_axes(Layout layout, AxisSet axes)
cdef View expand_dims(View x, object axes)
cdef View broadcast(str name, View x, object shape)
cdef View diagonal(View x, Py_ssize_t offset, object first, object second, bint read_only)
cdef View reinterpret(View x, DType dtype)
cdef View complex_part(View x, bint imaginary)
