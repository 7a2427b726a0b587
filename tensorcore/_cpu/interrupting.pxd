from tensorcore._cpu.threads cimport RangeFn, run_parallel


cdef inline Py_ssize_t batch_count(double work, int n_threads) noexcept:
    """Into how many batches of about a fifth of a second this much work falls."""
    return 1 if work < 1e10 else 1 + <Py_ssize_t>min(work / (1e10 * n_threads), 1e9)


cdef int run_in_batches(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, double work
) except -1


cdef inline int run_interruptibly(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, double work
) except -1:
    """run_parallel, with pauses in long work at which Python's signal handlers may raise."""
    if batch_count(work, n_threads) > 1:
        return run_in_batches(body, context, n_items, n_threads, work)
    run_parallel(body, context, n_items, n_threads, work)
    return 0
