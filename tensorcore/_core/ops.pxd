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
    cdef bint checks_values  # integer operands may be refused, or warned about
    # By the first two operands' dtypes: the last loop chosen, and the third dtype it was for.
    cdef LoopPointer[N_OPERAND_TYPES][N_OPERAND_TYPES] resolved
    cdef char[N_OPERAND_TYPES][N_OPERAND_TYPES] third_operand

    cdef const Loop* look_up(self, const DType* dtypes) except NULL

    cdef inline const Loop* resolve(self, const DType* dtypes) except NULL:
        """The loop for operands of these dtypes, which may be weak."""
        cdef DType first = dtypes[0], second = dtypes[self.arity > 1]
        if self.resolved[first][second] and (
            self.arity != 3 or self.third_operand[first][second] == dtypes[2]
        ):
            return self.resolved[first][second]
        return self.look_up(dtypes)


cdef LoopPointer[N_DTYPES] COPY_LOOPS

cdef Op find_op(str name)
