// Division of many integers by one, as a multiplication and shifts (Granlund and Montgomery).
#pragma once

#include <tensorcore/formulas.hpp>

namespace tensorcore {

template <class T> struct Divisor {
    using U = Bits<T>;
    static constexpr int width = 8 * sizeof(T);
    U value, multiplier;
    int shift;
    u16 reciprocal;  // times 65536, which alone is exact for bytes

    Divisor() = default;
    // `divisor` is at least 2.
    TC_FN explicit Divisor(T divisor) : value(divisor), shift(63 - __builtin_clzll(u64(divisor) - 1)) {
        using Widest = unsigned __int128;
        multiplier = U((((Widest(2) << shift) - value) << width) / value + 1);
        reciprocal = sizeof(T) == 1 ? u16(65535u / u32(value) + 1) : 0;
    }

    TC_FN U high_product(U x) const {
        if constexpr (sizeof(T) == 8) {
#ifdef __AVX512F__
            // Vectors have no such instruction, so it is put together from halves.
            u64 low = u32(x), high = x >> 32, by_low = u32(multiplier), by_high = multiplier >> 32;
            u64 middle = high * by_low + (low * by_low >> 32);
            return high * by_high + (middle >> 32) + ((low * by_high + u32(middle)) >> 32);
#else
            return U((unsigned __int128)x * multiplier >> 64);
#endif
        } else if constexpr (sizeof(T) == 4) {
            return U(u64(x) * multiplier >> width);
        } else {
            return U(u32(x) * multiplier >> width);
        }
    }
    TC_FN U quotient(U x) const {
        if constexpr (sizeof(T) == 1) return U(u32(x) * reciprocal >> 16);
        U high = high_product(x);
        // The mask tells the compiler that narrow lanes are enough for the shift.
        return U(U(high + (U(x - high) >> 1)) >> (shift & (width - 1)));
    }
    // A negative x rounds down just as ~x, which is not negative, does.
    TC_FN T floor_divide(T x) const {
        U flip = is_signed<T> ? U(x >> (width - 1)) : U(0);
        return T(quotient(U(x) ^ flip) ^ flip);
    }
    TC_FN T remainder(T x) const {
        return formulas::subtract(x, formulas::multiply(floor_divide(x), T(value)));
    }
};

}  // namespace tensorcore
