from tensorcore._core.backend cimport IndexedAxis, Landing
from tensorcore._core.view cimport View
from tensorcore._cuda.context cimport Queue


cdef int run_gather(Queue queue, View out, View source, View indices, IndexedAxis axis) except -1
cdef int run_scatter(
    Queue queue, View target, View values, View indices, IndexedAxis axis, Landing landing
) except -1
