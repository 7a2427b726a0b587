"""Uses each part of the Cython interface as an extension would."""

from tensorcore cimport (
    INT64,
    MAX_NDIM,
    READ,
    WRITE,
    Cursor,
    Layout,
    StridedIterator,
    Tensor,
    as_tensor,
    host_data,
    itemsize_of,
    offset_2d,
    offset_3d,
    parallel_for,
    threads_for,
)


def describe(Tensor tensor not None):
    cdef Py_ssize_t[4] found
    with nogil:
        found[0], found[1] = tensor.layout.ndim, tensor.layout.shape[0]
        found[2], found[3] = tensor.layout.strides[0], itemsize_of(tensor.dtype)
    return found


def element(data, Py_ssize_t row, Py_ssize_t column):
    """By each kind of offset."""
    cdef Tensor tensor = as_tensor("element", data)
    cdef const long* first = <long*>host_data("element", tensor, INT64, READ)
    cdef Py_ssize_t[2] index = [row, column]
    cdef long checked, unchecked
    with nogil:
        checked = first[tensor.layout.checked_offset_of(index) - tensor.layout.offset]
        unchecked = first[tensor.layout.unchecked_offset_of(index) - tensor.layout.offset]
    return checked, unchecked, first[offset_2d(tensor.layout, row, column)]


def distance(Layout layout not None, Py_ssize_t i, Py_ssize_t j, Py_ssize_t k):
    return offset_3d(layout, i, j, k)


def index_at(Layout layout not None, Py_ssize_t offset, bint must_exist):
    cdef Py_ssize_t[MAX_NDIM] index
    cdef bint exists = True
    with nogil:
        if must_exist:
            layout.checked_index_of(offset, index)
        else:
            exists = layout.find_index(offset, index)
    return tuple([index[axis] for axis in range(layout.ndim)]) if exists else None


cdef struct Job:
    void* runs
    long* target
    const long* source


cdef void add_runs(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t _run, k
    cdef Py_ssize_t* steps = (<StridedIterator>job.runs).run_strides
    cdef Cursor at
    (<StridedIterator>job.runs).seek(&at, begin)
    for _run in range(begin, end):
        for k in range((<StridedIterator>job.runs).run_length):
            job.target[at.offsets[0] + k * steps[0]] += job.source[at.offsets[1] + k * steps[1]]
        (<StridedIterator>job.runs).advance(&at)


def add_into(Tensor target, Tensor source):
    """`source` broadcasts to the shape of `target`."""
    cdef Job job
    job.target = <long*>host_data("add_into", target, INT64, WRITE)
    job.source = <long*>host_data("add_into", source, INT64, READ)
    cdef StridedIterator runs = StridedIterator(target.layout, source.layout)
    cdef int n_threads = threads_for(24.0 * target.layout.size)
    job.runs = <void*>runs
    if runs.n_runs:
        with nogil:
            parallel_for(add_runs, &job, runs.n_runs, n_threads)
