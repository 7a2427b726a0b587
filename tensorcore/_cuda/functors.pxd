cimport cython

from tensorcore._core.dtypes cimport DType
from tensorcore._core.limits cimport MAX_OPERANDS
from tensorcore._core.program cimport Operand
from tensorcore._core.storage cimport Storage
from tensorcore._cuda.context cimport Context, Queue
from tensorcore._cuda.driver cimport Handle
from tensorcore._cuda.memory cimport note_use

cdef enum Form:
    PACKED
    STRIDED
    TILED
    COLUMNS
    SHORT
    MERGER  # of a reduction's partial states
    N_FORMS


# A functor of kernels/access.hpp as the launch code sees it: its signature and its kernels.
@cython.final
cdef class Functor:
    cdef int variant
    cdef int n_outputs
    cdef int n_operands
    cdef DType[MAX_OPERANDS] dtypes
    cdef object load
    cdef bint[<int>N_FORMS] has
    cdef Handle[<int>N_FORMS] kernels

    cdef Py_ssize_t widest(self, int first) noexcept
    cdef Handle kernel(self, Form form) except NULL


cdef Functor shipped_functor(Context context, str module, dict names, list dtypes, int variant)


cdef inline int note_operands(const Operand* operands, int count, Queue queue) except -1:
    cdef int k
    for k in range(count):
        if operands[k].storage != NULL:
            note_use(<Storage>operands[k].storage, queue)
    return 0
