from tensorcore._core.backend cimport Lanes
from tensorcore._core.program cimport ReductionKind
from tensorcore._core.view cimport View
from tensorcore._cuda.context cimport Queue


cdef int run_scan(Queue queue, View out, View source, Lanes lanes, ReductionKind kind) except -1
