"""DLPack 1.x, and its unversioned forerunner, in both directions."""

from cpython.exc cimport PyErr_Fetch, PyErr_Restore
from cpython.object cimport PyObject
from cpython.pycapsule cimport (
    PyCapsule_GetPointer,
    PyCapsule_IsValid,
    PyCapsule_New,
    PyCapsule_SetName,
)
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc

from tensorcore._core.backend cimport Backend, backend_of, find_backend
from tensorcore._core.dtypes cimport UINT8, DType, itemsize_of, real_part
from tensorcore._core.layout cimport Layout, blank_layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM, mul_overflows
from tensorcore._core.storage cimport borrowed_storage
from tensorcore._core.view cimport SHARE, acquire, new_view, on_host
from tensorcore._ops.copying cimport convert, to_backend
from tensorcore._ops.results cimport new_tensor

from tensorcore._core.dtype_table import DTYPES
from tensorcore._core.errors import UnsupportedDataError

cdef extern from "Python.h":
    bint Py_IsInitialized() nogil

cdef enum:
    CPU = 1
    CUDA = 2
    CUDA_HOST = 3  # pinned memory
    IS_READ_ONLY = 1
    IS_COPIED = 2


cdef struct DLTensor:
    void* data
    int32_t device_type
    int32_t device_id
    int32_t ndim
    uint8_t code
    uint8_t bits
    uint16_t lanes
    int64_t* shape
    int64_t* strides  # in elements; NULL for C order
    uint64_t byte_offset


cdef struct Unversioned:
    DLTensor tensor
    void* context
    void (*deleter)(Unversioned*) noexcept nogil


cdef struct Versioned:
    uint32_t major
    uint32_t minor
    void* context
    void (*deleter)(Versioned*) noexcept nogil
    uint64_t flags
    DLTensor tensor


# One allocation for all that a consumer reads. Only one of the two headers is handed out.
cdef struct Export:
    Versioned versioned
    Unversioned unversioned
    PyObject* view
    int64_t[MAX_NDIM] shape
    int64_t[MAX_NDIM] strides


cdef list CODES = [
    4 if info.name == "bfloat16" else {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}[info.kind]
    for info in DTYPES
]
cdef dict DTYPE_OF = {(CODES[info.code], 8 * info.itemsize, 1): info.code for info in DTYPES}


cdef void free_export(Export* export) noexcept nogil:
    """A consumer may call its deleter on any thread, even after Python has ended."""
    if Py_IsInitialized():
        with gil:
            Py_XDECREF(export.view)
    free(export)


cdef void delete_versioned(Versioned* managed) noexcept nogil:
    free_export(<Export*>managed.context)


cdef void delete_unversioned(Unversioned* managed) noexcept nogil:
    free_export(<Export*>managed.context)


cdef void drop_capsule(object capsule) noexcept:
    """Call the deleter, unless a consumer has taken that over by renaming the capsule."""
    cdef Versioned* versioned
    cdef Unversioned* unversioned
    cdef (PyObject*)[3] pending  # an exception on its way, which the deleter must not meet
    PyErr_Fetch(&pending[0], &pending[1], &pending[2])
    if PyCapsule_IsValid(capsule, "dltensor_versioned"):
        versioned = <Versioned*>PyCapsule_GetPointer(capsule, "dltensor_versioned")
        if versioned.deleter:
            versioned.deleter(versioned)
    elif PyCapsule_IsValid(capsule, "dltensor"):
        unversioned = <Unversioned*>PyCapsule_GetPointer(capsule, "dltensor")
        if unversioned.deleter:
            unversioned.deleter(unversioned)
    PyErr_Restore(pending[0], pending[1], pending[2])


cdef tuple dlpack_device(View x):
    return (<int>CPU, 0) if on_host(x) else (<int>CUDA, x.storage.device.index)


cdef Backend backend_at(str name, int device_type, int device_id):
    if device_type == CPU or device_type == CUDA_HOST:
        return find_backend(None)
    if device_type == CUDA:
        return find_backend(f"cuda:{device_id}")
    raise BufferError(f"{name}: DLPack device type {device_type} is neither the host nor CUDA")


