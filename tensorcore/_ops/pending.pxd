from tensorcore._core.backend cimport Backend
from tensorcore._core.dtypes cimport DType
from tensorcore._core.layout cimport Layout
from tensorcore._core.ops cimport Loop
from tensorcore._core.view cimport View
from tensorcore._ops.graph cimport Node

# Elements on the host. Fewer stay in the cache, and take less time than deferring them does.
cdef Py_ssize_t smallest_deferred

cdef View defer(Backend backend, const Loop* loop, Layout layout, tuple inputs)
cdef Node start_reduction(View x, Layout layout, DType dtype)
cdef View defer_node(Node node, Backend backend, tuple inputs)
cdef bint write_fused(str name, const Loop* loop, View out, tuple inputs) except -1
