"""Spreads a scan over threads, in ways that never change its bits."""

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.limits cimport ceil_div, round_up
from tensorcore._core.storage cimport Storage
from tensorcore._core.view cimport READ, acquire, address_of
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.lane_tables cimport SCAN_COLUMNS, STRIP, Carry, ScanKernel, ScanTable
from tensorcore._cpu.memory cimport allocate
from tensorcore._cpu.threads cimport run_parallel, threads_for

cdef enum:
    WORK_PER_ELEMENT = 16

cdef ScanTable* table = <ScanTable*>kernel_table("scans")


cdef struct Job:
    const ScanKernel* kernel
    char* out
    const char* source
    Py_ssize_t itemsize
    Lanes lanes
    Py_ssize_t columns  # lanes that are scanned side by side
    Carry* carries


cdef void scan_rows(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t at = begin * job.lanes.length * job.itemsize
    job.kernel.along(job.out + at, job.source + at, end - begin, job.lanes.length, NULL)


cdef void scan_columns(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t inner = job.lanes.inner, n_groups = ceil_div(inner, job.columns), column, at
    cdef Lanes lanes = job.lanes
    while begin < end:
        lanes.outer = end - begin if n_groups == 1 else 1
        column = begin % n_groups * job.columns
        at = (begin // n_groups * lanes.length * inner + column) * job.itemsize
        job.kernel.across(job.out + at, job.source + at, lanes, min(job.columns, inner - column))
        begin += lanes.outer


cdef void fold_strips(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    job.kernel.totals(job.carries + begin, job.source + begin * STRIP * job.itemsize, end - begin)


cdef void scan_strips(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t at = begin * STRIP * job.itemsize
    cdef Py_ssize_t length = min(end * STRIP, job.lanes.length) - begin * STRIP
    cdef Carry* start = job.carries + begin - 1 if begin else <Carry*>NULL
    job.kernel.along(job.out + at, job.source + at, 1, length, start)


cdef int share_each_row(Job* job, int n_threads, double work) except -1:
    cdef Py_ssize_t n_strips = ceil_div(job.lanes.length, STRIP)
    cdef Storage carries = allocate(n_strips * sizeof(Carry))
    job.carries = <Carry*>carries.data
    for _ in range(job.lanes.outer):
        run_parallel(fold_strips, job, n_strips - 1, n_threads, work)
        job.kernel.chain(job.carries, n_strips - 1)
        run_parallel(scan_strips, job, n_strips, n_threads, work)
        job.out += job.lanes.length * job.itemsize
        job.source += job.lanes.length * job.itemsize
    return 0


cdef int run_scan(View out, View source, Lanes lanes, ReductionKind kind) except -1:
    cdef Job job = Job(
        &table.kernels[<int>kind][source.dtype], address_of(out), acquire("scan", source, READ),
        itemsize_of(source.dtype), lanes, SCAN_COLUMNS, NULL,
    )
    cdef double work = <double>lanes.outer * lanes.length * lanes.inner * WORK_PER_ELEMENT
    cdef int n_threads = threads_for(work)
    cdef Py_ssize_t n_groups
    if lanes.inner > 1:
        n_groups = ceil_div(lanes.inner, SCAN_COLUMNS)
        if lanes.outer < n_threads:
            n_groups = round_up(n_groups, ceil_div(n_threads, lanes.outer))
        job.columns = round_up(ceil_div(lanes.inner, n_groups), 32)
        n_groups = ceil_div(lanes.inner, job.columns)
        run_parallel(scan_columns, &job, lanes.outer * n_groups, n_threads, work)
    elif (
        2 * lanes.outer <= n_threads
        and job.kernel.totals
        and lanes.length > n_threads * STRIP
        and threads_for(work / 4) > 1  # sharing takes two passes
    ):
        share_each_row(&job, n_threads, work)
    else:
        run_parallel(scan_rows, &job, lanes.outer, n_threads, work)
    return 0