cdef bint runs_backwards(Layout layout) noexcept:
    return layout.low < layout.offset


cdef object new_capsule(View x, bint versioned, uint64_t flags):
    cdef Layout layout = x.layout
    cdef char* data = acquire("__dlpack__", x, SHARE)
    cdef int device_type, device_id
    device_type, device_id = dlpack_device(x)
    if layout.is_c_contiguous:  # gives ordinary strides to axes where they mean nothing
        layout = dense_layout(layout.ndim, layout.shape)
    cdef Export* export = <Export*>malloc(sizeof(Export))
    if export == NULL:
        raise MemoryError()
    for axis in range(layout.ndim):
        export.shape[axis], export.strides[axis] = layout.shape[axis], layout.strides[axis]
        if layout.shape[axis] == 1 and layout.strides[axis] < 0:
            export.strides[axis] = 1
    cdef DLTensor tensor = DLTensor(
        data, device_type, device_id, layout.ndim, CODES[x.dtype], 8 * itemsize_of(x.dtype), 1,
        &export.shape[0], &export.strides[0], 0,
    )
    Py_INCREF(x)
    export.view = <PyObject*>x
    export.versioned = Versioned(1, 0, export, delete_versioned, flags, tensor)
    export.unversioned = Unversioned(tensor, export, delete_unversioned)
    if versioned:
        return PyCapsule_New(&export.versioned, "dltensor_versioned", drop_capsule)
    return PyCapsule_New(&export.unversioned, "dltensor", drop_capsule)


cdef object export_dlpack(View x, object stream, object max_version, object dl_device, object copy):
    cdef bint versioned = max_version is not None and max_version[0] >= 1
    cdef bint must_share = copy is not None and not copy
    cdef uint64_t flags = IS_READ_ONLY if x.read_only else 0
    cdef Backend backend = backend_of(x)
    if dl_device is not None:
        backend = backend_at("__dlpack__", dl_device[0], dl_device[1])
        if dl_device[0] == CUDA_HOST:
            raise BufferError("__dlpack__: cannot export to pinned memory")
    if backend is not backend_of(x):
        if must_share:
            raise BufferError(f"__dlpack__: reaching device {dl_device} needs a copy")
        x, flags = to_backend(x, backend), IS_COPIED
    elif copy:
        x, flags = convert("__dlpack__", x, x.dtype, "K"), IS_COPIED
    elif must_share and x.read_only and not versioned:
        raise BufferError("__dlpack__: a consumer older than DLPack 1.0 cannot be told read-only")
    elif not must_share and (runs_backwards(x.layout) or (x.read_only and not versioned)):
        # Negative strides abort PyTorch. Writes to the copy would be lost, hence the flag.
        x, flags = convert("__dlpack__", x, x.dtype, "K"), IS_COPIED | IS_READ_ONLY
    if not on_host(x):
        backend_of(x).lend(x, stream)
    elif stream is not None and stream != -1:
        raise ValueError(f"__dlpack__: a tensor on the cpu has no stream, got {stream!r}")
    return new_capsule(x, versioned, flags)


cdef Layout layout_of(str name, const DLTensor* tensor):
    """With its lowest element at offset 0."""
    if not 0 <= tensor.ndim <= MAX_NDIM or (tensor.ndim and tensor.shape == NULL):
        raise ValueError(
            f"{name}: DLPack tensor with {tensor.ndim} axes; the limit is {<int>MAX_NDIM}"
        )
    for axis in range(tensor.ndim):
        if tensor.shape[axis] < 0:
            raise ValueError(f"{name}: DLPack tensor with an axis of length {tensor.shape[axis]}")
    cdef Layout layout = dense_layout(tensor.ndim, <Py_ssize_t*>tensor.shape)
    if tensor.strides:
        for axis in range(tensor.ndim):
            layout.strides[axis] = tensor.strides[axis]
        layout.offset = -layout.seal().low
    return layout.seal()


