# Does items [begin, end). `thread` is below the `n_threads` given to parallel_for, and no two
# calls that run at once share it, so it can pick scratch memory.
ctypedef void (*RangeFn)(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil

# Work is measured in bytes that pass through one vector addition: about 50 per nanosecond.
cdef enum:
    SMALL_WORK = 160_000  # less is never worth a second thread, nor releasing the GIL

cdef int threads_for(double work) noexcept
cdef void parallel_for(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads
) noexcept nogil
cdef void run_parallel(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, double work
) noexcept
cdef void run_sweep(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, double work
) noexcept
