// What each PTX instruction computes. The approximate ones give correctly rounded results here.
#pragma once

#include <cfenv>
#include <cmath>

#include "ptx_parser.hpp"

// A register holds anything above its type's bits, so each read extends it anew.
inline u64 extend(u64 x, Type type) {
    int unused = 64 - type.bits;
    return type.kind == 's' ? u64(i64(x << unused) >> unused) : x << unused >> unused;
}

inline u64 low_bits(u64 count) { return count < 64 ? (u64(1) << count) - 1 : ~u64(0); }

template <class F> F from_bits(u64 bits) {
    F x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

template <class F> u64 to_bits(F x) {
    u64 bits = 0;
    memcpy(&bits, &x, sizeof x);
    return bits;
}

inline double float_value(u64 x, Type type) {
    return type.bits == 64   ? from_bits<double>(x)
           : type.bits == 32 ? from_bits<float>(x)
                             : float(from_bits<_Float16>(x));
}

template <class T> bool compare(const Instruction& in, T a, T b) {
    bool unordered = a != a || b != b;
    switch (__builtin_ctzll(in.modifiers)) {
        case mod_eq: return a == b;
        case mod_ne: return a != b && !unordered;
        case mod_lt: return a < b;
        case mod_le: return a <= b;
        case mod_gt: return a > b;
        case mod_ge: return a >= b;
        case mod_equ: return a == b || unordered;
        case mod_neu: return a != b;
        case mod_ltu: return !(a >= b);
        case mod_leu: return !(a > b);
        case mod_gtu: return !(a <= b);
        case mod_geu: return !(a < b);
        case mod_num: return !unordered;
        case mod_nan: return unordered;
        default: throw Fault("an unknown comparison");
    }
}

inline u64 convert(const Instruction& in, u64 x) {
    if (in.source.kind != 'f' && in.type.kind != 'f') return extend(extend(x, in.source), in.type);
    long double exact = in.source.kind == 'f'   ? (long double)float_value(x, in.source)
                        : in.source.kind == 's' ? (long double)i64(extend(x, in.source))
                                                : (long double)extend(x, in.source);
    exact = in.has(mod_rni)   ? rintl(exact)
            : in.has(mod_rzi) ? truncl(exact)
            : in.has(mod_rmi) ? floorl(exact)
            : in.has(mod_rpi) ? ceill(exact)
                              : exact;
    if (in.type.kind == 'f') {
        if (in.has(mod_sat)) exact = exact > 1 ? 1 : exact > 0 ? exact : 0;
        if (in.type.bits == 16) return to_bits(_Float16(double(exact)));
        return in.type.bits == 32 ? to_bits(float(exact)) : to_bits(double(exact));
    }
    if (exact != exact) return 0;
    u64 highest = low_bits(in.type.bits - (in.type.kind == 's'));
    if (exact >= highest) return highest;
    if (in.type.kind == 'u') return exact > 0 ? u64(exact) : 0;
    return exact > i64(~highest) ? i64(exact) : ~highest;
}

template <class F>
__attribute__((noinline)) F float_result(Opcode opcode, F a, F b, F c) {
    switch (opcode) {
        case op_add: return a + b;
        case op_sub: return a - b;
        case op_mul: return a * b;
        case op_mad:
        case op_fma: return std::fma(a, b, c);
        case op_div: return a / b;
        case op_abs: return std::fabs(a);
        case op_neg: return -a;
        case op_min: return a == b && std::signbit(b) ? b : a == b ? a : std::fmin(a, b);
        case op_max: return a == b && std::signbit(a) ? b : a == b ? a : std::fmax(a, b);
        case op_copysign: return std::copysign(b, a);
        case op_sqrt: return std::sqrt(a);
        case op_rsqrt: return 1 / std::sqrt(double(a));
        case op_rcp: return 1 / a;
        case op_ex2: return std::exp2(double(a));
        case op_lg2: return std::log2(double(a));
        case op_sin: return std::sin(double(a));
        case op_cos: return std::cos(double(a));
        default: throw Fault("an unknown floating-point instruction");
    }
}

template <class F>
u64 float_instruction(const Instruction& in, u64 a, u64 b, u64 c) {
    auto flushed = [&](F x) {
        return in.has(mod_ftz) && std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(F(0), x) : x;
    };
    int mode = in.has(mod_rz)   ? FE_TOWARDZERO
               : in.has(mod_rm) ? FE_DOWNWARD
               : in.has(mod_rp) ? FE_UPWARD
                                : FE_TONEAREST;
    if (mode != FE_TONEAREST) fesetround(mode);
    volatile F result = float_result(in.opcode, flushed(from_bits<F>(a)), flushed(from_bits<F>(b)),
                                     flushed(from_bits<F>(c)));
    if (mode != FE_TONEAREST) fesetround(FE_TONEAREST);
    return to_bits(flushed(result));
}

// The operands as they lie in their registers.
inline u64 integer_instruction(const Instruction& in, u64 x, u64 y, u64 z, u64 w, bool& carry) {
    using Wide = unsigned __int128;
    const int bits = in.type.bits;
    const bool is_signed = in.type.kind == 's';
    const u64 a = extend(x, in.type), b = extend(y, in.type), mask = low_bits(bits);
    auto product = [&] {
        Wide full = is_signed ? Wide(__int128(i64(a)) * i64(b)) : Wide(a) * b;
        return u64(in.has(mod_hi) ? full >> bits : full);
    };
    auto sum = [&](u64 first, u64 second, bool carried) {
        if (in.has(mod_cc)) carry = (Wide(first & mask) + (second & mask) + carried) >> bits;
        return first + second + carried;
    };
    auto difference = [&](bool borrowed) {
        if (in.has(mod_cc)) carry = Wide(a & mask) < Wide(b & mask) + borrowed;
        return a - b - borrowed;
    };
    auto dot = [&](uint8_t width, int first_byte) {
        for (int i = 0; i < 32 / width; ++i)
            z += extend(x >> width * i, {in.type.kind, width}) *
                 extend(y >> 8 * (first_byte + i), {in.source.kind, 8});
        return z;
    };
    const uint32_t count = y;
    const u64 pair = y << 32 | uint32_t(x);
    u64 result = 0;
    switch (in.opcode) {
        case op_add: return sum(a, b, false);
        case op_addc: return sum(a, b, carry);
        case op_sub: return difference(false);
        case op_subc: return difference(carry);
        case op_mul: return product();
        case op_mad: return sum(product(), z, false);
        case op_madc: return sum(product(), z, carry);
        case op_div:
            return b == 0 ? mask : !is_signed ? a / b : i64(b) == -1 ? -a : i64(a) / i64(b);
        case op_rem: return b == 0 ? mask : !is_signed ? a % b : i64(b) == -1 ? 0 : i64(a) % i64(b);
        case op_abs: return i64(a) < 0 ? -a : a;
        case op_neg: return -a;
        case op_min: return (is_signed ? i64(a) < i64(b) : a < b) ? a : b;
        case op_max: return (is_signed ? i64(a) > i64(b) : a > b) ? a : b;
        case op_and: return a & b;
        case op_or: return a | b;
        case op_xor: return a ^ b;
        case op_not: return ~a;
        case op_shl: return count < 64 ? a << count : 0;
        case op_shr:
            return is_signed ? i64(a) >> std::min(count, 63u) : count < 64 ? a >> count : 0;
        case op_shf:
            z = in.has(mod_wrap) ? z & 31 : std::min(uint32_t(z), 32u);
            return in.has(mod_l) ? pair << z >> 32 : pair >> z;
        case op_bfi:
            result = uint8_t(z) < 64 ? low_bits(uint8_t(w)) << uint8_t(z) : 0;
            return (b & ~result) | (a << (z & 63) & result);
        case op_bfe:
            if (uint8_t(z) == 0) return 0;
            result = is_signed         ? i64(a) >> std::min<int>(uint8_t(y), 63)
                     : uint8_t(y) < 64 ? a >> uint8_t(y)
                                       : 0;
            return extend(result, {in.type.kind, std::min<uint8_t>(z, 64)});
        case op_prmt:
            for (int i = 0; i < 4; ++i) {
                int8_t byte = pair >> 8 * (z >> 4 * i & 7);
                result |= u64(uint8_t(z >> 4 * i & 8 ? byte >> 7 : byte)) << 8 * i;
            }
            return result;
        case op_clz: return a ? __builtin_clzll(a) - (64 - bits) : bits;
        case op_popc: return __builtin_popcountll(a);
        case op_brev:
            for (int i = 0; i < bits; ++i) result |= (a >> i & 1) << (bits - 1 - i);
            return result;
        case op_dp2a: return dot(16, in.has(mod_hi) ? 2 : 0);
        case op_dp4a: return dot(8, 0);
        default: throw Fault("an unknown integer instruction");
    }
}
