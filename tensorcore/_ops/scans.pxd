from tensorcore._core.dtypes cimport DType
from tensorcore._core.program cimport ReductionKind
from tensorcore._core.view cimport View


cdef View scan(str name, ReductionKind kind, View x, int axis, DType dtype, bint include_initial=*)
