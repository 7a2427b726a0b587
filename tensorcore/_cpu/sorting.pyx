"""Stable sorting, by way of NumPy's vectorised sort of unsigned integers.

Elements become keys. For their order, a key is packed into 64 bits with its position, which also
breaks ties. A row that threads share is first split by value, so that no merging is left to do.
Keys from a narrow range are counted instead.
"""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from tensorcore._core.dtypes cimport is_float, itemsize_of
from tensorcore._core.limits cimport ceil_div, round_up
from tensorcore._core.storage cimport Storage
from tensorcore._core.view cimport READ, acquire, address_of
from tensorcore._cpu.interrupting cimport run_interruptibly
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.lane_tables cimport SHORT_ROW, Extent, KeyKernel, KeyTable, Packing
from tensorcore._cpu.memory cimport ALIGNMENT, allocate
from tensorcore._cpu.threads cimport RangeFn, parallel_for, run_parallel, threads_for

ctypedef int (*SortFn)(void* keys, Py_ssize_t n, void* unused) noexcept nogil

cdef extern from "numpy/arrayobject.h":
    """
    #define TC_NUMPY_SORT(dtype) PyDataType_GetArrFuncs(dtype)->sort[NPY_QUICKSORT]
    """
    SortFn numpy_sort "TC_NUMPY_SORT"(cnp.dtype dtype)

cdef extern from * nogil:
    int leading_zeros "__builtin_clzll"(uint64_t bits)
    int trailing_zeros "__builtin_ctzll"(uint64_t bits)

cnp.import_array()

cdef enum:
    BLOCK = 1024  # keys that are made at a time
    MAX_PARTS = 32  # splitting takes one pass over each block for each part
    MAX_BINS = 1 << 16
    MAX_SAMPLES = 4096
    SHARED_ROW = 4096  # a shorter row is left to one thread
    LONGEST_PART = 1 << 26  # Ctrl-C has to wait while NumPy sorts one
    WORK_PER_ELEMENT = 120

cdef KeyTable* table = <KeyTable*>kernel_table("keys")
cdef SortFn sort_32 = numpy_sort(cnp.PyArray_DescrFromType(cnp.NPY_UINT32))
cdef SortFn sort_64 = numpy_sort(cnp.PyArray_DescrFromType(cnp.NPY_UINT64))


cdef struct Job:
    const KeyKernel* kernel
    const char* source
    char* target
    Py_ssize_t length
    Py_ssize_t itemsize
    Py_ssize_t target_size  # of one of its elements
    Py_ssize_t key_size
    bint wants_order
    Packing packing
    uint64_t last_position
    int exact_shift  # up to here, shifting drops only bits that all keys share
    Py_ssize_t n_bins  # 0 unless the keys are counted
    char* scratch
    Py_ssize_t scratch_bytes  # for each thread


# One row, read in `n_parts` chunks and written in as many parts.
cdef struct Row:
    const Job* job
    const char* source
    char* target
    int n_parts
    int n_threads
    bint lost  # see KeyKernel.encode
    Py_ssize_t* slots  # by chunk, then part or bin: a count, and later where the next one goes
    uint64_t[MAX_PARTS] highest  # key of each part
    Py_ssize_t[MAX_PARTS + 1] starts


cdef inline int bit_length(uint64_t value) noexcept nogil:
    return 64 - leading_zeros(value) if value else 0


cdef inline void sort_keys(char* keys, Py_ssize_t n, Py_ssize_t key_size) noexcept nogil:
    cdef Py_ssize_t in_order = 1
    while key_size == 8 and in_order < n and (
        (<uint64_t*>keys)[in_order - 1] <= (<uint64_t*>keys)[in_order]
    ):
        in_order += 1
    if in_order < n:
        (sort_32 if key_size == 4 else sort_64)(keys, n, NULL)


