"""Aligned host memory, with a bounded cache of freed buffers.

Touching fresh pages costs more than most arithmetic on them, so freed buffers are kept for reuse,
by size class. The GIL guards everything here.
"""

from libc.stdlib cimport free
from posix.mman cimport (
    MAP_ANONYMOUS,
    MAP_FAILED,
    MAP_PRIVATE,
    PROT_READ,
    PROT_WRITE,
    madvise,
    mmap,
    munmap,
)
from posix.stdlib cimport posix_memalign

from tensorcore._core.device cimport HOST
from tensorcore._core.storage cimport new_storage

from tensorcore._cpu import machine

cdef extern from "<sys/mman.h>":
    int MADV_HUGEPAGE

cdef extern from *:
    """
    #ifdef __SANITIZE_ADDRESS__
    #include <sanitizer/asan_interface.h>
    #define TC_SANITIZED 1
    #else
    #define TC_SANITIZED 0
    #define ASAN_POISON_MEMORY_REGION(start, size)
    #define ASAN_UNPOISON_MEMORY_REGION(start, size)
    #endif
    """
    # AddressSanitizer must see every release, and where a buffer ends within its size class.
    const bint SANITIZED "TC_SANITIZED"
    void poison "ASAN_POISON_MEMORY_REGION"(void* start, size_t size) noexcept
    void unpoison "ASAN_UNPOISON_MEMORY_REGION"(void* start, size_t size) noexcept
    int leading_zeros "__builtin_clzll"(unsigned long long value) noexcept nogil

cdef enum:
    HUGE_PAGE = 2 << 20  # buffers from this size on are mapped, and aligned to it
    N_CLASSES = 8 * 64


# Written into a buffer while it is cached. Each is on two lists, newest first.
cdef struct Idle:
    Idle* newer
    Idle* older
    Idle* newer_in_class
    Idle* older_in_class
    size_t capacity


cdef Idle* newest = NULL
cdef Idle* oldest = NULL
cdef (Idle*)[N_CLASSES] newest_in_class
cdef size_t bytes_in_use = 0, bytes_cached = 0, peak_in_use = 0
CACHE_LIMIT = 0 if SANITIZED else min(machine.memory_bytes() // 8, 2 << 30)
cdef size_t cache_limit = CACHE_LIMIT


cdef inline size_t capacity_for(size_t nbytes) noexcept:
    """Round up to a size class: there are eight to each power of two."""
    cdef size_t step = max(<size_t>ALIGNMENT, (<size_t>1 << 60) >> leading_zeros(nbytes | 1))
    return (max(nbytes, 1) + step - 1) & ~(step - 1)


cdef inline int class_of(size_t capacity) noexcept:
    cdef int zeros = leading_zeros(capacity)
    return 8 * zeros + ((capacity >> (60 - zeros)) & 7)


cdef inline size_t mapped_size(size_t capacity) noexcept:
    return (capacity + 65535) & ~<size_t>65535


cdef char* take_from_system(size_t capacity) noexcept:
    cdef void* block
    if capacity < HUGE_PAGE:
        return <char*>block if posix_memalign(&block, ALIGNMENT, capacity) == 0 else NULL
    cdef size_t size = mapped_size(capacity)
    block = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
    if block == MAP_FAILED:
        return NULL
    cdef size_t lead = -<size_t>block & (HUGE_PAGE - 1)
    cdef char* data = <char*>block + lead
    if lead:
        munmap(block, lead)
    munmap(data + size, HUGE_PAGE - lead)
    madvise(data, size, MADV_HUGEPAGE)
    return data


cdef void return_to_system(void* data, size_t capacity) noexcept:
    if capacity < HUGE_PAGE:
        free(data)
    else:
        munmap(data, mapped_size(capacity))


cdef inline void uncache(Idle* buffer) noexcept:
    global newest, oldest, bytes_cached
    if buffer.newer:
        buffer.newer.older = buffer.older
    else:
        newest = buffer.older
    if buffer.older:
        buffer.older.newer = buffer.newer
    else:
        oldest = buffer.newer
    if buffer.newer_in_class:
        buffer.newer_in_class.older_in_class = buffer.older_in_class
    else:
        newest_in_class[class_of(buffer.capacity)] = buffer.older_in_class
    if buffer.older_in_class:
        buffer.older_in_class.newer_in_class = buffer.newer_in_class
    bytes_cached -= buffer.capacity


cdef void shrink_cache(size_t limit) noexcept:
    cdef Idle* buffer
    while bytes_cached > limit:
        buffer = oldest
        uncache(buffer)
        return_to_system(buffer, buffer.capacity)


cdef void release(void* dying) noexcept:
    global newest, oldest, bytes_in_use, bytes_cached
    cdef Idle* buffer = <Idle*>(<Storage>dying).data
    cdef size_t capacity = capacity_for((<Storage>dying).nbytes)
    cdef bint may_be_untouched = (<Storage>dying).tag
    cdef int size_class = class_of(capacity)
    bytes_in_use -= capacity
    unpoison(<char*>buffer + (<Storage>dying).nbytes, capacity - (<Storage>dying).nbytes)
    if capacity > cache_limit or may_be_untouched:
        return_to_system(buffer, capacity)
        return
    buffer[0] = Idle(NULL, newest, NULL, newest_in_class[size_class], capacity)
    if newest:
        newest.newer = buffer
    else:
        oldest = buffer
    if buffer.older_in_class:
        buffer.older_in_class.newer_in_class = buffer
    newest = newest_in_class[size_class] = buffer
    bytes_cached += capacity
    shrink_cache(cache_limit)


cdef inline Storage fill_storage(Py_ssize_t nbytes, bint reuse):
    global bytes_in_use, peak_in_use
    cdef size_t capacity = capacity_for(nbytes)
    cdef Storage storage = new_storage(HOST, NULL, nbytes)
    cdef Idle* buffer = newest_in_class[class_of(capacity)] if reuse else NULL
    if buffer:
        uncache(buffer)
        storage.data = <char*>buffer
    else:
        # Sizes that never recur must not pile up: keep no more than was ever needed at once.
        shrink_cache(max(peak_in_use, <size_t>HUGE_PAGE * 16))
        storage.data = take_from_system(capacity)
    if storage.data == NULL:
        shrink_cache(0)
        storage.data = take_from_system(capacity)
        if storage.data == NULL:
            raise MemoryError(f"cannot allocate {nbytes} bytes on cpu")
    poison(storage.data + nbytes, capacity - nbytes)
    storage.release = release
    bytes_in_use += capacity
    peak_in_use = max(peak_in_use, bytes_in_use)
    return storage


cdef Storage allocate(Py_ssize_t nbytes):
    return fill_storage(nbytes, True)


cdef Storage allocate_fresh_pages(Py_ssize_t nbytes):
    """At least LAZY_ZERO_BYTES of zeros, which take no memory until they are touched."""
    cdef Storage storage = fill_storage(nbytes, False)
    storage.tag = True
    return storage


def stats():
    return {"in_use": bytes_in_use, "cached": bytes_cached}


def empty_cache():
    shrink_cache(0)
