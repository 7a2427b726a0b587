from libc.stdint cimport uint64_t

ctypedef uint64_t AxisSet  # bit k stands for axis k

cdef tuple as_tuple(int count, const Py_ssize_t* values)
cdef Py_ssize_t parse_length(str name, object value) except? -1
cdef int parse_integers(str name, object spec, Py_ssize_t* values) except -1
cdef int parse_shape(str name, object spec, Py_ssize_t* shape) except -1
cdef int parse_new_shape(object spec, Py_ssize_t size, Py_ssize_t* shape) except -1
cdef int parse_axis(str name, object spec, int ndim) except -1
cdef int parse_axis_list(str name, object spec, int ndim, int* axes) except -1
cdef AxisSet parse_axis_set(str name, object spec, int ndim) except? 0xffffffffffffffff
cdef int parse_permutation(str name, object spec, int ndim, int* axes) except -1
cdef Py_UCS4 parse_order(str name, object spec, Py_UCS4 default, str allowed) except 0
