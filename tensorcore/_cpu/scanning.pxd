from tensorcore._core.backend cimport Lanes
from tensorcore._core.program cimport ReductionKind
from tensorcore._core.view cimport View


cdef int run_scan(View out, View source, Lanes lanes, ReductionKind kind) except -1
