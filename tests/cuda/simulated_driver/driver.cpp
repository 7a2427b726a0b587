// A stand-in for libcuda.so.1 with two GPUs, which interprets PTX on the host.
//
// A stream's work runs as late as CUDA's rules allow: only when something waits for it. So a
// missing wait gives a wrong result here. Races in global memory, and speed, are not modelled.

#include <unistd.h>

#include <cstdio>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>

#include "ptx_machine.hpp"

namespace {

enum Status {
    success,
    invalid_value,
    out_of_memory,
    not_initialized,
    no_device = 100,
    invalid_context = 201,
    invalid_ptx = 218,
    invalid_handle = 400,
    not_found = 500,
    not_ready = 600,
    illegal_address = 700
};

constexpr u64 capacity = u64(16) << 30, max_queued = 256;

struct Stream;
struct Point {
    Stream* stream = nullptr;
    u64 position = 0;
};

struct Context;
struct Stream {
    Context* context;
    bool is_blocking;
    std::deque<std::function<void()>> queued;
    u64 started = 0, polled = 0;

    Point end() { return {this, started + queued.size()}; }
};

struct Context {
    int device;
    std::deque<Stream> streams{{this, true}};  // the legacy default stream first
    u64 used = 0, reserved = 0;
};

struct Kernel {
    Module* module;
    Function* function;
    u64 max_dynamic_shared = 48 << 10;
};

std::mutex mutex;
Memory memory;
Machine machine(memory);
Context contexts[2] = {{0}, {1}};
thread_local std::vector<Context*> context_stack;
std::string fault;  // unlike a real GPU's, it is reported once and then forgotten
bool fault_is_new = false;
pid_t owner = 0;

void report(const std::exception& error) {
    fault = error.what();
    fprintf(stderr, "simulated driver: %s\n", error.what());
}

Context& current() {
    if (context_stack.empty() || context_stack.back() == nullptr) throw invalid_context;
    return *context_stack.back();
}

void reach(Point point) {
    while (point.stream && point.stream->started < point.position) {
        auto work = std::move(point.stream->queued.front());
        point.stream->queued.pop_front();
        ++point.stream->started;
        try {
            work();
        } catch (const std::exception& error) {
            report(error);
            fault_is_new = true;
        }
    }
}

Status wait_for(Point point) {
    reach(point);
    return std::exchange(fault_is_new, false) ? illegal_address : success;
}

// Work is found unfinished once, so that polling sees both answers.
Status poll(Point point) {
    if (point.stream == nullptr || point.stream->started >= point.position) return success;
    if (point.stream->polled >= point.position) return wait_for(point);
    point.stream->polled = point.position;
    return not_ready;
}

Stream& stream_of(Stream* handle) { return u64(handle) <= 2 ? current().streams[0] : *handle; }

// The legacy default stream and the blocking streams wait for each other.
Point enqueue(Stream* handle, std::function<void()> work) {
    Stream &stream = stream_of(handle), &legacy = stream.context->streams[0];
    std::vector<Point> earlier;
    for (Stream& other : stream.context->streams)
        if (!other.queued.empty() && other.is_blocking && stream.is_blocking &&
            (&stream == &legacy) != (&other == &legacy))
            earlier.push_back(other.end());
    stream.queued.push_back([earlier, work] {
        for (Point point : earlier) reach(point);
        work();
    });
    if (stream.queued.size() > max_queued) reach({&stream, stream.started + 1});
    return stream.end();
}

Status synchronize(Context& context) {
    for (Stream& stream : context.streams) reach(stream.end());
    return wait_for({});
}

int count_devices() {
    const char* visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? 0 : 2;
}

bool is_pinned(const void* address) { return memory.find(u64(address)) != nullptr; }

Status launch_kernel(Kernel* kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                     unsigned by, unsigned bz, unsigned shared, Stream* stream, char** arguments,
                     void**) {
    Function& function = *kernel->function;
    if (kernel->module->device != current().device || stream_of(stream).context != &current())
        return invalid_handle;
    u64 threads = u64(bx) * by * bz;
    if (!gx || !gy || !gz || gx >> 31 || gy > 65535 || gz > 65535 || !threads || bz > 64 ||
        threads > function.max_threads || shared > kernel->max_dynamic_shared)
        return invalid_value;
    Launch launch{kernel->module, &function, {gx, gy, gz}, {bx, by, bz}, shared};
    launch.parameters.resize(function.parameter_size);
    for (auto& [name, parameter] : function.parameters)
        memcpy(&launch.parameters[parameter.address.offset - parameter_base], *arguments++,
               parameter.size);
    enqueue(stream, [launch]() mutable { machine.run(launch); });
    return success;
}

template <class T> Status give(T* place, T value) { return *place = value, success; }

// Makes a driver entry point of a function: one call at a time, and exceptions become statuses.
template <auto* Body, class Signature> struct Guard;
template <auto* Body, class... Arguments>
struct Guard<Body, Status (*)(Arguments...)> {
    static Status call(Arguments... arguments) {
        if (owner != 0 && owner != getpid()) return not_initialized;
        std::lock_guard<std::mutex> lock(mutex);
        try {
            return (*Body)(arguments...);
        } catch (Status status) {
            return status;
        } catch (const std::exception& error) {
            return report(error), invalid_ptx;
        }
    }
};

std::map<std::string, void*> entry_points;

#define ENTRY(name, ...) \
    auto name = +__VA_ARGS__; \
    void* name##_entry = entry_points[#name] = (void*)&Guard<&name, decltype(name)>::call;

ENTRY(cuInit, [](unsigned) { return owner = getpid(), count_devices() ? success : no_device; })
ENTRY(cuDriverGetVersion, [](int* version) { return give(version, 13000); })
ENTRY(cuGetErrorName, [](int status, const char** name) {
    return give(name, status == out_of_memory   ? "CUDA_ERROR_OUT_OF_MEMORY"
                      : status == invalid_value ? "CUDA_ERROR_INVALID_VALUE"
                                                : "CUDA_ERROR_SIMULATED");
})
ENTRY(cuGetErrorString, [](int status, const char** text) {
    return give(text,
                status == illegal_address || status == invalid_ptx ? fault.c_str() : "refused");
})

ENTRY(cuDeviceGet, [](int* device, int ordinal) { return give(device, ordinal); })
ENTRY(cuDeviceGetCount, [](int* count) { return give(count, count_devices()); })
ENTRY(cuDeviceGetName,
      [](char* name, int size, int) { return snprintf(name, size, "Simulated GPU"), success; })
// A compute capability that NVRTC has no machine code for, so that it makes PTX.
ENTRY(cuDeviceGetAttribute,
      [](int* value, int attribute, int) { return give(value, attribute == 75 ? 99 : 0); })
ENTRY(cuDevicePrimaryCtxRetain,
      [](Context** context, int device) { return give(context, &contexts[device]); })

ENTRY(cuCtxGetCurrent, [](Context** context) {
    return give(context, context_stack.empty() ? nullptr : context_stack.back());
})
ENTRY(cuCtxSetCurrent, [](Context* context) {
    if (!context_stack.empty()) context_stack.pop_back();
    return context_stack.push_back(context), success;
})
ENTRY(cuCtxPushCurrent, [](Context* context) { return context_stack.push_back(context), success; })
ENTRY(cuCtxPopCurrent,
      [](Context** context) { return *context = &current(), context_stack.pop_back(), success; })
ENTRY(cuCtxSynchronize, []() { return synchronize(current()); })

ENTRY(cuModuleLoadData, [](Module** module, const char* ptx) {
    return give(module, new Module(ptx, memory, current().device));
})
ENTRY(cuModuleGetFunction, [](Kernel** kernel, Module* module, const char* name) {
    auto found = module->functions.find(name);
    if (found == module->functions.end()) return not_found;
    module->parse_body(found->second);
    return give(kernel, new Kernel{module, &found->second});
})
ENTRY(cuFuncGetModule, [](Module** module, Kernel* kernel) { return give(module, kernel->module); })
ENTRY(cuModuleUnload, [](Module* module) { return delete module, success; })
ENTRY(cuFuncSetAttribute, [](Kernel* kernel, int, int bytes) {
    return bytes <= 200 << 10 ? give(&kernel->max_dynamic_shared, u64(bytes)) : invalid_value;
})
ENTRY(cuLaunchKernel, launch_kernel)

ENTRY(cuStreamCreate, [](Stream** stream, unsigned flags) {
    return give(stream, &current().streams.emplace_back(Stream{&current(), flags == 0}));
})
ENTRY(cuStreamQuery, [](Stream* stream) { return poll(stream_of(stream).end()); })
ENTRY(cuStreamSynchronize, [](Stream* stream) { return wait_for(enqueue(stream, [] {})); })
ENTRY(cuStreamWaitEvent, [](Stream* stream, Point* event, unsigned) {
    return enqueue(stream, [point = *event] { reach(point); }), success;
})

ENTRY(cuEventCreate, [](Point** event, unsigned) { return current(), give(event, new Point); })
ENTRY(cuEventDestroy, [](Point* event) { return delete event, success; })
ENTRY(cuEventRecord,
      [](Point* event, Stream* stream) { return give(event, enqueue(stream, [] {})); })
ENTRY(cuEventQuery, [](Point* event) { return poll(*event); })
ENTRY(cuEventSynchronize, [](Point* event) { return wait_for(*event); })
// Each piece of work counts as a millisecond.
ENTRY(cuEventElapsedTime, [](float* time, Point* start, Point* end) {
    return give(time, float(i64(end->position - start->position)));
})

ENTRY(cuMemGetInfo, [](u64* free, u64* total) {
    return *total = capacity, give(free, capacity - current().reserved);
})
ENTRY(cuMemPoolCreate,
      [](Context** pool, const int* properties) { return give(pool, &contexts[properties[3]]); })
ENTRY(cuMemPoolSetAttribute, [](Context*, int, void*) { return success; })
ENTRY(cuMemPoolGetAttribute,
      [](Context* pool, int, u64* reserved) { return give(reserved, pool->reserved); })
ENTRY(cuMemPoolTrimTo, [](Context* pool, u64) { return give(&pool->reserved, pool->used); })
ENTRY(cuMemAllocFromPoolAsync, [](u64* address, u64 size, Context* pool, Stream*) {
    if (size > capacity - pool->used || !(*address = memory.allocate(size, pool->device)))
        return out_of_memory;
    pool->used += size;
    return give(&pool->reserved, std::max(pool->reserved, pool->used));
})
ENTRY(cuMemFreeAsync, [](u64 address, Stream* stream) {
    enqueue(stream, [address, pool = &current()] {
        pool->used -= memory.checked(address, 1, pool->device).size;
        memory.free(address);
    });
    return success;
})
ENTRY(cuMemHostAlloc, [](u64* address, u64 size, unsigned) {
    return current(), size <= capacity && (*address = memory.allocate(size, host_memory))
                          ? success
                          : out_of_memory;
})
ENTRY(cuMemFreeHost, [](u64 address) { return memory.free(address), success; })
ENTRY(cuPointerGetAttribute, [](int* ordinal, int, u64 address) {
    const Allocation* found = memory.find(address);
    return found ? give(ordinal, std::max(found->device, 0)) : invalid_value;
})

ENTRY(cuMemsetD8Async, [](u64 address, unsigned char byte, u64 size, Stream* stream) {
    int device = current().device;
    if (size) enqueue(stream, [=] { memset(memory.bytes(address, size, device), byte, size); });
    return success;
})
// Pageable memory is read during the call, and pinned memory when the stream gets there.
ENTRY(cuMemcpyHtoDAsync, [](u64 target, const char* source, u64 size, Stream* stream) {
    std::string staged(source, is_pinned(source) ? 0 : size);
    enqueue(stream, [=, device = current().device] {
        const char* origin =
            staged.empty() ? memory.bytes(u64(source), size, device) : staged.data();
        memcpy(memory.bytes(target, size, device), origin, size);
    });
    return success;
})
ENTRY(cuMemcpyDtoHAsync, [](char* target, u64 source, u64 size, Stream* stream) {
    bool pinned = is_pinned(target);
    Point end = enqueue(stream, [=, device = current().device] {
        memcpy(pinned ? memory.bytes(u64(target), size, device) : target,
               memory.bytes(source, size, device), size);
    });
    return pinned ? success : wait_for(end);
})
ENTRY(cuMemcpyPeerAsync,
      [](u64 target, Context* to, u64 source, Context* from, u64 size, Stream* stream) {
          enqueue(stream, [=] {
              memcpy(memory.bytes(target, size, to->device),
                     memory.bytes(source, size, from->device), size);
          });
          return success;
      })

// One operand of a product, in column-major order.
struct Matrices {
    u64 address;
    i64 pitch, stride;
    bool is_transposed;
};

template <class T>
void multiply(int device, Matrices a, Matrices b, Matrices c, int m, int n, int k, int count) {
    auto at = [&](Matrices x, i64 number, i64 row, i64 column) -> T& {
        if (x.is_transposed) std::swap(row, column);
        u64 address = x.address + (number * x.stride + column * x.pitch + row) * sizeof(T);
        return *(T*)memory.bytes(address, sizeof(T), device);
    };
    for (int number = 0; number < count; ++number)
        for (int place = 0; place < m * n; ++place) {
            double sum = 0;
            for (int step = 0; step < k; ++step)
                sum += at(a, number, place % m, step) * at(b, number, step, place / m);
            at(c, number, place % m, place / m) = sum;
        }
}

}  // namespace

