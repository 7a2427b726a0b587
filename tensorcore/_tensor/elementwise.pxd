from cpython.object cimport PyObject

from tensorcore._core.ops cimport Op
from tensorcore._core.view cimport View
from tensorcore._ops.elementwise cimport apply_to_items
from tensorcore._tensor.importing cimport is_operand


cdef View call_importing(Op op, PyObject** operands)
cdef object call(Op op, tuple operands, object out)
cdef object call_with_options(
    Op op, tuple operands, object out, object where, object dtype, object casting, object order
)


cdef inline View call_quickly(Op op, PyObject** operands):
    """For the usual call: on tensors, Python's numbers and one thing of NumPy's. Otherwise None."""
    cdef int position
    for position in range(op.arity):
        if not is_operand(<object>operands[position]):
            return call_importing(op, operands)
    return apply_to_items(op, operands)
