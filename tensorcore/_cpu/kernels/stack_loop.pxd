cdef enum:
    LONGEST_SIDE = 64  # of a small matrix; LAPACK has threads of its own for larger ones

# The inner loop of one of NumPy's generalised ufuncs. `lengths` has the number of items, and then
# each core length in the order that the signature first names it. `steps` has each operand's bytes
# from one item to the next, and then the strides of each operand's core axes.
ctypedef void (*StackFn)(
    char** operands, const Py_ssize_t* lengths, const Py_ssize_t* steps, void* data
) noexcept nogil
