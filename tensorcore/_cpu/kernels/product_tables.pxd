# What products.pyx.tp exports. Strides here count bytes; products.hpp explains words.

from tensorcore._core.dtypes cimport N_DTYPES
from tensorcore._cpu.kernels.tables cimport LoopFn

cdef enum:
    MAX_TILE_ROWS = 6
    MAX_TILE_VECTORS = 4
    MAX_PIECES = 16  # of 4 bytes, in a vector
    MAX_SHUFFLED_DEPTH = 16


# A place in each of the three matrices, or a move from one such place to another.
cdef struct Steps:
    Py_ssize_t out
    Py_ssize_t left
    Py_ssize_t right


# `count` tiles of one shape, each `steps` after the one before.
cdef struct Run:
    char* out
    const char* left
    const char* right
    Py_ssize_t count
    Steps steps
    Py_ssize_t depth  # in elements
    Py_ssize_t out_pitch  # from row to row
    Py_ssize_t left_pitch
    Py_ssize_t left_step  # to the next word, in the outer form
    Py_ssize_t right_step  # likewise; in the dot form, to the next column
    Py_ssize_t out_step  # to the next column, in the dot form
    Py_ssize_t ahead  # from what is read to what is worth fetching into the cache
    int last_lanes  # how much of each row's last vector exists
    bint accumulate  # add to `out`

ctypedef void (*TileFn)(const Run* run) noexcept nogil


# Contiguous rows of the right side, to be laid out as panels of one tile's width.
cdef struct Packing:
    char* panels
    Py_ssize_t panel_step
    const char* source
    Py_ssize_t pitch
    Py_ssize_t rows  # in elements; a last word that they do not fill is padded with zeros
    Py_ssize_t columns


# The outer form keeps a tile of `out` in registers, and adds a column of the left side times a
# contiguous row of the right at each step. The dot form multiplies rows of the left side by columns
# of the right, both contiguous. Within a kernel, an element's bits do not depend on its tile.
cdef struct ProductKernel:
    bint is_dot
    int left_dtype
    int right_dtype
    int sum_dtype
    int group  # elements in a word
    int lanes  # words in a vector
    int rows  # of the largest tile
    int columns
    int vector_columns  # `lanes` in the outer form, and 1 in the dot form
    TileFn[MAX_TILE_ROWS][MAX_TILE_VECTORS] tiles  # by rows - 1 and vectors - 1
    void (*pack)(const Packing* packing) noexcept nogil
    void (*add)(char* sums, const char* more, Py_ssize_t n) noexcept nogil
    # Only for bytes, where the sides must differ in sign. The left side can change its sign by
    # going through `ProductTable.flip`. Each panel begins with an extra row, the first value of
    # its sums, which this sets to zero or to what cancels the flip.
    void (*start_panel)(char* panel, Py_ssize_t words, bint flipped) noexcept nogil


# Up to two vectors of one side, from which a step of the shuffled form picks its factors.
cdef struct Window:
    const char* data
    Py_ssize_t step
    int nbytes
    unsigned int[MAX_PIECES] places  # the piece that goes into each of `out`'s, at depth 0
    unsigned int depth_step  # in pieces


# The shuffled form fills one vector of `out` at each step, with several tiny products.
cdef struct ShuffledRun:
    char* out
    int out_bytes  # in a step
    Window left
    Window right
    Py_ssize_t count
    Py_ssize_t depth

ctypedef void (*ShuffledFn)(const ShuffledRun* run) noexcept nogil


cdef enum Arithmetic:
    OF_INT32
    OF_INT64
    OF_FLOAT32
    OF_FLOAT64
    OF_COMPLEX64
    OF_COMPLEX128
    OF_CONJUGATE64  # of the left side; only in the dot form
    OF_CONJUGATE128
    OF_INT16_PAIRS
    OF_INT8_QUADS  # by the right side's dtype
    OF_UINT8_QUADS
    OF_BFLOAT16_PAIRS
    N_ARITHMETICS


cdef struct ProductTable:
    ProductKernel[<int>N_ARITHMETICS] outer  # `rows` is 0 where the processor lacks one
    ProductKernel[<int>N_ARITHMETICS] dot
    # For a vector and a matrix, by the matrix's dtype. They widen narrow elements as they read
    # them, and keep several sums of each element of `out` so that additions need not wait.
    ProductKernel[N_DTYPES] one_row  # the outer form
    ProductKernel[N_DTYPES] one_column  # the dot form
    ShuffledFn[N_DTYPES] shuffled  # NULL where there is none
    int vector_bytes
    LoopFn flip  # adds 128 to bytes
    # The bits of the smallest magnitude but zero among bfloat16 numbers, less 1.
    int (*smallest)(const char* data, Py_ssize_t n) noexcept nogil
