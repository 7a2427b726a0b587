// The three forms of an element-wise kernel, for any functor (see Signature in access.hpp).
#pragma once

#include "access.hpp"

namespace tensorcore::gpu {

// Along axis 0 every operand is adjacent and aligned, or constant. A thread takes one pack.
template <class F>
TC_DEVICE void map_packed(const MapArguments<F::n_operands>& args) {
    constexpr int K = F::n_operands, N = pack_bytes / F::widest(0);
    u32 position = blockIdx.x * block_threads + threadIdx.x;
    if (position >= args.size) return;
    int count = position == args.size - 1 ? args.tail : N;
    Pack<i32, 1> offsets[K] = {};
    locate(args, 0, args.ndim, Pack<u32, 1>{position}, offsets);

    typename F::template Values<N> values;
    for_constants<F::n_outputs, K>([&](auto k) {
        load_packed(get<k.value>(values), args.operands[k.value], offsets[k.value][0], count);
    });
    F::apply(args.variant, values);
    for_constants<0, F::n_outputs>([&](auto k) {
        store_packed(get<k.value>(values), args.operands[k.value], offsets[k.value][0], count);
    });
}

// Any strides. A thread takes a few elements a block apart, so that a warp's are neighbours.
template <class F>
TC_DEVICE void map_strided(const MapArguments<F::n_operands>& args) {
    constexpr int K = F::n_operands;
    u32 first = blockIdx.x * (block_threads * scattered) + threadIdx.x, wanted = 0;
    if (first >= args.size) return;
    // A position past the end repeats the first, so that only the stores need a test.
    auto positions = make_pack<u32, scattered>([&](int i) {
        u32 position = first + i * block_threads;
        wanted |= u32(position < args.size) << i;
        return position < args.size ? position : first;
    });
    Pack<i32, scattered> offsets[K] = {};
    locate(args, 0, args.ndim, positions, offsets);

    typename F::template Values<scattered> values;
    for_constants<F::n_outputs, K>([&](auto k) {
        load_scattered(get<k.value>(values), args.operands[k.value], offsets[k.value]);
    });
    F::apply(args.variant, values);
    for_constants<0, F::n_outputs>([&](auto k) {
        store_scattered(get<k.value>(values), args.operands[k.value], offsets[k.value], wanted);
    });
}

// The outputs lie along axis 0 and some inputs along axis 1. Those are read down a tile's columns
// and turned in shared memory.
template <class F>
TC_DEVICE void map_tiled(const MapArguments<F::n_operands>& args) {
    constexpr int K = F::n_operands, tile_size = 1 << tile_shift;
    __shared__ typename Vector<F::widest(F::n_outputs)>::type shared[tile_size + tile_size / 32];
    int width_shift = args.width_shift, height_shift = tile_shift - width_shift;

    u32 tile_row = blockIdx.x / args.shape[0], outer = tile_row / args.shape[1];
    u32 left = (blockIdx.x - tile_row * args.shape[0].value) << width_shift;
    u32 top = (tile_row - outer * args.shape[1].value) << height_shift;
    Pack<i32, 1> origins[K] = {};
    locate(args, 2, args.ndim, Pack<u32, 1>{outer}, origins);

    // The place in the tile of this thread's element i.
    auto place = [&](int i) { return threadIdx.x + i * block_threads; };
    auto column = [&](bool down, int i) {
        return down ? place(i) >> height_shift : place(i) & ((1u << width_shift) - 1);
    };
    auto row = [&](bool down, int i) {
        return down ? place(i) & ((1u << height_shift) - 1) : place(i) >> width_shift;
    };
    auto offsets = [&](int k, bool down) {
        return make_pack<i32, scattered>([&](int i) {
            i32 x = lesser(left + column(down, i), args.width - 1);
            i32 y = lesser(top + row(down, i), args.height - 1);
            return origins[k][0] + x * args.operands[k].strides[0] +
                   y * args.operands[k].strides[1];
        });
    };
    // A gap after every 32 elements spreads a column over the banks.
    auto slot = [&](bool down, int i) {
        u32 number = (row(down, i) << width_shift) + column(down, i);
        return number + number / 32;
    };

    typename F::template Values<scattered> values;
    for_constants<F::n_outputs, K>([&](auto k) {
        bool down = args.crosswise >> k.value & 1;
        load_scattered(get<k.value>(values), args.operands[k.value], offsets(k.value, down));
    });
    for_constants<F::n_outputs, K>([&](auto k) {
        if (!(args.crosswise >> k.value & 1)) return;
        auto& pack = get<k.value>(values);
        using T = decltype(pack[0]);
        T* tile = (T*)shared;
        if (k.value > F::n_outputs) __syncthreads();
        TC_UNROLL
        for (int i = 0; i < scattered; ++i) tile[slot(true, i)] = pack[i];
        __syncthreads();
        pack = make_pack<T, scattered>([&](int i) { return tile[slot(false, i)]; });
    });
    F::apply(args.variant, values);

    u32 wanted = 0;
    TC_UNROLL
    for (int i = 0; i < scattered; ++i)
        wanted |= u32(left + column(false, i) < args.width && top + row(false, i) < args.height)
                  << i;
    for_constants<0, F::n_outputs>([&](auto k) {
        store_scattered(get<k.value>(values), args.operands[k.value], offsets(k.value, false),
                        wanted);
    });
}

}  // namespace tensorcore::gpu

// Defines the kernel <functor>_<form>, where the form is packed, strided or tiled.
#define TC_MAP_KERNEL(functor, form) \
    TC_KERNEL(functor##_##form, tensorcore::gpu::MapArguments<functor::n_operands>) { \
        tensorcore::gpu::map_##form<functor>(args); \
    }
