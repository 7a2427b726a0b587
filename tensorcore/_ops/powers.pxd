from tensorcore._core.ops cimport Loop


cdef const Loop* simplest_power(const Loop* loop, char* exponent) except NULL
