from tensorcore._core.backend cimport Landing
from tensorcore._core.view cimport View
from tensorcore._ops.gathering cimport Selection


# Each item of a key is an integer, a slice, None, Ellipsis, or a View of integers or booleans.
# Integers that are Views count as index tensors, whatever their number of axes.
cdef Selection select(str name, View x, tuple key)
cdef View read_key(str name, View x, tuple key)
cdef int write_key(str name, View x, tuple key, View values, Landing landing) except -1