cdef View aligned_copy(str name, View x):
    """Copy misaligned elements byte by byte."""
    cdef Py_ssize_t itemsize = itemsize_of(x.dtype)
    cdef int ndim = x.layout.ndim
    cdef Layout in_bytes = blank_layout(ndim + 1)
    for axis in range(ndim):
        in_bytes.shape[axis] = x.layout.shape[axis]
        in_bytes.strides[axis] = x.layout.strides[axis] * itemsize
    in_bytes.shape[ndim], in_bytes.strides[ndim] = itemsize, 1
    in_bytes.offset = x.layout.offset * itemsize
    cdef View copy = convert(name, new_view(x.storage, in_bytes.seal(), UINT8, True), UINT8, "C")
    copy.layout, copy.dtype = dense_layout(ndim, x.layout.shape), x.dtype
    return copy


cdef View consume(str name, object capsule, bint may_copy):
    cdef Versioned* versioned
    cdef DLTensor* tensor
    cdef uint64_t flags = 0
    cdef Py_ssize_t nbytes
    cdef const char* label = "dltensor"
    cdef const char* used_label = "used_dltensor"
    if PyCapsule_IsValid(capsule, "dltensor_versioned"):
        label, used_label = "dltensor_versioned", "used_dltensor_versioned"
        versioned = <Versioned*>PyCapsule_GetPointer(capsule, label)
        if versioned.major != 1:
            raise BufferError(f"{name}: DLPack version {versioned.major} is not supported")
        tensor, flags = &versioned.tensor, versioned.flags
    elif PyCapsule_IsValid(capsule, label):
        tensor = &(<Unversioned*>PyCapsule_GetPointer(capsule, label)).tensor
    else:
        raise ValueError(f"{name}: __dlpack__ gave {capsule!r}, which is no unused DLPack capsule")
    kind = (tensor.code, tensor.bits, tensor.lanes)
    if kind not in DTYPE_OF:
        raise UnsupportedDataError(f"{name}: no dtype for DLPack's (code, bits, lanes) = {kind}")
    cdef DType dtype = DTYPE_OF[kind]
    cdef Backend backend = backend_at(name, tensor.device_type, tensor.device_id)
    cdef Layout layout = layout_of(name, tensor)
    cdef char* first = <char*>tensor.data + tensor.byte_offset
    if layout.size == 0:
        return new_tensor(backend, dense_layout(layout.ndim, layout.shape), dtype)
    if mul_overflows(layout.size, itemsize_of(dtype), &nbytes):
        raise ValueError(f"{name}: DLPack tensor of shape {layout.shape_tuple()} is too large")
    if tensor.data == NULL or mul_overflows(layout.high, itemsize_of(dtype), &nbytes):
        raise ValueError(f"{name}: DLPack tensor with no memory for {layout!r}")

    # A capsule of our own, which nobody else can rename, now calls the producer's deleter.
    owner = PyCapsule_New(PyCapsule_GetPointer(capsule, label), label, drop_capsule)
    PyCapsule_SetName(capsule, used_label)
    cdef View x = new_view(
        borrowed_storage(backend.device, first - layout.offset * itemsize_of(dtype), nbytes, owner),
        layout,
        dtype,
        flags & IS_READ_ONLY or layout.may_repeat_elements(),
    )
    if <size_t>first % itemsize_of(real_part(dtype)) == 0:
        return x
    if not may_copy:
        raise ValueError(f"{name}: the memory is misaligned, so copy=False cannot be met")
    return aligned_copy(name, x)


cdef View import_dlpack(str name, object producer, bint may_copy):
    cdef dict options = {}
    place = producer.__dlpack_device__() if hasattr(producer, "__dlpack_device__") else (CPU, 0)
    if place[0] == CUDA:  # the producer makes our stream wait for its own
        options["stream"] = backend_at(name, CUDA, place[1]).stream_number()
    try:
        capsule = producer.__dlpack__(
            max_version=(1, 0), copy=None if may_copy else False, **options
        )
    except TypeError:  # the protocol's sign of a producer older than 1.0
        capsule = producer.__dlpack__(**options)
    return consume(name, capsule, may_copy)
