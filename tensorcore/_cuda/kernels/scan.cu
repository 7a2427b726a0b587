// Cumulative operations. One launch finds each chunk's total, the totals are scanned in the same
// way, and a last launch scans each chunk from there. The order is fixed, so the bits repeat.
#include <tensorcore/reducers.hpp>

#include "access.hpp"

using namespace tensorcore;
using namespace tensorcore::gpu;
using namespace tensorcore::reducers;

// A product as value * 2^exponent. A later stretch of a line may overflow on its own where the
// running product does not, as after a zero.
template <class T>
struct ScaledProduct {
    T value;
    i64 exponent;

    static TC_DEVICE T shifted(T x, int by) {
        if constexpr (is_complex<T>) return {::ldexp(x.re, by), ::ldexp(x.im, by)};
        else return ::ldexp(x, by);
    }
    static TC_DEVICE ScaledProduct of(T x, i64 exponent) {
        int excess;
        if constexpr (is_complex<T>) ::frexp(::fmax(::fabs(x.re), ::fabs(x.im)), &excess);
        else ::frexp(x, &excess);
        return {shifted(x, -excess), exponent + excess};
    }
    TC_DEVICE ScaledProduct merge(ScaledProduct other) const {
        return of(value * other.value, exponent + other.exponent);
    }
    TC_DEVICE T result() const {
        return shifted(value, int(formulas::clip<i64>(exponent, -9999, 9999)));
    }
};

template <class State> inline constexpr bool is_scaled = false;
template <class T> inline constexpr bool is_scaled<ScaledProduct<T>> = true;

template <class State, class T>
TC_DEVICE State state_of(T x) {
    if constexpr (is_same<State, T>) return x;
    else if constexpr (is_scaled<State>) return State::of(convert<decltype(State::value)>(x), 0);
    else return {convert<decltype(State::value)>(x)};
}

template <class T, class State>
TC_DEVICE T element_of(State state) {
    if constexpr (is_same<State, T>) return state;
    else if constexpr (is_scaled<State>) return convert<T>(state.result());
    else return convert<T>(state.value);
}

// `step` counts elements. Those past `count` repeat the first.
template <class T>
TC_DEVICE void read_run(T (&run)[run_length], const T* first, u64 step, int count, bool is_packed) {
    if constexpr (pack_bytes % sizeof(T) == 0) {
        constexpr int N = pack_bytes / sizeof(T);
        if (is_packed && count == run_length) {
            TC_UNROLL
            for (int i = 0; i < run_length; i += N) {
                auto pack = load_aligned<T, N>((const char*)(first + i));
                TC_UNROLL
                for (int j = 0; j < N; ++j) run[i + j] = pack[j];
            }
            return;
        }
    }
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) run[i] = first[i < count ? i * step : 0];
}

template <class T>
TC_DEVICE void write_run(const T (&run)[run_length], T* first, u64 step, int count,
                         bool is_packed) {
    if constexpr (pack_bytes % sizeof(T) == 0) {
        constexpr int N = pack_bytes / sizeof(T);
        if (is_packed && count == run_length) {
            TC_UNROLL
            for (int i = 0; i < run_length; i += N)
                store_aligned((char*)(first + i),
                              make_pack<T, N>([&](int j) { return run[i + j]; }));
            return;
        }
    }
    TC_UNROLL
    for (int i = 0; i < run_length; ++i)
        if (i < count) first[i * step] = run[i];
}

template <class State, class T>
TC_DEVICE void scan(const ScanArguments& args) {
    __shared__ State shared[2][block_threads];
    u32 lanes = 1 << args.lane_shift, slots = block_threads >> args.lane_shift;
    bool lanes_adjacent = args.inner.value == 1;
    u32 lane = lanes_adjacent ? threadIdx.x % lanes : threadIdx.x / slots;
    u32 slot = lanes_adjacent ? threadIdx.x / lanes : threadIdx.x % slots;
    u32 lane_distance = lanes_adjacent ? 1 : slots;

    u64 group = u64(blockIdx.x) / args.chunks, chunk = blockIdx.x - group * args.chunks.value;
    u64 line = group * slots + slot, outer = line / args.inner, step = args.inner.value;
    u64 begin = (chunk * lanes + lane) * run_length, inner = line - outer * step;
    int count = line < args.n_lines && begin < args.length
                    ? lesser(args.length - begin, u64(run_length))
                    : 0;
    u64 offset = (outer * args.length + begin) * step + inner;
    State* total = (State*)args.totals + (outer * args.chunks.value + chunk) * step + inner;

    T run[run_length] = {};
    if (count > 0) read_run(run, (const T*)args.source + offset, step, count, args.is_packed);
    State state = state_of<State>(run[0]);
    TC_UNROLL
    for (int i = 1; i < run_length; ++i) state = state.merge(state_of<State>(run[i]));

    // Only a line's last run can be short, and nothing reads its total.
    int side = 0;
    shared[side][threadIdx.x] = state;
    __syncthreads();
    TC_NO_UNROLL
    for (u32 reach = 1; reach < lanes; reach *= 2) {
        if (lane >= reach) state = shared[side][threadIdx.x - reach * lane_distance].merge(state);
        side ^= 1;
        shared[side][threadIdx.x] = state;
        __syncthreads();
    }
    if (args.out == nullptr) {
        if (lane == lanes - 1 && line < args.n_lines) *total = state;
        return;
    }
    if (count == 0) return;

    if (lane > 0) state = shared[side][threadIdx.x - lane_distance];
    if (chunk > 0) state = lane > 0 ? (total - step)->merge(state) : *(total - step);
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) {
        State next = state_of<State>(run[i]);
        state = i == 0 && begin == 0 ? next : state.merge(next);
        run[i] = element_of<T>(state);
    }
    write_run(run, (T*)args.out + offset, step, count, args.is_packed);
}

#define TC_SCAN(kind, T, State) \
    TC_KERNEL(kind##_##T, ScanArguments) { scan<State, T>(args); } \
    TC_KERNEL(kind##_##T##_totals, ScanArguments) { scan<State, State>(args); }
#define TC_SCAN_EXTREMES(T) TC_SCAN(MINIMUM, T, Minimum<T>) TC_SCAN(MAXIMUM, T, Maximum<T>)

TC_SCAN(SUM, i64, Sum<i64>)
TC_SCAN(SUM, f32, Sum<f64>)
TC_SCAN(SUM, f64, Sum<f64>)
TC_SCAN(PRODUCT, i64, Product<i64>)
TC_SCAN(PRODUCT, f32, ScaledProduct<f64>)
TC_SCAN(PRODUCT, f64, ScaledProduct<f64>)
TC_SCAN(PRODUCT, c64, ScaledProduct<c128>)
TC_SCAN(PRODUCT, c128, ScaledProduct<c128>)
TC_SCAN_EXTREMES(i64)
TC_SCAN_EXTREMES(u64)
TC_SCAN_EXTREMES(f32)
TC_SCAN_EXTREMES(f64)
TC_SCAN_EXTREMES(c64)
TC_SCAN_EXTREMES(c128)
