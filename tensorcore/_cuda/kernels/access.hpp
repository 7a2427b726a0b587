// How kernels find, load and store elements of any dtype.
//
// An operand in the dtype that a kernel computes in is read inline. Every other dtype goes through
// an outlined function, which all the kernels of a module share; that keeps the PTX small.
#pragma once

#include "arguments.hpp"

#define TC_DEVICE __device__ __forceinline__
#define TC_OUTLINED static __device__ __noinline__
#define TC_UNROLL _Pragma("unroll")
#define TC_NO_UNROLL _Pragma("unroll 1")
#define TC_KERNEL(name, ...) \
    extern "C" __global__ void __launch_bounds__(tensorcore::gpu::block_threads, 1) \
        name(const __grid_constant__ __VA_ARGS__ args)

namespace tensorcore::gpu {

template <bool Condition, class A, class B> struct Choose {
    using type = A;
};
template <class A, class B> struct Choose<false, A, B> {
    using type = B;
};

template <class T> TC_DEVICE constexpr T lesser(T a, T b) { return a < b ? a : b; }

template <int I> struct Constant {
    static constexpr int value = I;
};

// f(Constant<I>()) for each I in [Begin, End).
template <int Begin, int End, class F>
TC_DEVICE void for_constants(F f) {
    if constexpr (Begin < End) {
        f(Constant<Begin>());
        for_constants<Begin + 1, End>(f);
    }
}

// N elements in registers. Narrow ones share 32-bit words, so that a pack moves in one instruction.
template <class T, int N>
struct Pack {
    static constexpr int per_word = sizeof(T) < 4 && sizeof(T) * N >= 4 ? 4 / sizeof(T) : 1;
    typename Choose<(per_word > 1), u32, T>::type words[N / per_word];

    TC_DEVICE T operator[](int i) const {
        if constexpr (per_word == 1) return words[i];
        else return T(Bits<T>(words[i / per_word] >> 8 * sizeof(T) * (i % per_word)));
    }
};

// The pack of element(0), element(1), ...
template <class T, int N, class F>
TC_DEVICE Pack<T, N> make_pack(F element) {
    constexpr int per_word = Pack<T, N>::per_word;
    Pack<T, N> pack{};
    TC_UNROLL
    for (int i = 0; i < N; ++i) {
        T x = element(i);
        if constexpr (per_word == 1) pack.words[i] = x;
        else pack.words[i / per_word] |= u32(Bits<T>(x)) << 8 * sizeof(T) * (i % per_word);
    }
    return pack;
}

template <class To, class From, int N>
TC_DEVICE Pack<To, N> cast(Pack<From, N> pack) {
    if constexpr (is_same<To, From>) return pack;
    else return make_pack<To, N>([&](int i) { return convert<To>(pack[i]); });
}

template <class T, int N>
TC_DEVICE Pack<T, N> splat(T x) {
    return make_pack<T, N>([&](int) { return x; });
}

// The built-in type that moves so many aligned bytes in one instruction.
template <int Bytes> struct Vector {
    using type = typename UnsignedOfSize<Bytes>::type;
};
template <> struct Vector<8> {
    using type = uint2;
};
template <> struct Vector<16> {
    using type = uint4;
};

template <class T, int N>
TC_DEVICE Pack<T, N> load_aligned(const char* address) {
    return bit_cast<Pack<T, N>>(*(const typename Vector<sizeof(T) * N>::type*)address);
}

template <class T, int N>
TC_DEVICE void store_aligned(char* address, Pack<T, N> pack) {
    using V = typename Vector<sizeof(T) * N>::type;
    *(V*)address = bit_cast<V>(pack);
}

// One pack per operand of a functor.
template <int N, class... Ts> struct Packs {};
template <int N, class T, class... Rest>
struct Packs<N, T, Rest...> {
    Pack<T, N> first;
    Packs<N, Rest...> rest;
};

template <int I, class P>
TC_DEVICE auto& get(P& packs) {
    if constexpr (I == 0) return packs.first;
    else return get<I - 1>(packs.rest);
}

// The base of a functor: the types that it computes in, outputs first. A functor adds
//     template <int N> static TC_DEVICE void apply(int variant, Values<N>& values);
// which sets the outputs from the inputs. Any functor fits the kernels of map.hpp and reduce.hpp.
template <int Outputs, class... Ts>
struct Signature {
    static constexpr int n_outputs = Outputs, n_operands = sizeof...(Ts);
    template <int N> using Values = Packs<N, Ts...>;

