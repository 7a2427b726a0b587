# Keeps the elements that a mask chooses, 64 at a time.

from libc.string cimport memcpy

from tensorcore._cpu.kernels.elements cimport c128, u8, u16, u32, u64

cdef extern from "tensorcore/_cpu/kernels/lanes.hpp" namespace "tensorcore::simd" nogil:
    u64 true_bits(const u8* mask)
    void compact[T](T* out, const T* x, u64 bits)

cdef extern from * nogil:
    int count_bits "__builtin_popcountll"(u64 bits)
    int lowest_bit "__builtin_ctzll"(u64 bits)

cdef enum:
    FEW_BITS = 6  # up to here, visiting each is quicker than moving whole vectors

ctypedef fused Item:
    u8
    u16
    u32
    u64
    c128


cdef inline u64 bits_of(const u8* mask, Py_ssize_t n) noexcept nogil:
    """The first 64 of n bytes, or all of fewer."""
    if n >= 64:
        return true_bits(mask)
    cdef u64 bits = 0
    for i in range(n):
        bits |= <u64>(mask[i] != 0) << i
    return bits


cdef inline Py_ssize_t keep_exactly(
    Item* out, Py_ssize_t room, const Item* x, u64 bits
) noexcept nogil:
    """Copy the chosen ones among 64 elements, and return how many."""
    cdef Py_ssize_t count = min(<Py_ssize_t>count_bits(bits), room)
    for i in range(count):
        out[i] = x[lowest_bit(bits)]
        bits &= bits - 1
    return count


cdef inline Py_ssize_t keep(
    Item* out, Py_ssize_t room, const Item* x, Py_ssize_t n, u64 bits
) noexcept nogil:
    """As keep_exactly, but it may read all n elements, and write anywhere in its room."""
    cdef Py_ssize_t count = count_bits(bits)
    if count <= FEW_BITS or room < 64 or n < 64:
        return keep_exactly(out, room, x, bits)
    if count == 64:
        memcpy(out, x, 64 * sizeof(Item))
    else:
        compact(out, <Item*>x, bits)
    return count
