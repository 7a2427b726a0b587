from tensorcore._core.program cimport Program
from tensorcore._core.view cimport View
from tensorcore._ops.graph cimport Session
from tensorcore._ops.passes cimport Pass

cdef int compute(list wanted) except -1
cdef int compute_held(Session session) except -1
cdef int finish(Session session) except -1
cdef Pass pass_ending_in(str name, Program* program, View x)
