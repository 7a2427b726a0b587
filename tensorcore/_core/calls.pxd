# For calls whose arguments arrive in an array, which spares the common ones a tuple and a dict.

from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM


cdef inline tuple tuple_of(PyObject** items, Py_ssize_t count):
    cdef tuple made = PyTuple_New(count)
    cdef Py_ssize_t position
    for position in range(count):
        Py_INCREF(<object>items[position])
        PyTuple_SET_ITEM(made, position, <object>items[position])
    return made


cdef inline dict keywords_of(PyObject** values, PyObject* names):
    """`names` is a tuple, or NULL."""
    cdef dict keywords = {}
    cdef Py_ssize_t position
    for position in range(len(<tuple>names) if names else 0):
        keywords[(<tuple>names)[position]] = <object>values[position]
    return keywords
