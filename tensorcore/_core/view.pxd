cimport cython

from tensorcore._core.device cimport HOST
from tensorcore._core.dtypes cimport DType, itemsize_of
from tensorcore._core.layout cimport Layout
from tensorcore._core.storage cimport Storage

cdef enum Access:
    READ
    WRITE
    SHARE  # for a pointer that outlives the call, and is writable if the view is


# The fields of a Tensor, for the layers that may not know that class.
#
# The layout stays inside the storage, and the first element is aligned for the dtype. A writable
# view never reaches an element twice. Below tensorcore._tensor a view never changes, so a
# reference to it keeps its memory alive while a kernel runs without the GIL.
@cython.no_gc
cdef class View:
    cdef Storage storage
    cdef Layout layout
    cdef DType dtype
    cdef bint read_only
    cdef bint is_scalar  # stands where NumPy would return a scalar
    cdef bint is_dynamic  # may change: only a snapshot of it goes to the layers below
    cdef bint owns_data  # was made together with its storage
    cdef double[2] value  # a host scalar's element; its storage is INLINE
    cdef object __weakref__


cdef Storage INLINE
# While anything is fused, `settle` computes what an access depends on, or would disturb.
cdef bint is_fusing
cdef int (*settle)(View view, Access access) except -1

cdef int register_classes(type writable, type read_only, tuple scalar_by_dtype) except -1
cdef View new_view(Storage storage, Layout layout, DType dtype, bint read_only)
cdef View new_scalar(Storage storage, DType dtype)
cdef int refuse_write(str name, View view) except -1


cdef inline char* address_of(View view) noexcept nogil:
    """Where the first element is. To touch it, use acquire()."""
    if view.storage is INLINE:
        return <char*>view.value
    return view.storage.data + view.layout.offset * itemsize_of(view.dtype)


cdef inline char* acquire(str name, View view, Access access) except? NULL:
    """The address of the first element, for operation `name`. Every read and write starts here."""
    if access == WRITE and view.read_only:
        refuse_write(name, view)
    if is_fusing:
        settle(view, access)
    return address_of(view)


cdef inline bint on_host(View view) noexcept nogil:
    return view.storage.device is HOST
