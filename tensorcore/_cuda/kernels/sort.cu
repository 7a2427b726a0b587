// A stable merge sort of rows. One launch sorts tiles in shared memory, and each further one merges
// pairs of sorted runs. Elements are compared as unsigned keys, so a kernel serves all dtypes of
// a size.
#include "access.hpp"

using namespace tensorcore;
using namespace tensorcore::gpu;

template <class U>
TC_DEVICE U key_of(U bits, const SortArguments& args) {
    constexpr U sign = sign_bit<U>;
    if (sizeof(U) == 1 && args.is_bool) bits = bits != 0;
    if (sizeof(U) > 1 && args.infinity != 0) {
        U size = bits & U(~sign);
        if (size > U(args.infinity)) return U(~U(0));
        bits = bits & sign ? U(0 - size) : size;  // now in two's complement, with one zero
    }
    return bits ^ U(args.toggle);
}

// Shared memory with a gap after each thread's run, which spreads a warp over the banks.
template <class T>
struct Tile {
    T slots[sort_tile + block_threads + 1];
    TC_DEVICE T& operator[](u32 place) { return slots[place + place / run_length]; }
};

// Merging the sorted [first, middle) and [middle, last) gives a sequence. Finds the keys of its run
// that starts `skipped` in, and their places.
template <class U>
TC_DEVICE void merge_run(Tile<U>& tile, int first, int middle, int last, int skipped,
                         U (&keys)[run_length], u32 (&places)[run_length]) {
    int low = first + max(0, skipped - (last - middle)), high = min(first + skipped, middle);
    while (low < high) {
        int guess = (low + high) / 2;
        if (tile[guess] <= tile[middle + skipped - (guess - first) - 1]) low = guess + 1;
        else high = guess;
    }
    int left = low, right = middle + skipped - (low - first);
    U left_key = tile[left], right_key = tile[right];
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) {
        bool takes_left = right >= last || (left < middle && left_key <= right_key);
        keys[i] = takes_left ? left_key : right_key;
        places[i] = takes_left ? left++ : right++;
        U next = tile[min(places[i] + 1, u32(sort_tile))];
        left_key = takes_left ? next : left_key;
        right_key = takes_left ? right_key : next;
    }
}

// A tile holds several short rows, each padded with the greatest key, or a part of a long one.
template <class U>
TC_DEVICE void sort_tiles(const SortArguments& args) {
    __shared__ Tile<U> tile;
    __shared__ Tile<u16> origins;
    u64 group = u64(blockIdx.x) / args.tiles;
    u64 first_column = (blockIdx.x - group * args.tiles.value) * sort_tile;
    u32 width = 1 << args.width_shift, own = threadIdx.x * run_length;
    auto row = [&](u32 place) {
        return group * (sort_tile >> args.width_shift) + (place >> args.width_shift);
    };
    auto column = [&](u32 place) { return first_column + (place & (width - 1)); };
    auto exists = [&](u32 place) {
        return row(place) < args.n_rows && column(place) < args.length;
    };
    auto offset = [&](u32 place) { return row(place) * args.length + column(place); };
    const U* source = (const U*)args.source;

    U keys[run_length];
    u32 places[run_length];
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) {
        u32 place = threadIdx.x + i * block_threads;
        keys[i] = exists(place) ? source[offset(place)] : U(0);
    }
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) {
        u32 place = threadIdx.x + i * block_threads;
        tile[place] = exists(place) ? key_of(keys[i], args) : U(~U(0));
    }
    __syncthreads();

    // Swapping only neighbours keeps equal keys in order.
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) keys[i] = tile[own + i], places[i] = own + i;
    TC_UNROLL
    for (int round = 0; round < run_length; ++round) {
        TC_UNROLL
        for (int i = round % 2; i + 1 < run_length; i += 2) {
            U key = keys[i];
            u32 place = places[i];
            if (keys[i + 1] < key)
                keys[i] = keys[i + 1], places[i] = places[i + 1], keys[i + 1] = key,
                places[i + 1] = place;
        }
    }
    TC_NO_UNROLL
    for (u32 sorted = run_length;; sorted *= 2) {
        TC_UNROLL
        for (int i = 0; i < run_length; ++i) tile[own + i] = keys[i], origins[own + i] = places[i];
        __syncthreads();
        if (sorted == width) break;
        u32 first = own & ~(2 * sorted - 1);
        merge_run(tile, first, first + sorted, first + 2 * sorted, own - first, keys, places);
        TC_UNROLL
        for (int i = 0; i < run_length; ++i) places[i] = origins[places[i]];
        __syncthreads();
    }

    // A key has lost the sign of a zero and the bits of a NaN, so the elements are read again.
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) {
        u32 place = threadIdx.x + i * block_threads;
        if (args.values && exists(place)) keys[i] = source[offset(origins[place])];
    }
    __syncthreads();  // the values may be the source
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) {
        u32 place = threadIdx.x + i * block_threads;
        if (!exists(place)) continue;
        if (args.values) ((U*)args.values)[offset(place)] = keys[i];
        if (args.order) args.order[offset(place)] = column(origins[place]);
    }
}

