cimport cython

from tensorcore._core.dtypes cimport N_DTYPES, N_OPERAND_TYPES, DType
from tensorcore._core.limits cimport MAX_ARITY


# A row of op_table.LOOPS.
cdef struct Loop:
    int number  # its position there
    int arity
    int cost
    DType[MAX_ARITY] inputs
    DType result
    Loop* widened

ctypedef const Loop* LoopPointer


# A row of op_table.OPS.
@cython.final
cdef class Op:
    cdef readonly object row
    cdef readonly str name
    cdef int arity
    cdef bint signals
    cdef bint compares
    cdef bint divides  # by an integer zero, if its loop is an integer one
    # By the first two operands' dtypes: the last loop chosen, and the third dtype it was for.
    cdef LoopPointer[N_OPERAND_TYPES][N_OPERAND_TYPES] resolved
    cdef char[N_OPERAND_TYPES][N_OPERAND_TYPES] third_operand

    cdef const Loop* resolve(self, const DType* dtypes) except NULL


cdef LoopPointer[N_DTYPES] COPY_LOOPS

cdef Op find_op(str name)
