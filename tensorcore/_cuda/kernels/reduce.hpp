// Reduces the output of a functor (see Signature in access.hpp) with a state from reducers.hpp.
//
// A thread folds a few batches in turn, a block merges its threads in a tree, and a further launch
// merges the blocks. There are no atomics, so the order is fixed and the bits repeat.
#pragma once

#include <tensorcore/reducers.hpp>

#include "access.hpp"

namespace tensorcore::gpu {

using namespace reducers;

template <class State> inline constexpr bool has_index = false;
template <class T, bool Greatest> inline constexpr bool has_index<ArgBest<T, Greatest>> = true;

template <class State> inline constexpr bool is_sum = false;
template <class T> inline constexpr bool is_sum<Sum<T>> = true;
template <class State> inline constexpr bool ignores_repeats = has_index<State>;
template <class T> inline constexpr bool ignores_repeats<Minimum<T>> = true;
template <class T> inline constexpr bool ignores_repeats<Maximum<T>> = true;

// The state of the first `count` of B elements, which the others repeat. `x` and `index` are
// functions of the position.
template <class State, int B, class Elements, class Indices>
TC_DEVICE State fold(int count, Elements x, Indices index) {
    if constexpr (is_same<State, Squares>) {
        auto element = [&](int i) { return i < count ? f64(x(i)) : 0.0; };
        Squares state{0, 0, 0};
        TC_UNROLL
        for (int i = 0; i < B; ++i) state.medium = ::fma(element(i), element(i), state.medium);
        if (is_same<decltype(x(0)), f32> || Squares::is_medium(state.medium)) return state;
        state.medium = 0;
        TC_UNROLL
        for (int i = 0; i < B; ++i) state = state.merge(Squares::of(element(i)));
        return state;
    } else if constexpr (is_sum<State>) {
        using T = decltype(x(0));
        using Total = decltype(State::value);
        using Term = typename Choose<(sizeof(T) <= 2), i32, Total>::type;
        Term sum = convert<Term>(x(0));
        TC_UNROLL
        for (int i = 1; i < B; ++i) sum = formulas::add(sum, convert<Term>(i < count ? x(i) : T()));
        return {convert<Total>(sum)};
    } else {
        auto single = [&](int i) {
            if constexpr (has_index<State>) return State{x(i), index(i)};
            else return State{convert<decltype(State::value)>(x(i))};
        };
        State state = single(0);
        TC_UNROLL
        for (int i = 1; i < B; ++i)
            if (ignores_repeats<State> || i < count) state = state.merge(single(i));
        return state;
    }
}

// What one thread has gathered of one output, from elements of type T.
template <class State, class T>
struct Running {
    State state;

    template <int B, class Elements, class Indices>
    TC_DEVICE void add(bool is_first, int count, Elements x, Indices index) {
        State next = fold<State, B>(count, x, index);
        state = is_first ? next : state.merge(next);
    }
    TC_DEVICE State finish() const { return state; }
};

// Sums of distances from a first element. They lose as many digits as the element count has, which
// float32 can spare; float64 starts afresh with each batch.
template <class T>
struct Running<Moments, T> {
    Moments state;
    f64 center, sum, squares;
    int total;

