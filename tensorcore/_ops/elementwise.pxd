from cpython.object cimport PyObject

from tensorcore._core.dtypes cimport DType
from tensorcore._core.ops cimport Loop, Op
from tensorcore._core.view cimport View


# In `operands`, each item is a View or exactly a Python number.
cdef tuple choose_loop(Op op, tuple operands, DType dtype, const Loop** chosen)
cdef View apply(Op op, tuple operands, View out=*, DType dtype=*, str casting=*)
cdef View apply_to_items(Op op, PyObject** operands)
