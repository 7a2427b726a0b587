// The CPU's form of the commonest transcendental formulas. They have no branches, tables or calls,
// so loops over them vectorise and run about twice as fast as calls into libmvec.
//
// The coefficients are minimax fits of the result's relative error.
#pragma once

#include <tensorcore/formulas.hpp>

namespace tensorcore::elementary {

#if defined(__FMA__) || defined(__aarch64__)
constexpr bool HAS_FMA = true;
#else
constexpr bool HAS_FMA = false;
#endif

template <class T> TC_FN T multiply_add(T a, T b, T c) {
    return HAS_FMA ? ::fma(a, b, c) : a * b + c;
}

template <class T> TC_FN T polynomial(T, T constant) { return constant; }
template <class T, class... Rest> TC_FN T polynomial(T x, T constant, Rest... rest) {
    return multiply_add(polynomial(x, rest...), x, constant);
}

template <class T> constexpr bool is_single = is_same<T, f32>;
template <class T> constexpr Bits<T> exponent_bias = is_single<T> ? 127 : 1023;
// Adding this rounds a small number to an integer, which is then the sum's low bits.
template <class T> constexpr T integer_shifter = T(Bits<T>(3) << (fraction_bits<T> - 1));
// log(2) in two parts. The first is short, so that its product with any exponent is exact.
template <class T> constexpr T ln2_high = is_single<T> ? T(0x1.62e4p-1) : T(0x1.62e42fep-1);
template <class T> constexpr T ln2_low = T(0.693147180559945309417232121458176568L - ln2_high<T>);

template <class T> TC_FN T power_of_two(Bits<T> biased_exponent) {
    return bit_cast<T>(Bits<T>(biased_exponent << fraction_bits<T>));
}

// exp(x) as 2^k * (1 + rest).
template <class T> struct Exponential {
    Bits<T> k;  // only its low bits count
    T rest;

    TC_FN Exponential(T x, Bits<T> added_to_k) {
        T shifter = integer_shifter<T> + T(added_to_k);
        T shifted = multiply_add(x, T(1.4426950408889634), shifter), whole = shifted - shifter;
        T r = multiply_add(whole, -ln2_low<T>, multiply_add(whole, -ln2_high<T>, x)), curve;
        if constexpr (is_single<T>) {
            curve = polynomial(r, 0.49999997f, 0.16666543f, 0.0416672f, 0.008366581f, 0.0013882496f);
        } else {
            curve = polynomial(r, 0.5000000000000006, 0.16666666666666588, 0.041666666666576056,
                               0.008333333333389741, 0.0013888888931808232, 0.0001984126971883803,
                               2.480150496581509e-05, 2.7557407405465973e-06, 2.76261658718327e-07,
                               2.505392575029737e-08);
        }
        k = bit_cast<Bits<T>>(shifted);
        rest = multiply_add(r * r, curve, r);
    }
};

// Chooses by the bits: with a constant in sight, the compiler would branch.
template <class T> TC_FN T either(bool condition, T a, T b) {
    Bits<T> mask = -Bits<T>(condition);
    return bit_cast<T>(Bits<T>((bit_cast<Bits<T>>(a) & mask) | (bit_cast<Bits<T>>(b) & ~mask)));
}
template <class T> TC_FN T at_most(T x, T limit) { return either(x > limit, limit, x); }

template <class T> TC_FN bool has_easy_exp(T x) { return T(::fabs(x)) < (is_single<T> ? 87 : 708); }

// `IsEasy` promises what has_easy_exp() tests. It saves time, and never changes the bits.
template <class T, bool IsEasy = false> TC_FN T exp(T x) {
    if (!IsEasy) x = ::copysign(at_most(T(::fabs(x)), T(is_single<T> ? 105 : 750)), x);
    Exponential<T> e(x, exponent_bias<T>);
    // Scaling in two halves reaches the subnormal numbers and infinity.
    Bits<T> both = e.k + exponent_bias<T>, first = IsEasy ? e.k : both >> 1;
    T scale = power_of_two<T>(first);
    // Unfused, the product with `rest` could be subnormal, and be rounded.
    T scaled = HAS_FMA ? multiply_add(scale, e.rest, scale) : scale * (1 + e.rest);
    return IsEasy ? scaled : scaled * power_of_two<T>(both - first);
}

// exp(x) - 1, for x whose exponential is a normal number.
template <class T> TC_FN T moderate_expm1(T x) {
    Exponential<T> e(x, exponent_bias<T>);
    T scale = power_of_two<T>(e.k);
    return multiply_add(scale, e.rest, scale - 1);
}

template <class T> TC_FN T tanh(T x) {
    T grown = moderate_expm1(2 * at_most(T(::fabs(x)), T(20)));
    return ::copysign(grown / (grown + 2), x);
}

template <class T> TC_FN T sinh(T x) {
    // A quarter of exp(x) - 1 is finite wherever the result is.
    T size = at_most(T(::fabs(x)), T(is_single<T> ? 89.5 : 710.6));
    Exponential<T> e(size, exponent_bias<T> - 2);
    T scale = power_of_two<T>(e.k), quarter = multiply_add(scale, e.rest, scale - T(0.25));
    T result = multiply_add(T(2), quarter, T(0.5) * quarter / (quarter + T(0.25)));
    return ::copysign(size < T(0x1p-30) ? size : result, x);
}

// Fits the logarithm of 1 - erf(x), which is nearly a parabola.
TC_FN f32 erf(f32 x) {
    f32 size = at_most(::fabs(x), 4.0f);
    f32 excess = polynomial(size, 0.12837917f, 0.6366194f, 0.10277783f, -0.019153053f,
                            -0.00016041724f, 0.0016670503f, -0.0006328502f, 0.000117645235f,
                            -9.256733e-06f);
    return ::copysign(moderate_expm1(-multiply_add(size, excess, size)), x);
}

// log(x) + power * log(2), for a positive normal x.
template <class T> TC_FN T normal_log(T x, T power) {
    constexpr Bits<T> fraction = (Bits<T>(1) << fraction_bits<T>) - 1;
    const Bits<T> root_half = bit_cast<Bits<T>>(T(0.7071067811865476));
    // x = 2^k * (1 + f), where 1 + f lies between the square roots of 1/2 and 2.
    Bits<T> bits = bit_cast<Bits<T>>(x) + (bit_cast<Bits<T>>(T(1)) - root_half);
    T f = bit_cast<T>(Bits<T>((bits & fraction) + root_half)) - 1;
    T k = bit_cast<T>(Bits<T>(bits >> fraction_bits<T> | bit_cast<Bits<T>>(integer_shifter<T>))) -
          (integer_shifter<T> + T(exponent_bias<T>)) + power;
    T small = k * ln2_low<T>;
    if constexpr (is_single<T>) {
        small = multiply_add(f * f, polynomial(f, -0.4999999f, 0.3333395f, -0.25001755f, 0.19962068f,
                                               -0.16570543f, 0.1491806f, -0.143073f, 0.087343134f),
                             small);
    } else {
        // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
        T s = f / (2 + f), z = s * s;
        T series = polynomial(z, 0.6666666666666734, 0.3999999999941463, 0.28571428742396404,
                              0.22222198572397808, 0.18183564362754992, 0.153140496970456,
                              0.1479595760928422);
        small = multiply_add(s, multiply_add(z, series, -f), small);
    }
    return multiply_add(k, ln2_high<T>, small + f);
}

template <class T> TC_FN bool has_easy_log(T x) {
    const Bits<T> least = bit_cast<Bits<T>>(T(0x1p-100));
    return Bits<T>(bit_cast<Bits<T>>(x) - least) < infinity_bits<T> - least;
}

template <class T, bool IsEasy = false> TC_FN T log(T x) {
    if (IsEasy) return normal_log(x, T(-0.0));  // adding -0 takes no instruction
    bool is_tiny = x < T(0x1p-100);
    T result = normal_log(is_tiny ? x * T(0x1p64) : x, is_tiny ? T(-64) : T(0));
    T special = x == 0 ? -infinity<T>() : x < 0 ? not_a_number<T>() : x;
    return (x > 0) & (x < infinity<T>()) ? result : special;
}

// log(1 + x) + power * log(2), for a finite x that is not negative.
template <class T> TC_FN T positive_log1p(T x, T power) {
    T sum = 1 + x;
    return normal_log(sum, power) + (x - (sum - 1)) / sum;  // restores what rounding `sum` lost
}

template <class T> TC_FN T logaddexp(T a, T b) {
    return formulas::maximum(a, b) + positive_log1p(exp(a == b ? T(0) : -T(::fabs(a - b))), T(0));
}

template <class T> TC_FN T acosh(T x) {
    bool is_huge = x > T(0x1p28);  // the result is then log(2 x)
    T excess = x - 1, root = ::sqrt(excess * (x + 1));
    T result = positive_log1p(excess + either(is_huge, T(0), root), either(is_huge, T(1), T(0)));
    return either(x < 1, not_a_number<T>(), either(x < infinity<T>(), result, x));
}

// formulas::quantize for codes of up to 16 bits, where there is a fused multiply-add. One step of
// correction makes the product with a rounded inverse the correctly rounded quotient (Brisebarre,
// Muller and Raina, 2004). The limit keeps it finite, and the code saturates well before.
TC_FN f32 quantize_by_inverse(f32 x, f32 scale, f32 inverse, f32 zero_point) {
    f32 limit = scale * 0x1p20f;
    x = x > limit ? limit : x;
    x = x < -limit ? -limit : x;
    f32 rough = x * inverse;
    return ::rint(multiply_add(multiply_add(-rough, scale, x), inverse, rough)) + zero_point;
}

}  // namespace tensorcore::elementary
