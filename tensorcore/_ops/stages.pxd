cimport cython

from tensorcore._core.program cimport Program
from tensorcore._ops.graph cimport Node
from tensorcore._ops.passes cimport Pass


# A pass that fills pending storages.
@cython.final
cdef class Stage:
    cdef Program program
    cdef Pass plan
    cdef bint is_complete  # or else `plan` tells what stands in the way
    cdef list targets
    cdef list outputs  # the whole of each target
    cdef list memories
    cdef Node reducing  # None for element-wise targets

    cdef int bind_outputs(self, bint is_temporary) except -1
    cdef int record(self, str ending) except -1
    cdef int deliver(self) except -1


cdef Stage new_stage(list targets, dict ready)
cdef bint compute_in_stages(list wanted) except -1
