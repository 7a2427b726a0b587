// Random numbers from Philox4x32-10 (Salmon and others, "Parallel random numbers: as easy as
// 1, 2, 3", 2011), shared by the CPU and the GPU.
//
// A draw's blocks of 128 bits are cut into words, and element i comes from word i, so that any
// thread can make any element. Only correctly rounded arithmetic is used: with contraction off,
// every device gives the same bits. A GPU kernel needs only draw_block(), at the end.
#pragma once

#include "draw.hpp"
#include "dtypes.hpp"

namespace tensorcore::random {

struct Block {
    u64 low, high;
};

// The ten rounds. W holds 32-bit values in 64-bit lanes, whose upper halves are left as they fall:
// it is u64 or a vector of them, and `Multiply::wide` gives the product of the lower halves.
template <class Multiply, class W>
TC_FN void philox_rounds(W& a, W& b, W& c, W& d, u64 key) {
    u32 key_low = u32(key), key_high = u32(key >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
    for (int round = 0; round < 10; ++round) {
        W first = Multiply::wide(a, 0xD2511F53u), second = Multiply::wide(c, 0xCD9E8D57u);
        a = (second >> 32) ^ b ^ u64(key_low);
        c = (first >> 32) ^ d ^ u64(key_high);
        b = second;
        d = first;
        key_low += 0x9E3779B9u;
        key_high += 0xBB67AE85u;
    }
}

struct MultiplyScalars {
    static TC_FN u64 wide(u64 x, u32 factor) { return u64(u32(x)) * factor; }
};

TC_FN Block philox(u64 counter_low, u64 counter_high, u64 key) {
    u64 a = counter_low, b = counter_low >> 32, c = counter_high, d = counter_high >> 32;
    philox_rounds<MultiplyScalars>(a, b, c, d, key);
    return {u32(a) | b << 32, u32(c) | d << 32};
}

template <class Word> inline constexpr int words_per_block = 16 / sizeof(Word);

template <class Word> TC_FN Word word_of(Block block, int position) {
    if constexpr (sizeof(Word) == 8) return position ? block.high : block.low;
    else return Word((position & 2 ? block.high : block.low) >> 32 * (position & 1));
}

// Floats. A u32 gives an f32, which half precision is rounded from, and a u64 an f64.

TC_FN f64 one_to_two(u64 word) { return bit_cast<f64>(0x3ffull << 52 | word >> 12); }

// In [0, 1), from the upper 24 or 53 bits.
TC_FN f32 unit(u32 word) { return f32(i32(word >> 8)) * 0x1p-24f; }
TC_FN f64 unit(u64 word) {
    return one_to_two(word) - 1 + bit_cast<f64>((0 - (word >> 11 & 1)) & bit_cast<u64>(0x1p-53));
}

// In (0, 1]. How near it comes to 0 bounds the normal's tails: at 6.7 and 8.5 deviations.
TC_FN f32 positive_unit(u32 word) { return (f32(word) + 0.5f) * 0x1p-32f; }
TC_FN f64 positive_unit(u64 word) { return one_to_two(word) - (1 - 0x1p-53); }

template <class Word> TC_FN auto uniform(const Draw& draw, Word word) {
    using R = decltype(unit(word));
    R value = unit(word) * R(draw.scale) + R(draw.shift);
    return value < R(draw.top) ? value : R(draw.top);
}

// 1/N + square/(N + 2) + square^2/(N + 4) + ..., up to 1/Last.
template <int N, int Last, class R> TC_FN R atanh_series(R square) {
    if constexpr (N == Last) return R(1.0 / N);
    else return R(1.0 / N) + square * atanh_series<N + 2, Last>(square);
}

// cos(x) for N = 0, and sin(x) / x for N = 1, up to the factorial of Last.
template <int N, int Last, class R> TC_FN R taylor_series(R square) {
    if constexpr (N >= Last) return R(1);
    else return R(1) - square * R(1.0 / ((N + 1) * (N + 2))) * taylor_series<N + 2, Last>(square);
}

// For x in (0, 1] and not subnormal. x = 2^e * m with m near 1, and log m = 2 atanh((m-1) / (m+1)).
template <class R> TC_FN R logarithm(R x) {
    using U = Bits<R>;
    constexpr U fraction = (U(1) << fraction_bits<R>) - 1;
    U one = bit_cast<U>(R(1)), root_half = bit_cast<U>(R(0.70710678118654752));
    U moved = bit_cast<U>(x) + (one - root_half);
    R m = bit_cast<R>(U((moved & fraction) + root_half)), ratio = (m - 1) / (m + 1);
    R e = R(i32(moved >> fraction_bits<R>) - i32(one >> fraction_bits<R>));
    R series = atanh_series<1, sizeof(R) == 4 ? 9 : 21>(ratio * ratio);
    return e * R(0.69314718055994531) + 2 * ratio * series;
}

// Box and Muller's two normals from two words. The angle lies in one quarter of the circle, where
// short series do, and its word's two lowest bits reflect the point into the others.
template <class Word, class R>
TC_FN void normal_pair(const Draw& draw, Word for_radius, Word for_angle, R& first, R& second) {
    constexpr int last = sizeof(R) == 4 ? 9 : 17;
    R radius = ::sqrt(-2 * logarithm(positive_unit(for_radius)));
    R angle = (positive_unit(Word(for_angle | 3)) - R(0.5)) * R(1.5707963267948966);
    R along = radius * taylor_series<0, last + 1>(angle * angle);
    R across = radius * angle * taylor_series<1, last>(angle * angle);
    along = for_angle & 1 ? -along : along;
    first = (for_angle & 2 ? across : along) * R(draw.scale) + R(draw.shift);
    second = (for_angle & 2 ? along : across) * R(draw.scale) + R(draw.shift);
}

// Integers, by Lemire's method: the upper half of word * (span + 1), unless the lower half falls
// under a threshold. Rejecting those leaves each result equally many words.

template <class Word> TC_FN Word lower_product(Word word, Word span) { return word * span + word; }
TC_FN u32 upper_product(u32 word, u32 span) { return u32((u64(word) * span + word) >> 32); }
TC_FN u64 upper_product(u64 word, u64 span) {
#ifdef __CUDA_ARCH__
    return span + 1 ? __umul64hi(word, span + 1) : word;
#else
    return u64(((unsigned __int128)(word) * span + word) >> 64);
#endif
}

template <class Word> TC_FN Word rejection_threshold(Word span) {
    return span & Word(span + 1) ? Word(~span) % Word(span + 1) : Word(0);
}

// Element `index` of a draw, in [0, span], given its word. A rejected word is replaced by the
// word in the same place under another key, so that no other element is disturbed.
template <class Word> TC_FN Word bounded(const Draw& draw, u64 index, Word word, Word span) {
    if (lower_product(word, span) <= span) {  // the threshold is no higher, and takes a division
        Word threshold = rejection_threshold(span);
        for (u64 key = draw.key; lower_product(word, span) < threshold;) {
            key += 0x9E3779B97F4A7C15ull;
            u64 number = draw.first_block + index / words_per_block<Word>;
            Block block = philox(number, draw.stream, key);
            word = word_of<Word>(block, int(index % words_per_block<Word>));
        }
    }
    return upper_product(word, span);
}

// T is f16, bf16, f32 or f64 for floats. Integers wrap, so u8, u16, u32 and u64 serve them all.
template <Distribution D, class T>
using WordFor = typename UnsignedOfSize<D == WIDE_INTEGERS || is_same<T, f64> ? 8 : 4>::type;
template <Distribution D, class T> inline constexpr int per_block = words_per_block<WordFor<D, T>>;

// The elements from number * per_block<D, T> on. The last block's surplus is dropped.
template <Distribution D, class T>
TC_FN void draw_block(const Draw& draw, u64 number, T (&elements)[per_block<D, T>]) {
    using Word = WordFor<D, T>;
    Block block = philox(draw.first_block + number, draw.stream, draw.key);
    for (int at = 0; at < per_block<D, T>; at += D == NORMAL ? 2 : 1) {
        Word word = word_of<Word>(block, at);
        if constexpr (D == UNIFORM) {
            elements[at] = convert<T>(uniform(draw, word));
        } else if constexpr (D == NORMAL) {
            decltype(unit(word)) first, second;
            normal_pair(draw, word, word_of<Word>(block, at + 1), first, second);
            elements[at] = convert<T>(first);
            elements[at + 1] = convert<T>(second);
        } else {
            u64 index = number * per_block<D, T> + at;
            elements[at] = T(draw.low + bounded(draw, index, word, Word(draw.span)));
        }
    }
}

}  // namespace tensorcore::random
