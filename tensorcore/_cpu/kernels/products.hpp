// The multiply-and-add instructions of matrix products, and loads and stores of part of a vector.
//
// An arithmetic multiplies words. A word is one element, or as many narrow ones as fill 4 bytes,
// whose products all go into one sum.
#pragma once

#include <type_traits>

#include "simd.hpp"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

namespace tensorcore::products {

using namespace simd;
using Words = Lanes<u32>;

#if defined(__AVX512F__)
#define TC_INTRINSIC(name) _mm512_##name
using Raw = __m512i;
using Prefix = __mmask16;
TC_FN Prefix prefix(int nbytes) { return (1u << nbytes / 4) - 1; }
TC_FN Words load_prefix(const char* source, Prefix part) {
    return Words(_mm512_maskz_loadu_epi32(part, source));
}
TC_FN void store_prefix(char* target, Words words, Prefix part) {
    _mm512_mask_storeu_epi32(target, part, Raw(words));
}
#elif defined(__AVX2__)
#define TC_INTRINSIC(name) _mm256_##name
using Raw = __m256i;
struct Prefix {
    Raw mask;
    int nbytes;
};
TC_FN Prefix prefix(int nbytes) {
    return {Raw(Lanes<i32>{0, 4, 8, 12, 16, 20, 24, 28} < nbytes), nbytes};
}
TC_FN Words load_prefix(const char* source, Prefix part) {
    return Words(_mm256_maskload_epi32(reinterpret_cast<const int*>(source), part.mask));
}
// The masked store instruction is very slow on AMD's processors.
TC_FN void store_prefix(char* target, Words words, Prefix part) {
    if (part.nbytes == 32) return store(target, words);
    __m128i rest = _mm256_castsi256_si128(Raw(words));
    if (part.nbytes & 16) {
        store(target, rest);
        target += 16, rest = _mm256_extracti128_si256(Raw(words), 1);
    }
    if (part.nbytes & 8) {
        store(target, rest[0]);
        target += 8, rest = _mm_srli_si128(rest, 8);
    }
    if (part.nbytes & 4) store(target, _mm_cvtsi128_si32(rest));
}
#else
#ifdef __SSE2__
#define TC_INTRINSIC(name) _mm_##name
using Raw = __m128i;
#endif
using Prefix = int;
TC_FN Prefix prefix(int nbytes) { return nbytes; }
TC_FN Words load_prefix(const char* source, Prefix nbytes) {
    if (nbytes == 16) return load_bytes<Words>(source);
    if (nbytes == 4) return Words{load_bytes<u32>(source)};
    u64 third = nbytes == 12 ? load_bytes<u32>(source + 8) : 0;
    return Words(Lanes<u64>{load_bytes<u64>(source), third});
}
TC_FN void store_prefix(char* target, Words words, Prefix nbytes) {
    if (nbytes == 16) return store(target, words);
    store(target, words[0]);
    if (nbytes > 4) store(target + 4, words[1]);
    if (nbytes > 8) store(target + 8, words[2]);
}
#endif

template <class V> TC_FN V fused(V a, V b, V sum) {
#ifdef __FMA__
    if constexpr (is_same<V, Lanes<f32>>) return TC_INTRINSIC(fmadd_ps)(a, b, sum);
    if constexpr (is_same<V, Lanes<f64>>) return TC_INTRINSIC(fmadd_pd)(a, b, sum);
#elif defined(__aarch64__)
    if constexpr (is_same<V, Lanes<f32>>)
        return V(vfmaq_f32(float32x4_t(sum), float32x4_t(a), float32x4_t(b)));
    if constexpr (is_same<V, Lanes<f64>>)
        return V(vfmaq_f64(float64x2_t(sum), float64x2_t(a), float64x2_t(b)));
#endif
    return a * b + sum;
}

// Lane `i` of the result is lane `source(i)` of `a` followed by `b`.
template <class V, class Source, std::size_t... Lane>
TC_FN V shuffled(V a, V b, Source source, std::index_sequence<Lane...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, source(Lane)...);
#else
    using Positions = decltype(a == b);
    return __builtin_shuffle(a, b, Positions{source(Lane)...});
#endif
}
template <class V, class Source> TC_FN V shuffled(V a, V b, Source source) {
    return shuffled(a, b, source, std::make_index_sequence<sizeof a / sizeof a[0]>());
}

