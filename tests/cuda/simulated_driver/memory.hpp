// The memory of the simulated GPUs. The host cannot address it, and each access is checked.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>

using u64 = uint64_t;
using i64 = int64_t;

struct Fault : std::runtime_error {
    using std::runtime_error::runtime_error;
};

constexpr int host_memory = -1;  // in place of a device: pinned, and visible to all

struct Allocation {
    u64 address, size;
    char* bytes;
    int device;

    bool holds(u64 first, u64 count) const {
        return first - address < size && count <= size - (first - address);
    }
};

class Memory {
public:
    static constexpr u64 device_base = u64(1) << 52;  // above every host address

    u64 allocate(u64 size, int device) {
        char* bytes = (char*)calloc(size + 255, 1);
        if (bytes == nullptr) return 0;
        // Fresh memory is not zero. Huge blocks stay untouched, so that they cost nothing.
        if (size < 1 << 26) memset(bytes, 0xcd, size);
        u64 address = device == host_memory ? (u64(bytes) + 255) / 256 * 256 : next_;
        if (device != host_memory) next_ += (size / 512 + 2) * 512;
        owned_[address] = bytes;
        allocations_[address] = {address, size, device == host_memory ? (char*)address : bytes,
                                 device};
        return address;
    }

    void free(u64 address) {
        if (!allocations_.erase(address)) throw Fault("memory was freed twice");
        ::free(owned_.extract(address).mapped());
    }

    const Allocation* find(u64 address) const {
        auto after = allocations_.upper_bound(address);
        if (after == allocations_.begin()) return nullptr;
        const Allocation& found = (--after)->second;
        return found.holds(address, 1) ? &found : nullptr;
    }

    const Allocation& checked(u64 address, u64 count, int device) const {
        const Allocation* found = find(address);
        if (found == nullptr || !found->holds(address, count))
            throw Fault("an access lies outside every allocation");
        if (found->device != device && found->device != host_memory)
            throw Fault("an access reaches another GPU's memory");
        return *found;
    }

    char* bytes(u64 address, u64 count, int device) const {
        const Allocation& found = checked(address, count, device);
        return found.bytes + (address - found.address);
    }

private:
    std::map<u64, Allocation> allocations_;
    std::map<u64, char*> owned_;
    u64 next_ = device_base;
};
