// Random numbers. A thread makes one block of Philox, as the CPU would.
#include <tensorcore/philox.hpp>

#include "access.hpp"

using namespace tensorcore;
using namespace tensorcore::gpu;

template <random::Distribution D, class T>
TC_DEVICE void draw(const RandomArguments& args) {
    constexpr int N = random::per_block<D, T>, bytes = N * sizeof(T);
    u64 number = u64(blockIdx.x) * block_threads + threadIdx.x, first = number * N;
    if (first >= args.size) return;
    T elements[N];
    random::draw_block<D>(args.draw, number, elements);
    T* out = (T*)args.out + first;
    if constexpr (bytes <= pack_bytes) {
        if (first + N <= args.size && u64(out) % bytes == 0)
            return store_aligned((char*)out, make_pack<T, N>([&](int i) { return elements[i]; }));
    }
    TC_UNROLL
    for (int i = 0; i < N; ++i)
        if (first + i < args.size) out[i] = elements[i];
}

#define TC_DRAW(D, T) \
    TC_KERNEL(D##_##T, RandomArguments) { draw<random::D, T>(args); }
#define TC_DRAW_FLOATS(D) TC_DRAW(D, f16) TC_DRAW(D, bf16) TC_DRAW(D, f32) TC_DRAW(D, f64)

TC_DRAW_FLOATS(UNIFORM)
TC_DRAW_FLOATS(NORMAL)
TC_DRAW(NARROW_INTEGERS, u8)
TC_DRAW(NARROW_INTEGERS, u16)
TC_DRAW(NARROW_INTEGERS, u32)
TC_DRAW(NARROW_INTEGERS, u64)
TC_DRAW(WIDE_INTEGERS, u32)
TC_DRAW(WIDE_INTEGERS, u64)
