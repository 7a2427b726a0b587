# What each family of kernels exports. Kernels trust their arguments and need no GIL.

from libc.stdint cimport int64_t

from tensorcore._core.dtypes cimport MAX_ITEMSIZE, N_DTYPES
from tensorcore._core.program cimport N_REDUCTION_KINDS

# elementwise.pyx.tp

# `args` are the inputs, then the output: n contiguous elements each. The output may be an input.
ctypedef void (*LoopFn)(char** args, Py_ssize_t n, void* context) noexcept nogil

cdef enum Variant:
    ALL_VECTORS
    FIRST_IS_SCALAR
    SECOND_IS_SCALAR  # and the third, if there is one
    N_VARIANTS


cdef struct LoopKernel:
    LoopFn[<int>N_VARIANTS] variants  # NULL where a scalar has to be spread out first
    void* context


cdef struct ElementwiseTable:
    LoopKernel* loops  # by Loop.number
    LoopFn[N_DTYPES][N_DTYPES] casts  # by source, then target


# tiles.pyx.tp

cdef struct Tile:
    char* data
    Py_ssize_t row_stride  # in elements
    Py_ssize_t column_stride

# The tiles must not overlap.
ctypedef void (*CopyFn)(
    Tile target, Tile source, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil


cdef struct TileTable:
    CopyFn[MAX_ITEMSIZE + 1] copy  # by item size
    LoopFn[MAX_ITEMSIZE + 1] gather  # likewise; the context is the input's stride
    # Copies bytes past the caches. Other threads see them after `fence`.
    void (*stream)(char* target, const char* source, Py_ssize_t nbytes) noexcept nogil
    void (*fence)() noexcept nogil


# reductions.pyx.tp

# These limits bound the chains of additions, and so the rounding error.
cdef enum:
    LEAF_BYTES = 32768  # of one row, when reducing along rows
    LEAF_ROWS = 64  # when reducing across rows
    LEAF_COLUMNS = 2048  # likewise


# Rows of contiguous elements, none empty.
cdef struct Leaf:
    const char* data
    Py_ssize_t rows
    Py_ssize_t columns
    Py_ssize_t pitch  # elements from one row to the next
    int64_t first_index  # for ARGMIN and ARGMAX
    int64_t index_step
    const char* others  # for a PairTerm: rows like those of `data`, or one element for each
    Py_ssize_t others_pitch


ctypedef void (*LeafFn)(char* states, const Leaf* leaf) noexcept nogil


cdef struct ReducerKernel:
    Py_ssize_t state_size
    int result_dtype
    LeafFn along  # one state for each row
    LeafFn across  # one for each column
    void (*merge)(char* states, const char* later, Py_ssize_t n) noexcept nogil
    # NULL where the state is the result.
    void (*finish)(char* results, const char* states, Py_ssize_t n, double divisor) noexcept nogil


# What a sum of floats may compute from each element and its other, on the way.
cdef enum PairTerm:
    PAIR_PRODUCT
    PAIR_DISTANCE
    PAIR_SQUARED_DISTANCE
    N_PAIR_TERMS


cdef struct PairKernel:
    LeafFn along
    LeafFn across


cdef struct ReductionTable:
    PairKernel[<int>N_PAIR_TERMS][N_DTYPES][2] pairs  # last: whether a row has just one other
    ReducerKernel[<int>N_REDUCTION_KINDS][N_DTYPES] reducers