// Adds lanes that are `Half` apart. The sums from `a` and from `b` alternate in runs of `Half`.
template <int Half, class V> TC_FN V add_halves(V a, V b) {
    constexpr int n = sizeof a / sizeof a[0];
    return shuffled(a, b, [](int i) { return i & Half ? n + (i ^ Half) : i; })
           + shuffled(a, b, [](int i) { return i & Half ? n + i : i ^ Half; });
}

// Within each run of 2 * `Half` lanes, every lane becomes the sum of those `Unit` apart.
template <int Half, int Unit, class V> TC_FN V add_runs(V v) {
    if constexpr (Half < Unit) return v;
    else return add_runs<Half / 2, Unit>(v + shuffled(v, v, [](int i) { return i ^ Half; }));
}

// `Self::multiply_add` works lane by lane; the rest follows from it. A sum takes `Unit` lanes.
template <class Self, class Lane, int Unit = 1> struct Arithmetic {
    using V = Lanes<Lane>;
    static constexpr int N = lane_count<Lane>;
    static TC_FN V zero() { return V{}; }
    static TC_FN V add(V a, V b) { return a + b; }
    static TC_FN V load(const char* source) { return load_bytes<V>(source); }
    static TC_FN V load_part(const char* source, Prefix part) {
        return V(load_prefix(source, part));
    }
    static TC_FN void save(char* target, V sum) { store(target, sum); }
    static TC_FN void save_part(char* target, V sum, Prefix part) {
        store_prefix(target, Words(sum), part);
    }
    // Every lane of `b` times the one word at `a`.
    static TC_FN V scale_add(const char* a, V b, V sum) {
        return Self::multiply_add(V(splat(load_bytes<Bits<Lane>>(a))), b, sum);
    }
    // Takes 4-byte pieces from `low` followed by `high`.
    static TC_FN V pick(V low, V high, Words places) {
#ifdef __clang__
        Words both[2] = {Words(low), Words(high)}, picked;
        for (int at = 0; at < lane_count<u32>; ++at)
            picked[at] = reinterpret_cast<u32*>(both)[places[at]];
        return V(picked);
#else
        return V(__builtin_shuffle(Words(low), Words(high), places));
#endif
    }
    static TC_FN void save_total(char* target, V sum, bool accumulate) {
        save_some<Unit>(target, add_runs<N / 2, Unit>(sum), 0, accumulate);
    }
    // The same bits as four save_total(), in half the instructions.
    static TC_FN void save_four(char* to_a, char* to_b, char* to_c, char* to_d, bool adjacent,
                                V a, V b, V c, V d, bool accumulate) {
        char* targets[] = {to_a, to_b, to_c, to_d};
        if constexpr (N < 4 * Unit) {
            V sums[] = {a, b, c, d};
            for (int at = 0; at < 4; ++at) save_total(targets[at], sums[at], accumulate);
        } else {
            V all = add_halves<N / 4>(add_halves<N / 2>(a, c), add_halves<N / 2>(b, d));
            all = add_runs<N / 8, Unit>(all);
            all = shuffled(all, all, [](int i) { return i / Unit % 4 * (N / 4) + i % Unit; });
            if (adjacent) return save_some<4 * Unit>(to_a, all, 0, accumulate);
            for (int at = 0; at < 4; ++at) save_some<Unit>(targets[at], all, at * Unit, accumulate);
        }
    }
    template <int Count>
    static TC_FN void save_some(char* target, V sums, int first, bool accumulate) {
        using Few = std::conditional_t<Count == 1, Lane, Vector<Lane, Count>>;
        Few few = load_bytes<Few>(reinterpret_cast<const Lane*>(&sums) + first);
        store(target, accumulate ? few + load_bytes<Few>(target) : few);
    }
};

template <class T> struct Plain : Arithmetic<Plain<T>, T> {
    static TC_FN Lanes<T> multiply_add(Lanes<T> a, Lanes<T> b, Lanes<T> sum) {
        return fused(a, b, sum);
    }
};

// Lanes hold real and imaginary parts in turn.
template <class R, bool Conjugate = false>
struct Interleaved : Arithmetic<Interleaved<R, Conjugate>, R, 2> {
    using V = Lanes<R>;
    // Times -i for the `Conjugate` of the other factor.
    static TC_FN V times_i(V vector) {
        Lanes<Bits<R>> signs;
#pragma GCC unroll 16
        for (int lane = 0; lane < lane_count<R>; ++lane)
            signs[lane] = lane % 2 == Conjugate ? sign_bit<R> : 0;
        return V(Lanes<Bits<R>>(shuffled(vector, vector, [](int i) { return i ^ 1; })) ^ signs);
    }
    static TC_FN V multiply_add(V a, V b, V sum) {
        sum = fused(shuffled(a, a, [](int i) { return i & ~1; }), b, sum);
        return fused(shuffled(a, a, [](int i) { return i | 1; }), times_i(b), sum);
    }
    static TC_FN V scale_add(const char* a, V b, V sum) {
        auto factor = load_bytes<Complex<R>>(a);
        return fused(splat(factor.im), times_i(b), fused(splat(factor.re), b, sum));
    }
};

