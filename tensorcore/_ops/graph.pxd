cimport cython

from tensorcore._core.dtypes cimport DType
from tensorcore._core.iteration cimport Space
from tensorcore._core.layout cimport Layout
from tensorcore._core.ops cimport Loop
from tensorcore._core.program cimport Reduction
from tensorcore._core.storage cimport Storage
from tensorcore._core.view cimport View


# The outermost fused call of one thread.
@cython.final
@cython.no_gc
cdef class Session:
    cdef Session older  # another thread's
    cdef long thread
    cdef size_t era
    cdef list log  # of passes, if someone asked for it
    cdef bint may_compile  # and defer reductions; true under `fuse`
    cdef dict streams  # by back end: where its pending work belongs. A change of stream flushes it


# What a pending storage will hold: one loop applied to its inputs, or a reduction of one input.
@cython.final
@cython.no_gc
cdef class Node:
    cdef const Loop* loop  # NULL for a reduction
    cdef Reduction reduction
    cdef str reduction_name
    cdef tuple inputs  # views that nobody else holds, so that references to storage can be counted
    cdef Layout layout  # of the result, which fills the storage
    cdef DType dtype
    cdef Space space  # the result is operand 0. A loop's is simplified
    cdef Session session
    cdef Py_ssize_t n_readers  # the inputs of other nodes that view the result
    cdef int n_passes  # that have computed it without keeping it


cdef Session newest_session  # of any thread
cdef dict pending  # its keys are the addresses of the pending storages, oldest first
cdef list exposed  # the address ranges that were exported writable while any session ran

cdef Session current_session()
cdef void add_session(Session session) noexcept
cdef void remove_session(Session session) noexcept
cdef list all_sessions()
cdef View add_node(Node node, tuple inputs, object device)
cdef void take_memory(Storage storage, Storage donor) noexcept
cdef int abandon(Storage storage) except -1
cdef int survey(tuple inputs, list nodes, list tensors) except -1
cdef View whole(Storage storage)


cdef inline Node node_of(View view):
    return <Node>view.storage.pending


cdef inline bint is_reduction(Storage storage) noexcept:
    return storage.pending is not None and (<Node>storage.pending).loop == NULL


cdef inline bint is_abandoned(Storage storage) noexcept:
    return not (<Node>storage.pending).inputs
