"""Lets Ctrl-C through during long work. What changes a tensor in place must not use this."""

from cpython.exc cimport PyErr_CheckSignals

from tensorcore._core.limits cimport ceil_div, round_up
from tensorcore._cpu.threads cimport run_parallel


cdef struct Batch:
    RangeFn body
    void* context
    Py_ssize_t first


cdef void run_batch(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef const Batch* batch = <Batch*>context
    batch.body(batch.context, batch.first + begin, batch.first + end, thread)


cdef int run_in_batches(
    RangeFn body, void* context, Py_ssize_t n_items, int n_threads, double work
) except -1:
    cdef Batch batch = Batch(body, context, 0)
    cdef Py_ssize_t size = round_up(ceil_div(n_items, batch_count(work, n_threads)), n_threads)
    while batch.first < n_items:
        if batch.first:
            PyErr_CheckSignals()
        count = min(size, n_items - batch.first)
        run_parallel(run_batch, &batch, count, n_threads, work * (<double>count / n_items))
        batch.first += count
    return 0