    template <int B, class Elements, class Indices>
    TC_DEVICE void add(bool is_first, int count, Elements x, Indices) {
        if (is_first || is_same<T, f64>) center = x(0), sum = squares = 0, total = 0;
        total += count;
        TC_UNROLL
        for (int i = 0; i < B; ++i) {
            f64 gap = i < count ? f64(x(i)) - center : 0.0;
            sum += gap;
            squares = ::fma(gap, gap, squares);
        }
        if constexpr (is_same<T, f64>) state = is_first ? latest() : state.merge(latest());
    }
    TC_DEVICE Moments latest() const { return Moments::around(center, total, sum, squares); }
    TC_DEVICE Moments finish() const { return is_same<T, f64> ? state : latest(); }
};

template <class State, class Arguments>
TC_DEVICE auto result_of(State state, const Arguments& args) {
    if constexpr (is_same<State, Moments>) {
        f64 variance = state.variance(args.divisor);
        return args.takes_root ? ::sqrt(variance) : variance;
    } else if constexpr (is_same<State, Squares>) {
        return state.norm();
    } else if constexpr (is_same<State, Sum<f64>>) {
        return (args.divisor == 1 ? state.value : state.value / args.divisor) + 0.0;  // never -0
    } else if constexpr (has_index<State>) {
        return state.index;
    } else {
        return state.value;
    }
}

// Runs one block, in which a thread works on M outputs. `batch(running, is_first, output, origins,
// position, end)` adds to each up to G positions, `lanes` apart and below `end`.
template <class State, class T, int K, int G, int M = 1, class Arguments, class Batch>
TC_DEVICE void reduce_block(const Arguments& args, Batch batch) {
    __shared__ State shared[M][block_threads];
    u32 lanes = args.lanes, slots = args.slots;
    u32 major = threadIdx.x / args.inner, minor = threadIdx.x - major * args.inner.value;
    u32 lane = args.lanes_adjacent ? minor : major, slot = args.lanes_adjacent ? major : minor;
    u64 output = u64(blockIdx.x) * slots + slot, begin = blockIdx.y * args.chunk_length;
    u64 end = lesser(begin + args.chunk_length, args.count);
    u32 busy_lanes = slot < slots && output < args.n_outputs ? lesser(end - begin, u64(lanes)) : 0;

    State states[M] = {};
    Pack<i64, 1> origins[K] = {};
    if (lane < busy_lanes) {
        Running<State, T> running[M] = {};
        locate(args, args.n_reduced, args.ndim, Pack<u64, 1>{output}, origins);
        u64 position = begin + lane;
        TC_NO_UNROLL
        for (bool is_first = true; position < end; position += G * lanes, is_first = false)
            batch(running, is_first, output, origins, position, end);
        TC_UNROLL
        for (int m = 0; m < M; ++m) states[m] = running[m].finish();
    }

    // Each round, the upper half of the lanes hands its states to the lower half.
    u32 lane_distance = args.lanes_adjacent ? 1 : slots;
    TC_NO_UNROLL
    for (u32 half = args.first_half; half > 0; half /= 2) {
        if (half <= lane && lane < lesser(2 * half, busy_lanes)) {
            TC_UNROLL
            for (int m = 0; m < M; ++m) shared[m][threadIdx.x] = states[m];
        }
        __syncthreads();
        if (lane < half && lane + half < busy_lanes) {
            TC_UNROLL
            for (int m = 0; m < M; ++m)
                states[m] = states[m].merge(shared[m][threadIdx.x + half * lane_distance]);
        }
    }

    if (lane != 0 || busy_lanes == 0) return;
    const auto& out = args.operands[0];
    TC_UNROLL
    for (int m = 0; m < M; ++m) {
        u64 place = (blockIdx.y * args.n_outputs + output) * M + m;
        if (args.partials) ((State*)args.partials)[place] = states[m];
        else store(out, origins[0][0] + m * out.strides[sibling_axis], result_of(states[m], args));
    }
}

template <class F>
using ValueOf = decltype(typename F::template Values<1>().first[0]);

template <class F, class State>
inline constexpr int n_reduce_operands = F::n_operands + has_index<State>;

// Adds the first `count` elements of G packs of N.
template <int N, int G, class State, class T, class Elements, class Indices>
TC_DEVICE void add_packs(Running<State, T>& running, bool is_first, int count, Elements x,
                         Indices index) {
    if constexpr (has_index<State>) {
        // Indices rise along a pack, so only its winner needs one.
        TC_UNROLL
        for (int g = 0; g < G; ++g) {
            T best = x(g * N);
            int place = 0;
            TC_UNROLL
            for (int i = 1; i < N; ++i) {
                bool wins = State::beats(x(g * N + i), best);
                best = wins ? x(g * N + i) : best;
                place = wins ? i : place;
            }
            State next{best, index(g, place)};
            running.state = is_first && g == 0 ? next : running.state.merge(next);
        }
    } else {
        running.template add<G * N>(is_first, count, x, x);
    }
}

// Along axis 0, which is reduced, every input is adjacent and aligned, or constant.
template <class F, class State, class Arguments>
TC_DEVICE void reduce_packed(const Arguments& args) {
    constexpr int K = n_reduce_operands<F, State>, N = pack_bytes / F::widest(1);
    constexpr int G = packs_per_batch(F::widest(1));
    reduce_block<State, ValueOf<F>, K, G>(
        args, [&](auto& running, bool is_first, u64, auto& origins, u64 first, u64 end) {
            int count = 0, counts[G];
            auto positions = make_pack<u64, G>([&](int g) {
                u64 position = first + g * args.lanes, held = position < end ? position : first;
                counts[g] = held == args.count - 1 ? args.tail : N;
                count += position < end ? counts[g] : 0;
                return held;
            });
            Pack<i64, G> offsets[K];
            TC_UNROLL
            for (int k = 0; k < K; ++k) offsets[k] = splat<i64, G>(origins[k][0]);
            locate(args, 0, args.n_reduced, positions, offsets);

            typename F::template Values<N> values[G];
            for_constants<1, F::n_operands>([&](auto k) {
                TC_UNROLL
                for (int g = 0; g < G; ++g)
                    load_packed(get<k.value>(values[g]), args.operands[k.value],
                                offsets[k.value][g], counts[g]);
            });
            TC_UNROLL
            for (int g = 0; g < G; ++g) F::apply(0, values[g]);
            add_packs<N, G>(
                running[0], is_first, count, [&](int i) { return get<0>(values[i / N])[i % N]; },
                [&](int g, int i) {
                    return offsets[K - 1][g] + i * i64(u64(args.operands[K - 1].strides[0]) / N);
                });
        });
}

// Where a thread's next B positions are, and how many are below `end`. The rest repeat `first`.
template <int B, int K, class Arguments>
TC_DEVICE int locate_batch(const Arguments& args, const Pack<i64, 1> (&origins)[K], u64 first,
                           u64 end, Pack<i64, B> (&offsets)[K]) {
    u32 remaining = lesser(end - first, u64(B * block_threads)), count = 0;
    auto positions = make_pack<u64, B>([&](int i) {
        u32 ahead = i * args.lanes;
        count += ahead < remaining;
        return first + (ahead < remaining ? ahead : 0);
    });
    TC_UNROLL
    for (int k = 0; k < K; ++k) offsets[k] = splat<i64, B>(origins[k][0]);
    locate(args, 0, args.n_reduced, positions, offsets);
    return count;
}

// Any strides.
template <class F, class State, class Arguments>
TC_DEVICE void reduce_strided(const Arguments& args) {
    constexpr int K = n_reduce_operands<F, State>, N = scattered;
    constexpr int G = F::n_operands > 2 || F::widest(1) > 8 ? 1 : 2;
    reduce_block<State, ValueOf<F>, K, G * N>(
        args, [&](auto& running, bool is_first, u64, auto& origins, u64 first, u64 end) {
            int count = 0;
            typename F::template Values<N> values[G] = {};
            Pack<i64, N> offsets[G][K] = {};
            TC_UNROLL
            for (int g = 0; g < G; ++g) {
                if (g > 0 && first + g * N * args.lanes >= end) {
                    values[g] = values[0], offsets[g][K - 1] = offsets[0][K - 1];
                    continue;
                }
                count += locate_batch(args, origins, first + g * N * args.lanes, end, offsets[g]);
                for_constants<1, F::n_operands>([&](auto k) {
                    load_scattered(get<k.value>(values[g]), args.operands[k.value],
                                   offsets[g][k.value]);
                });
            }
            TC_UNROLL
            for (int g = 0; g < G; ++g) F::apply(0, values[g]);
            running[0].template add<G * N>(
                is_first, count, [&](int i) { return get<0>(values[i / N])[i % N]; },
                [&](int i) { return offsets[i / N][K - 1][i % N]; });
        });
}

template <bool Adjacent, bool MayBeConstant, class T, int M>
TC_DEVICE void load_siblings(Pack<T, M>& pack, const Operand<i64>& operand, i64 offset) {
    const char* address = operand.data + offset;
    i64 step = operand.strides[sibling_axis];
    if (!Adjacent) pack = make_pack<T, M>([&](int m) { return *(const T*)(address + m * step); });
    else if (MayBeConstant && step == 0) pack = splat<T, M>(*(const T*)address);
    else pack = load_aligned<T, M>(address);
}

// A thread has several outputs, one step of `sibling_axis` apart. Inputs need no conversion.
template <class F, class State, bool Adjacent, class Arguments>
TC_DEVICE void reduce_siblings(const Arguments& args) {
    constexpr int K = n_reduce_operands<F, State>, M = siblings(F::widest(1));
    constexpr int B = Adjacent ? column_batch(F::widest(1)) : scattered;
    reduce_block<State, ValueOf<F>, K, B, M>(
        args, [&](auto& running, bool is_first, u64, auto& origins, u64 first, u64 end) {
            Pack<i64, B> offsets[K];
            int count = locate_batch(args, origins, first, end, offsets);
            typename F::template Values<M> values[B];
            for_constants<1, F::n_operands>([&](auto k) {
                TC_UNROLL
                for (int i = 0; i < B; ++i)
                    load_siblings<Adjacent, (F::n_operands > 2)>(
                        get<k.value>(values[i]), args.operands[k.value], offsets[k.value][i]);
            });
            TC_UNROLL
            for (int i = 0; i < B; ++i) F::apply(0, values[i]);
            TC_UNROLL
            for (int m = 0; m < M; ++m)
                running[m].template add<B>(
                    is_first, count, [&](int i) { return get<0>(values[i])[m]; },
                    [&](int i) { return offsets[K - 1][i]; });
        });
}

// The inputs of neighbouring outputs are adjacent and aligned, and are loaded together.
template <class F, class State, class Arguments>
TC_DEVICE void reduce_columns(const Arguments& args) {
    reduce_siblings<F, State, true>(args);
}

// An output has too few elements to keep a thread busy.
template <class F, class State, class Arguments>
TC_DEVICE void reduce_short(const Arguments& args) {
    reduce_siblings<F, State, false>(args);
}

// The "element" of a launch that merges the states which an earlier one left.
struct Partial;
template <class State>
struct Merging {
    State state;
    TC_DEVICE State finish() const { return state; }
};
template <class State> struct Running<State, Partial> : Merging<State> {};
template <> struct Running<Moments, Partial> : Merging<Moments> {};

template <class State>
TC_DEVICE void reduce_states(const ReduceArguments<1>& args) {
    constexpr int G = scattered;
    reduce_block<State, Partial, 1, G>(
        args, [&](auto& running, bool is_first, u64 output, auto&, u64 first, u64 end) {
            State states[G];
            TC_UNROLL
            for (int g = 0; g < G; ++g) {
                u64 position = lesser(first + g * args.lanes, end - 1);
                states[g] = ((const State*)args.states)[position * args.n_outputs + output];
            }
            TC_UNROLL
            for (int g = 1; g < G; ++g)
                if (first + g * args.lanes < end) states[0] = states[0].merge(states[g]);
            running[0].state = is_first ? states[0] : running[0].state.merge(states[0]);
        });
}

// The functor of a plain reduction: an element stored as S, seen as T.
template <class T, class S>
struct Element : Signature<1, T, S> {
    template <class Values>
    static TC_DEVICE void apply(int, Values& values) {
        get<0>(values) = cast<T>(get<1>(values));
    }
};

// The functor of an inner product.
template <class T, class A, class B>
struct Term : Signature<1, T, A, B> {
    template <int N>
    static TC_DEVICE void apply(int, Packs<N, T, A, B>& values) {
        get<0>(values) = make_pack<T, N>([&](int i) {
            return formulas::multiply(convert<T>(get<1>(values)[i]), convert<T>(get<2>(values)[i]));
        });
    }
};

}  // namespace tensorcore::gpu

// Defines the kernel <functor>_<form>, where the form is packed, strided, columns or short.
#define TC_REDUCE_KERNEL(functor, State, form) \
    TC_KERNEL( \
        functor##_##form, \
        tensorcore::gpu::ReduceArguments<tensorcore::gpu::n_reduce_operands<functor, State>>) { \
        tensorcore::gpu::reduce_##form<functor, State>(args); \
    }
