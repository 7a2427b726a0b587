// What the host hands to a kernel. The launch code and the kernels both compile this header.
//
// Each struct ends with its operands, so the one for K operands is a prefix of the one for more:
// the host fills the longest, and the driver copies as much as the kernel declares.
#pragma once

#include <tensorcore/draw.hpp>
#include <tensorcore/dtypes.hpp>

namespace tensorcore::gpu {

constexpr int block_threads = 256;
constexpr int max_axes = 8;
constexpr int pack_bytes = 16;  // of the widest load
constexpr int scattered = 4;  // elements that a thread takes at once where they are not adjacent
constexpr int tile_shift = 10;  // a tile has 2^10 elements: block_threads * scattered
constexpr int by_value = -1;  // the dtype of an operand that is a host scalar

// Calls f with a zero of the type that has this position in dtype_table.DTYPES.
template <class F>
TC_FN void with_dtype(int dtype, F f) {
    switch (dtype) {
        case 0: return f(b8());
        case 1: return f(i8());
        case 2: return f(u8());
        case 3: return f(i16());
        case 4: return f(u16());
        case 5: return f(i32());
        case 6: return f(u32());
        case 7: return f(i64());
        case 8: return f(u64());
        case 9: return f(f16());
        case 10: return f(bf16());
        case 11: return f(f32());
        case 12: return f(f64());
        case 13: return f(c64());
        default: return f(c128());
    }
}

template <class T, class First, class... Rest>
TC_FN constexpr int position_of() {
    if constexpr (is_same<T, First>) return 0;
    else return 1 + position_of<T, Rest...>();
}
template <class T>
inline constexpr int dtype_of =
    position_of<T, b8, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128>();

// A length, ready to divide by with one multiplication (Granlund and Montgomery). Index is u32 or
// u64, and the top bit of a dividend must be clear.
template <class Index>
struct Divisor {
    Index value, magic;
    int shift;
};

template <class Offset>
struct Operand {
    char* data;
    u64 value[2];  // of a host scalar, already in the dtype that the kernel computes in
    int dtype;  // in memory, or by_value
    Offset strides[max_axes];  // in bytes, the fastest axis first
};

// The host splits a job until its size and every offset fit 31 bits.
template <int K>
struct MapArguments {
    int variant;  // which of the functor's operations
    int ndim;
    u32 size;  // in packs, for the packed kernel
    int tail;  // packed: the elements in the last pack
    u32 width, height;  // tiled: the lengths of axes 0 and 1, whose `shape` counts tiles
    int width_shift;  // tiled: a tile is 2^width_shift wide
    u32 crosswise;  // tiled: one bit for each input that lies along axis 1
    Divisor<u32> shape[max_axes];
    Operand<i32> operands[K];
};

// How much a reducing thread takes at once, by the item size of its widest input.
TC_FN constexpr int packs_per_batch(int itemsize) { return itemsize <= 2 ? 2 : 4; }
TC_FN constexpr int siblings(int itemsize) { return itemsize <= 4 ? 4 : pack_bytes / itemsize; }
TC_FN constexpr int column_batch(int itemsize) { return itemsize <= 2 ? 8 : 4; }
constexpr int sibling_axis = max_axes - 1;  // its strides lead to a thread's next output

// A block has `slots` outputs, and `lanes` threads for each. Block (x, y) reduces chunk y of them.
template <int K>
struct ReduceArguments {
    u64 n_outputs;
    u64 count;  // per output: elements, packs, or partial states
    u64 chunk_length;
    const char* states;  // merge: the partial states to read, [count][n_outputs]
    char* partials;  // where each chunk's state goes; null if there is one chunk
    f64 divisor;
    int takes_root;
    int slots, lanes;
    int lanes_adjacent;  // else neighbouring threads have neighbouring outputs
    Divisor<u32> inner;  // whichever of `lanes` and `slots` counts neighbouring threads
    int first_half;  // the greatest power of two below `lanes`, or 0
    int tail;  // packed: the elements in the last pack
    int n_reduced, ndim;  // the reduced axes come first
    Divisor<u64> shape[max_axes];
    Operand<i64> operands[K];  // the output, the inputs, and for an arg-reduction the index
};

// Axis 0 of each operand is its columns and axis 1 its rows; the batch axes follow.
struct MatmulArguments {
    i64 m, n, k;
    int ndim;
    Divisor<u64> shape[max_axes];  // tiles across and down, then the batch
    Operand<i64> operands[3];  // out, left, right
};

// Gather and scatter move `size` units, each an element, a part of one, or several together.
struct IndexArguments {
    u64 size;
    i64 length, stride;  // of the indexed axis; the stride in bytes
    int ndim;
    Divisor<u64> shape[max_axes];
    Operand<i64> operands[3];  // the one that is not indexed, the one that is, and the indices
};

constexpr int run_length = 8;  // consecutive elements that a thread scans or sorts

// A block scans one chunk of `slots` lines, with `lanes` threads for each. Memory has the shape
// (outer, length, inner), and a line is an outer and an inner position.
struct ScanArguments {
    char* out;  // null to find the totals
    const char* source;
    char* totals;  // of each chunk, (outer, chunks, inner); with `out`, they have been scanned
    u64 n_lines, length;
    Divisor<u64> inner, chunks;
    int lane_shift;  // there are 2^lane_shift lanes
    int is_packed;  // each thread's run is adjacent and aligned
};

constexpr int sort_tile = block_threads * run_length;

struct SortArguments {
    char* values;  // may be null
    i64* order;  // may be null
    const char* source;
    const i64* source_order;  // merge
    u64 n_rows, length;
    Divisor<u64> tiles;  // in a row
    int width_shift;  // tiles: rows are padded to this power of two; merge: it is the runs' length
    int is_bool;
    u64 infinity;  // its bits; 0 unless the elements are floats
    u64 toggle;  // the bits to flip so that keys order as unsigned integers
};

struct RandomArguments {
    char* out;
    u64 size;
    random::Draw draw;
};

#ifndef __CUDACC_RTC__

template <class Index>
inline void set_divisor(Divisor<Index>& divisor, u64 value) {
    divisor.value = Index(value);
    divisor.shift = value > 1 ? 64 - __builtin_clzll(value - 1) : 0;
    unsigned __int128 excess = (u64(1) << divisor.shift) - value;
    divisor.magic = Index((excess << 8 * sizeof(Index)) / value + 1);
}

// Puts a host scalar into an operand, as the dtype `wanted`.
template <class Offset>
inline void set_value(Operand<Offset>& operand, const char* scalar, int dtype, int wanted) {
    operand.dtype = by_value;
    with_dtype(dtype, [&](auto given) {
        memcpy(&given, scalar, sizeof given);
        with_dtype(wanted, [&](auto converted) {
            converted = convert<decltype(converted)>(given);
            memcpy(operand.value, &converted, sizeof converted);
        });
    });
}

#endif

}  // namespace tensorcore::gpu
