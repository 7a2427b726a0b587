"""Runs a loop over a stack of matrices or lines on the pool: NumPy's LAPACK and FFT, or our own."""

cimport numpy as cnp
from cpython.exc cimport PyErr_Occurred
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.errno cimport ENOMEM, errno

from tensorcore._core.iteration cimport Cursor, seek, simplify, size_of, swap_axes
from tensorcore._core.limits cimport ceil_div, round_up
from tensorcore._cpu.interrupting cimport batch_count, run_interruptibly
from tensorcore._cpu.threads cimport threads_for

import importlib

from tensorcore._cpu.isa import ISA

cdef extern from "<fenv.h>" nogil:
    int FE_INVALID, FE_OVERFLOW
    int fetestexcept(int flags)
    int feclearexcept(int flags)

cdef enum:
    WORK_PER_NANOSECOND = 50
    PARTS_PER_THREAD = 4  # few, since each call of a loop plans and allocates anew
    SHORT_RUN = 64
    VECTOR = 4  # the FFT does this many lines at once


cdef struct Job:
    StackLoop loop
    const Arguments* given
    const Space* items
    Py_ssize_t part  # items
    bint is_invalid
    bint lacked_memory


cdef StackLoop numpy_loop(object gufunc, str types) except *:
    cdef cnp.ufunc ufunc = gufunc
    cdef int position = gufunc.types.index(types)
    cdef void* data = ufunc.data[position] if ufunc.data else NULL
    return StackLoop(<StackFn><void*>ufunc.functions[position], data)


cdef StackLoop factoring_loop(str name, bint is_complex) except *:
    loops = importlib.import_module(f"tensorcore._cpu.kernels.factors_{ISA}").LOOPS[name]
    return StackLoop(<StackFn>PyCapsule_GetPointer(loops[is_complex], NULL), NULL)


cdef void run_parts(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    global errno
    cdef Job* job = <Job*>context
    cdef const Space* items = job.items
    cdef Arguments call = job.given[0]
    cdef Cursor cursor
    cdef int last = items.ndim - 1
    begin, end = begin * job.part, min(end * job.part, size_of(items))
    if fetestexcept(FE_INVALID | FE_OVERFLOW):
        feclearexcept(FE_INVALID | FE_OVERFLOW)
    errno = 0  # no-cython-lint (it is the imported one)
    while begin < end:
        seek(items, &cursor, begin)
        call.lengths[0] = min(end - begin, items.shape[last] - cursor.index[last])
        for operand in range(items.n_operands):
            call.operands[operand] = job.given.operands[operand] + cursor.offsets[operand]
            call.steps[operand] = items.strides[operand][last]
        job.loop.function(call.operands, call.lengths, call.steps, job.loop.data)
        begin += call.lengths[0]
    if errno == ENOMEM:
        job.lacked_memory = True
    if fetestexcept(FE_INVALID | FE_OVERFLOW):
        job.is_invalid = True


cdef void lengthen_runs(Space* items) noexcept:
    """A loop is called for each run along the last axis, so swap a short one for the longest."""
    cdef int last = items.ndim - 1, longest = last
    for axis in range(last if items.shape[last] < SHORT_RUN else 0):
        longest = axis if items.shape[axis] > items.shape[longest] else longest
    swap_axes(items, last, longest)


cdef bint run_stack(StackLoop loop, Arguments* given, Space* items, double nanoseconds) except -1:
    """Whether nothing was invalid or overflowed. `nanoseconds` is about what one item takes.

    There is at least one item, and the results lie apart from the inputs.
    """
    simplify(items)
    lengthen_runs(items)
    cdef Py_ssize_t count = size_of(items)
    cdef double work = nanoseconds * count * WORK_PER_NANOSECOND
    cdef int n_threads = threads_for(work) if count > 1 else 1
    cdef Py_ssize_t n_parts = n_threads * PARTS_PER_THREAD * batch_count(work, n_threads)
    cdef Py_ssize_t part = ceil_div(count, n_parts)
    if count >= VECTOR * n_threads:
        part = round_up(part, VECTOR)
    cdef Job job = Job(loop, given, items, part, False, False)
    run_interruptibly(run_parts, &job, ceil_div(count, part), n_threads, work)
    # NumPy's loops set a MemoryError, which is lost unless they do so on this thread.
    if job.lacked_memory and n_threads > 1 and PyErr_Occurred() == NULL:
        run_interruptibly(run_parts, &job, ceil_div(count, part), 1, work)
    if PyErr_Occurred() != NULL:
        return -1
    return not job.is_invalid
