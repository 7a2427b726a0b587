from tensorcore._core.backend cimport Landing
from tensorcore._core.view cimport View
from tensorcore._ops.gathering cimport Selection


cdef int scatter(str name, Selection selection, View values, Landing landing) except -1
cdef View count_bins(str name, View bins, View weights, Py_ssize_t min_length)
cdef bint put_few(View x, View indices, View values, Landing landing) except -1
