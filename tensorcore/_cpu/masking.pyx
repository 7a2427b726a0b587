"""The host's short ways with masks and indices, which other devices compose from the verbs."""

from libc.stdint cimport INT64_MAX, INT64_MIN, uint8_t, uint16_t, uint32_t, uint64_t

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.limits cimport ceil_div
from tensorcore._core.view cimport READ, WRITE, acquire, address_of
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.lane_tables cimport MaskTable
from tensorcore._cpu.threads cimport RangeFn, run_parallel, threads_for

cdef MaskTable* table = <MaskTable*>kernel_table("masks")


cdef struct MaskJob:
    Tally* tally
    const char* mask
    Py_ssize_t size
    char* out
    const char* source
    Py_ssize_t itemsize


cdef struct IndexJob:
    int64_t* out
    int64_t* indices
    const int64_t* earlier
    Py_ssize_t size
    Scaling scaling
    bint all_fit


cdef struct RepeatJob:
    char* out
    const char* source
    const int64_t* ends
    Py_ssize_t itemsize


ctypedef fused Item:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef struct BoundsJob:
    const int64_t* indices
    int64_t[MAX_CHUNKS] least  # by thread
    int64_t[MAX_CHUNKS] most


cdef inline void spread(RangeFn body, void* job, Py_ssize_t n_items, double work) noexcept:
    run_parallel(body, job, n_items, threads_for(work), work)


cdef inline Py_ssize_t chunk_start(const MaskJob* job, Py_ssize_t chunk) noexcept nogil:
    if chunk == 0 or chunk == job.tally.n_chunks:
        return job.size if chunk else 0
    return job.size * chunk // job.tally.n_chunks & -64


