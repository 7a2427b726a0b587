from tensorcore._core.ops cimport Op
from tensorcore._core.view cimport View


cdef bint apply_where(Op op, tuple operands, View mask, View out) except -1
