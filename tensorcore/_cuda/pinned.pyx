"""Page-locked host memory, which a GPU copies at full speed and without the host's help."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo

from tensorcore._cuda.context cimport Context
from tensorcore._cuda.driver cimport check, cu, forked
from tensorcore._cuda.memory cimport size_class

cdef enum:
    PORTABLE = 1  # pinned for every GPU
    MAX_SPARE_BYTES = 1 << 30

# Locking pages takes milliseconds, so freed blocks are kept: lists of addresses, by size.
cdef dict spares = {}
cdef Py_ssize_t spare_bytes = 0


@cython.final
cdef class PinnedBuffer:
    """Writable bytes. A transfer that does not block keeps them alive until it is done."""

    cdef char* block
    cdef char* data
    cdef Py_ssize_t capacity, nbytes

    def __cinit__(self, Context context not None, Py_ssize_t nbytes, Py_ssize_t alignment):
        global spare_bytes
        if not 0 <= nbytes < 1LL << 62 or not 0 < alignment < 1 << 30:
            raise ValueError(f"PinnedAllocator: cannot give {nbytes} bytes aligned to {alignment}")
        self.capacity = size_class(nbytes + alignment - 1)
        with context:
            if spares.get(self.capacity):
                self.block = <char*><size_t>spares[self.capacity].pop()
                spare_bytes -= self.capacity
            elif cu.MemHostAlloc(&self.block, self.capacity, PORTABLE):
                self.block = NULL
                empty_cache()
                check(
                    cu.MemHostAlloc(&self.block, self.capacity, PORTABLE),
                    f"pinning {nbytes:,} bytes of host memory",
                )
        self.data = self.block + (alignment - <size_t>self.block % alignment) % alignment
        self.nbytes = nbytes

    def __dealloc__(self):
        global spare_bytes
        if self.block == NULL or forked:
            return
        if spare_bytes + self.capacity > MAX_SPARE_BYTES:
            cu.MemFreeHost(self.block)
        else:
            spares.setdefault(self.capacity, []).append(<size_t>self.block)
            spare_bytes += self.capacity

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        PyBuffer_FillInfo(buffer, self, self.data, self.nbytes, False, flags)


def empty_cache():
    global spare_bytes
    while spares:
        capacity, addresses = spares.popitem()
        for address in addresses:
            spare_bytes -= capacity
            check(cu.MemFreeHost(<char*><size_t>address), "freeing pinned memory")
