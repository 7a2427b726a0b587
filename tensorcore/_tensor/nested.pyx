"""Between tensors and nested lists of Python numbers."""

cimport numpy as cnp
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from cpython.sequence cimport PySequence_Fast_GET_ITEM, PySequence_Fast_GET_SIZE

from tensorcore._core.backend cimport find_backend
from tensorcore._core.dtypes cimport (
    BOOL,
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    N_DTYPES,
    NO_DTYPE,
    UINT8,
    is_integer,
    itemsize_of,
    match_dtype,
    promote,
)
from tensorcore._core.layout cimport Layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.numbers cimport compare_to_range, load_number, python_type_of, store_number
from tensorcore._core.view cimport READ, acquire, address_of, on_host
from tensorcore._ops.copying cimport read_number, to_host
from tensorcore._ops.results cimport new_tensor

cdef extern from "Python.h":
    ctypedef struct Py_complex:
        double real
        double imag
    ctypedef struct PyComplexObject:
        Py_complex cval

ctypedef fused Everyday:
    double
    float
    long
    int
    unsigned char

cnp.import_array()


cdef inline bint is_sequence(object data) noexcept:
    return type(data) is list or type(data) is tuple


cdef inline DType type_of_leaf(object leaf) noexcept:
    cdef DType dtype = python_type_of(leaf)
    if dtype != NO_DTYPE:
        return dtype
    if isinstance(leaf, View) and (<View>leaf).layout.ndim == 0 and on_host(<View>leaf):
        return (<View>leaf).dtype
    if isinstance(leaf, cnp.number):
        return match_dtype(cnp.PyArray_DescrFromScalar(leaf))
    return NO_DTYPE


cdef object number_in(object leaf):
    cdef double[2] value
    cdef DType dtype = type_of_leaf(leaf)
    if dtype == NO_DTYPE:
        raise RuntimeError("a list changed while it was being read")
    if isinstance(leaf, View):
        return read_number(<View>leaf)
    cnp.PyArray_ScalarAsCtype(leaf, value)
    return load_number(<char*>value, dtype)


cdef inline object wrapped(object number, DType dtype):
    """An integer that has a dtype of its own is cast, where Python's would have to fit."""
    if type(number) is not int or not is_integer(dtype) or not compare_to_range(number, dtype):
        return number
    cdef object modulus = <object>1 << 8 * itemsize_of(dtype)
    number %= modulus
    return number - modulus if compare_to_range(number, dtype) else number


cdef bint survey(object data, int ndim, const Py_ssize_t* shape, unsigned int* types) noexcept:
    """Whether the data has this shape and only leaves that we know, whose types are noted."""
    cdef DType dtype
    if not is_sequence(data) or PySequence_Fast_GET_SIZE(data) != shape[0]:
        return False
    for position in range(shape[0]):
        item = <object>PySequence_Fast_GET_ITEM(data, position)
        if ndim > 1:
            if not survey(item, ndim - 1, shape + 1, types):
                return False
        else:
            dtype = type_of_leaf(item)
            if dtype == NO_DTYPE:
                return False
            types[0] |= 1U << dtype
    return True


cdef char* fill(
    str name, char* element, DType dtype, object data, int ndim, const Py_ssize_t* shape
) except NULL:
    """Return where the next element goes. Python code has run since survey(), so check again."""
    for position in range(shape[0]):
        if not is_sequence(data) or PySequence_Fast_GET_SIZE(data) != shape[0]:
            raise RuntimeError(f"{name}: the list changed while it was being read")
        item = <object>PySequence_Fast_GET_ITEM(data, position)
        if ndim > 1:
            element = fill(name, element, dtype, item, ndim - 1, shape + 1)
            continue
        if dtype == FLOAT64 and type(item) is float:
            (<double*>element)[0] = item
        elif dtype == COMPLEX128 and type(item) is complex:
            (<Py_complex*>element)[0] = (<PyComplexObject*>item).cval
        elif dtype == COMPLEX64 and type(item) is complex:
            value = (<PyComplexObject*>item).cval
            (<float*>element)[0], (<float*>element)[1] = value.real, value.imag
        elif python_type_of(item) == NO_DTYPE:
            store_number(name, element, dtype, wrapped(number_in(item), dtype))
        else:
            store_number(name, element, dtype, item)
        element += itemsize_of(dtype)
    return element


cdef DType common_dtype(unsigned int types) except -1:
    """Inside a list, Python's numbers count as int64, float64 and complex128."""
    cdef DType common = BOOL if types else FLOAT64, dtype = 0
    while types:
        if types & 1:
            common = promote(common, dtype if dtype < N_DTYPES else promote(BOOL, dtype))
        types, dtype = types >> 1, dtype + 1
    return common


cdef View from_nested(str name, object data, DType dtype):
    """A new host tensor; or None unless `data` is a full grid of single numbers."""
    cdef Py_ssize_t[MAX_NDIM] shape
    cdef int ndim = 0
    cdef unsigned int types = 0
    first = data
    while is_sequence(first) and ndim < MAX_NDIM:
        shape[ndim] = len(first)
        first = first[0] if shape[ndim] else None
        ndim += 1
    if is_sequence(first):  # NumPy would follow a list that holds itself until memory ran out
        raise ValueError(f"{name}: lists are nested deeper than a tensor's {<int>MAX_NDIM} axes")
    if ndim == 0 or not survey(data, ndim, shape, &types):
        return None
    cdef View result = new_tensor(
        find_backend(None),
        dense_layout(ndim, shape),
        common_dtype(types) if dtype == NO_DTYPE else dtype,
    )
    try:
        fill(name, address_of(result), result.dtype, data, ndim, shape)
    except OverflowError:
        if dtype == NO_DTYPE:
            return None  # too large for int64: NumPy has rules for that
        raise
    return result


cdef list list_of(Everyday* first, Py_ssize_t stride, Py_ssize_t length):
    cdef list items = PyList_New(length)
    for position in range(length):
        item = <object>first[position * stride]
        Py_INCREF(item)
        PyList_SET_ITEM(items, position, item)
    return items


cdef object nest(const char* element, DType dtype, Layout layout, int axis):
    if axis == layout.ndim:
        return load_number(element, dtype)
    cdef Py_ssize_t stride = layout.strides[axis], length = layout.shape[axis]
    cdef bint is_last = axis + 1 == layout.ndim
    if is_last and dtype == FLOAT64:
        return list_of(<double*>element, stride, length)
    if is_last and dtype == FLOAT32:
        return list_of(<float*>element, stride, length)
    if is_last and dtype == INT64:
        return list_of(<long*>element, stride, length)
    if is_last and dtype == INT32:
        return list_of(<int*>element, stride, length)
    if is_last and dtype == UINT8:
        return list_of(<unsigned char*>element, stride, length)
    cdef list items = PyList_New(length)
    for position in range(length):
        first = element + position * stride * itemsize_of(dtype)
        item = load_number(first, dtype) if is_last else nest(first, dtype, layout, axis + 1)
        Py_INCREF(item)
        PyList_SET_ITEM(items, position, item)
    return items


cdef object to_nested(View x):
    x = to_host(x)
    return nest(acquire("tolist", x, READ), x.dtype, x.layout, 0)
