// The transcendental functions of complex numbers. For most, the CPU borrows NumPy's loops.
//
// Special values and branch cuts follow Annex G of C99. The inverse functions use Kahan's forms
// ("Branch Cuts for Complex Elementary Functions", 1987). complex64 is computed as complex128.
#pragma once

#include "formulas.hpp"

namespace tensorcore::formulas {

namespace complex_detail {

constexpr f64 pi = 3.141592653589793, ln2 = 0.6931471805599453;
constexpr f64 log2_e = 1.4426950408889634, log10_e = 0.4342944819032518;
constexpr f64 exp_limit = 709;  // exp() is finite up to here
constexpr f64 huge = 0x1p500;  // 1 is negligible beside it, and its square is finite

TC_FN bool is_finite(f64 x) { return is_true(isfinite(x)); }
TC_FN bool is_infinite(f64 x) { return is_true(isinf(x)); }
TC_FN f64 undefined() { return not_a_number<f64>(); }
TC_FN f64 larger_part(c128 z) { return fmax(::fabs(z.re), ::fabs(z.im)); }
TC_FN c128 times_i(c128 z) { return {-z.im, z.re}; }
TC_FN c128 over_i(c128 z) { return {z.im, -z.re}; }

// exp(x) * factor, which may be finite where exp(x) is not.
TC_FN c128 scale_by_exp(f64 x, c128 factor) {
    for (int round = 0; round < 2 && x > exp_limit; ++round, x -= exp_limit)
        factor = {factor.re * ::exp(exp_limit), factor.im * ::exp(exp_limit)};
    f64 scale = ::exp(x);
    return {factor.re * scale, factor.im * scale};
}

// a * a + b * b + c, with the rounding errors of the squares and the sums put back.
TC_FN f64 squares_plus(f64 a, f64 b, f64 c) {
    f64 terms[] = {a * a, b * b, ::fma(a, a, -(a * a)), ::fma(b, b, -(b * b))}, lost = 0;
    for (f64 term : terms) {
        f64 sum = c + term, taken = sum - c;
        lost += (c - (sum - taken)) + (term - taken);
        c = sum;
    }
    return c + lost;
}

TC_FN f64 log_of_length(c128 z) {
    f64 large = larger_part(z), small = fmin(::fabs(z.re), ::fabs(z.im));
    if (z == z && large > 0.5 && large < 2) return ::log1p(squares_plus(large, small, -1)) / 2;
    int shift = large > huge ? -2 : large < 1 / huge ? 54 : 0;
    f64 scale = shift < 0 ? 0x1p-2 : shift > 0 ? 0x1p54 : 1;
    return ::log(hypot(z.re * scale, z.im * scale)) - shift * ln2;
}

}  // namespace complex_detail

TC_FN c128 sqrt(c128 z) {
    using namespace complex_detail;
    if (is_infinite(z.im)) return {infinity<f64>(), z.im};
    if (z.re == 0 && z.im == 0) return {0, z.im};
    f64 size = larger_part(z), scale = size > huge ? 0x1p-2 : size < 1 / huge ? 0x1p108 : 1;
    f64 unscale = size > huge ? 2 : size < 1 / huge ? 0x1p-54 : 1;
    f64 large = ::sqrt((::fabs(z.re * scale) + hypot(z.re * scale, z.im * scale)) / 2) * unscale;
    f64 small = ::fabs(z.im) / (2 * large);
    return z.re >= 0 ? c128{large, ::copysign(small, z.im)} : c128{small, ::copysign(large, z.im)};
}

TC_FN c128 exp(c128 z) {
    using namespace complex_detail;
    if (z.im == 0) return {::exp(z.re), z.im};
    if (is_infinite(z.re) && !is_finite(z.im))
        return z.re < 0 ? c128{0, ::copysign(0.0, z.im)} : c128{z.re, undefined()};
    return scale_by_exp(z.re, {::cos(z.im), ::sin(z.im)});
}

TC_FN c128 exp2(c128 z) {
    return exp(c128{z.re * complex_detail::ln2, z.im * complex_detail::ln2});
}

TC_FN c128 expm1(c128 z) {
    if (z.im == 0) return {::expm1(z.re) + 0.0, z.im};  // the standard asks for +0 at -0
    if (!(::fabs(z.re) < 1)) return exp(z) - c128{1, 0};
    f64 half_sine = ::sin(z.im / 2);
    return {::expm1(z.re) * ::cos(z.im) - 2 * half_sine * half_sine, ::exp(z.re) * ::sin(z.im)};
}

TC_FN c128 log(c128 z) { return {complex_detail::log_of_length(z), ::atan2(z.im, z.re)}; }
TC_FN c128 log2(c128 z) {
    c128 w = log(z);
    return {w.re * complex_detail::log2_e, w.im * complex_detail::log2_e};
}
TC_FN c128 log10(c128 z) {
    c128 w = log(z);
    return {w.re * complex_detail::log10_e, w.im * complex_detail::log10_e};
}

TC_FN c128 log1p(c128 z) {
    if (!(::fabs(z.re) < 0.5 && ::fabs(z.im) < 1)) return log(c128{z.re + 1, z.im});
    return {::log1p(complex_detail::squares_plus(z.re, z.im, 2 * z.re)) / 2,
            ::atan2(z.im, z.re + 1)};
}

TC_FN c128 sinh(c128 z) {
    using namespace complex_detail;
    if (z.im == 0) return {::sinh(z.re), z.im};
    if (!is_finite(z.im) && (z.re == 0 || is_infinite(z.re))) return {z.re, undefined()};
    f64 cosine = ::cos(z.im), sine = ::sin(z.im);
    if (!(::fabs(z.re) > exp_limit)) return {::sinh(z.re) * cosine, ::cosh(z.re) * sine};
    c128 twice = scale_by_exp(::fabs(z.re) - 1, {z.re < 0 ? -cosine : cosine, sine});
    return {twice.re * (::exp(1.0) / 2), twice.im * (::exp(1.0) / 2)};
}

TC_FN c128 cosh(c128 z) {
    using namespace complex_detail;
    if (z.im == 0) return {::cosh(z.re), z.im * ::copysign(1.0, z.re)};
    if (!is_finite(z.im) && z.re == 0) return {undefined(), 0};
    if (!is_finite(z.im) && is_infinite(z.re)) return {infinity<f64>(), undefined()};
    f64 cosine = ::cos(z.im), sine = ::sin(z.im);
    if (!(::fabs(z.re) > exp_limit)) return {::cosh(z.re) * cosine, ::sinh(z.re) * sine};
    c128 twice = scale_by_exp(::fabs(z.re) - 1, {cosine, z.re < 0 ? -sine : sine});
    return {twice.re * (::exp(1.0) / 2), twice.im * (::exp(1.0) / 2)};
}

TC_FN c128 tanh(c128 z) {
    using namespace complex_detail;
    if (z.im == 0) return {::tanh(z.re), z.im};
    if (!is_finite(z.im) && is_infinite(z.re))
        return {::copysign(1.0, z.re), ::copysign(0.0, z.im)};
    if (!is_finite(z.im)) return {z.re == 0 ? z.re : undefined(), undefined()};
    f64 cosine = ::cos(z.im), sine = ::sin(z.im);
    if (::fabs(z.re) > 22)  // the real part has reached 1
        return {::copysign(1.0, z.re), 4 * sine * cosine * ::exp(-2 * ::fabs(z.re))};
    f64 growth = ::sinh(z.re), denominator = growth * growth + cosine * cosine;
    return {growth * ::cosh(z.re) / denominator, sine * cosine / denominator};
}

TC_FN c128 sin(c128 z) { return complex_detail::over_i(sinh(complex_detail::times_i(z))); }
TC_FN c128 cos(c128 z) { return cosh(complex_detail::times_i(z)); }
TC_FN c128 tan(c128 z) { return complex_detail::over_i(tanh(complex_detail::times_i(z))); }

TC_FN c128 asin(c128 z) {
    using namespace complex_detail;
    if (larger_part(z) > huge)
        return {::atan2(z.re, ::fabs(z.im)), ::copysign(log_of_length(z) + ln2, z.im)};
    if (z.re == 0) return {z.re, ::asinh(z.im)};
    c128 a = sqrt(c128{1 - z.re, -z.im}), b = sqrt(c128{1 + z.re, z.im});
    return {::atan2(z.re, a.re * b.re - a.im * b.im), ::asinh(a.re * b.im - a.im * b.re)};
}

TC_FN c128 acos(c128 z) {
    using namespace complex_detail;
    if (larger_part(z) > huge)
        return {::atan2(::fabs(z.im), z.re), ::copysign(log_of_length(z) + ln2, -z.im)};
    if (z.re == 0) return {pi / 2, -::asinh(z.im)};
    c128 a = sqrt(c128{1 - z.re, -z.im}), b = sqrt(c128{1 + z.re, z.im});
    return {2 * ::atan2(a.re, b.re), ::asinh(b.re * a.im - b.im * a.re)};
}

TC_FN c128 asinh(c128 z) { return complex_detail::over_i(asin(complex_detail::times_i(z))); }

TC_FN c128 acosh(c128 z) {
    c128 w = acos(z);
    return {::fabs(w.im), z.im == z.im ? ::copysign(w.re, z.im) : w.re};
}

TC_FN c128 atanh(c128 z) {
    using namespace complex_detail;
    f64 x = ::fabs(z.re), y = ::fabs(z.im), re, im;
    if (larger_part(z) > huge && (z == z || is_infinite(larger_part(z)))) {
        f64 half_length = hypot(x / 2, y / 2);
        re = is_infinite(half_length) ? 0 : x / half_length / half_length / 4;
        im = y == y ? pi / 2 : y;
    } else if (x == 0) {
        re = 0, im = ::atan(y);
    } else if (x != x || y != y) {
        re = im = undefined();
    } else {
        re = x == 1 && y < 1 / huge ? (ln2 - ::log(y)) / 2
                                    : ::log1p(4 * x / (square(1 - x) + y * y)) / 4;
        im = ::atan2(2 * y, 0 - squares_plus(fmax(x, y), fmin(x, y), -1)) / 2;
    }
    return {::copysign(re, z.re), ::copysign(x == 1 && y > 0 && y < 1 / huge ? pi / 4 : im, z.im)};
}

TC_FN c128 atan(c128 z) { return complex_detail::over_i(atanh(complex_detail::times_i(z))); }

// As NumPy: small whole exponents multiply, so that they are exact where they can be.
TC_FN c128 pow(c128 base, c128 exponent) {
    using namespace complex_detail;
    constexpr c128 zero{0, 0}, one{1, 0};
    if (exponent == zero) return one;
    if (base == zero) return exponent.re > 0 ? zero : c128{undefined(), undefined()};
    if (exponent.im != 0 || !(::fabs(exponent.re) < 100) || exponent.re != ::trunc(exponent.re))
        return exp(exponent * log(base));
    int count = int(::fabs(exponent.re));
    if (exponent.re > 0 && count <= 3)
        return count == 1 ? base : count == 2 ? square(base) : cube(base);
    c128 power = one;
    for (; count > 0; count >>= 1, base = square(base))
        if (count & 1) power = power * base;
    return exponent.re < 0 ? one / power : power;
}
TC_FN c64 pow(c64 base, c64 exponent) {
    return convert<c64>(pow(convert<c128>(base), convert<c128>(exponent)));
}

#define TC_NARROW(name) TC_FN c64 name(c64 z) { return convert<c64>(name(convert<c128>(z))); }
TC_NARROW(sqrt) TC_NARROW(exp) TC_NARROW(exp2) TC_NARROW(expm1)
TC_NARROW(log) TC_NARROW(log1p) TC_NARROW(log2) TC_NARROW(log10)
TC_NARROW(sin) TC_NARROW(cos) TC_NARROW(tan) TC_NARROW(asin) TC_NARROW(acos) TC_NARROW(atan)
TC_NARROW(sinh) TC_NARROW(cosh) TC_NARROW(tanh) TC_NARROW(asinh) TC_NARROW(acosh) TC_NARROW(atanh)
#undef TC_NARROW

}  // namespace tensorcore::formulas
