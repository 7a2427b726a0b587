// The element types as they lie in memory, and the conversions between them.
#pragma once

#include "config.hpp"

namespace tensorcore {

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned int;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

// Any byte but 0 is true, as in NumPy, so C++'s bool cannot hold it. Results are 0 or 1.
enum class b8 : u8 {};
enum class f16 : u16 {};
enum class bf16 : u16 {};

template <class R>
struct Complex {
    R re, im;
};
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class A, class B> inline constexpr bool is_same = false;
template <class A> inline constexpr bool is_same<A, A> = true;
template <class T, class... Ts> inline constexpr bool is_any = (is_same<T, Ts> || ...);
template <class T> inline constexpr bool is_bool = is_same<T, b8>;
template <class T> inline constexpr bool is_signed = is_any<T, i8, i16, i32, i64>;
template <class T> inline constexpr bool is_unsigned = is_any<T, u8, u16, u32, u64>;
template <class T> inline constexpr bool is_integer = is_signed<T> || is_unsigned<T>;
template <class T> inline constexpr bool is_half = is_any<T, f16, bf16>;
template <class T> inline constexpr bool is_float = is_any<T, f32, f64>;
template <class T> inline constexpr bool is_complex = is_any<T, c64, c128>;

template <int Size> struct UnsignedOfSize;
template <> struct UnsignedOfSize<1> { using type = u8; };
template <> struct UnsignedOfSize<2> { using type = u16; };
template <> struct UnsignedOfSize<4> { using type = u32; };
template <> struct UnsignedOfSize<8> { using type = u64; };
template <class T> using Bits = typename UnsignedOfSize<sizeof(T)>::type;

template <class T> inline constexpr Bits<T> sign_bit = Bits<T>(Bits<T>(1) << (8 * sizeof(T) - 1));
template <class T> inline constexpr T lowest_integer = is_signed<T> ? T(sign_bit<T>) : T(0);
template <class T> inline constexpr T highest_integer = T(~lowest_integer<T>);
template <class T>
inline constexpr int fraction_bits =
    is_same<T, f16> ? 10 : is_same<T, bf16> ? 7 : is_same<T, f32> ? 23 : 52;
template <class T>
inline constexpr Bits<T> infinity_bits = sign_bit<T> - (Bits<T>(1) << fraction_bits<T>);

template <class To, class From>
TC_FN To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "sizes differ");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class T> TC_FN T infinity() { return bit_cast<T>(infinity_bits<T>); }
template <class T> TC_FN T not_a_number() {
    return bit_cast<T>(Bits<T>(infinity_bits<T> | Bits<T>(1) << (fraction_bits<T> - 1)));
}

// The half conversions have no branches, so that loops over them vectorise.
TC_FN f32 widen(bf16 x) { return bit_cast<f32>(u32(x) << 16); }

TC_FN f32 widen(f16 x) {
#ifdef __CUDA_ARCH__
    f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(u16(x)));
    return wide;
#else
    u32 rest = u32(x) & 0x7fff;
    u32 normal = (rest << 13) + (rest >= 0x7c00 ? 224u << 23 : 112u << 23);
    u32 subnormal = bit_cast<u32>(f32(i32(rest)) * 0x1p-24f);
    return bit_cast<f32>((rest < 0x400 ? subnormal : normal) | (u32(x) & 0x8000) << 16);
#endif
}

TC_FN bf16 round_to_bf16(f32 x) {
    u32 bits = bit_cast<u32>(x);
    return bf16((x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

TC_FN f16 round_to_f16(f32 x) {
#ifdef __CUDA_ARCH__
    u16 narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
    return f16(narrow);
#else
    u32 bits = bit_cast<u32>(x), rest = bits & 0x7fffffff;
    u32 normal = (rest - (112u << 23) + 0xfff + (rest >> 13 & 1)) >> 13;
    // Adding 0.5 leaves the last place at 2^-24, so the hardware does the rounding.
    u32 subnormal = bit_cast<u32>(bit_cast<f32>(rest) + 0.5f) - 0x3f000000;
    u32 special = rest > 0x7f800000 ? 0x7e00 : 0x7c00;
    u32 narrow = rest >= 143u << 23 ? special : rest < 113u << 23 ? subnormal : normal;
    return f16(narrow | (bits >> 16 & 0x8000));
#endif
}

// Rounding to odd first makes a second rounding, to half precision, equal to a direct one.
TC_FN f32 round_to_odd(f64 x) {
    constexpr u64 dropped = (u64(1) << 29) - 1;
    u64 bits = bit_cast<u64>(x);
    return f32(bit_cast<f64>((bits | ((bits & dropped) + dropped)) & ~dropped));
}

// Truncates and saturates; NaN gives 0.
template <class To, class From>
TC_FN To saturate(From x) {
    constexpr From low = From(lowest_integer<To>), high = From(highest_integer<To>);
    x = x == x ? x : From(0);
    x = x > low ? x : low;
    if constexpr (8 * sizeof(To) <= fraction_bits<From>) {
        x = x < high ? x : high;
        if constexpr (sizeof(To) < 4) return To(i32(x));
        else return To(x);
    } else {
        // `high` has been rounded up to a power of two, which To cannot hold.
        To inside = To(x < high ? x : From(0));
        return x < high ? inside : highest_integer<To>;
    }
}

template <class T>
TC_FN bool is_true(T x) {
    if constexpr (is_complex<T>) return (x.re != 0) | (x.im != 0);
    else if constexpr (is_half<T>) return (u16(x) & 0x7fff) != 0;
    else return x != T(0);
}

// NumPy's astype, except that floats saturate on their way to integers.
template <class To, class From>
TC_FN To convert(From x) {
    if constexpr (is_bool<To>) return b8(is_true(x));
    else if constexpr (is_same<To, From>) return x;
    else if constexpr (is_bool<From> && is_integer<To>) return To(is_true(x));
    // 0 or 1 again, but in a form that the compiler does not turn into a branch.
    else if constexpr (is_bool<From>) return convert<To>((i32(x) + 255) >> 8);
    else if constexpr (is_half<From>) return convert<To>(widen(x));
    else if constexpr (is_complex<To> && is_complex<From>)
        return {decltype(To::re)(x.re), decltype(To::re)(x.im)};
    else if constexpr (is_complex<To>) return {decltype(To::re)(x), 0};
    else if constexpr (is_complex<From>) return convert<To>(x.re);
    else if constexpr (is_same<To, f16> && is_same<From, f64>) return round_to_f16(round_to_odd(x));
    else if constexpr (is_same<To, f16>) return round_to_f16(f32(x));
    else if constexpr (is_same<To, bf16>) return round_to_bf16(f32(x));
    else if constexpr (is_integer<To> && is_float<From>) return saturate<To>(x);
    else return To(x);
}

}  // namespace tensorcore
