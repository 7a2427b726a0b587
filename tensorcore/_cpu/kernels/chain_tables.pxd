# What chains.pyx.tp exports.

from tensorcore._core.dtypes cimport N_DTYPES
from tensorcore._core.limits cimport MAX_ARITY
from tensorcore._cpu.kernels.tables cimport LoopFn

# What a link does. The first three need no registers, and so serve blocks of any length.
cdef enum:
    END
    CALL  # loses what the registers held
    PREFETCH
    LOAD
    STORE
    STREAM  # stores past the caches
    FIRST_OPERATION

cdef enum:
    N_WIDTHS = 3
    N_FORMS = 8


# A block's operand lies at `pointers[slot] + step * (index of the block's first element)`.
cdef struct Address:
    int slot
    int step


cdef struct Call:
    LoopFn function
    void* context
    int n_args
    Address[MAX_ARITY + 1] args  # the inputs, then the result


# An operation with two operands in memory finds the second in a link that follows and is skipped.
cdef struct Link:
    int code
    Address operand
    const Call* call


# Runs the links, up to END, on each block of elements from `begin` to `end`.
ctypedef void (*ChainFn)(
    const Link* links, char** pointers, Py_ssize_t begin, Py_ssize_t end, Py_ssize_t block
) noexcept nogil


# The links of one loop, by the set of its inputs that the registers hold (a bit for each) and by
# whether the others are scalars. END where there is none.
cdef struct LinkCodes:
    int dtype  # of the registers
    bint gives_mask  # instead of booleans: registers whose bits are all set or all clear
    bint takes_mask  # as its first input
    unsigned char[N_FORMS][2] codes


# Registers of one dtype.
cdef struct Machine:
    Py_ssize_t[N_WIDTHS] widths  # the blocks that they can hold, in elements, the longest first
    ChainFn[N_WIDTHS] run


cdef struct ChainTable:
    LinkCodes* loops  # by Loop.number
    Machine[N_DTYPES] machines
