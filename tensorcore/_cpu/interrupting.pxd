from tensorcore._cpu.threads cimport RangeFn


cdef inline Py_ssize_t batch_count(double work, int n_threads) noexcept:
    """Into how many batches of about a fifth of a second this much work falls."""
    return 1 if work < 1e10 else 1 + <Py_ssize_t>min(work / (1e10 * n_threads), 1e9)


cdef int run_interruptibly(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, double work
) except -1