// How many of the first `skipped` merged elements come from the left run. A warp searches together.
template <class U>
TC_DEVICE i64 split_runs(const SortArguments& args, const U* left, i64 n_left, i64 n_right,
                         i64 skipped) {
    i64 low = max(0ll, skipped - n_right), high = min(skipped, n_left);
    while (low < high) {
        i64 step = (high - low + 31) / 32, guess = low + threadIdx.x % 32 * step;
        bool is_taken = guess < high && key_of(left[guess], args) <=
                                            key_of(left[n_left + skipped - guess - 1], args);
        int taken = __popc(__ballot_sync(~0u, is_taken));
        high = min(high, low + taken * step);
        low = taken ? low + (taken - 1) * step + 1 : low;
    }
    return low;
}

// A block makes one tile of the merged run.
template <class U>
TC_DEVICE void merge_runs(const SortArguments& args) {
    __shared__ Tile<U> tile;
    __shared__ Tile<u16> origins;
    __shared__ i64 splits[2];
    u64 row = u64(blockIdx.x) / args.tiles;
    i64 column = (blockIdx.x - row * args.tiles.value) * sort_tile, width = 1ll << args.width_shift;
    i64 skipped = column & (2 * width - 1), remaining = args.length - (column - skipped);
    i64 n_left = min(width, remaining), n_right = min(width, remaining - n_left);
    int count = min(i64(sort_tile), remaining - skipped);
    u64 start = row * args.length + (column - skipped);
    const U* source = (const U*)args.source + start;

    if (u32 warp = threadIdx.x / 32; warp < 2) {
        i64 split = split_runs(args, source, n_left, n_right, skipped + warp * count);
        if (threadIdx.x % 32 == 0) splits[warp] = split;
    }
    __syncthreads();
    int middle = splits[1] - splits[0], own = threadIdx.x * run_length;
    i64 left = splits[0], right = n_left + skipped - splits[0] - middle;
    auto offset = [&](int place) { return (place < middle ? left : right) + place; };
    auto held = [&](int i) { return min(int(threadIdx.x) + i * block_threads, count - 1); };

    U keys[run_length];
    u32 places[run_length];
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) keys[i] = source[offset(held(i))];
    TC_UNROLL
    for (int i = 0; i < run_length; ++i)
        tile[threadIdx.x + i * block_threads] = key_of(keys[i], args);
    __syncthreads();
    if (own < count) {
        merge_run(tile, 0, middle, count, own, keys, places);
        TC_UNROLL
        for (int i = 0; i < run_length; ++i) origins[own + i] = places[i];
    }
    __syncthreads();

    i64 positions[run_length];
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) {
        i64 origin = offset(origins[held(i)]);
        if (args.values) keys[i] = source[origin];
        if (args.order) positions[i] = args.source_order[start + origin];
    }
    TC_UNROLL
    for (int i = 0; i < run_length; ++i) {
        int place = threadIdx.x + i * block_threads;
        if (place < count && args.values) ((U*)args.values)[start + skipped + place] = keys[i];
        if (place < count && args.order) args.order[start + skipped + place] = positions[i];
    }
}

#define TC_SORT(bytes) \
    TC_KERNEL(sort_##bytes, SortArguments) { sort_tiles<UnsignedOfSize<bytes>::type>(args); } \
    TC_KERNEL(merge_##bytes, SortArguments) { merge_runs<UnsignedOfSize<bytes>::type>(args); }

TC_SORT(1)
TC_SORT(2)
TC_SORT(4)
TC_SORT(8)
