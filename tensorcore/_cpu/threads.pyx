"""The one parallel loop, and how many threads it gets."""

from cython.parallel cimport prange
from libc.stdint cimport int64_t
from posix.stdlib cimport setenv, unsetenv
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from tensorcore._core.axes cimport parse_length

import os

from tensorcore._cpu import machine

cdef extern from "tensorcore/_cpu/openmp.hpp" nogil:
    const char* OPENMP_LIBRARY "tc_openmp_library"
    const char* load_openmp "tc_openmp_load"(const char* path)
    int openmp_max_threads "tc_openmp_max_threads"()

cdef extern from "<fenv.h>" nogil:
    int FE_DIVBYZERO, FE_INVALID, FE_OVERFLOW, FE_UNDERFLOW
    int fetestexcept(int flags)
    int feclearexcept(int flags)
    int feraiseexcept(int flags)

cdef extern from "<pthread.h>" nogil:
    int pthread_atfork(void (*prepare)(), void (*parent)(), void (*child)())

cdef extern from "<sched.h>" nogil:
    ctypedef struct cpu_set_t:
        pass
    int sched_getcpu()
    int sched_getaffinity(int thread, size_t size, cpu_set_t* processors)
    int sched_setaffinity(int thread, size_t size, const cpu_set_t* processors)
    int CPU_COUNT(const cpu_set_t* processors)
    void CPU_CLR(int processor, cpu_set_t* processors)

cdef extern from * nogil:
    Py_ssize_t fetch_and_add "__sync_fetch_and_add"(Py_ssize_t* target, Py_ssize_t amount)
    int fetch_and_or "__sync_fetch_and_or"(int* target, int bits)

cdef enum:
    MAX_THREADS = 256
    CLAIMS_PER_SHARE = 16
    # Times in nanoseconds.
    STAYS_AWAKE = 20_000  # about how long an idle worker spins before it sleeps
    TRIAL = 200_000  # what threads may lose after a pause before the next one begins
    MOST_CREDIT = 8_000_000  # savings that may excuse a stall
    PAUSE_PER_LOSS = 12
    LONGEST_PAUSE = 500_000_000
    WAKING_WORK = 2_500_000  # less is done before a sleeping worker can help


# One thread's part of a loop. It starts there, so that it meets the same memory in the next
# operation, and then helps the others. A cache line each.
cdef struct Share:
    Py_ssize_t next
    Py_ssize_t start
    Py_ssize_t end
    Py_ssize_t[5] padding


cdef struct Job:
    RangeFn body
    void* context
    int n_threads
    int float_flags
    Py_ssize_t claim  # items taken at a time
    bint backwards  # each share is taken from its end
    int caller_processor
    Py_ssize_t caller_items
    int64_t caller_started
    int64_t caller_finished
    Share[MAX_THREADS] shares


cdef int thread_count = 1
cdef int openmp_default  # threadpoolctl limits us by changing OpenMP's count from this
cdef bint pool_started = False
cdef double CACHED_WORK = machine.L2_BYTES / 4  # leaves all its data in one core's cache
cdef bint swept_backwards = False
cdef bint pool_lost = False
cdef bint always_shares = False
# Heuristics only, so Python threads may race on them.
cdef int64_t last_finished = 0
cdef int64_t paused_until = 0
cdef int64_t credit = MOST_CREDIT


cdef inline int64_t now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec * 1_000_000_000 + time.tv_nsec


cdef inline int available_threads() noexcept nogil:
    if pool_lost:
        return 1
    cdef int limit = openmp_max_threads()
    return thread_count if limit == openmp_default else min(limit, MAX_THREADS)


cdef int threads_for(double work) noexcept:
    """How many threads this much work should get now."""
    if work < SMALL_WORK:
        return 1
    cdef int count = available_threads()
    if count == 1 or always_shares:
        return count
    cdef int64_t time = now()
    if time < paused_until and work < 50.0 * LONGEST_PAUSE / 10:
        return 1
    # Workers are awake, or worth waking, when operations follow each other closely.
    cdef double each = SMALL_WORK * 0.95 if time - last_finished < STAYS_AWAKE else WAKING_WORK / 2
    # libgomp ends and restarts threads whenever a team's size changes, so use all or one.
    return count if work >= each * (2 + count / 4) else 1


cdef void leave_processor(const Job* job) noexcept nogil:
    """Linux may wake a worker on the caller's processor, and keep both there, taking turns."""
    cdef cpu_set_t allowed, others
    if not sched_getaffinity(0, sizeof(allowed), &allowed) and CPU_COUNT(&allowed) >= job.n_threads:
        others = allowed
        CPU_CLR(job.caller_processor, &others)
        sched_setaffinity(0, sizeof(others), &others)
        sched_setaffinity(0, sizeof(allowed), &allowed)


cdef void work_on(Job* job, int thread) noexcept nogil:
    cdef int watched = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW
    cdef Share* share
    cdef Py_ssize_t begin, end, n_done = 0
    cdef int64_t started = now() if thread == 0 else 0
    if thread and sched_getcpu() == job.caller_processor:
        leave_processor(job)
    for turn in range(job.n_threads):
        share = &job.shares[(thread + turn) % job.n_threads]
        while share.next < share.end:
            begin = fetch_and_add(&share.next, job.claim)
            end = min(begin + job.claim, share.end)
            if job.backwards:
                begin, end = share.start + share.end - end, share.start + share.end - begin
            if begin < end:
                job.body(job.context, begin, end, thread)
                n_done += end - begin
    if thread == 0:
        job.caller_items, job.caller_started, job.caller_finished = n_done, started, now()
    elif fetestexcept(watched):
        fetch_and_or(&job.float_flags, fetestexcept(watched))
        feclearexcept(watched)


