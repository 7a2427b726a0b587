from cpython.object cimport PyObject

from tensorcore._core.ops cimport Op
from tensorcore._core.view cimport View


cdef View apply_directly(Op op, PyObject** operands, View out)
