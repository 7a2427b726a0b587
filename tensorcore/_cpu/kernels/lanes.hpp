// Moves between the lanes of a vector, for masks, sorting and running sums.
#pragma once

#include "simd.hpp"

namespace tensorcore::simd {

// One bit for each of 64 bytes: set where the byte is not 0.
TC_FN u64 true_bits(const u8* mask) {
#if defined(__AVX512BW__)
    __m512i bytes = load_bytes<__m512i>(mask);
    return _mm512_test_epi8_mask(bytes, bytes);
#elif defined(__SSE2__)
    u64 zeros = 0;
    for (int at = 0; at < 64; at += 16) {
        __m128i is_zero = _mm_cmpeq_epi8(load_bytes<__m128i>(mask + at), _mm_setzero_si128());
        zeros |= u64(_mm_movemask_epi8(is_zero)) << at;
    }
    return ~zeros;
#else
    u64 bits = 0;
    for (int at = 0; at < 64; ++at) bits |= u64(mask[at] != 0) << at;
    return bits;
#endif
}

// Copies those of 64 elements whose bits are set. It may write all 64 places of `out`.
template <class T> TC_FN void compact(T* out, const T* x, u64 bits) {
#ifdef __AVX2__
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
        constexpr int n = lane_count<T>;
#pragma GCC unroll 16
        for (int at = 0; at < 64; at += n) {
            unsigned chosen = bits >> at & ((1u << n) - 1);
#ifdef __AVX512F__
            __m512i all = load_bytes<__m512i>(x + at);
            store(out, n == 16 ? _mm512_mask_compress_epi32(all, chosen, all)
                               : _mm512_mask_compress_epi64(all, chosen, all));
#else
            u64 bytes = n == 8 ? _pdep_u64(chosen, 0x0101010101010101) * 0xff
                               : _pdep_u64(chosen, 0x0001000100010001) * 0xffff;
            __m128i lanes = _mm_cvtsi64_si128(_pext_u64(0x0706050403020100, bytes));
            __m256i all = load_bytes<__m256i>(x + at);
            store(out, _mm256_permutevar8x32_epi32(all, _mm256_cvtepu8_epi32(lanes)));
#endif
            out += __builtin_popcount(chosen);
        }
        return;
    }
#endif
    for (; bits; bits &= bits - 1) *out++ = x[__builtin_ctzll(bits)];
}

// The running sums of the lanes. Each half adds the last sum of the half before it (Sklansky's
// order), so that, rounding included, they never fall unless an element is negative.
TC_FN Lanes<f64> running_sums(Lanes<f64> sums) {
#pragma GCC unroll 3
    for (int half = 1; half < lane_count<f64>; half *= 2) {
        Lanes<f64> before;
        Lanes<i64> is_upper;
#pragma GCC unroll 8
        for (int lane = 0; lane < lane_count<f64>; ++lane) {
            before[lane] = sums[(lane & -2 * half) + half - 1];
            is_upper[lane] = lane & half;
        }
        sums = is_upper != 0 ? sums + before : sums;
    }
    return sums;
}

// out[i] = high + (low + (x[0] + ... + x[i])) unless `out` is null. The n elements fill whole
// vectors. Returns their sum.
template <class T> TC_FN f64 add_up(T* out, const T* x, std::ptrdiff_t n, f64 high, f64 low) {
    constexpr int width = lane_count<f64>;
    Lanes<f64> total = splat(-0.0);
    for (std::ptrdiff_t at = 0; at < n; at += width) {
        Lanes<f64> sums = running_sums(load<f64>(x + at));
        Lanes<f64> results = high + (low + (total + sums));
        if (out) store(out + at, __builtin_convertvector(results, Vector<T, width>));
        total += splat(sums[width - 1]);
    }
    return total[0];
}

}  // namespace tensorcore::simd