cdef void count_chunks(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef MaskJob* job = <MaskJob*>context
    for chunk in range(begin, end):
        at = chunk_start(job, chunk)
        job.tally.starts[chunk + 1] = table.count(job.mask + at, chunk_start(job, chunk + 1) - at)


cdef int count_true(Tally* tally, View mask, Py_ssize_t itemsize) except -1:
    """`itemsize` is that of the elements which write_chosen() will write."""
    cdef MaskJob job = MaskJob(tally, acquire("mask", mask, READ), mask.layout.size, NULL, NULL, 0)
    tally.n_threads = threads_for(job.size * (2.0 + itemsize))
    tally.n_chunks = 1 if tally.n_threads == 1 else min(4 * tally.n_threads, <int>MAX_CHUNKS)
    run_parallel(count_chunks, &job, tally.n_chunks, tally.n_threads, job.size)
    tally.starts[0] = 0
    for chunk in range(tally.n_chunks):
        tally.starts[chunk + 1] += tally.starts[chunk]
    tally.total = tally.starts[tally.n_chunks]
    return 0


cdef void write_chunks(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef MaskJob* job = <MaskJob*>context
    cdef Py_ssize_t at = chunk_start(job, begin), n = chunk_start(job, end) - at
    cdef Py_ssize_t room = job.tally.starts[end] - job.tally.starts[begin]
    cdef char* out = job.out + job.tally.starts[begin] * job.itemsize
    if room and job.source:
        table.compress[job.itemsize](out, room, job.source + at * job.itemsize, job.mask + at, n)
    elif room:
        table.positions(<int64_t*>out, room, at, job.mask + at, n)


cdef int write_chosen(View out, View source, View mask, const Tally* tally) except -1:
    """The source's elements where the mask is true or, with no source, their positions."""
    cdef MaskJob job = MaskJob(
        <Tally*>tally, acquire("mask", mask, READ), mask.layout.size, address_of(out),
        NULL, itemsize_of(out.dtype),
    )
    if source is not None:
        job.source = acquire("mask", source, READ)
    run_parallel(
        write_chunks, &job, tally.n_chunks, tally.n_threads, job.size * (2.0 + job.itemsize)
    )
    return 0


cdef void fill_lines(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef MaskJob* job = <MaskJob*>context
    cdef Py_ssize_t at = 64 * begin, n = min(64 * end, job.size) - at
    table.fill[job.itemsize](job.out + at * job.itemsize, job.source, job.mask + at, n)


cdef int fill_chosen(View target, View value, View mask) except -1:
    cdef MaskJob job = MaskJob(
        NULL, acquire("mask", mask, READ), mask.layout.size, acquire("assignment", target, WRITE),
        acquire("assignment", value, READ), itemsize_of(target.dtype),
    )
    spread(fill_lines, &job, ceil_div(job.size, 64), job.size * (1.0 + 2 * job.itemsize))
    return 0


cdef void bound_range(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef BoundsJob* job = <BoundsJob*>context
    table.bound(&job.least[thread], &job.most[thread], job.indices + begin, end - begin)


cdef int find_bounds(View indices, int64_t* least, int64_t* most) except -1:
    cdef BoundsJob job
    cdef double work = indices.layout.size * 4.0
    cdef int n_threads = min(threads_for(work), <int>MAX_CHUNKS)
    job.indices = <int64_t*>acquire("indexing", indices, READ)
    for thread in range(n_threads):
        job.least[thread], job.most[thread] = INT64_MAX, INT64_MIN
    run_parallel(bound_range, &job, indices.layout.size, n_threads, work)
    least[0], most[0] = INT64_MAX, INT64_MIN
    for thread in range(n_threads):
        least[0], most[0] = min(least[0], job.least[thread]), max(most[0], job.most[thread])
    return 0


cdef void scale_range(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef IndexJob* job = <IndexJob*>context
    if not table.scale(
        job.out + begin, job.earlier + (begin if job.earlier else 0),
        job.indices + begin, end - begin, job.scaling,
    ):
        job.all_fit = False


cdef bint scale_indices(View out, View earlier, View indices, Scaling scaling) except -1:
    """See MaskTable.scale. `earlier` may be None, or `out` itself."""
    cdef IndexJob job
    job.out = <int64_t*>acquire("indexing", out, WRITE)
    job.earlier = NULL
    if earlier is not None:
        job.earlier = <int64_t*>acquire("indexing", earlier, READ)
    job.indices = <int64_t*>acquire("indexing", indices, READ)
    job.scaling, job.all_fit = scaling, True
    spread(scale_range, &job, indices.layout.size, indices.layout.size * 24.0)
    return job.all_fit


cdef void divide_range(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef IndexJob* job = <IndexJob*>context
    table.divide(job.out + begin, job.indices + begin, end - begin, job.scaling.length)


cdef int divide_positions(View quotients, View positions, Py_ssize_t divisor) except -1:
    """Both are new; the remainders replace the positions."""
    cdef IndexJob job
    job.out, job.indices = <int64_t*>address_of(quotients), <int64_t*>address_of(positions)
    job.scaling.length = divisor
    spread(divide_range, &job, positions.layout.size, positions.layout.size * 24.0)
    return 0


cdef inline void repeat_items(
    Item* out, const RepeatJob* job, Py_ssize_t begin, Py_ssize_t end
) noexcept nogil:
    cdef const int64_t* ends = job.ends
    cdef int64_t at = ends[begin - 1] if begin else 0, limit = ends[end - 1], stop
    cdef Py_ssize_t run = 64 // sizeof(Item)
    cdef Item value
    for position in range(begin, end):
        value, stop = (<const Item*>job.source)[position], ends[position]
        # Writing ahead spares short runs a branch that cannot be predicted.
        while at + run <= limit:
            for i in range(run):
                (out + at)[i] = value
            at += run
            if at >= stop:
                break
        for i in range(at, stop):
            out[i] = value
        at = stop


cdef void repeat_range(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef RepeatJob* job = <RepeatJob*>context
    if job.itemsize == 1:
        repeat_items(<uint8_t*>job.out, job, begin, end)
    elif job.itemsize == 2:
        repeat_items(<uint16_t*>job.out, job, begin, end)
    elif job.itemsize == 4:
        repeat_items(<uint32_t*>job.out, job, begin, end)
    else:
        repeat_items(<uint64_t*>job.out, job, begin, end)


cdef int repeat_elements(View out, View source, View ends) except -1:
    """Write element k, of up to 8 bytes, from place ends[k - 1] up to ends[k].

    `out` and `ends` are new, and `ends` never falls.
    """
    cdef RepeatJob job = RepeatJob(
        address_of(out), acquire("repeat", source, READ), <int64_t*>address_of(ends),
        itemsize_of(out.dtype),
    )
    spread(repeat_range, &job, ends.layout.size, ends.layout.size * 60.0 + out.storage.nbytes)
    return 0
