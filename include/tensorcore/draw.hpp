// A request for random numbers, as every back end receives it. philox.hpp says what it yields.
#pragma once

namespace tensorcore::random {

enum Distribution : int {
    UNIFORM,          // floats: min(u * scale + shift, top), for u in [0, 1)
    NORMAL,           // floats: z * scale + shift
    NARROW_INTEGERS,  // low + [0, span], each from 32 bits; span < 2^32
    WIDE_INTEGERS,    // the same, each from 64 bits
};

// Trivially copyable, so that a GPU kernel takes it by value.
struct Draw {
    unsigned long long key;
    unsigned long long stream;       // the counter's upper half
    unsigned long long first_block;  // its lower half, for the first element
    unsigned long long low, span;    // `low` wraps around for negative numbers
    double scale, shift, top;
    Distribution distribution;
};

}  // namespace tensorcore::random
