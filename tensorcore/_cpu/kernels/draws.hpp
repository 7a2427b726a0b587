// Philox on many counters at once.
#pragma once

#include <tensorcore/philox.hpp>

#include "simd.hpp"

namespace tensorcore::simd {

// Each round waits for the last one's products, so two vectors take turns at the multiplier.
struct Counters {
    Lanes<u64> first, second;

    TC_FN Counters operator>>(int bits) const { return {first >> bits, second >> bits}; }
    TC_FN Counters operator^(u64 bits) const { return {first ^ bits, second ^ bits}; }
    TC_FN Counters operator^(Counters other) const {
        return {first ^ other.first, second ^ other.second};
    }
};

struct MultiplyCounters {
    static TC_FN Lanes<u64> wide(Lanes<u64> x, u32 factor) {
#if defined(__AVX512F__)
        return Lanes<u64>(_mm512_mul_epu32(__m512i(x), _mm512_set1_epi64(factor)));
#elif defined(__AVX2__)
        return Lanes<u64>(_mm256_mul_epu32(__m256i(x), _mm256_set1_epi64x(factor)));
#elif defined(__SSE2__)
        return Lanes<u64>(_mm_mul_epu32(__m128i(x), _mm_set1_epi64x(factor)));
#else
        return (x & 0xffffffff) * u64(factor);
#endif
    }
    static TC_FN Counters wide(Counters x, u32 factor) {
        return {wide(x.first, factor), wide(x.second, factor)};
    }
};

// The block that each lane makes. In this order, interleave() leaves the blocks in sequence.
TC_FN Lanes<u64> block_of_lane() {
    Lanes<u64> numbers;
    for (int lane = 0; lane < lane_count<u64>; ++lane)
        numbers[lane] = lane / 2 + lane % 2 * lane_count<u64> / 2;
    return numbers;
}

TC_FN void store_blocks(u64* out, Lanes<u64> a, Lanes<u64> b, Lanes<u64> c, Lanes<u64> d) {
    constexpr auto lanes = std::make_index_sequence<lane_count<u64>>();
    Lanes<u64> low = (a & 0xffffffff) | b << 32, high = (c & 0xffffffff) | d << 32;
    store(out, interleave<u64, 0>(low, high, lanes));
    store(out + lane_count<u64>, interleave<u64, 1>(low, high, lanes));
}

// The draw's words from `first` on, which starts a block. It writes up to a multiple of 256 bytes.
template <class Word>
__attribute__((noinline)) void make_words(Word* words, const random::Draw& draw, u64 first, u64 n) {
    constexpr int per_block = random::words_per_block<Word>, lanes = lane_count<u64>;
    const u64 start = draw.first_block + first / per_block, key = draw.key;
    if (n <= per_block) return store(words, random::philox(start, draw.stream, key));
    const Lanes<u64> stream = splat(draw.stream);
    for (u64 block = 0; block * per_block < n; block += 2 * lanes) {
        Lanes<u64> numbers = block_of_lane() + (start + block);
        Counters a{numbers, numbers + lanes}, b = a >> 32, c{stream, stream}, d = c >> 32;
        random::philox_rounds<MultiplyCounters>(a, b, c, d, key);
        u64* out = reinterpret_cast<u64*>(words) + 2 * block;
        store_blocks(out, a.first, b.first, c.first, d.first);
        store_blocks(out + 2 * lanes, a.second, b.second, c.second, d.second);
    }
}

}  // namespace tensorcore::simd