cdef inline void make_keys(Row* row, char* keys, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    cdef const Job* job = row.job
    cdef const char* elements = row.source + first * job.itemsize
    if job.wants_order or job.n_bins:
        job.kernel.pack(<uint64_t*>keys, elements, n, first, job.packing)
    elif job.kernel.encode(keys, elements, n, job.packing.descending):
        row.lost = True


cdef inline Py_ssize_t chunk_start(const Row* row, Py_ssize_t chunk) noexcept nogil:
    return row.job.length * chunk // row.n_parts


cdef inline int run_phase(RangeFn body, Row* row, Py_ssize_t n_items) except -1 nogil:
    if row.job.length <= LONGEST_PART:
        parallel_for(body, row, n_items, row.n_threads)
        return 0
    with gil:  # only the calling thread takes such a row
        PyErr_CheckSignals()
        return run_interruptibly(
            body, row, n_items, row.n_threads, 2.0 * row.job.length * WORK_PER_ELEMENT
        )


cdef void break_ties(const Row* row, uint64_t* keys, Py_ssize_t n, int shift) noexcept nogil:
    """Where sorted keys agree in all that was packed, sort them by the bits below `shift`."""
    cdef const Job* job = row.job
    cdef Packing finer = job.packing
    cdef uint64_t positions = (1ULL << finer.position_bits) - 1, position
    cdef Py_ssize_t first, end = 1
    cdef bint in_order
    finer.shift = max(shift - (64 - finer.position_bits), job.exact_shift)
    while end < n:
        if keys[end] ^ keys[end - 1] > positions:
            end += 1
            continue
        first, in_order = end - 1, True
        while end < n and keys[end] ^ keys[first] <= positions:
            end += 1
        for i in range(first, end):
            position = min(keys[i] & positions, job.last_position)
            job.kernel.pack(keys + i, row.source + position * job.itemsize, 1, position, finer)
            in_order &= i == first or keys[i - 1] < keys[i]
        if not in_order:
            sort_keys(<char*>(keys + first), end - first, 8)
        if finer.shift > job.exact_shift:
            break_ties(row, keys + first, end - first, finer.shift)
        end += 1


cdef void finish_keys(const Row* row, char* target, char* keys, Py_ssize_t n) noexcept nogil:
    """Leave in the target what sorted keys stand for."""
    cdef const Job* job = row.job
    cdef uint64_t positions = (1ULL << job.packing.position_bits) - 1
    if not job.wants_order:
        job.kernel.decode(target, keys, n, job.packing.descending)
        return
    if job.packing.shift > job.exact_shift:
        break_ties(row, <uint64_t*>keys, n, job.packing.shift)
    for i in range(n):
        (<uint64_t*>keys)[i] &= positions


# Splitting by value

cdef void choose_parts(Row* row) noexcept nogil:
    cdef const Job* job = row.job
    cdef uint64_t[MAX_SAMPLES] samples
    cdef Py_ssize_t n_samples = min(job.length // 64, <Py_ssize_t>MAX_SAMPLES), at
    cdef Py_ssize_t gap = job.length // n_samples
    cdef uint64_t jitter = 0
    for sample in range(n_samples):
        jitter = jitter * 6364136223846793005ULL + 1442695040888963407ULL  # data may be periodic
        at = sample * gap + ((jitter >> 40) * gap >> 24)
        make_keys(row, <char*>samples + sample * job.key_size, at, 1)
    sort_keys(<char*>samples, n_samples, job.key_size)
    for part in range(row.n_parts - 1):
        at = n_samples * (part + 1) // row.n_parts
        row.highest[part] = (<uint32_t*>samples)[at] if job.key_size == 4 else samples[at]
        if job.wants_order and job.packing.shift > job.exact_shift:  # keep ties in one part
            row.highest[part] |= (1ULL << job.packing.position_bits) - 1
    row.highest[row.n_parts - 1] = ~0ULL >> (64 - 8 * job.key_size)


cdef void count_parts(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Row* row = <Row*>context
    cdef uint64_t[BLOCK] keys
    cdef Py_ssize_t[MAX_PARTS] up_to
    cdef Py_ssize_t at, n
    for chunk in range(begin, end):
        memset(up_to, 0, sizeof(up_to))
        at = chunk_start(row, chunk)
        while at < chunk_start(row, chunk + 1):
            n = min(<Py_ssize_t>BLOCK, chunk_start(row, chunk + 1) - at)
            make_keys(row, <char*>keys, at, n)
            for part in range(row.n_parts - 1):
                up_to[part] += table.sorters[row.job.key_size].count_up_to(
                    <char*>keys, n, row.highest[part]
                )
            up_to[row.n_parts - 1] += n
            at += n
        for part in range(row.n_parts):
            row.slots[chunk * row.n_parts + part] = up_to[part] - (up_to[part - 1] if part else 0)


cdef void fill_parts(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Row* row = <Row*>context
    cdef uint64_t[BLOCK] keys
    cdef Py_ssize_t[MAX_PARTS] slots, ends
    cdef Py_ssize_t at, n, key_size = row.job.key_size
    for chunk in range(begin, end):
        for part in range(row.n_parts):
            slots[part] = row.slots[chunk * row.n_parts + part]
            ends[part] = row.starts[part + 1]
            if chunk + 1 < row.n_parts:
                ends[part] = row.slots[(chunk + 1) * row.n_parts + part]
        at = chunk_start(row, chunk)
        while at < chunk_start(row, chunk + 1):
            n = min(<Py_ssize_t>BLOCK, chunk_start(row, chunk + 1) - at)
            make_keys(row, <char*>keys, at, n)
            for part in range(row.n_parts):
                if slots[part] < ends[part]:
                    slots[part] += table.sorters[key_size].select(
                        row.target + slots[part] * key_size, ends[part] - slots[part], <char*>keys,
                        n, row.highest[part - 1] + 1 if part else 0, row.highest[part],
                    )
            at += n


cdef void finish_parts(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Row* row = <Row*>context
    cdef char* keys
    for part in range(begin, end):
        keys = row.target + row.starts[part] * row.job.key_size
        n = row.starts[part + 1] - row.starts[part]
        sort_keys(keys, n, row.job.key_size)
        finish_keys(row, keys, keys, n)


cdef void counts_to_slots(Row* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t total = 0, count
    for column in range(width):
        for chunk in range(row.n_parts):
            count = row.slots[chunk * width + column]
            row.slots[chunk * width + column] = total
            total += count


cdef int sort_in_parts(Row* row) except -1 nogil:
    choose_parts(row)
    run_phase(count_parts, row, row.n_parts)
    counts_to_slots(row, row.n_parts)
    for part in range(row.n_parts):
        row.starts[part] = row.slots[part]
    row.starts[row.n_parts] = row.job.length
    run_phase(fill_parts, row, row.n_parts)
    return run_phase(finish_parts, row, row.n_parts)


# Counting

cdef inline void visit_bins(Row* row, Py_ssize_t chunk, bint places) noexcept nogil:
    """Count the chunk's keys; or, once the counts are slots, place their positions."""
    cdef uint64_t[BLOCK] keys
    cdef Py_ssize_t* slots = row.slots + chunk * row.job.n_bins
    cdef Py_ssize_t at = chunk_start(row, chunk), end = chunk_start(row, chunk + 1), n, slot
    cdef Py_ssize_t last_slot = row.job.length - 1
    cdef uint64_t position_bits = row.job.packing.position_bits, last_bin = row.job.n_bins - 1, bin
    cdef int64_t* order = <int64_t*>row.target
    while at < end:
        n = min(<Py_ssize_t>BLOCK, end - at)
        make_keys(row, <char*>keys, at, n)
        for i in range(0 if places else n):
            slots[min(keys[i] >> position_bits, last_bin)] += 1  # another thread may change them
        for i in range(n if places else 0):
            bin = min(keys[i] >> position_bits, last_bin)
            slot = slots[bin]
            slots[bin] = slot + 1
            order[min(slot, last_slot)] = at + i
        at += n


cdef void count_bins(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Row* row = <Row*>context
    for chunk in range(begin, end):
        memset(row.slots + chunk * row.job.n_bins, 0, row.job.n_bins * sizeof(Py_ssize_t))
        visit_bins(row, chunk, False)


cdef void place_chunks(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    for chunk in range(begin, end):
        visit_bins(<Row*>context, chunk, True)


cdef void write_bins(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Row* row = <Row*>context
    cdef const Job* job = row.job
    cdef Py_ssize_t count
    for bin in range(begin, end):
        count = (row.slots[bin + 1] if bin + 1 < job.n_bins else job.length) - row.slots[bin]
        if count:
            job.kernel.repeat(
                row.target + row.slots[bin] * job.itemsize,
                job.packing.low + (<uint64_t>bin << job.packing.shift), count,
                job.packing.descending,
            )


cdef int sort_by_counting(Row* row) except -1 nogil:
    run_phase(count_bins, row, row.n_parts)
    counts_to_slots(row, row.job.n_bins)
    if row.job.wants_order:
        return run_phase(place_chunks, row, row.n_parts)
    row.lost = row.job.kernel.restore != NULL
    return run_phase(write_bins, row, row.job.n_bins)


# Rows

cdef inline int part_count(Py_ssize_t length, int n_threads) noexcept nogil:
    if length <= LONGEST_PART:
        return min(n_threads, <int>MAX_PARTS)
    return min(round_up(ceil_div(length, LONGEST_PART), n_threads), <Py_ssize_t>MAX_PARTS)


cdef int sort_row(const Job* job, Py_ssize_t number, char* scratch, int n_threads) except -1 nogil:
    cdef Row row
    row.job, row.lost, row.slots = job, False, <Py_ssize_t*>scratch
    row.source = job.source + number * job.length * job.itemsize
    row.target = job.target + number * job.length * job.target_size
    row.n_threads, row.n_parts = n_threads, part_count(job.length, n_threads)
    cdef char* keys = row.target if job.key_size == job.target_size else scratch
    if job.n_bins:
        sort_by_counting(&row)
    elif row.n_parts > 1:
        sort_in_parts(&row)
    else:
        make_keys(&row, keys, 0, job.length)
        sort_keys(keys, job.length, job.key_size)
        finish_keys(&row, row.target, keys, job.length)
    if row.lost:
        job.kernel.restore(row.target, row.source, job.length, job.packing.descending)
    return 0


cdef void sort_rows(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    for number in range(begin, end):
        sort_row(job, number, job.scratch + thread * job.scratch_bytes, 1)


cdef void sort_short_rows(
    void* context, Py_ssize_t begin, Py_ssize_t end, int thread
) noexcept nogil:
    """A block of rows at a time. A position then counts from the block's start."""
    cdef Job* job = <Job*>context
    cdef uint64_t[BLOCK] keys
    cdef Py_ssize_t length = job.length, rows, at
    cdef uint64_t positions = (1ULL << job.packing.position_bits) - 1
    cdef Row block
    block.job = job
    while begin < end:
        rows, block.lost = min(end - begin, BLOCK // length & -32), False
        block.source = job.source + begin * length * job.itemsize
        block.target = job.target + begin * length * job.target_size
        make_keys(&block, <char*>keys, 0, rows * length)
        table.sorters[job.key_size].sort_short(<char*>keys, rows, length)
        if not job.wants_order:
            job.kernel.decode(block.target, <char*>keys, rows * length, job.packing.descending)
        for row in range(rows if job.wants_order or block.lost else 0):
            at = row * length
            if block.lost:
                job.kernel.restore(
                    block.target + at * job.itemsize, block.source + at * job.itemsize, length,
                    job.packing.descending,
                )
                continue
            if job.packing.shift > job.exact_shift:
                break_ties(&block, keys + at, length, job.packing.shift)
            for i in range(at, at + length):
                (<uint64_t*>block.target)[i] = (keys[i] & positions) - at
        begin += rows


cdef struct Survey:
    const Job* job
    Py_ssize_t size
    int n_chunks
    Extent[MAX_PARTS] extents


cdef void survey_chunks(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Survey* survey = <Survey*>context
    cdef const Job* job = survey.job
    cdef Py_ssize_t first
    for chunk in range(begin, end):
        first = survey.size * chunk // survey.n_chunks
        job.kernel.survey(
            &survey.extents[chunk], job.source + first * job.itemsize,
            survey.size * (chunk + 1) // survey.n_chunks - first, job.packing.descending,
        )


cdef void fit_to_keys(Job* job, Py_ssize_t size, int n_threads) noexcept:
    """Choose the packing, and whether to count, from the first `size` elements."""
    cdef Survey survey
    survey.job, survey.size, survey.n_chunks = job, size, min(n_threads, <int>MAX_PARTS)
    run_parallel(survey_chunks, &survey, survey.n_chunks, n_threads, size * 8.0 * n_threads)
    cdef Extent whole = survey.extents[0], extent
    for extent in survey.extents[1:survey.n_chunks]:
        whole = Extent(
            min(whole.low, extent.low), max(whole.high, extent.high),
            whole.any_bits | extent.any_bits, whole.all_bits & extent.all_bits,
        )
    cdef uint64_t span = whole.high - whole.low
    job.exact_shift = trailing_zeros(whole.any_bits ^ whole.all_bits) if span else 0
    job.packing.low = whole.low
    job.packing.shift = max(job.exact_shift, bit_length(span) + job.packing.position_bits - 64)
    span >>= job.exact_shift
    cdef Py_ssize_t worth_counting = job.length // (2 if job.wants_order else 16)
    job.n_bins = span + 1 if 0 < span < <uint64_t>min(worth_counting, <Py_ssize_t>MAX_BINS) else 0


cdef int run_sort(
    View values, View order, View source, Py_ssize_t length, bint descending
) except -1:
    cdef Py_ssize_t size = source.layout.size, n_rows = size // length
    cdef double work = <double>size * WORK_PER_ELEMENT
    cdef int n_threads = threads_for(work)
    cdef Job job
    job.kernel, job.length, job.n_bins = &table.kernels[source.dtype], length, 0
    job.source, job.itemsize = acquire("sort", source, READ), itemsize_of(source.dtype)
    job.wants_order = values is None
    job.target = address_of(order if job.wants_order else values)
    job.target_size = 8 if job.wants_order else job.itemsize
    job.key_size = max(job.target_size, 4)
    cdef bint is_short = length <= SHORT_ROW and n_rows >= 8 + length
    job.last_position = (<Py_ssize_t>BLOCK if is_short else length) - 1
    job.packing = Packing(descending, 0, bit_length(job.last_position), 0)
    if job.wants_order or (length >= 256 and job.itemsize <= 2):
        fit_to_keys(&job, size, n_threads)
    elif length >= 256 and not is_float(source.dtype):
        fit_to_keys(&job, 64, 1)  # a glance rules out most keys that spread too far
        if job.n_bins:
            fit_to_keys(&job, size, n_threads)
    if is_short:
        return run_interruptibly(sort_short_rows, &job, n_rows, n_threads, work)

    cdef bint keys_fit = job.key_size == job.target_size
    cdef bint shares_rows = length > LONGEST_PART or (
        n_threads > 1 and length >= SHARED_ROW and (keys_fit or job.n_bins)
        and 4 * n_rows <= 3 * round_up(n_rows, n_threads)  # whole rows would leave threads idle
    )
    if job.n_bins or shares_rows:  # for Row.slots
        job.scratch_bytes = round_up(8 * (job.n_bins or <Py_ssize_t>MAX_PARTS), ALIGNMENT)
    else:
        job.scratch_bytes = 0 if keys_fit else round_up(job.key_size * length, ALIGNMENT)
    cdef Storage scratch
    job.scratch = NULL
    if job.scratch_bytes:
        scratch = allocate(max(n_threads, part_count(length, n_threads)) * job.scratch_bytes)
        job.scratch = scratch.data
    if not shares_rows:
        return run_interruptibly(sort_rows, &job, n_rows, n_threads, work)
    for number in range(n_rows):
        PyErr_CheckSignals()
        with nogil:
            sort_row(&job, number, job.scratch, n_threads)
    return 0