cdef void parallel_for(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads
) noexcept nogil:
    """Spread items over threads. Floating-point flags that they raise end up on the caller's."""
    share_out(body, context, n_items, n_threads, False)


cdef void share_out(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, bint backwards
) noexcept nogil:
    global pool_started
    cdef Job job
    cdef int thread
    n_threads = min(n_threads, MAX_THREADS)
    if n_threads < 2 or n_items < 2 or pool_lost:
        claim = n_items // CLAIMS_PER_SHARE + 1 if backwards else n_items
        while n_items > claim:
            body(context, n_items - claim, n_items, 0)
            n_items -= claim
        body(context, 0, n_items, 0)
        return
    job.backwards, job.caller_processor = backwards, sched_getcpu()
    job.body, job.context, job.n_threads, job.float_flags = body, context, n_threads, 0
    job.claim = max(1, n_items // (n_threads * CLAIMS_PER_SHARE))
    for thread in range(n_threads):
        job.shares[thread].next = job.shares[thread].start = n_items * thread // n_threads
        job.shares[thread].end = n_items * (thread + 1) // n_threads
    cdef bint was_started = pool_started
    cdef int64_t started = now()
    cdef Job* shared = &job
    pool_started = True
    for thread in prange(n_threads, num_threads=n_threads, schedule="static"):
        work_on(shared, thread)
    if was_started:
        keep_account(&job, n_items, started)
    if job.float_flags:
        feraiseexcept(job.float_flags)


cdef void keep_account(const Job* job, Py_ssize_t n_items, int64_t started) noexcept nogil:
    """Stay serial for a while if threads cost more than they save, as on a busy machine."""
    global credit, paused_until
    cdef int64_t finished = now(), worked = job.caller_finished - job.caller_started
    cdef int64_t alone = <int64_t>(<double>worked * n_items / max(job.caller_items, 1))
    if job.caller_items == 0:  # its own share went to others, so it was the one kept waiting
        alone = job.caller_finished - started
    credit = min(credit + alone - (finished - started), <int64_t>MOST_CREDIT)
    if credit < 0:
        paused_until = finished + min(PAUSE_PER_LOSS * (TRIAL - credit), <int64_t>LONGEST_PAUSE)
        credit = TRIAL


cdef inline void run_from_python(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, double work, bint backwards
) noexcept:
    global last_finished
    if work < SMALL_WORK:
        body(context, 0, n_items, 0)
        return
    with nogil:
        share_out(body, context, n_items, n_threads, backwards)
    last_finished = now()


cdef void run_parallel(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, double work
) noexcept:
    """parallel_for for callers with the GIL, which is released unless the work is small."""
    run_from_python(body, context, n_items, n_threads, work, False)


cdef void run_sweep(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, double work
) noexcept:
    """run_parallel for items that lie in memory one after another, and may run in any order.

    Sweeps change direction in turn, so that each starts on what the last one left in the caches.
    """
    global swept_backwards
    if work >= SMALL_WORK:
        swept_backwards = not swept_backwards and work > CACHED_WORK * n_threads
    run_from_python(body, context, n_items, n_threads, work, swept_backwards)


def set_num_threads(n):
    """Use up to `n` threads for each operation from now on."""
    global thread_count
    n = parse_length("set_num_threads", n)
    if not 1 <= n <= MAX_THREADS:
        raise ValueError(f"set_num_threads: {n} is not between 1 and {<int>MAX_THREADS}")
    thread_count = n if OPENMP else 1


def always_share_work(bint enabled):
    """For tests: use the threads even where that does not pay, as on a busy machine."""
    global always_shares
    always_shares = enabled


def get_num_threads():
    """The number of threads that a large operation uses."""
    return available_threads()


cdef void after_fork_in_child() noexcept nogil:
    # The workers were not copied, and libgomp would wait for them for ever.
    global pool_lost
    pool_lost = pool_started


cdef start_openmp():
    global openmp_default
    # A long spin would starve the pool of NumPy's BLAS. libgomp reads this only when it loads.
    cdef bint shorten = not ("GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ)
    path = os.fsencode(os.path.join(os.path.dirname(machine.__file__), OPENMP))
    if shorten:
        setenv("GOMP_SPINCOUNT", "1000", 1)
    cdef const char* problem = load_openmp(path)
    if shorten:
        unsetenv("GOMP_SPINCOUNT")
    if problem != NULL:
        raise ImportError(f"tensorcore cannot load its OpenMP library: {problem.decode()}")
    pthread_atfork(NULL, NULL, after_fork_in_child)
    openmp_default = openmp_max_threads()
    wanted = openmp_default if "OMP_NUM_THREADS" in os.environ else machine.processor_count()
    set_num_threads(min(wanted, MAX_THREADS))


OPENMP = OPENMP_LIBRARY.decode()  # empty in a build without it
start_openmp()
