from tensorcore._core.backend cimport Backend
from tensorcore._core.dtypes cimport DType
from tensorcore._core.layout cimport Layout
from tensorcore._core.ops cimport Loop
from tensorcore._core.view cimport View
from tensorcore._ops.graph cimport Node

cdef enum:
    SMALLEST_DEFERRED = 4096  # elements; fewer stay in the cache and are quicker to compute at once

cdef View defer(Backend backend, const Loop* loop, Layout layout, tuple inputs)
cdef Node start_reduction(View x, Layout layout, DType dtype)
cdef View defer_node(Node node, Backend backend, tuple inputs)
cdef bint write_fused(str name, const Loop* loop, View out, tuple inputs) except -1
