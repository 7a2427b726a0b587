cimport cython

from tensorcore._core.iteration cimport Space
from tensorcore._core.layout cimport Layout
from tensorcore._core.ops cimport Loop
from tensorcore._core.view cimport View


# What a pending storage will hold: one loop applied to its inputs.
@cython.final
@cython.no_gc
cdef class Node:
    cdef const Loop* loop
    cdef tuple inputs  # views that nobody else holds, so that references to storage can be counted
    cdef Layout layout  # of the result, which fills the storage
    cdef Space space  # simplified; the result is operand 0
    cdef object session
    cdef Py_ssize_t n_readers  # the inputs of other nodes that view the result
    cdef int n_passes  # that have computed it without keeping it


cdef inline Node node_of(View view):
    return <Node>view.storage.pending
