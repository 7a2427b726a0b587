"""Storage seen through a layout and a dtype."""

cimport cython
from cpython.object cimport PyTypeObject
from cpython.tuple cimport PyTuple_GET_ITEM

from tensorcore._core.dtypes cimport FLOAT64, N_DTYPES
from tensorcore._core.layout cimport SCALAR_LAYOUT
from tensorcore._core.recycling cimport recycle, uninitialized
from tensorcore._core.storage cimport new_storage

from tensorcore._core.errors import ReadOnlyError

cdef extern from *:
    """
    #define TC_SET_REFERENCES(view, its_storage, its_layout) \\
        (Py_INCREF(view->storage = its_storage), Py_INCREF(view->layout = its_layout), \\
         view->__weakref__ = NULL)
    """
    void set_references "TC_SET_REFERENCES"(View view, Storage storage, Layout layout)

INLINE = new_storage(HOST, NULL, 0)

cdef type writable_class = View, read_only_class = View
cdef tuple scalar_classes = (View,) * N_DTYPES


@cython.no_gc
cdef class View:
    """The base class of Tensor."""

    def __cinit__(self):
        # An object that comes from __new__ alone is a valid, immutable 0.0.
        self.storage = INLINE
        self.layout = SCALAR_LAYOUT
        self.dtype = FLOAT64
        self.read_only = self.is_scalar = True


recycle(View)


cdef int register_classes(type writable, type read_only, tuple scalar_by_dtype) except -1:
    """Name the subclasses that results are made of, so that no wrapping is needed.

    They must have no fields or C methods of their own.
    """
    global writable_class, read_only_class, scalar_classes
    writable_class, read_only_class, scalar_classes = writable, read_only, scalar_by_dtype
    return 0


cdef inline View instantiate(PyTypeObject* cls, Storage storage, Layout layout, DType dtype):
    cdef View view = <View>uninitialized(cls)
    set_references(view, storage, layout)
    view.dtype, view.is_dynamic = dtype, False
    return view


cdef View new_view(Storage storage, Layout layout, DType dtype, bint read_only):
    """The caller vouches for the invariants in view.pxd. `storage` is never INLINE."""
    cdef View view = instantiate(
        <PyTypeObject*>read_only_class if read_only else <PyTypeObject*>writable_class,
        storage,
        layout,
        dtype,
    )
    view.read_only, view.is_scalar, view.owns_data = read_only, False, False
    return view


cdef View new_scalar(Storage storage, DType dtype):
    """A scalar on INLINE, or on device memory of its own, for its maker to fill at address_of()."""
    cdef View view = instantiate(
        <PyTypeObject*>PyTuple_GET_ITEM(scalar_classes, dtype), storage, SCALAR_LAYOUT, dtype
    )
    view.read_only = view.is_scalar = view.owns_data = True
    return view


cdef int refuse_write(str name, View view) except -1:
    if view.is_scalar:
        raise ReadOnlyError(f"{name}: a Scalar is immutable; tc.asarray(s) gives a writable copy")
    raise ReadOnlyError(
        f"{name}: the tensor of shape {view.layout.shape_tuple()} is read-only; "
        "copy() gives a writable one"
    )
