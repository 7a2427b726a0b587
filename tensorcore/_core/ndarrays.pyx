"""Between views and NumPy arrays on the same memory."""

cimport numpy as cnp
from cpython.object cimport PyTypeObject
from cpython.ref cimport Py_INCREF

from tensorcore._core.device cimport HOST
from tensorcore._core.dtypes cimport (
    NO_DTYPE,
    DType,
    itemsize_of,
    match_dtype,
    numpy_dtype_of,
    real_part,
)
from tensorcore._core.layout cimport Layout, blank_layout
from tensorcore._core.limits cimport MAX_NDIM, mul_overflows
from tensorcore._core.storage cimport borrowed_storage
from tensorcore._core.view cimport READ, acquire, new_view, on_host

cdef extern from "numpy/arrayobject.h":
    PyTypeObject PyArray_Type
    object PyArray_NewFromDescr(
        PyTypeObject* cls, cnp.dtype stolen, int ndim, Py_ssize_t* shape, Py_ssize_t* strides,
        void* data, int flags, void* parent,
    )

cdef extern from *:
    int trailing_zeros "__builtin_ctzl"(size_t value)

cnp.import_array()


cdef int require_host(str name, View view) except -1:
    if not on_host(view):
        raise TypeError(
            f"{name}: the tensor is on {view.storage.device}, which the host cannot address; "
            "use to_device(\"cpu\") first"
        )
    return 0


cdef object as_ndarray(str name, View view, Access access):
    """An array on the view's memory, writable if the view is and the access is not READ."""
    cdef Py_ssize_t[MAX_NDIM] strides
    cdef Layout layout = view.layout
    require_host(name, view)
    cdef char* data = acquire(name, view, access)
    for axis in range(layout.ndim):
        mul_overflows(layout.strides[axis], itemsize_of(view.dtype), &strides[axis])
    cdef cnp.dtype dtype = numpy_dtype_of(view.dtype)
    Py_INCREF(dtype)
    array = PyArray_NewFromDescr(
        &PyArray_Type, dtype, layout.ndim, layout.shape, strides, data,
        cnp.NPY_ARRAY_WRITEABLE if access != READ and not view.read_only else 0, NULL,
    )
    # NumPy lets the flag be set again only if the base exports a writable buffer.
    cnp.set_array_base(array, view)
    return array


cdef View view_of_ndarray(object array):
    """A view that keeps the array alive, or None if no layout and dtype describe its memory."""
    cdef cnp.ndarray source = <cnp.ndarray>array
    cdef DType dtype = match_dtype(source.descr)
    cdef int ndim = cnp.PyArray_NDIM(source)
    if dtype == NO_DTYPE or ndim > MAX_NDIM or not cnp.PyArray_ISNOTSWAPPED(source):
        return None
    cdef char* first = cnp.PyArray_BYTES(source)
    cdef Py_ssize_t itemsize = itemsize_of(dtype), stride, nbytes
    cdef Layout layout = blank_layout(ndim)
    cdef bint misfits = <size_t>first & (itemsize_of(real_part(dtype)) - 1)
    for axis in range(ndim):
        layout.shape[axis], stride = cnp.PyArray_DIM(source, axis), cnp.PyArray_STRIDE(source, axis)
        layout.strides[axis] = stride >> trailing_zeros(itemsize)
        if layout.shape[axis] > 1:
            misfits |= stride & (itemsize - 1)
            layout.offset -= min(layout.strides[axis], 0) * (layout.shape[axis] - 1)
    layout.seal()
    if (misfits and layout.size) or mul_overflows(layout.high - layout.low, itemsize, &nbytes):
        return None
    return new_view(
        borrowed_storage(HOST, first - layout.offset * itemsize, nbytes, array),
        layout,
        dtype,
        not cnp.PyArray_ISWRITEABLE(source) or layout.may_repeat_elements(),
    )
