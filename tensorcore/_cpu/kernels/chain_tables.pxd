# What chains.pyx.tp exports.

from tensorcore._core.dtypes cimport N_DTYPES


# What a link does to the value in the registers. A binary operation has one code for each Form.
cdef enum:
    NO_CODE
    LOAD
    STORE
    FIRST_OPERATION


# Added to a binary operation's code.
cdef enum Form:
    OPERAND_IS_SCALAR = 1
    OPERAND_IS_LEFT = 2
    N_FORMS = 4


cdef struct Link:
    int code
    char* operand
    double scalar  # the operand's value, if it is one


# The n elements fill whole vectors.
ctypedef void (*ChainFn)(const Link* links, int n_links, Py_ssize_t n) noexcept nogil


cdef struct ChainTable:
    unsigned char* codes  # by Loop.number
    ChainFn[N_DTYPES] run
