"""Spreads a draw of random numbers over threads. Its kernels are loaded on first use."""

from libc.stdint cimport int64_t

from tensorcore._core.draw cimport NORMAL, WIDE_INTEGERS
from tensorcore._core.dtypes cimport FLOAT64, itemsize_of
from tensorcore._core.limits cimport ceil_div
from tensorcore._core.view cimport WRITE, acquire, address_of
from tensorcore._cpu.interrupting cimport run_interruptibly
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.draw_table cimport BATCH, DrawFn, DrawTable
from tensorcore._cpu.threads cimport threads_for

cdef enum:
    # In the unit of threads.pxd.
    WORK_PER_32_BITS = 20
    WORK_PER_SWAP = 100

cdef DrawTable* loaded = NULL


cdef struct Job:
    DrawFn fill
    const Draw* draw
    char* out
    Py_ssize_t size
    Py_ssize_t itemsize


cdef inline DrawTable* kernels() except NULL:
    global loaded
    if loaded == NULL:
        loaded = <DrawTable*>kernel_table("draws")
    return loaded


cdef void fill_batches(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef const Job* job = <Job*>context
    cdef Py_ssize_t first
    for batch in range(begin, end):
        first = batch * BATCH
        job.fill(job.out + first * job.itemsize, job.draw, first, min(BATCH, job.size - first))


cdef int run_random(View out, const Draw* draw) except -1:
    cdef DrawFn fill = kernels().fill[<int>draw.distribution][out.dtype]
    cdef char* data = address_of(out) if out.is_scalar else acquire("random", out, WRITE)
    cdef Job job = Job(fill, draw, data, out.layout.size, itemsize_of(out.dtype))
    cdef double work = <double>job.size * WORK_PER_32_BITS
    work *= 2 if draw.distribution == WIDE_INTEGERS or out.dtype == FLOAT64 else 1
    work *= 2 if draw.distribution == NORMAL else 1
    return run_interruptibly(fill_batches, &job, ceil_div(job.size, BATCH), threads_for(work), work)


cdef int run_permutation(View out, const Draw* draw) except -1:
    """Fill a new int64 vector. Each swap depends on the earlier ones, so one thread does all."""
    cdef Job job = Job(kernels().permute, draw, address_of(out), out.layout.size, sizeof(int64_t))
    cdef double work = <double>job.size * WORK_PER_SWAP
    work *= 5 if job.size > 1 << 22 else 1  # each swap waits for memory
    return run_interruptibly(fill_batches, &job, ceil_div(job.size, BATCH), 1, work)