// As much of cuBLAS as we call, for float32 and float64. A handle holds its stream.
extern "C" {
int cublasCreate_v2(Stream*** handle) { return give(handle, new Stream*()); }
int cublasSetStream_v2(Stream** handle, Stream* stream) { return give(handle, stream); }
int cublasSetMathMode(Stream**, int) { return success; }
const char* cublasGetStatusString(int) { return "refused"; }
int cublasGemmStridedBatchedEx(Stream** handle, int a_turned, int b_turned, int m, int n, int k,
                               const char* alpha, u64 a, int type, int a_pitch, i64 a_stride, u64 b,
                               int, int b_pitch, i64 b_stride, const char*, u64 c, int, int c_pitch,
                               i64 c_stride, int count, int, int) {
    std::lock_guard<std::mutex> lock(mutex);
    if (type > 1 || (type ? *(const double*)alpha : *(const float*)alpha) != 1 || c_pitch < m ||
        a_pitch < (a_turned ? k : m) || b_pitch < (b_turned ? n : k))
        return invalid_value;
    enqueue(*handle, [=, device = current().device] {
        (type ? multiply<double> : multiply<float>)(device, {a, a_pitch, a_stride, a_turned != 0},
                                                    {b, b_pitch, b_stride, b_turned != 0},
                                                    {c, c_pitch, c_stride, false}, m, n, k, count);
    });
    return success;
}
}

extern "C" int cuGetProcAddress_v2(const char* name, void** address, int, u64, int* outcome) {
    auto found = entry_points.find(name);
    *address = found == entry_points.end() ? nullptr : found->second;
    if (strcmp(name, "cuGetProcAddress") == 0) *address = (void*)cuGetProcAddress_v2;
    if (outcome) *outcome = *address == nullptr;
    return success;
}
