"""Runs Python functions on the pool, for work in other libraries that releases the GIL."""

from tensorcore._cpu.threads cimport run_parallel, threads_for

import contextvars

cdef enum:
    WORK_PER_NANOSECOND = 50
    PARTS_PER_THREAD = 4
    SHORTEST_PART = 100_000  # nanoseconds; each part takes the GIL twice


cdef void run_parts(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    with gil:
        parts = <list>context
        for position in range(begin, end):
            run, function, part = parts[position]
            try:
                parts[position] = run(function, part)
            except BaseException as error:
                parts[position] = error


def map_parts(function, Py_ssize_t n_items, double nanoseconds):
    """The list of `function(part)` for slices that cover `n_items`, in order.

    `nanoseconds` is about how long one thread would take. The first part's exception wins.
    """
    cdef double work = nanoseconds * WORK_PER_NANOSECOND
    cdef int n_threads = threads_for(work)
    cdef Py_ssize_t count = min(n_items, n_threads * PARTS_PER_THREAD)
    count = <Py_ssize_t>min(<double>count, nanoseconds / SHORTEST_PART)
    if n_threads < 2 or count < 2:
        return [function(slice(None))]
    bounds = [<object>n_items * position // count for position in range(count + 1)]
    # The caller's context carries its np.errstate.
    cdef list parts = [
        (contextvars.copy_context().run, function, slice(bounds[position], bounds[position + 1]))
        for position in range(count)
    ]
    run_parallel(run_parts, <void*>parts, count, n_threads, work)
    for result in parts:
        if isinstance(result, BaseException):
            raise result
    return parts
