# What the kernels for masks, scans and sorting export. All memory is contiguous.
#
# Another thread may change an input between the pass that counts and the pass that writes. So a
# kernel that writes a counted number of elements is told its `room`, and stays within it.

from libc.stdint cimport int64_t, uint64_t

from tensorcore._core.backend cimport Lanes
from tensorcore._core.dtypes cimport MAX_ITEMSIZE, N_DTYPES
from tensorcore._core.program cimport N_REDUCTION_KINDS

# masks.pyx.tp

ctypedef void (*CompressFn)(
    char* out, Py_ssize_t room, const char* x, const char* mask, Py_ssize_t n
) noexcept nogil
ctypedef void (*FillFn)(char* x, const char* value, const char* mask, Py_ssize_t n) noexcept nogil


# Turns an index into `bias + position * stride`, where a negative index counts from the end.
cdef struct Scaling:
    int64_t length
    int64_t stride
    int64_t bias


cdef struct MaskTable:
    Py_ssize_t (*count)(const char* mask, Py_ssize_t n) noexcept nogil
    void (*positions)(
        int64_t* out, Py_ssize_t room, int64_t first, const char* mask, Py_ssize_t n
    ) noexcept nogil
    CompressFn[MAX_ITEMSIZE + 1] compress  # by item size
    FillFn[MAX_ITEMSIZE + 1] fill
    # Widens the bounds to take in the indices.
    void (*bound)(
        int64_t* least, int64_t* most, const int64_t* indices, Py_ssize_t n
    ) noexcept nogil
    # Adds `earlier` unless it is NULL. True if all the indices are in range.
    bint (*scale)(
        int64_t* out, const int64_t* earlier, const int64_t* indices, Py_ssize_t n, Scaling scaling
    ) noexcept nogil
    # Leaves the remainders in `positions`, which are below 2**52.
    void (*divide)(
        int64_t* quotients, int64_t* positions, Py_ssize_t n, int64_t divisor
    ) noexcept nogil


# scans.pyx.tp

cdef enum:
    STRIP = 128  # elements of a lane that share a Carry
    SCAN_COLUMNS = 1024  # the most lanes that are scanned side by side


# All that precedes a strip. A float sum is `high + low`; any other scan keeps an element here.
cdef struct Carry:
    double high
    double low


cdef struct ScanKernel:
    # Each row continues from `start`, unless that is NULL.
    void (*along)(
        char* out, const char* x, Py_ssize_t rows, Py_ssize_t length, const Carry* start
    ) noexcept nogil
    # Scans the first `columns` of the inner lanes.
    void (*across)(char* out, const char* x, Lanes lanes, Py_ssize_t columns) noexcept nogil
    # For a lane that threads share; NULL where that would change the result. `totals` folds each
    # strip by itself, and `chain` turns those into what the next strip starts from.
    void (*totals)(Carry* carries, const char* x, Py_ssize_t n_strips) noexcept nogil
    void (*chain)(Carry* carries, Py_ssize_t n_strips) noexcept nogil


cdef struct ScanTable:
    ScanKernel[<int>N_REDUCTION_KINDS][N_DTYPES] kernels


# keys.pyx.tp
#
# An element's key is an unsigned integer of its own size, but of 4 bytes at least. Keys ascend in
# the order wanted, and equal elements have equal keys. So a key loses the sign of a zero and the
# bits of a NaN.

cdef enum:
    SHORT_ROW = 32  # up to here, many rows go through one sorting network together


cdef struct Extent:
    uint64_t low
    uint64_t high
    uint64_t any_bits  # set in some key
    uint64_t all_bits  # set in every key


# A packed key is `(key - low) >> shift << position_bits | position`.
cdef struct Packing:
    bint descending
    int shift
    int position_bits
    uint64_t low


cdef struct KeyKernel:
    void (*survey)(Extent* extent, const char* x, Py_ssize_t n, bint descending) noexcept nogil
    # True if a key lost something, which `restore` then puts back into the sorted row.
    bint (*encode)(char* keys, const char* x, Py_ssize_t n, bint descending) noexcept nogil
    void (*decode)(char* out, const char* keys, Py_ssize_t n, bint descending) noexcept nogil
    void (*restore)(char* row, const char* x, Py_ssize_t n, bint descending) noexcept nogil
    void (*pack)(
        uint64_t* out, const char* x, Py_ssize_t n, uint64_t first, Packing packing
    ) noexcept nogil
    void (*repeat)(char* out, uint64_t key, Py_ssize_t n, bint descending) noexcept nogil


cdef struct KeySorter:
    void (*sort_short)(char* keys, Py_ssize_t rows, Py_ssize_t length) noexcept nogil
    Py_ssize_t (*count_up_to)(const char* keys, Py_ssize_t n, uint64_t high) noexcept nogil
    # Copies the keys in [low, high], and returns how many.
    Py_ssize_t (*select)(
        char* out, Py_ssize_t room, const char* keys, Py_ssize_t n, uint64_t low, uint64_t high
    ) noexcept nogil


cdef struct KeyTable:
    KeyKernel[N_DTYPES] kernels
    KeySorter[9] sorters  # by key size
