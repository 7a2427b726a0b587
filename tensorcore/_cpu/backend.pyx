"""The CPU's verbs, each handed to the module that does the work."""

from libc.string cimport memset

from tensorcore._core.backend cimport Backend, IndexedAxis, Landing, Lanes
from tensorcore._core.device cimport HOST
from tensorcore._core.draw cimport Draw
from tensorcore._core.program cimport Program, Reduction, ReductionKind
from tensorcore._core.storage cimport Storage
from tensorcore._core.view cimport View
from tensorcore._cpu.allocators cimport from_allocator
from tensorcore._cpu.drawing cimport run_random
from tensorcore._cpu.mapping cimport run_map
from tensorcore._cpu.matmul.run cimport run_matmul
from tensorcore._cpu.memory cimport LAZY_ZERO_BYTES, allocate, allocate_fresh_pages
from tensorcore._cpu.picking cimport run_gather, run_scatter
from tensorcore._cpu.reducing cimport run_reduce
from tensorcore._cpu.scanning cimport run_scan
from tensorcore._cpu.sorting cimport run_sort
from tensorcore._cpu.threads cimport SMALL_WORK, run_parallel, threads_for

from tensorcore._cpu import memory


cdef void clear_bytes(void* data, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    memset(<char*>data + begin, 0, end - begin)


cdef class CpuBackend(Backend):
    def __cinit__(self):
        self.runs_long_programs = True

    cdef Storage allocate(self, Py_ssize_t nbytes):  # no-cython-lint (not the imported one)
        cdef Storage storage = from_allocator(nbytes)
        return allocate(nbytes) if storage is None else storage

    cdef Storage allocate_zeroed(self, Py_ssize_t nbytes):
        cdef Storage storage = from_allocator(nbytes)
        if storage is None:
            if nbytes >= LAZY_ZERO_BYTES:
                return allocate_fresh_pages(nbytes)
            storage = allocate(nbytes)
        if nbytes < SMALL_WORK:
            memset(storage.data, 0, nbytes)
        else:
            run_parallel(clear_bytes, storage.data, nbytes, threads_for(nbytes / 3.0), nbytes / 3.0)
        return storage

    cdef int map(self, Program* program) except -1:
        return run_map(program)

    cdef int reduce(self, Program* program, const Reduction* reduction) except -1:
        return run_reduce(program, reduction)

    cdef int matmul(self, View out, View left, View right) except -1:
        return run_matmul(out, left, right)

    cdef int gather(self, View out, View source, View indices, IndexedAxis axis) except -1:
        return run_gather(out, source, indices, axis)

    cdef int scatter(
        self, View target, View values, View indices, IndexedAxis axis, Landing landing
    ) except -1:
        return run_scatter(target, values, indices, axis, landing)

    cdef int scan(self, View out, View source, Lanes lanes, ReductionKind kind) except -1:
        return run_scan(out, source, lanes, kind)

    cdef int sort(
        self, View values, View order, View source, Py_ssize_t length, bint descending
    ) except -1:
        return run_sort(values, order, source, length, descending)

    cdef int random(self, View out, const Draw* draw) except -1:
        return run_random(out, draw)

    def memory_stats(self):
        return memory.stats()

    def empty_cache(self):
        memory.empty_cache()


CpuBackend(HOST)
