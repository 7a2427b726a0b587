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
template <int Half = 1, class V, std::size_t... Lane>
TC_FN V running_sums(V sums, std::index_sequence<Lane...> lanes) {
    if constexpr (Half < sizeof...(Lane)) {
        constexpr Lanes<i64> is_upper{(Lane & Half ? -1 : 0)...};
        V before{sums[Lane / (2 * Half) * 2 * Half + Half - 1]...};
        return running_sums<2 * Half>(is_upper ? sums + before : sums, lanes);
    } else {
        return sums;
    }
}

// out[i] = high + (low + (x[0] + ... + x[i])) unless `out` is null. The n elements fill whole
// vectors. Returns their sum.
template <class T> TC_FN f64 add_up(T* out, const T* x, std::ptrdiff_t n, f64 high, f64 low) {
    constexpr int width = lane_count<f64>;
    Lanes<f64> total = splat(-0.0);
    for (std::ptrdiff_t at = 0; at < n; at += width) {
        Lanes<f64> sums = running_sums(load<f64>(x + at), std::make_index_sequence<width>());
        Lanes<f64> results = high + (low + (total + sums));
        if (out) store(out + at, __builtin_convertvector(results, Vector<T, width>));
        total += splat(sums[width - 1]);
    }
    return total[0];
}

// out[i] = start + x[0] + ... + x[i], wrapping, where the n elements fill whole vectors.
TC_FN void add_up_integers(i64* out, const i64* x, std::ptrdiff_t n, i64 start) {
    constexpr int width = lane_count<u64>;
    Lanes<u64> total = splat(u64(start));
    for (std::ptrdiff_t at = 0; at < n; at += width) {
        auto sums = running_sums(load_bytes<Lanes<u64>>(x + at), std::make_index_sequence<width>());
        store(out + at, total + sums);
        total += splat(sums[width - 1]);
    }
}

}  // namespace tensorcore::simd
