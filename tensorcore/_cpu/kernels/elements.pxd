# The element types of dtypes.hpp. Those declared as structs are opaque: use the formulas on them.

cdef extern from "tensorcore/dtypes.hpp" namespace "tensorcore" nogil:
    ctypedef signed char i8
    ctypedef unsigned char u8
    ctypedef short i16
    ctypedef unsigned short u16
    ctypedef int i32
    ctypedef unsigned int u32
    ctypedef long long i64
    ctypedef unsigned long long u64
    ctypedef float f32
    ctypedef double f64
    ctypedef struct b8:
        pass
    ctypedef struct f16:
        pass
    ctypedef struct bf16:
        pass
    ctypedef struct c64:
        f32 re
        f32 im
    ctypedef struct c128:
        f64 re
        f64 im
