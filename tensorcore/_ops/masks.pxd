from tensorcore._core.view cimport View


cdef View as_mask(str name, View x)
cdef View true_positions(str name, View mask)
cdef tuple true_coordinates(str name, View mask)
cdef View chosen_elements(str name, View x, View mask)
cdef int fill_where(str name, View x, View mask, View value) except -1
cdef View repeat_each(str name, View x, View counts, int axis)
