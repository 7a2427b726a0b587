// The formulas that chains apply to whole vectors of floats. They give the bits of formulas.hpp,
// except that a comparison gives a mask, which `where` takes: lanes with all bits set or clear.
#pragma once

#include "simd.hpp"

namespace tensorcore::vector_formulas {

using formulas::add, formulas::subtract, formulas::multiply, formulas::divide, formulas::negative;
using formulas::square, formulas::cube, formulas::fourth_power;
using formulas::maximum, formulas::minimum, formulas::clip;

template <class V> using Mask = decltype(V{} == V{});

template <class V> TC_FN V equal(V a, V b) { return V(a == b); }
template <class V> TC_FN V not_equal(V a, V b) { return V(a != b); }
template <class V> TC_FN V less(V a, V b) { return V(a < b); }
template <class V> TC_FN V less_equal(V a, V b) { return V(a <= b); }
template <class V> TC_FN V greater(V a, V b) { return less(b, a); }
template <class V> TC_FN V greater_equal(V a, V b) { return less_equal(b, a); }

template <class V> TC_FN V where(V mask, V a, V b) {
    return V((Mask<V>(mask) & Mask<V>(a)) | (~Mask<V>(mask) & Mask<V>(b)));
}

template <class V> TC_FN V abs(V x) { return where(-V{}, V{}, x); }
template <class V> TC_FN V reciprocal(V x) { return 1 / x; }

template <class V> TC_FN V sqrt(V x) {
#ifdef __SSE2__
    if constexpr (sizeof(x[0]) == 4) return TC_INTRINSIC(sqrt_ps)(x);
    else return TC_INTRINSIC(sqrt_pd)(x);
#else
    for (unsigned lane = 0; lane < sizeof x / sizeof x[0]; ++lane) x[lane] = ::sqrt(x[lane]);
    return x;
#endif
}

}  // namespace tensorcore::vector_formulas
