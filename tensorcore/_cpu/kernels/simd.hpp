// The few vector operations that a compiler does not find in a plain loop.
#pragma once

#include <cstddef>
#include <utility>

#include <tensorcore/formulas.hpp>

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace tensorcore::simd {

// VECTOR_ABI is the letter that names this width in the symbols of glibc's libmvec.
#if defined(__AVX512F__)
constexpr int VECTOR_BYTES = 64;
constexpr char VECTOR_ABI[] = "e";
#elif defined(__AVX2__)
constexpr int VECTOR_BYTES = 32;
constexpr char VECTOR_ABI[] = "d";
#elif defined(__SSE2__)
constexpr int VECTOR_BYTES = 16;
constexpr char VECTOR_ABI[] = "b";
#else
constexpr int VECTOR_BYTES = 16;
constexpr char VECTOR_ABI[] = "n";
#endif

template <class T, int N> struct VectorOf {
    typedef T type __attribute__((vector_size(N * sizeof(T))));
};
template <class T, int N> using Vector = typename VectorOf<T, N>::type;
template <class T> constexpr int lane_count = VECTOR_BYTES / sizeof(T);
template <class T> using Lanes = Vector<T, lane_count<T>>;

template <class V> TC_FN V load_bytes(const void* source) {
    V vector;
    memcpy(&vector, source, sizeof vector);
    return vector;
}
template <class V> TC_FN void store(void* target, V vector) {
    memcpy(target, &vector, sizeof vector);
}

// Loads one vector of A from elements that may be narrower.
template <class A, class T> TC_FN Lanes<A> load(const T* source) {
    if constexpr (is_same<A, T>) {
        return load_bytes<Lanes<A>>(source);
    } else {
        Lanes<A> wide;
#pragma GCC unroll 64
        for (int lane = 0; lane < lane_count<A>; ++lane) wide[lane] = source[lane];
        return wide;
    }
}

template <class T> TC_FN Lanes<T> splat(T value) { return value - Lanes<T>{}; }

// These touch only the first `count` elements, fewer than a vector holds.
template <class T> TC_FN Lanes<T> load_first(const T* source, int count, Lanes<T> rest) {
#ifdef __AVX512BW__
    return Lanes<T>(_mm512_mask_loadu_epi8(__m512i(rest), ~(~0ull << count * sizeof(T)), source));
#else
    for (int lane = 0; lane < count; ++lane) rest[lane] = source[lane];
    return rest;
#endif
}
template <class T> TC_FN void store_first(T* target, int count, Lanes<T> vector) {
#ifdef __AVX512BW__
    _mm512_mask_storeu_epi8(target, ~(~0ull << count * sizeof(T)), __m512i(vector));
#else
    for (int lane = 0; lane < count; ++lane) target[lane] = vector[lane];
#endif
}

#ifdef __AVX512BW__
// The same for an array of whole vectors. What `count` leaves of it is filled with zeros.
TC_FN u64 first_bits(std::ptrdiff_t count) {
    return count >= 64 ? ~0ull : _bzhi_u64(~0ull, count > 0 ? count : 0);
}
template <class T, int N> TC_FN void load_tail(T (&array)[N], const T* source, int count) {
#pragma GCC unroll 8
    for (int at = 0; at < N; at += lane_count<T>)
        store(array + at,
              _mm512_maskz_loadu_epi8(first_bits((count - at) * sizeof(T)), source + at));
}
template <class T, int N> TC_FN void store_tail(T* target, int count, T (&array)[N]) {
#pragma GCC unroll 8
    for (int at = 0; at < N; at += lane_count<T>)
        _mm512_mask_storeu_epi8(target + at, first_bits((count - at) * sizeof(T)),
                                load_bytes<__m512i>(array + at));
}
#endif

// The last `count` lanes of `fresh`, and the others of `neutral`.
template <class V> TC_FN V last_lanes(V fresh, V neutral, int count) {
    using Mask = decltype(fresh == fresh);
    using Lane = std::remove_reference_t<decltype(Mask{}[0])>;
    constexpr int n = sizeof(V) / sizeof(Lane);
    Mask position;
#pragma GCC unroll 64
    for (int lane = 0; lane < n; ++lane) position[lane] = lane;
    return position >= Lane(n - count) ? fresh : neutral;
}

// Ways to combine vectors, and scalars through the formulas.
struct Add {
    template <class V> static TC_FN V lanes(V a, V b) { return a + b; }
};
struct Multiply {
    template <class V> static TC_FN V lanes(V a, V b) { return a * b; }
};
// A NaN in `a` survives the choice, and one in `b` sets every bit, which is a NaN too.
template <class T> TC_FN T or_nan(T chosen, T other) {
    return bit_cast<T>(Bits<T>(bit_cast<Bits<T>>(chosen) | -Bits<T>(other != other)));
}
struct Maximum {
    template <class T> static TC_FN T single(T a, T b) { return or_nan(b > a ? b : a, b); }
    template <class V> static TC_FN V lanes(V a, V b) {
        return V(decltype(b != b)(b > a ? b : a) | (b != b));
    }
};
struct Minimum {
    template <class T> static TC_FN T single(T a, T b) { return or_nan(b < a ? b : a, b); }
    template <class V> static TC_FN V lanes(V a, V b) {
        return V(decltype(b != b)(b < a ? b : a) | (b != b));
    }
};

// Combines the lanes of a vector, by halves.
template <class Combine, class T, int N = lane_count<T>> TC_FN T fold(Vector<T, N> vector) {
    if constexpr (N * sizeof(T) > 16) {
        using Half = Vector<T, N / 2>;
        const char* bytes = reinterpret_cast<const char*>(&vector);
        Half low = load_bytes<Half>(bytes), high = load_bytes<Half>(bytes + sizeof(Half));
        return fold<Combine, T, N / 2>(Combine::lanes(low, high));
    } else {
#pragma GCC unroll 4
        for (int distance = N / 2; distance > 0; distance /= 2) {
            Vector<T, N> swapped;
#pragma GCC unroll 16
            for (int lane = 0; lane < N; ++lane) swapped[lane] = vector[lane ^ distance];
            vector = Combine::lanes(vector, swapped);
        }
        return vector[0];
    }
}

// One bit for each byte of a comparison's result.
template <class V> TC_FN u64 byte_bits(V mask) {
#if defined(__AVX512BW__)
    return _mm512_movepi8_mask(__m512i(mask));
#elif defined(__AVX2__)
    return u32(_mm256_movemask_epi8(__m256i(mask)));
#elif defined(__SSE2__)
    return _mm_movemask_epi8(__m128i(mask));
#else
    u64 bits = 0;
    for (int at = 0; at < VECTOR_BYTES; ++at) bits |= u64(Lanes<u8>(mask)[at] & 1) << at;
    return bits;
#endif
}

// The position of the first element that is NaN or that `best` does not beat; or else the last.
template <bool Greatest, class T> TC_FN int find_best(const T* x, int n, T best) {
    auto hits = [best](Lanes<T> v) {
        return byte_bits((Greatest ? v >= best : v <= best) | (v != v));
    };
    int at = 0;
    u64 bits = 0;
    while (at + lane_count<T> <= n && !(bits = hits(load<T>(x + at)))) at += lane_count<T>;
    if (!bits) bits = hits(load_first(x + at, n - at, splat(best)));
    at += __builtin_ctzll(bits) / sizeof(T);
    return at < n ? at : n - 1;
}

// Calls a libmvec function. Its scalar form rounds differently, so the tail is padded.
template <class T, class... Inputs>
TC_FN void call_lanes(void* address, std::ptrdiff_t n, T* out, Inputs... x) {
    auto function = reinterpret_cast<Lanes<T> (*)(decltype(load<T>(x))...)>(address);
    std::ptrdiff_t at = 0;
    for (; at + lane_count<T> <= n; at += lane_count<T>)
        store(out + at, function(load<T>(x + at)...));
    if (at < n)
        store_first(out + at, n - at, function(load_first(x + at, n - at, splat(x[at]))...));
}

// Each converts as many elements as a vector holds of f32.
#if defined(__AVX512F__)
TC_FN void convert_lanes(f32* out, const f16* x) {
    store(out, _mm512_cvtph_ps(load_bytes<__m256i>(x)));
}
TC_FN void convert_lanes(f16* out, const f32* x) {
    store(out, _mm512_cvtps_ph(load_bytes<__m512>(x), _MM_FROUND_TO_NEAREST_INT));
}
#elif defined(__F16C__)
TC_FN void convert_lanes(f32* out, const f16* x) {
    store(out, _mm256_cvtph_ps(load_bytes<__m128i>(x)));
}
TC_FN void convert_lanes(f16* out, const f32* x) {
    store(out, _mm256_cvtps_ph(load_bytes<__m256>(x), _MM_FROUND_TO_NEAREST_INT));
}
#endif
#ifdef __F16C__
TC_FN f32 convert_one(f16 x) { return _cvtsh_ss(u16(x)); }
TC_FN f16 convert_one(f32 x) { return f16(_cvtss_sh(x, _MM_FROUND_TO_NEAREST_INT)); }
#endif

#ifdef __SSE2__
#if defined(__AVX512F__)
#define TC_INTRINSIC(name) _mm512_##name
#elif defined(__AVX2__)
#define TC_INTRINSIC(name) _mm256_##name
#else
#define TC_INTRINSIC(name) _mm_##name
#endif

// saturate() for one vector of i8, u8 or i16. Too negative a float converts to the lowest i32.
template <class T> TC_FN void saturate_lanes(T* out, const f32* x) {
    auto whole = [x](int part) {
        Lanes<f32> values = load<f32>(x + part * lane_count<f32>);
        values = TC_INTRINSIC(min_ps)(splat(32767.0f), values);
        return TC_INTRINSIC(cvttps_epi32)(values == values ? values : 0);
    };
    auto packed = TC_INTRINSIC(packs_epi32)(whole(0), whole(1));
    if constexpr (sizeof(T) == 1) {
        auto rest = TC_INTRINSIC(packs_epi32)(whole(2), whole(3));
        packed = is_signed<T> ? TC_INTRINSIC(packs_epi16)(packed, rest)
                              : TC_INTRINSIC(packus_epi16)(packed, rest);
    }
    // Packing works within 16-byte groups, so the parts take turns in runs of four elements.
    using Run = typename UnsignedOfSize<4 * sizeof(T)>::type;
    constexpr int groups = VECTOR_BYTES / 16, parts = 4 / sizeof(T);
    Lanes<Run> runs = Lanes<Run>(packed), ordered;
#pragma GCC unroll 16
    for (int run = 0; run < groups * parts; ++run)
        ordered[run] = runs[run % groups * parts + run / groups];
    store(out, ordered);
}
#else
template <class T> TC_FN void saturate_lanes(T* out, const f32* x) {
    for (int lane = 0; lane < lane_count<T>; ++lane) out[lane] = saturate<T>(x[lane]);
}
#endif

// saturate() from f64, which holds T's limits exactly. With them in sight, the compiler would
// convert them separately and choose among the results, rather than take a minimum and a maximum.
template <class T> TC_FN void saturate_all(T* out, const f64* x, std::ptrdiff_t n) {
    volatile f64 hidden[] = {0, lowest_integer<T>, highest_integer<T>};
    const f64 zero = hidden[0], low = hidden[1], high = hidden[2];
    for (std::ptrdiff_t i = 0; i < n; ++i) {
        f64 value = x[i] == x[i] ? x[i] : zero;
        value = value > low ? value : low;
        out[i] = T(i32(value < high ? value : high));
    }
}

// Transposing works within 16-byte groups of lanes, as the cheap shuffles do.
constexpr int TRANSPOSE_GROUPS = VECTOR_BYTES > 16 ? 2 : 1;

template <class T, int High, class V, std::size_t... Lane>
TC_FN V interleave(V a, V b, std::index_sequence<Lane...>) {
    constexpr int n = 16 / sizeof(T), all = sizeof...(Lane);
#define TC_SOURCE_LANE (Lane / n * n + High * n / 2 + Lane % n / 2 + Lane % 2 * all)
#ifdef __clang__
    return __builtin_shufflevector(a, b, TC_SOURCE_LANE...);
#else
    return __builtin_shuffle(a, b, V{T(TC_SOURCE_LANE)...});
#endif
#undef TC_SOURCE_LANE
}

// Turns n * Groups source rows of n elements into n target rows, where n elements fill 16 bytes.
template <int Groups, class T>
TC_FN void transpose(T* target, std::ptrdiff_t target_pitch, const T* source,
                     std::ptrdiff_t pitch) {
    constexpr int n = 16 / sizeof(T);
    using V = Vector<T, n * Groups>;
    constexpr auto lanes = std::make_index_sequence<n * Groups>();
    V rows[n], next[n];
#pragma GCC unroll 16
    for (int row = 0; row < n; ++row) {
        if constexpr (Groups == 1) {
            rows[row] = load_bytes<V>(source + row * pitch);
        } else {
#ifdef __AVX2__
            rows[row] = V(_mm256_set_m128i(load_bytes<__m128i>(source + (row + n) * pitch),
                                           load_bytes<__m128i>(source + row * pitch)));
#endif
        }
    }
#pragma GCC unroll 4
    for (int round = 1; round < n; round *= 2) {
#pragma GCC unroll 8
        for (int row = 0; row < n / 2; ++row) {
            next[2 * row] = interleave<T, 0>(rows[row], rows[row + n / 2], lanes);
            next[2 * row + 1] = interleave<T, 1>(rows[row], rows[row + n / 2], lanes);
        }
#pragma GCC unroll 16
        for (int row = 0; row < n; ++row) rows[row] = next[row];
    }
#pragma GCC unroll 16
    for (int row = 0; row < n; ++row) store(target + row * target_pitch, rows[row]);
}

// Writes one aligned vector without reading its line into the cache first.
template <class V> TC_FN void stream(void* target, V vector) {
#ifdef __SSE2__
    TC_INTRINSIC(stream_ps)(static_cast<f32*>(target), Lanes<f32>(vector));
#else
    store(target, vector);
#endif
}

TC_FN void stream_line(char* target, const char* source) {
    for (int at = 0; at < 64; at += VECTOR_BYTES)
        stream(target + at, load_bytes<Lanes<f32>>(source + at));
}

// Writes less than a line. An ordinary store would first wait for the line to come from memory.
TC_FN void stream_part(char* target, const char* source, std::ptrdiff_t nbytes) {
#ifdef __SSE2__
    if ((std::size_t(target) | nbytes) % 4 == 0) {
        for (std::ptrdiff_t at = 0; at < nbytes; at += 4)
            _mm_stream_si32(reinterpret_cast<int*>(target + at), load_bytes<int>(source + at));
        return;
    }
#endif
    memcpy(target, source, nbytes);
}

TC_FN void stream_fence() {
#ifdef __SSE2__
    _mm_sfence();
#endif
}

}  // namespace tensorcore::simd
