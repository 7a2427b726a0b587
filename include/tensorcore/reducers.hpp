// The partial results of reductions, shared by the CPU and the GPU.
//
// A back end makes a state from a few elements, merges states in a tree that depends on the shape
// alone, and takes the result from the root. Tree merging is what keeps long sums accurate.
#pragma once

#include "formulas.hpp"

namespace tensorcore::reducers {

template <class T> struct Sum {
    T value;
    TC_FN Sum merge(Sum other) const { return {formulas::add(value, other.value)}; }
};

template <class T> struct Product {
    T value;
    TC_FN Product merge(Product other) const { return {formulas::multiply(value, other.value)}; }
};

template <class T> struct Minimum {
    T value;
    TC_FN Minimum merge(Minimum other) const { return {formulas::minimum(value, other.value)}; }
};

template <class T> struct Maximum {
    T value;
    TC_FN Maximum merge(Maximum other) const { return {formulas::maximum(value, other.value)}; }
};

template <class T, bool Greatest> struct ArgBest {
    T value;
    i64 index;

    // NaN beats every number.
    static TC_FN bool beats(T challenger, T holder) {
        b8 better =
            Greatest ? formulas::less(holder, challenger) : formulas::less(challenger, holder);
        return is_true(better) | ((challenger != challenger) & (holder == holder));
    }
    TC_FN ArgBest merge(ArgBest other) const {
        bool loses = other.index < index ? !beats(value, other.value) : beats(other.value, value);
        return loses ? other : *this;
    }
};
template <class T> using ArgMin = ArgBest<T, false>;
template <class T> using ArgMax = ArgBest<T, true>;

// The mean is kept as center + offset, so that data far from zero lose nothing to its rounding.
struct Moments {
    f64 count, center, offset;
    f64 squares;  // of the distances from the mean

    // From the sum of the distances from a `center` near the mean, and the sum of their squares.
    static TC_FN Moments around(f64 center, f64 count, f64 sum, f64 sum_of_squares) {
        f64 offset = sum / count, squares = sum_of_squares - sum * offset;
        bool overflowed = (sum_of_squares == infinity<f64>()) & is_true(formulas::isfinite(sum));
        return {count, center, offset, overflowed ? sum_of_squares : squares < 0 ? 0.0 : squares};
    }
    // Chan's update.
    TC_FN Moments merge(Moments other) const {
        f64 total = count + other.count, share = other.count / total;
        f64 gap = (other.center - center) + (other.offset - offset);
        return {total, center, offset + gap * share,
                squares + other.squares + gap * gap * (count * share)};
    }
    TC_FN f64 variance(f64 divisor) const { return squares / divisor; }
};

// A sum of squares in three ranges, each scaled to neither overflow nor underflow (Blue's method).
struct Squares {
    static constexpr f64 shrink = 0x1p-600, grow = 0x1p600;
    f64 small;  // of elements times `grow`
    f64 medium;
    f64 large;  // of elements times `shrink`

    // Whether an unscaled sum lost nothing that matters, and leaves room to add more.
    static TC_FN bool is_medium(f64 sum) { return !((sum < 0x1p-900) | (sum > 0x1p900)); }
    static TC_FN Squares of(f64 x) {
        f64 size = ::fabs(x);
        if (size > 0x1p450) return {0, 0, formulas::square(x * shrink)};
        if (size < 0x1p-450) return {formulas::square(x * grow), 0, 0};
        return {0, x * x, 0};
    }
    TC_FN Squares merge(Squares other) const {
        return {small + other.small, medium + other.medium, large + other.large};
    }
    TC_FN f64 norm() const {
        f64 rest = (large > 0 ? medium : small) * (medium == 0 ? 1.0 : shrink);
        f64 sum = (large > 0 ? large : medium) + rest * (medium == 0 ? 1.0 : shrink);
        return ::sqrt(sum) * (large > 0 ? grow : medium == 0 ? shrink : 1.0);
    }
};

}  // namespace tensorcore::reducers
