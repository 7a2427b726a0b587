# The few entry points of the CUDA driver that we use, with their signatures as of CUDA 12.0.

# A context, stream, event, module, function or memory pool. Device addresses are char*.
ctypedef void* Handle

cdef enum:
    SUCCESS = 0
    OUT_OF_MEMORY = 2
    NOT_READY = 600

cdef struct PoolProperties:
    int allocation_type
    int handle_types
    int location_type
    int location
    void* security_attributes
    char[64] reserved

cdef struct Driver:
    int (*GetErrorName)(int, const char**) noexcept nogil
    int (*GetErrorString)(int, const char**) noexcept nogil
    int (*DeviceGet)(int*, int) noexcept nogil
    int (*DeviceGetCount)(int*) noexcept nogil
    int (*DeviceGetName)(char*, int, int) noexcept nogil
    int (*DeviceGetAttribute)(int*, int, int) noexcept nogil
    int (*DevicePrimaryCtxRetain)(Handle*, int) noexcept nogil
    int (*CtxGetCurrent)(Handle*) noexcept nogil
    int (*CtxSetCurrent)(Handle) noexcept nogil
    int (*CtxPushCurrent)(Handle) noexcept nogil
    int (*CtxPopCurrent)(Handle*) noexcept nogil
    int (*CtxSynchronize)() noexcept nogil
    int (*ModuleLoadData)(Handle*, const char*) noexcept nogil
    int (*ModuleGetFunction)(Handle*, Handle, const char*) noexcept nogil
    int (*FuncSetAttribute)(Handle, int, int) noexcept nogil
    int (*LaunchKernel)(
        Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
        void**, void**,
    ) noexcept nogil
    int (*StreamCreate)(Handle*, unsigned) noexcept nogil
    int (*StreamQuery)(Handle) noexcept nogil
    int (*StreamSynchronize)(Handle) noexcept nogil
    int (*StreamWaitEvent)(Handle, Handle, unsigned) noexcept nogil
    int (*EventCreate)(Handle*, unsigned) noexcept nogil
    int (*EventDestroy)(Handle) noexcept nogil
    int (*EventRecord)(Handle, Handle) noexcept nogil
    int (*EventQuery)(Handle) noexcept nogil
    int (*EventSynchronize)(Handle) noexcept nogil
    int (*EventElapsedTime)(float*, Handle, Handle) noexcept nogil
    int (*MemGetInfo)(size_t*, size_t*) noexcept nogil
    int (*MemPoolCreate)(Handle*, const PoolProperties*) noexcept nogil
    int (*MemPoolSetAttribute)(Handle, int, void*) noexcept nogil
    int (*MemPoolGetAttribute)(Handle, int, void*) noexcept nogil
    int (*MemPoolTrimTo)(Handle, size_t) noexcept nogil
    int (*MemAllocFromPoolAsync)(char**, size_t, Handle, Handle) noexcept nogil
    int (*MemFreeAsync)(char*, Handle) noexcept nogil
    int (*MemHostAlloc)(char**, size_t, unsigned) noexcept nogil
    int (*MemFreeHost)(char*) noexcept nogil
    int (*MemsetD8Async)(char*, unsigned char, size_t, Handle) noexcept nogil
    int (*MemcpyHtoDAsync)(char*, const char*, size_t, Handle) noexcept nogil
    int (*MemcpyDtoHAsync)(char*, const char*, size_t, Handle) noexcept nogil
    int (*MemcpyPeerAsync)(char*, Handle, const char*, Handle, size_t, Handle) noexcept nogil
    int (*PointerGetAttribute)(void*, int, const char*) noexcept nogil


cdef Driver cu  # filled by count_devices()
cdef bint forked  # this process is a child of one that had started CUDA

cpdef int count_devices() except -1
cdef int refuse_after_fork() except -1
cdef int fail(int status, str action) except -1


cdef inline int check(int status, str action) except -1:
    return 0 if status == SUCCESS else fail(status, action)
