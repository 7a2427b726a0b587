cimport cython

from tensorcore._core.storage cimport Storage
from tensorcore._core.view cimport READ, View, acquire
from tensorcore._cuda.context cimport Context, Queue


# What the back end knows of a storage, whose `tag` holds a reference to it.
@cython.final
@cython.no_gc
cdef class Block:
    cdef char* data
    cdef Py_ssize_t nbytes
    cdef Queue home  # where it was allocated; None if the memory is another library's
    cdef set visitors  # the other queues that have used it, or None
    cdef bint is_lent  # another library has used it on a stream of its own


cdef Py_ssize_t size_class(Py_ssize_t nbytes) noexcept
cdef Storage allocate(Queue queue, Py_ssize_t nbytes)
cdef Block block_of(Storage storage)
cdef int note_visit(Storage storage, Queue queue) except -1
cdef int empty_cache(Context context) except -1
cdef dict memory_stats(Context context)


cdef inline int note_use(Storage storage, Queue queue) except -1:
    """Call this for each storage that work on `queue` touches, so that it is not reused early."""
    if storage.tag == 0 or (<Block><void*>storage.tag).home is not queue:
        note_visit(storage, queue)
    return 0


cdef inline char* acquire_on(Queue queue, str name, View view) except? NULL:
    """The view's first element, for work on `queue`. The planner has checked any write."""
    cdef char* data = acquire(name, view, READ)  # a pending view has no memory until now
    note_use(view.storage, queue)
    return data
