"""x[key], and assignment to it."""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongAndOverflow
from libc.string cimport memcpy

from tensorcore._core.dtypes cimport INT64, NO_DTYPE, is_integer, itemsize_of
from tensorcore._core.layout cimport Layout
from tensorcore._core.ndarrays cimport as_ndarray
from tensorcore._core.numbers cimport python_type_of, store_number
from tensorcore._core.view cimport INLINE, READ, WRITE, acquire, address_of, on_host
from tensorcore._ops.copying cimport assign, read_scalar
from tensorcore._ops.views cimport with_layout
from tensorcore._tensor.importing cimport as_view, as_view_beside

cnp.import_array()


cdef inline bint step_along(Layout layout, int axis, object item, Py_ssize_t* offset) noexcept:
    cdef int overflow = 0
    cdef Py_ssize_t position
    if type(item) is int:
        position = PyLong_AsLongAndOverflow(item, &overflow)
    elif isinstance(item, View) and (<View>item).storage is INLINE and (<View>item).dtype == INT64:
        position = (<Py_ssize_t*>address_of(<View>item))[0]
    else:
        return False
    position += layout.shape[axis] if position < 0 else 0
    offset[0] += position * layout.strides[axis]
    return not overflow and 0 <= position < layout.shape[axis]


@cython.boundscheck(False)
@cython.wraparound(False)
cdef inline bint find_element(Layout layout, object key, Py_ssize_t* offset) noexcept:
    """The short way for one valid integer per axis. The offset counts from the first element."""
    offset[0] = 0
    if type(key) is not tuple:
        return layout.ndim == 1 and step_along(layout, 0, key, offset)
    if len(<tuple>key) != layout.ndim:
        return False
    for axis in range(layout.ndim):
        if not step_along(layout, axis, (<tuple>key)[axis], offset):
            return False
    return True


cdef inline bint is_basic_item(object item) except -1:
    if type(item) is slice or type(item) is int or item is None or item is Ellipsis:
        return True
    if isinstance(item, View):
        return (<View>item).is_scalar and is_integer((<View>item).dtype)
    return type(item) is not bool and not cnp.PyArray_Check(item) and hasattr(item, "__index__")


cdef inline bint is_basic(object key) except -1:
    if type(key) is not tuple:
        return is_basic_item(key)
    for item in <tuple>key:
        if not is_basic_item(item):
            return False
    return True


cdef bint has_ellipsis(object key) noexcept:
    if type(key) is tuple:
        for item in <tuple>key:
            if item is Ellipsis:
                return True
    return key is Ellipsis


cdef object get_item(View x, object key):
    cdef Py_ssize_t offset
    if find_element(x.layout, key, &offset):
        return read_scalar(x, offset)
    if not is_basic(key):
        return as_view("indexing", as_ndarray("indexing", x, READ)[key])
    cdef Layout layout = x.layout.select(key)
    if layout.ndim == 0 and not has_ellipsis(key):
        return read_scalar(x, layout.offset - x.layout.offset)
    return with_layout(x, layout)


cdef View as_source(str name, object value, View target):
    """What is assigned to `target`: Python's numbers and lists take its dtype."""
    return as_view_beside(name, value, target, target.dtype)


cdef int set_item(View x, object key, object value) except -1:
    cdef char* first = acquire("assignment", x, WRITE)
    cdef Py_ssize_t offset, itemsize = itemsize_of(x.dtype)
    if on_host(x) and find_element(x.layout, key, &offset):
        if python_type_of(value) != NO_DTYPE:
            return store_number("assignment", first + offset * itemsize, x.dtype, value)
        if (
            isinstance(value, View)
            and (<View>value).storage is INLINE
            and (<View>value).dtype == x.dtype
        ):
            memcpy(first + offset * itemsize, address_of(<View>value), itemsize)
            return 0
    cdef View source = as_source("assignment", value, x)
    if not is_basic(key):
        as_ndarray("assignment", x, WRITE)[key] = as_ndarray("assignment", source, READ)
        return 0
    cdef View target = x if key is Ellipsis else with_layout(x, x.layout.select(key))
    return assign("assignment", target, source)
