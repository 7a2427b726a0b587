// The scalar formula of every row in the op table, shared by the CPU loops and the GPU kernels.
//
// Operands arrive in the dtypes of the row's signature, with half precision widened to f32
// unless the row works on its bits.
// Formulas choose with ?: and with & and | rather than branch, so that loops over them vectorise.
#pragma once

#include "dtypes.hpp"

namespace tensorcore {

// The standard library's complex types are no use here: they stay scalar, and NVRTC lacks them.
template <class R> TC_FN Complex<R> operator+(Complex<R> a, Complex<R> b) {
    return {a.re + b.re, a.im + b.im};
}
template <class R> TC_FN Complex<R> operator-(Complex<R> a, Complex<R> b) {
    return {a.re - b.re, a.im - b.im};
}
template <class R> TC_FN Complex<R> operator-(Complex<R> a) { return {-a.re, -a.im}; }
// GCC 12 fuses a complex product in vector code even with contraction off, unless it is fenced.
template <class R> TC_FN R unfused(R product) {
#if __GNUC__ >= 12 && !defined(__CUDACC__)
    return __builtin_assoc_barrier(product);
#else
    return product;
#endif
}
template <class R> TC_FN Complex<R> operator*(Complex<R> a, Complex<R> b) {
    return {unfused(a.re * b.re) - unfused(a.im * b.im),
            unfused(a.re * b.im) + unfused(a.im * b.re)};
}
// Smith's method: dividing through by the larger part of b keeps the products in range.
template <class R> TC_FN Complex<R> operator/(Complex<R> a, Complex<R> b) {
    bool wide = ::fabs(b.re) >= ::fabs(b.im), zero = (b.re == 0) & (b.im == 0);
    R large = wide ? b.re : b.im, small = wide ? b.im : b.re;
    R first = wide ? a.re : a.im, second = wide ? a.im : a.re;
    R ratio = small / (zero ? R(1) : large), scale = zero ? R(0) : large + small * ratio;
    R re = first + (zero ? R(0) : second * ratio), im = second - (zero ? R(0) : first * ratio);
    return {re / scale, (wide ? im : -im) / scale};
}
template <class R> TC_FN bool operator==(Complex<R> a, Complex<R> b) {
    return (a.re == b.re) & (a.im == b.im);
}
template <class R> TC_FN bool operator!=(Complex<R> a, Complex<R> b) { return !(a == b); }
// Real parts first, as in NumPy. A NaN in any part makes the numbers unordered.
template <class R> TC_FN bool operator<(Complex<R> a, Complex<R> b) {
    return ((a.re < b.re) & (a.im == a.im) & (b.im == b.im)) | ((a.re == b.re) & (a.im < b.im));
}
template <class R> TC_FN bool operator<=(Complex<R> a, Complex<R> b) { return (a < b) | (a == b); }

namespace formulas {

// Signed overflow wraps, so integer arithmetic is done unsigned, and at least as wide as int.
template <class T> TC_FN auto wrapping(T x) {
    if constexpr (is_integer<T>) return Bits<T>(x) + 0u;
    else return x;
}

template <class T> TC_FN auto comparable(T x) {
    if constexpr (is_bool<T>) return u8(is_true(x));
    else return x;
}

// The condition may be a vector of them.
template <class C, class T> TC_FN T choose(C condition, T a, T b) { return condition ? a : b; }
// Two choices on one condition would become a branch.
template <class C, class R> TC_FN Complex<R> choose(C condition, Complex<R> a, Complex<R> b) {
    using U = Bits<R>;
    U mask = -U(condition);
    return {bit_cast<R>(U((bit_cast<U>(a.re) & mask) | (bit_cast<U>(b.re) & ~mask))),
            bit_cast<R>(U((bit_cast<U>(a.im) & mask) | (bit_cast<U>(b.im) & ~mask)))};
}

template <class T> TC_FN T copy(T x) { return x; }
template <class T> TC_FN T positive(T x) { return x; }
template <class T> TC_FN T where(b8 mask, T a, T b) { return choose(is_true(mask), a, b); }

// Logic and bits

TC_FN b8 logical_and(b8 a, b8 b) { return b8(is_true(a) & is_true(b)); }
TC_FN b8 logical_or(b8 a, b8 b) { return b8(is_true(b8(u8(a) | u8(b)))); }
TC_FN b8 logical_xor(b8 a, b8 b) { return b8(is_true(a) != is_true(b)); }
TC_FN b8 logical_not(b8 x) { return b8(!is_true(x)); }

template <class T> TC_FN T bitwise_and(T a, T b) { return a & b; }
template <class T> TC_FN T bitwise_or(T a, T b) { return a | b; }
template <class T> TC_FN T bitwise_xor(T a, T b) { return a ^ b; }
template <class T> TC_FN T bitwise_invert(T x) { return ~x; }
TC_FN b8 bitwise_and(b8 a, b8 b) { return logical_and(a, b); }
TC_FN b8 bitwise_or(b8 a, b8 b) { return logical_or(a, b); }
TC_FN b8 bitwise_xor(b8 a, b8 b) { return logical_xor(a, b); }
TC_FN b8 bitwise_invert(b8 x) { return logical_not(x); }

// Vectors have no shift of bytes by their own counts, so this takes the count a bit at a time.
template <bool Left, int Step = 1> TC_FN u8 shift_byte(u8 x, u8 count) {
    u8 moves = -u8((count & Step) != 0);
    x = (x & ~moves) | (u8(Left ? x << Step : x >> Step) & moves);
    if constexpr (Step < 4) return shift_byte<Left, 2 * Step>(x, count);
    else return count < 8 ? x : u8(0);
}

// A count that is negative or past the width shifts every bit out.
template <class T> TC_FN T bitwise_left_shift(T x, T count) {
    constexpr Bits<T> last = 8 * sizeof(T) - 1;
    if constexpr (sizeof(T) == 1) return T(shift_byte<true>(x, count));
    T shifted = T(wrapping(x) << (count & last));
    return Bits<T>(count) <= last ? shifted : T(0);
}
template <class T> TC_FN T bitwise_right_shift(T x, T count) {
    constexpr Bits<T> last = 8 * sizeof(T) - 1;
    if constexpr (is_signed<T> && sizeof(T) <= 2) {  // only the unsigned form vectorises everywhere
        Bits<T> sign = -Bits<T>(x < 0);
        return T(bitwise_right_shift<Bits<T>>(x ^ sign, count) ^ sign);
    }
    if constexpr (sizeof(T) == 1) return T(shift_byte<false>(x, count));
    T shifted = x >> (Bits<T>(count) <= last ? Bits<T>(count) : last);
    return is_signed<T> || Bits<T>(count) <= last ? shifted : T(0);
}

// Classification and comparison

template <class T> TC_FN b8 isnan(T x) { return b8(x != x); }
template <class T> TC_FN b8 isinf(T x) {
    if constexpr (is_complex<T>) return logical_or(isinf(x.re), isinf(x.im));
    else if constexpr (is_float<T>) return b8(::fabs(x) == infinity<T>());
    else return b8(false);
}
template <class T> TC_FN b8 isfinite(T x) {
    if constexpr (is_complex<T>) return logical_and(isfinite(x.re), isfinite(x.im));
    else if constexpr (is_float<T>) return b8(::fabs(x) < infinity<T>());
    else return b8(true);
}
template <class T> TC_FN b8 signbit(T x) { return b8(bit_cast<Bits<T>>(x) >> (8 * sizeof(T) - 1)); }

template <class T> TC_FN b8 equal(T a, T b) { return b8(comparable(a) == comparable(b)); }
template <class T> TC_FN b8 less(T a, T b) { return b8(comparable(a) < comparable(b)); }
template <class T> TC_FN b8 less_equal(T a, T b) { return b8(comparable(a) <= comparable(b)); }
TC_FN b8 equal(i64 a, u64 b) { return b8((a >= 0) & (u64(a) == b)); }
TC_FN b8 equal(u64 a, i64 b) { return equal(b, a); }
TC_FN b8 less(i64 a, u64 b) { return b8((a < 0) | (u64(a) < b)); }
TC_FN b8 less(u64 a, i64 b) { return b8((b >= 0) & (a < u64(b))); }
TC_FN b8 less_equal(i64 a, u64 b) { return logical_not(less(b, a)); }
TC_FN b8 less_equal(u64 a, i64 b) { return logical_not(less(b, a)); }
template <class A, class B> TC_FN b8 not_equal(A a, B b) { return logical_not(equal(a, b)); }
template <class A, class B> TC_FN b8 greater(A a, B b) { return less(b, a); }
template <class A, class B> TC_FN b8 greater_equal(A a, B b) { return less_equal(b, a); }

template <class T> TC_FN T maximum(T a, T b) { return choose((b < a) | (a != a), a, b); }
template <class T> TC_FN T minimum(T a, T b) { return choose((a < b) | (a != a), a, b); }
template <class T> TC_FN T fmax(T a, T b) { return choose((b < a) | (b != b), a, b); }
template <class T> TC_FN T fmin(T a, T b) { return choose((a < b) | (b != b), a, b); }
TC_FN b8 maximum(b8 a, b8 b) { return logical_or(a, b); }
TC_FN b8 minimum(b8 a, b8 b) { return logical_and(a, b); }
TC_FN b8 fmax(b8 a, b8 b) { return logical_or(a, b); }
TC_FN b8 fmin(b8 a, b8 b) { return logical_and(a, b); }
template <class T> TC_FN T clip(T x, T low, T high) { return minimum(high, maximum(low, x)); }

// Arithmetic

template <class T> TC_FN T add(T a, T b) { return T(wrapping(a) + wrapping(b)); }
template <class T> TC_FN T subtract(T a, T b) { return T(wrapping(a) - wrapping(b)); }
template <class T> TC_FN T multiply(T a, T b) { return T(wrapping(a) * wrapping(b)); }
template <class T> TC_FN T divide(T a, T b) { return a / b; }
template <class T> TC_FN T negative(T x) {
    if constexpr (is_half<T>) return T(u16(x) ^ sign_bit<T>);
    else return T(-wrapping(x));
}
TC_FN b8 add(b8 a, b8 b) { return logical_or(a, b); }
TC_FN b8 multiply(b8 a, b8 b) { return logical_and(a, b); }

template <class T> TC_FN T square(T x) { return multiply(x, x); }
template <class T> TC_FN T cube(T x) { return multiply(square(x), x); }
template <class T> TC_FN T fourth_power(T x) { return square(square(x)); }
template <class T> TC_FN T half_power(T x) {
    T root = ::sqrt(x) + T(0);  // unlike sqrt, pow gives +0 for -0
    return x == -infinity<T>() ? infinity<T>() : root;
}

template <class T> TC_FN T progression(T row_start, T column, T step, T first) {
    return add(multiply(add(row_start, column), step), first);
}

template <class T> TC_FN T reciprocal(T x) {
    if constexpr (is_integer<T>) return (x == 1) | (is_signed<T> & (x == T(-1))) ? x : T(0);
    else return convert<T>(1) / x;
}

template <class T> TC_FN T conj(T x) {
    if constexpr (is_complex<T>) return {x.re, -x.im};
    else return x;
}

TC_FN f32 hypot(f32 a, f32 b) {
    f32 length = f32(::sqrt(f64(a) * f64(a) + f64(b) * f64(b)));
    return is_true(isinf(a)) | is_true(isinf(b)) ? infinity<f32>() : length;
}
TC_FN f64 hypot(f64 a, f64 b) {
    // Scaling by a power of two is exact, and keeps the squares in range.
    f64 size = ::fabs(a) > ::fabs(b) ? ::fabs(a) : ::fabs(b);
    f64 scale = size > 0x1p500 ? 0x1p-600 : size < 0x1p-500 ? 0x1p600 : 1.0;
    f64 unscale = size > 0x1p500 ? 0x1p600 : size < 0x1p-500 ? 0x1p-600 : 1.0;
    f64 length = ::sqrt(square(a * scale) + square(b * scale)) * unscale;
    return is_true(isinf(a)) | is_true(isinf(b)) ? infinity<f64>() : length;
}

template <class T> TC_FN auto abs(T x) {
    if constexpr (is_complex<T>) return hypot(x.re, x.im);
    else if constexpr (is_float<T>) return T(::fabs(x));
    else if constexpr (is_half<T>) return T(u16(x) & ~sign_bit<T>);
    else if constexpr (is_signed<T>) return x < 0 ? negative(x) : x;
    else return convert<T>(x);
}

template <class T> TC_FN T sign(T x) {
    if constexpr (is_complex<T>) {
        using R = decltype(x.re);
        bool re_infinite = is_true(isinf(x.re)), im_infinite = is_true(isinf(x.im));
        if (re_infinite != im_infinite && x == x)
            return {re_infinite ? sign(x.re) : R(0), im_infinite ? sign(x.im) : R(0)};
        R length = abs(x);
        return length == 0 ? T{0, 0} : T{x.re / length, x.im / length};
    } else {
        return x > 0 ? T(1) : x == 0 ? T(0) : x != x ? x : T(-1);
    }
}

template <class T, class R> TC_FN b8 isclose(T a, T b, R rtol, R atol) {
    return b8(((abs(a - b) <= atol + rtol * abs(b)) & is_true(isfinite(b))) | (a == b));
}
template <class T, class R> TC_FN b8 isclose_or_nan(T a, T b, R rtol, R atol) {
    return logical_or(isclose(a, b, rtol, atol), logical_and(isnan(a), isnan(b)));
}

// Rounding and the parts of a float

#define TC_ROUNDING(name) \
    template <class T> TC_FN T name(T x) { \
        if constexpr (is_complex<T>) return {name(x.re), name(x.im)}; \
        else if constexpr (is_float<T>) return ::name(x); \
        else return convert<T>(x); \
    }
TC_ROUNDING(ceil) TC_ROUNDING(floor) TC_ROUNDING(trunc) TC_ROUNDING(rint)
#undef TC_ROUNDING

// The engine's cast on the way out saturates the code.
template <class T> TC_FN T quantize(T x, T scale, T zero_point) {
    return rint(x / scale) + zero_point;
}
template <class Code, class T> TC_FN T dequantize(Code code, T scale, T zero_point) {
    return (T(code) - zero_point) * scale;
}

template <class T> TC_FN T copysign(T a, T b) {
    if constexpr (is_half<T>) return T((u16(a) & ~sign_bit<T>) | (u16(b) & sign_bit<T>));
    else return ::copysign(a, b);
}

template <class T> TC_FN T nextafter(T from, T to) {
    using U = Bits<T>;
    constexpr U sign = sign_bit<T>;
    U a = bit_cast<U>(from), b = bit_cast<U>(to), a_size = a & U(~sign), b_size = b & U(~sign);
    U stepped = (a_size > b_size) | ((a ^ b) >= sign) ? U(a - 1) : U(a + 1);
    stepped = a_size == 0 ? U((b & sign) | 1) : stepped;
    stepped = (a == b) | ((a_size | b_size) == 0) ? b : stepped;
    return bit_cast<T>(a_size > infinity_bits<T> ? a : b_size > infinity_bits<T> ? b : stepped);
}

// Division with a remainder. An integer zero divisor gives 0.

// Integers of up to 32 bits divide exactly in floating point, which has vector instructions.
template <class T> TC_FN T truncated_quotient(T a, T b) {
    bool negates = is_signed<T> & (b == T(-1));  // the one quotient that can overflow
    T divisor = (b == 0) | negates ? T(1) : b, quotient;
#ifdef __CUDA_ARCH__
    quotient = a / divisor;
#else
    if constexpr (sizeof(T) <= 2) quotient = T(i32(f32(a) / f32(divisor)));
    else if constexpr (sizeof(T) == 4) quotient = T(f64(a) / f64(divisor));
    else quotient = a / divisor;
#endif
    return b == 0 ? T(0) : negates ? negative(a) : quotient;
}

template <class T> TC_FN bool has_exact_quotient(T a, T b) {
    T step = ::fabs(b);
    return (T(::fabs(a)) < step * T(Bits<T>(1) << (fraction_bits<T> - 1))) & (step < infinity<T>());
}

// `IsEasy` promises an exact quotient, which leaves no branch.
template <class T, bool IsEasy = false> TC_FN T fmod(T a, T b) {
    if constexpr (is_integer<T>) {
        T rest = subtract(a, multiply(truncated_quotient(a, b), b));
        return b == 0 ? T(0) : rest;
    } else {
        // While the quotient is an exact integer, one fused multiply-add gives the exact rest.
        T size = ::fabs(a), step = ::fabs(b), quotient = ::trunc(size / step);
        if (!IsEasy && !has_exact_quotient(a, b)) return ::fmod(a, b);
        T rest = ::fma(-quotient, step, size);
        return ::copysign(rest < 0 ? rest + step : rest, a);
    }
}

template <class T, bool IsEasy = false> TC_FN T remainder(T a, T b) {
    T rest = fmod<T, IsEasy>(a, b);
    if constexpr (is_unsigned<T>) {
        return rest;
    } else {
        rest = add(rest, (rest != 0) & ((rest < 0) != (b < 0)) ? b : T(0));
        if constexpr (is_float<T>) return ::copysign(rest, b);
        else return rest;
    }
}

template <class T> TC_FN T floor_divide(T a, T b) {
    if constexpr (is_unsigned<T>) {
        return truncated_quotient(a, b);
    } else if constexpr (is_signed<T>) {
        T quotient = truncated_quotient(a, b), rest = subtract(a, multiply(quotient, b));
        return subtract(quotient, T((rest != 0) & ((rest ^ b) < 0) & (b != 0)));
    } else {
        // The division may have rounded up to an integer; the exact rest then has the wrong sign.
        T quotient = ::floor(a / b), rest = ::fma(-quotient, b, a);
        bool exact = ::fabs(quotient) <= T(Bits<T>(2) << fraction_bits<T>);
        return exact & (((rest < 0) & (b > 0)) | ((rest > 0) & (b < 0))) ? quotient - 1 : quotient;
    }
}

// Transcendental functions. complex_formulas.hpp has their complex overloads.

template <class T> TC_FN T pow(T base, T exponent) {
    if constexpr (is_integer<T>) {
        T power = 1;
        for (; exponent > 0; exponent >>= 1, base = square(base))
            power = exponent & 1 ? multiply(power, base) : power;
        return power;
    } else {
        return ::pow(base, exponent);
    }
}

#define TC_LIBM(name) template <class T> TC_FN T name(T x) { return ::name(x); }
TC_LIBM(sqrt) TC_LIBM(cbrt) TC_LIBM(erf)
TC_LIBM(exp) TC_LIBM(exp2) TC_LIBM(expm1) TC_LIBM(log) TC_LIBM(log1p) TC_LIBM(log2) TC_LIBM(log10)
TC_LIBM(sin) TC_LIBM(cos) TC_LIBM(tan) TC_LIBM(asin) TC_LIBM(acos) TC_LIBM(atan)
TC_LIBM(sinh) TC_LIBM(cosh) TC_LIBM(tanh) TC_LIBM(asinh) TC_LIBM(acosh) TC_LIBM(atanh)
#undef TC_LIBM

template <class T> TC_FN T atan2(T y, T x) { return ::atan2(y, x); }

template <class T> TC_FN T logaddexp(T a, T b) {
    T gap = a == b ? T(0) : -::fabs(a - b);  // equal infinities have no gap
    return maximum(a, b) + ::log1p(::exp(gap));
}

}  // namespace formulas
}  // namespace tensorcore