using Int32 = Plain<u32>;
using Int64 = Plain<u64>;
using Float32 = Plain<f32>;
using Float64 = Plain<f64>;
using Complex64 = Interleaved<f32>;
using Complex128 = Interleaved<f64>;
using Conjugate64 = Interleaved<f32, true>;
using Conjugate128 = Interleaved<f64, true>;

// Two int16 to a word. Sums wrap.
struct Pairs : Arithmetic<Pairs, u32> {
    static TC_FN V multiply_add(V a, V b, V sum) {
#ifdef TC_INTRINSIC
        return sum + V(TC_INTRINSIC(madd_epi16)(Raw(a), Raw(b)));
#else
        auto high = [](V words) { return V(Lanes<i32>(words) >> 16); };
        return sum + high(a) * high(b) + high(a << 16) * high(b << 16);
#endif
    }
};

#ifdef __AVX2__
// Reads one vector of lanes from narrower elements.
template <class T, class Lane> struct Widening {
    static constexpr int BYTES = lane_count<Lane> * sizeof(T);
    using Narrow = Vector<long long, BYTES == 32 ? 4 : 2>;
    static TC_FN auto widen(Narrow narrow) {
        if constexpr (is_same<T, f16>) return Lanes<f32>(TC_INTRINSIC(cvtph_ps)(narrow));
        else if constexpr (is_same<T, bf16>)
            return Lanes<f32>(Words(TC_INTRINSIC(cvtepu16_epi32)(narrow)) << 16);
        else if constexpr (is_same<T, i16>) return Words(TC_INTRINSIC(cvtepi16_epi32)(narrow));
        else if constexpr (is_same<T, u16>) return Words(TC_INTRINSIC(cvtepu16_epi32)(narrow));
        else if constexpr (sizeof(Lane) == 2 && is_signed<T>)
            return Words(TC_INTRINSIC(cvtepi8_epi16)(narrow));
        else if constexpr (sizeof(Lane) == 2) return Words(TC_INTRINSIC(cvtepu8_epi16)(narrow));
        else if constexpr (is_signed<T>) return Words(TC_INTRINSIC(cvtepi8_epi32)(narrow));
        else return Words(TC_INTRINSIC(cvtepu8_epi32)(narrow));
    }
    static TC_FN auto load(const char* source) {
        if constexpr (BYTES == 8) return widen(Narrow{load_bytes<long long>(source)});
        else return widen(load_bytes<Narrow>(source));
    }
    static TC_FN auto load_part(const char* source, int nbytes) {
#ifdef __AVX512F__
        if constexpr (BYTES == 32)
            return widen(_mm256_maskz_loadu_epi8((1ull << nbytes) - 1, source));
        else return widen(_mm_maskz_loadu_epi8((1u << nbytes) - 1, source));
#else
        if (nbytes == BYTES) return load(source);
        unsigned __int128 bits = 0;
        while (nbytes--) bits = bits << 8 | u8(source[nbytes]);
        return widen(bit_cast<Narrow>(bits));
#endif
    }
};
#endif

#ifdef __AVX512F__
// x86-64-v4 does not promise these instructions. They are written in assembly so that the compiler
// cannot use their extensions anywhere else.
TC_FN bool has_quads() { return __builtin_cpu_supports("avx512vnni"); }
TC_FN bool has_bfloat_pairs() { return __builtin_cpu_supports("avx512bf16"); }

// Two bfloat16 to a word. The instruction takes subnormal numbers for zero.
struct BfloatPairs : Arithmetic<BfloatPairs, f32> {
    static TC_FN V multiply_add(V a, V b, V sum) {
        asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
        return sum;
    }
};

// Four bytes to a word, unsigned on one side and signed on the other. Sums wrap.
template <bool SignedRight> struct Quads : Arithmetic<Quads<SignedRight>, u32> {
    static TC_FN Words multiply_add(Words a, Words b, Words sum) {
        asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(SignedRight ? a : b), "v"(SignedRight ? b : a));
        return sum;
    }
};
#endif

#undef TC_INTRINSIC

}  // namespace tensorcore::products
