from tensorcore._core.backend cimport IndexedAxis, Landing
from tensorcore._core.view cimport View


# Unlike the verbs, these also broadcast the other views to the shape of `out` or `target`.
cdef int run_gather(View out, View source, View indices, IndexedAxis axis) except -1
cdef int run_scatter(
    View target, View values, View indices, IndexedAxis axis, Landing landing
) except -1
