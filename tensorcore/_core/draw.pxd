cdef extern from "tensorcore/draw.hpp" namespace "tensorcore::random" nogil:
    ctypedef enum Distribution:
        UNIFORM
        NORMAL
        NARROW_INTEGERS
        WIDE_INTEGERS

    ctypedef struct Draw:
        unsigned long long key
        unsigned long long stream
        unsigned long long first_block
        unsigned long long low
        unsigned long long span
        double scale
        double shift
        double top
        Distribution distribution
