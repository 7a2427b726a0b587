from tensorcore._core.backend cimport IndexedAxis, Landing
from tensorcore._core.view cimport View


# Unlike the verbs, these also broadcast the other views to the shape of `out` or `target`.
cdef int run_gather(View out, View source, View indices, IndexedAxis axis) except -1
cdef int run_scatter(
    View target, View values, View indices, IndexedAxis axis, Landing landing
) except -1

# For few indices into a 1-D tensor, where planning would take longer than the work. The indices
# are C-contiguous int64, and the other side has one element for each, or one for all, without
# gaps. False if an index is out of range; nothing is scattered then.
cdef bint gather_few(View out, View x, View indices) except -1
cdef bint scatter_few(View x, View values, View indices, Landing landing) except -1
