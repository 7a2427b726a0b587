// A tiled matrix product for any dtype and strides.
#pragma once

#include <tensorcore/formulas.hpp>

#include "access.hpp"

namespace tensorcore::gpu {

template <class T>
TC_DEVICE T multiply_add(T a, T b, T sum) {
    if constexpr (is_float<T>) return ::fma(a, b, sum);
    else return formulas::add(sum, formulas::multiply(a, b));
}

// One factor's part of a tile: `Side` lines of the output by `Depth` steps along k.
template <class T, class Stored, int Side, int Depth>
struct Panel {
    static constexpr int per_thread = Side * Depth / block_threads;
    using Shared = T[Depth][Side + 4];

    const char* origin;
    i64 line_stride, step_stride, n_lines;
    Stored held[per_thread];

    // Neighbouring threads read along whichever axis is the faster in memory.
    TC_DEVICE bool along_k() const {
        return formulas::abs(step_stride) <= formulas::abs(line_stride);
    }
    TC_DEVICE int line(int i) const {
        u32 place = threadIdx.x + i * block_threads;
        return along_k() ? place / Depth : place % Side;
    }
    TC_DEVICE int step(int i) const {
        u32 place = threadIdx.x + i * block_threads;
        return along_k() ? place % Depth : place / Side;
    }
    TC_DEVICE void fetch(i64 n_steps) {
        TC_UNROLL
        for (int i = 0; i < per_thread; ++i) {
            const char* address = origin + line(i) * line_stride + step(i) * step_stride;
            held[i] = line(i) < n_lines && step(i) < n_steps ? *(const Stored*)address : Stored();
        }
        origin += Depth * step_stride;
    }
    TC_DEVICE void publish(Shared& shared) const {
        TC_UNROLL
        for (int i = 0; i < per_thread; ++i) shared[step(i)][line(i)] = convert<T>(held[i]);
    }
};

// A block of 16 x 16 threads computes a tile in T, each thread R x R elements of it.
template <class T, class A, class B, int R>
TC_DEVICE void matmul_tiled(const MatmulArguments& args) {
    constexpr int side = 16 * R, depth = sizeof(T) > 8 || R > 4 ? 8 : 16;
    __shared__ __align__(16) T left_tile[depth][side + 4];
    __shared__ __align__(16) T right_tile[depth][side + 4];

    u64 tile_row = u64(blockIdx.x) / args.shape[0], batch = tile_row / args.shape[1];
    i64 first_column = (blockIdx.x - tile_row * args.shape[0].value) * side;
    i64 first_row = (tile_row - batch * args.shape[1].value) * side;
    Pack<i64, 1> origins[3] = {};
    locate(args, 2, args.ndim, Pack<u64, 1>{batch}, origins);

    const auto &out = args.operands[0], &a = args.operands[1], &b = args.operands[2];
    Panel<T, A, side, depth> left{a.data + origins[1][0] + first_row * a.strides[1], a.strides[1],
                                  a.strides[0], args.m - first_row};
    Panel<T, B, side, depth> right{b.data + origins[2][0] + first_column * b.strides[0],
                                   b.strides[0], b.strides[1], args.n - first_column};

    // A thread's lines come in runs of 4, which it reads from shared memory at once.
    auto row = [&](int i) { return i / 4 * 64 + threadIdx.x / 16 * 4 + i % 4; };
    auto column = [&](int j) { return j / 4 * 64 + threadIdx.x % 16 * 4 + j % 4; };
    T sums[R][R] = {};
    left.fetch(args.k);
    right.fetch(args.k);
    TC_NO_UNROLL
    for (i64 remaining = args.k; remaining > 0; remaining -= depth) {
        left.publish(left_tile);
        right.publish(right_tile);
        __syncthreads();
        left.fetch(remaining - depth);  // in flight while this panel is multiplied
        right.fetch(remaining - depth);
        _Pragma("unroll 4")
        for (int step = 0; step < depth; ++step) {
            TC_UNROLL
            for (int i = 0; i < R; ++i) {
                TC_UNROLL
                for (int j = 0; j < R; ++j)
                    sums[i][j] = multiply_add(left_tile[step][row(i)], right_tile[step][column(j)],
                                              sums[i][j]);
            }
        }
        __syncthreads();
    }

    TC_UNROLL
    for (int i = 0; i < R; ++i) {
        TC_UNROLL
        for (int j = 0; j < R; ++j) {
            i64 y = first_row + row(i), x = first_column + column(j);
            if (y < args.m && x < args.n)
                store(out, origins[0][0] + y * out.strides[1] + x * out.strides[0], sums[i][j]);
        }
    }
}

}  // namespace tensorcore::gpu
