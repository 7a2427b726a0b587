"""The common exponents, for which products or a root stand in for pow."""

from tensorcore._core.dtypes cimport COMPLEX128, is_complex, is_float
from tensorcore._core.ops cimport Op, find_op
from tensorcore._cpu.blocks cimport elementwise

cdef Op POSITIVE = find_op("positive"), SQUARE = find_op("square"), CUBE = find_op("cube")
cdef Op FOURTH = find_op("fourth_power"), HALF = find_op("half_power")
cdef Op RECIPROCAL = find_op("reciprocal")


cdef const Loop* simplest_power(const Loop* loop, char* exponent) except NULL:
    """A loop over the base alone, or else pow's own. The exponent has that loop's dtype."""
    cdef double[2] parts
    cdef (char*)[2] args
    args[0], args[1] = exponent, <char*>parts
    elementwise.casts[loop.result][<int>COMPLEX128](args, 1, NULL)
    cdef double value = parts[0] if parts[1] == 0 else 0
    if value == 2 or value == 3:
        return (SQUARE if value == 2 else CUBE).resolve(&loop.result)
    if (value == 1 or value == 4) and not is_complex(loop.result):
        return (POSITIVE if value == 1 else FOURTH).resolve(&loop.result)
    if (value == 0.5 or value == -1) and is_float(loop.result):
        return (HALF if value == 0.5 else RECIPROCAL).resolve(&loop.result)
    return loop
