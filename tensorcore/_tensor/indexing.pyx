"""x[key], and assignment to it."""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongAndOverflow
from libc.string cimport memcpy

from tensorcore._core.backend cimport ADD, REPLACE, Landing
from tensorcore._core.dtypes cimport (
    BOOL,
    INT64,
    NO_DTYPE,
    dtype_name,
    is_integer,
    itemsize_of,
    promote,
)
from tensorcore._core.layout cimport Layout
from tensorcore._core.numbers cimport python_type_of, store_number
from tensorcore._core.view cimport INLINE, WRITE, acquire, address_of, on_host
from tensorcore._ops.copying cimport assign, convert, read_number, read_scalar
from tensorcore._ops.float_errors cimport errors_matter
from tensorcore._ops.gathering cimport take_few
from tensorcore._ops.index_keys cimport read_key, write_key
from tensorcore._ops.scattering cimport put_few
from tensorcore._ops.views cimport with_layout
from tensorcore._tensor.importing cimport as_view, as_view_beside, stable

import reprlib

cnp.import_array()

cdef object numpy_bool = cnp.PyArray_TypeObjectFromType(cnp.NPY_BOOL)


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
    if type(item) is bool or type(item) is numpy_bool:  # which has __index__ in NumPy 2.2
        return False
    return not cnp.PyArray_Check(item) and hasattr(item, "__index__")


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


cdef object index_operand(View x, object item):
    """An item of a key that is not basic, as the planner takes it."""
    cdef View view
    if isinstance(item, View):
        view = stable(<View>item)
    elif isinstance(item, bytes):  # a buffer of integers, but text to NumPy
        raise IndexError(f"indexing: {reprlib.repr(item)} is not a valid index")
    else:
        try:
            view = as_view_beside("indexing", item, x, NO_DTYPE)
        except (TypeError, OverflowError):
            raise IndexError(f"indexing: {reprlib.repr(item)} is not a valid index") from None
    if view.dtype == BOOL or is_integer(view.dtype):
        return view
    if view.layout.size == 0 and not (isinstance(item, View) or cnp.PyArray_Check(item)):
        return convert("indexing", view, INT64, "C")  # an empty list
    raise IndexError(
        f"indexing: indices must be integers or booleans, not {dtype_name(view.dtype)}"
    )


cdef tuple advanced_key(View x, object key):
    return tuple([
        index_operand(x, item) if not is_basic_item(item)
        else read_number(item) if isinstance(item, View)
        else item
        for item in (key if isinstance(key, tuple) else (key,))
    ])


cdef View get_advanced(View x, object key):
    cdef View indices, picked
    if isinstance(key, tuple):
        picked = read_key("indexing", x, advanced_key(x, key))
        if picked.is_scalar and has_ellipsis(key):
            return convert("indexing", picked, x.dtype, "C")
        return picked
    indices = index_operand(x, key)
    picked = take_few(x, indices)
    return read_key("indexing", x, (indices,)) if picked is None else picked


cdef int set_advanced(str name, View x, object key, View values, Landing landing) except -1:
    if isinstance(key, tuple) or is_basic_item(key):
        return write_key(name, x, advanced_key(x, key), values, landing)
    cdef View indices = index_operand(x, key)
    return put_few(x, indices, values, landing) or write_key(name, x, (indices,), values, landing)


cdef object get_item(View x, object key):
    cdef Py_ssize_t offset
    if find_element(x.layout, key, &offset):
        return read_scalar(x, offset)
    if not is_basic(key):
        if isinstance(key, tuple) and type(key) is not tuple:
            return get_item(x, tuple(key))
        return get_advanced(x, key)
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
        return set_advanced("assignment", x, key, source, REPLACE)
    cdef View target = x if key is Ellipsis else with_layout(x, x.layout.select(key))
    return assign("assignment", target, source)


def add_at(x, key, values, /):
    """x[key] += values, once for each time that an element is selected."""
    if not isinstance(x, View):
        return NotImplemented
    cdef View target = as_view("add.at", x)
    cdef bint is_weak = python_type_of(values) != NO_DTYPE and not is_integer(target.dtype)
    is_weak = is_weak and promote(target.dtype, python_type_of(values)) == target.dtype
    cdef View source = as_view_beside(
        "add.at", values, target, target.dtype if is_weak else NO_DTYPE
    )
    acquire("add.at", target, WRITE)
    if on_host(target) and not (is_integer(target.dtype) and is_integer(source.dtype)):
        # NumPy rounds each sum rather than the values, and can report an overflow.
        if promote(target.dtype, source.dtype) != target.dtype or errors_matter():
            return NotImplemented
    set_advanced("add.at", target, key, source, ADD)
