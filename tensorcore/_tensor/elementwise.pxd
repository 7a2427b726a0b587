from tensorcore._core.ops cimport Op


cdef object call(Op op, tuple operands, object out)
cdef object call_with_options(
    Op op, tuple operands, object out, object where, object dtype, object casting, object order
)
