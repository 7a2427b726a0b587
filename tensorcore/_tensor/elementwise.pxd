from cpython.object cimport PyObject

from tensorcore._core.ops cimport Op
from tensorcore._core.view cimport View


cdef View call_quickly(Op op, PyObject** operands)
cdef object call(Op op, tuple operands, object out)
cdef object call_with_options(
    Op op, tuple operands, object out, object where, object dtype, object casting, object order
)
