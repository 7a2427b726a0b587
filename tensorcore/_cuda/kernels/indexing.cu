// Gather and scatter. They move bits, so one kernel serves all dtypes of a size.
#include "access.hpp"

using namespace tensorcore;
using namespace tensorcore::gpu;

// Sets the addresses of a thread's units. `indexed` is null where there is nothing to move.
TC_DEVICE void find_units(const IndexArguments& args, char* (&plain)[scattered],
                          char* (&indexed)[scattered]) {
    u64 first = u64(blockIdx.x) * (block_threads * scattered) + threadIdx.x;
    auto positions = make_pack<u64, scattered>(
        [&](int i) { return lesser(first + i * block_threads, args.size - 1); });
    Pack<i64, scattered> offsets[3] = {};
    locate(args, 0, args.ndim, positions, offsets);
    TC_UNROLL
    for (int i = 0; i < scattered; ++i) {
        i64 index = *(const i64*)(args.operands[2].data + offsets[2][i]);
        index += index < 0 ? args.length : 0;
        bool is_wanted = first + i * block_threads < args.size && u64(index) < u64(args.length);
        plain[i] = args.operands[0].data + offsets[0][i];
        indexed[i] =
            is_wanted ? args.operands[1].data + offsets[1][i] + index * args.stride : nullptr;
    }
}

template <class T, bool Gathers, class Land>
TC_DEVICE void move_units(const IndexArguments& args, Land land) {
    char *plain[scattered], *indexed[scattered];
    find_units(args, plain, indexed);
    T units[scattered];
    TC_UNROLL
    for (int i = 0; i < scattered; ++i)
        if (indexed[i]) units[i] = *(const T*)(Gathers ? indexed[i] : plain[i]);
    TC_UNROLL
    for (int i = 0; i < scattered; ++i)
        if (indexed[i]) land((T*)(Gathers ? plain[i] : indexed[i]), units[i]);
}

#define TC_MOVE_KERNEL(name, bytes, gathers) \
    TC_KERNEL(name##_##bytes, IndexArguments) { \
        move_units<Vector<bytes>::type, gathers>(args, [](auto* place, auto x) { *place = x; }); \
    }
#define TC_MOVE_KERNELS(bytes) \
    TC_MOVE_KERNEL(gather, bytes, true) TC_MOVE_KERNEL(scatter, bytes, false)

TC_MOVE_KERNELS(1)
TC_MOVE_KERNELS(2)
TC_MOVE_KERNELS(4)
TC_MOVE_KERNELS(8)
TC_MOVE_KERNELS(16)

TC_KERNEL(scatter_add_8, IndexArguments) {
    move_units<u64, false>(args, [](u64* place, u64 x) { atomicAdd(place, x); });
}

TC_KERNEL(scatter_larger_8, IndexArguments) {
    move_units<i64, false>(args, [](i64* place, i64 x) { atomicMax(place, x); });
}