    // The greatest item size among the operands from `first` on.
    static TC_DEVICE constexpr int widest(int first) {
        int sizes[] = {int(sizeof(Ts))...}, greatest = 1;
        for (int k = first; k < n_operands; ++k)
            greatest = sizes[k] > greatest ? sizes[k] : greatest;
        return greatest;
    }
};

// Finding elements

TC_DEVICE u32 operator/(u32 n, const Divisor<u32>& d) {
    return (__umulhi(n, d.magic) + n) >> d.shift;
}
TC_DEVICE u64 operator/(u64 n, const Divisor<u64>& d) {
    return (__umul64hi(n, d.magic) + n) >> d.shift;
}

// Adds to the offsets of the first K operands those of M positions, numbered over the axes
// [first, last) with the first fastest.
template <class Arguments, class Index, class Offset, int K, int M>
TC_DEVICE void locate(const Arguments& args, int first, int last, Pack<Index, M> positions,
                      Pack<Offset, M> (&offsets)[K]) {
    auto step = [&](int axis, int m, Index coordinate) {
        TC_UNROLL
        for (int k = 0; k < K; ++k)
            offsets[k].words[m] += Offset(coordinate) * args.operands[k].strides[axis];
    };
    if (first == last) return;
    TC_NO_UNROLL
    for (int axis = first; axis < last - 1; ++axis) {
        TC_UNROLL
        for (int m = 0; m < M; ++m) {
            Index rest = positions[m] / args.shape[axis];
            step(axis, m, positions[m] - rest * args.shape[axis].value);
            positions.words[m] = rest;
        }
    }
    TC_UNROLL
    for (int m = 0; m < M; ++m) step(last - 1, m, positions[m]);
}

// Conversion on load and store

template <class T>
TC_OUTLINED T load_converted(const char* address, int dtype) {
    T x;
    with_dtype(dtype, [&](auto stored) { x = convert<T>(*(const decltype(stored)*)address); });
    return x;
}

template <class T>
TC_OUTLINED void store_converted(char* address, int dtype, T x) {
    with_dtype(dtype,
               [&](auto stored) { *(decltype(stored)*)address = convert<decltype(stored)>(x); });
}

// All the loads are issued before the first is needed, which separate calls would prevent.
template <class T, class Offset>
TC_OUTLINED Pack<T, scattered> gather_converted(const char* data, int dtype,
                                                Pack<Offset, scattered> offsets) {
    Pack<T, scattered> pack;
    with_dtype(dtype, [&](auto stored) {
        pack = make_pack<T, scattered>(
            [&](int i) { return convert<T>(*(const decltype(stored)*)(data + offsets[i])); });
    });
    return pack;
}

// The first `count` elements of an aligned run, which is at most pack_bytes long in `dtype`.
template <class T, int N>
TC_OUTLINED Pack<T, N> load_run(const char* address, int dtype, int step, int count) {
    if (count < N)
        return make_pack<T, N>(
            [&](int i) { return load_converted<T>(address + lesser(i, count - 1) * step, dtype); });
    Pack<T, N> pack{};
    with_dtype(dtype, [&](auto stored) {
        using S = decltype(stored);
        if constexpr (sizeof(S) * N <= pack_bytes) pack = cast<T>(load_aligned<S, N>(address));
    });
    return pack;
}

template <class T, int N>
TC_OUTLINED void store_run(char* address, int dtype, int step, int count, Pack<T, N> pack) {
    if (count < N) {
        TC_UNROLL
        for (int i = 0; i < N - 1; ++i)
            if (i < count) store_converted(address + i * step, dtype, pack[i]);
        return;
    }
    with_dtype(dtype, [&](auto stored) {
        using S = decltype(stored);
        if constexpr (sizeof(S) * N <= pack_bytes) store_aligned(address, cast<S>(pack));
    });
}

// Operands

template <class T, class Offset>
TC_DEVICE T value_of(const Operand<Offset>& operand) {
    u64 low = operand.value[0];
    if constexpr (is_same<T, c128>) return {bit_cast<f64>(low), bit_cast<f64>(operand.value[1])};
    else return bit_cast<T>(Bits<T>(low));
}

template <class T, class Offset>
TC_DEVICE T load(const Operand<Offset>& operand, Offset offset) {
    if (operand.dtype == by_value) return value_of<T>(operand);
    if (operand.dtype == dtype_of<T>) return *(const T*)(operand.data + offset);
    return load_converted<T>(operand.data + offset, operand.dtype);
}

template <class T, class Offset>
TC_DEVICE void store(const Operand<Offset>& operand, Offset offset, T x) {
    if (operand.dtype == dtype_of<T>) *(T*)(operand.data + offset) = x;
    else store_converted(operand.data + offset, operand.dtype, x);
}

// The operand's stride along axis 0 is a whole pack, or 0.
template <class T, int N, class Offset>
TC_DEVICE void load_packed(Pack<T, N>& pack, const Operand<Offset>& operand, Offset offset,
                           int count) {
    const char* address = operand.data + offset;
    if (operand.strides[0] == 0) pack = splat<T, N>(load<T>(operand, offset));
    else if (operand.dtype == dtype_of<T> && count == N) pack = load_aligned<T, N>(address);
    else pack = load_run<T, N>(address, operand.dtype, u32(operand.strides[0]) / N, count);
}

template <class T, int N, class Offset>
TC_DEVICE void store_packed(Pack<T, N> pack, const Operand<Offset>& operand, Offset offset,
                            int count) {
    char* address = operand.data + offset;
    if (operand.dtype == dtype_of<T> && count == N) store_aligned(address, pack);
    else store_run(address, operand.dtype, u32(operand.strides[0]) / N, count, pack);
}

template <class T, class Offset>
TC_DEVICE void load_scattered(Pack<T, scattered>& pack, const Operand<Offset>& operand,
                              Pack<Offset, scattered> offsets) {
    if (operand.dtype == dtype_of<T>)
        pack =
            make_pack<T, scattered>([&](int i) { return *(const T*)(operand.data + offsets[i]); });
    else if (operand.dtype == by_value) pack = splat<T, scattered>(value_of<T>(operand));
    else pack = gather_converted<T>(operand.data, operand.dtype, offsets);
}

// `wanted` has one bit for each element.
template <class T, class Offset>
TC_OUTLINED void scatter_converted(char* data, int dtype, Pack<Offset, scattered> offsets,
                                   u32 wanted, Pack<T, scattered> pack) {
    TC_UNROLL
    for (int i = 0; i < scattered; ++i)
        if (wanted >> i & 1) store_converted(data + offsets[i], dtype, pack[i]);
}

template <class T, class Offset>
TC_DEVICE void store_scattered(Pack<T, scattered> pack, const Operand<Offset>& operand,
                               Pack<Offset, scattered> offsets, u32 wanted) {
    if (operand.dtype != dtype_of<T>)
        return scatter_converted(operand.data, operand.dtype, offsets, wanted, pack);
    TC_UNROLL
    for (int i = 0; i < scattered; ++i)
        if (wanted >> i & 1) *(T*)(operand.data + offsets[i]) = pack[i];
}

}  // namespace tensorcore::gpu
