"""Makes views of what users pass: arrays, buffers, DLPack producers, numbers and lists."""

cimport numpy as cnp
from cpython.buffer cimport PyObject_CheckBuffer
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.string cimport memcpy

from tensorcore._core.backend cimport backend_of
from tensorcore._core.dtypes cimport (
    BOOL,
    FLOAT64,
    INT64,
    UINT64,
    WEAK_INT,
    is_integer,
    match_dtype,
    numpy_dtype_of,
    promote,
)
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.ndarrays cimport view_of_ndarray
from tensorcore._core.numbers cimport compare_to_range
from tensorcore._core.view cimport INLINE, address_of, new_scalar, new_view, on_host
from tensorcore._ops.copying cimport read_scalar, to_backend
from tensorcore._ops.results cimport scalar_of
from tensorcore._tensor.cuda_interface cimport import_interface
from tensorcore._tensor.dlpack cimport import_dlpack
from tensorcore._tensor.nested cimport from_nested

import reprlib

import numpy as np

from tensorcore._core.errors import UnsupportedDataError

cdef extern from "numpy/arrayscalars.h":
    """
    #define TC_VALUE_OF(scalar) (&PyArrayScalar_VAL(scalar, Double))  // an int64's lies there too
    """
    void* value_of "TC_VALUE_OF"(object scalar)

cnp.import_array()

cdef type memmap = np.memmap, float64 = np.float64, int64 = np.int64


cdef View snapshot(View x):
    return new_view(x.storage, x.layout, x.dtype, x.read_only)


cdef View import_array(str name, cnp.ndarray array, object given, bint may_copy):
    cdef View view = view_of_ndarray(array)
    if view is not None:
        return view
    cdef DType dtype = match_dtype(array.descr)
    if dtype == NO_DTYPE:
        shown = "an array" if given is array else f"{type(given).__name__} {reprlib.repr(given)}"
        raise UnsupportedDataError(
            f"{name}: got {shown} of dtype {array.descr}, "
            "but tensors hold booleans and numbers only"
        )
    if array.ndim > MAX_NDIM:
        raise ValueError(f"{name}: a tensor has at most {<int>MAX_NDIM} axes, not {array.ndim}")
    if not may_copy:
        raise ValueError(
            f"{name}: memory of dtype {array.descr.str} with strides {(<object>array).strides} is "
            "byte-swapped or misaligned, so copy=False cannot be met"
        )
    view = view_of_ndarray(np.array(array, dtype=numpy_dtype_of(dtype)))
    view.owns_data = True
    return view


cdef inline bint is_everyday_scalar(object data) noexcept:
    """NumPy takes longer to look up a scalar's dtype than we take to compute with it."""
    return type(data) is float64 or type(data) is int64


cdef inline View import_everyday_scalar(object scalar):
    cdef View view = new_scalar(INLINE, FLOAT64 if type(scalar) is float64 else INT64)
    memcpy(address_of(view), value_of(scalar), 8)
    return view


cdef View import_numpy_scalar(str name, object scalar):
    cdef DType dtype = match_dtype(cnp.PyArray_DescrFromScalar(scalar))
    if dtype == NO_DTYPE or not isinstance(scalar, cnp.number):
        return read_scalar(import_array(name, np.asarray(scalar), scalar, True), 0)
    cdef View view = new_scalar(INLINE, dtype)
    cnp.PyArray_ScalarAsCtype(scalar, address_of(view))
    return view


cdef View import_number(str name, object number, DType dtype):
    if dtype == NO_DTYPE:
        dtype = promote(BOOL, python_type_of(number))
        if python_type_of(number) == WEAK_INT and compare_to_range(number, INT64) > 0:
            dtype = UINT64
    return scalar_of(name, number, dtype)


cdef View import_data(str name, object data, DType dtype, bint may_copy):
    """Python's numbers and lists take `dtype`, if there is one; all else keeps its own.

    A number becomes a Scalar. Memory that had to be copied is marked by `owns_data`.
    """
    cdef View view
    if cnp.PyArray_CheckExact(data):
        return import_array(name, data, data, may_copy)
    if is_everyday_scalar(data):
        return import_everyday_scalar(data)
    if isinstance(data, View):
        return stable(<View>data)
    if python_type_of(data) != NO_DTYPE:
        return import_number(name, data, dtype)
    if isinstance(data, cnp.generic):
        return import_numpy_scalar(name, data)
    if type(data) is list or type(data) is tuple:
        view = from_nested(name, data, dtype) if may_copy else None
        if view is not None:
            return view
    elif cnp.PyArray_Check(data):
        if type(data) is not memmap and isinstance(data, np.ma.MaskedArray):
            raise UnsupportedDataError(f"{name}: got a masked array; use its filled() values")
    elif PyObject_CheckBuffer(data):
        # The memoryview holds the export open, so that the owner can neither close nor resize.
        return import_array(name, np.asarray(memoryview(data)), data, may_copy)
    elif hasattr(type(data), "__dlpack__"):
        return import_dlpack(name, data, may_copy)
    elif (interface := getattr(data, "__cuda_array_interface__", None)) is not None:
        return import_interface(name, data, interface)
    try:
        array = np.asarray(data, copy=None if may_copy else False)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if is_integer(dtype) and array.dtype.kind in "iu" and isinstance(data, (list, tuple, range)):
        array = np.asarray(data, numpy_dtype_of(dtype))  # refuses Python integers that do not fit
    view = import_array(name, array, data, may_copy)
    view.owns_data |= isinstance(data, (list, tuple, range))
    return view


cdef View as_view_beside(str name, object data, View partner, DType dtype):
    """As import_data. A list is on no device yet, so it goes to the partner's."""
    cdef View view = import_data(name, data, dtype, True)
    if partner is not None and isinstance(data, (list, tuple, range)):
        return to_backend(view, backend_of(partner))
    # NumPy turns its scalar into such an array before it compares it with a tensor.
    if partner is not None and not on_host(partner) and cnp.PyArray_IsZeroDim(data):
        return read_scalar(view, 0)
    return view


cdef tuple as_operands(str name, tuple operands):
    """Python's numbers stay as they are, to be weak in promotion; all else becomes a view."""
    cdef bint ready = True
    cdef View partner = None
    for operand in operands:
        ready &= is_operand(operand)
    if ready:
        return operands
    for operand in operands:
        if isinstance(operand, View) and not on_host(<View>operand):
            partner = <View>operand
    cdef tuple converted = PyTuple_New(len(operands))
    for position, operand in enumerate(operands):
        if partner is None and cnp.PyArray_CheckExact(operand):
            operand = import_array(name, operand, operand, True)
        elif is_everyday_scalar(operand):
            operand = import_everyday_scalar(operand)
        elif not is_operand(operand):
            operand = as_view_beside(name, operand, partner, NO_DTYPE)
        Py_INCREF(operand)
        PyTuple_SET_ITEM(converted, position, operand)
    return converted


cdef bint is_known(object data) except -1:
    """Whether operators and `np.` calls take it, rather than leave it to its own type."""
    if is_everyday_scalar(data) or python_type_of(data) != NO_DTYPE or isinstance(data, View):
        return True
    if cnp.PyArray_CheckExact(data) or type(data) is memmap:
        return match_dtype((<cnp.ndarray>data).descr) != NO_DTYPE
    if isinstance(data, cnp.generic):
        return match_dtype(cnp.PyArray_DescrFromScalar(data)) != NO_DTYPE
    return isinstance(data, (list, tuple, range, int, float, complex))
