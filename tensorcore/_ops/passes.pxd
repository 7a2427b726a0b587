cimport cython

from tensorcore._core.limits cimport MAX_NDIM, MAX_STEPS
from tensorcore._core.program cimport Program
from tensorcore._core.view cimport View
from tensorcore._ops.graph cimport Node


# How a pass moves through one storage: where it starts, and a stride for each axis of the pass.
cdef struct Walk:
    Py_ssize_t offset
    Py_ssize_t[MAX_NDIM] strides


@cython.final
cdef class Pass:
    cdef Program* program
    cdef list inputs  # the views behind the program's inputs, which they keep alive
    cdef list nodes
    cdef list storages  # of those nodes
    cdef dict ready  # stand-ins for some pending storages; may be None
    cdef View obstacle  # a pending tensor to compute first; None if the program is too large
    cdef Walk[MAX_STEPS] node_walks
    cdef int[MAX_STEPS] node_values

    cdef bint add_output(self, View view, bint is_stored) except -1
    cdef int value_of(self, View view, const Walk* walk) except -2
    cdef int add_input(self, View view, const Walk* walk) except -2
    cdef int add_node(self, View view, Node node, const Walk* walk) except -2
    cdef int add_step(self, Node node, const int* args) noexcept
    cdef int record(self, str ending) except -1


cdef Pass new_pass(Program* program, View model, int n_outputs)
