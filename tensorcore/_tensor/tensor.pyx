"""The Tensor class. It unwraps its arguments and hands the work to the modules below."""

cimport cython
from cpython.object cimport PyObject, PyTypeObject

from tensorcore._core.axes cimport parse_new_shape, parse_order
from tensorcore._core.dtypes cimport (
    BOOL,
    FLOAT64,
    dtype_name,
    is_complex,
    is_integer,
    itemsize_of,
    numpy_dtype_of,
    parse_dtype,
)
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.ops cimport find_op
from tensorcore._core.view cimport INLINE, SHARE, WRITE, View, acquire, address_of, on_host
from tensorcore._ops cimport views
from tensorcore._ops.copying cimport (
    assign,
    convert,
    convert_lazily,
    convert_scalar,
    read_number,
    to_host,
)
from tensorcore._ops.elementwise cimport apply
from tensorcore._tensor.cuda_interface cimport export_interface
from tensorcore._tensor.dispatch cimport array_function, array_ufunc_method
from tensorcore._tensor.dlpack cimport dlpack_device, export_dlpack
from tensorcore._tensor.exporting cimport export_buffer, release_buffer, to_numpy, to_numpy_scalar
from tensorcore._tensor.importing cimport stable
from tensorcore._tensor.indexing cimport as_source, get_item, set_item
from tensorcore._tensor.nested cimport to_nested

import numpy as np

from tensorcore._core.errors import UnsupportedDataError
from tensorcore._tensor import arithmetic, creation, manipulation, printing, products, statistics
from tensorcore._tensor.flags import flags_for

cdef extern from "Python.h":
    ctypedef struct TypeWithDict "PyTypeObject":
        PyObject* tp_dict
    void PyType_Modified(PyTypeObject* cls)


def add_attributes(type cls not None, /, **attributes):
    """Let a layer above give methods to Tensor, which as a compiled class refuses setattr."""
    (<dict>(<TypeWithDict*>cls).tp_dict).update(attributes)
    PyType_Modified(<PyTypeObject*>cls)


cdef object only_number(str name, View x):
    if x.layout.ndim:
        raise TypeError(f"{name}: a tensor of shape {x.layout.shape_tuple()} is not a number")
    return read_number(stable(x))


cdef inline object one_argument(tuple args):
    """Methods such as reshape take `(2, 3)` and `2, 3` alike."""
    return args[0] if len(args) == 1 else args


cdef View duplicate(View x, Py_UCS4 order, bint read_only):
    if x.is_scalar:
        return convert_scalar("copy", x, x.dtype)
    cdef View copy = convert("copy", stable(x), x.dtype, order)
    if read_only:
        copy.storage.is_constant = copy.storage.allocator is None
        return views.with_layout(copy, copy.layout, True)
    return copy


def _rows(View x not None):
    for position in range(x.layout.shape[0]):
        yield get_item(x, position)


@cython.binding(False)
cdef class Tensor(Operators):
    """An n-dimensional array on the CPU or a GPU. Make one with `asarray`, `zeros` and the like."""

    def __init__(self, *args, **options):
        maker = "read_only_tensor" if type(self) is ReadOnlyTensor else "asarray"
        raise TypeError(f"{type(self).__name__} cannot be made directly: use tc.{maker}()")

    # Description

    @property
    def shape(self):
        return self.layout.shape_tuple()

    @property
    def ndim(self):
        return self.layout.ndim

    @property
    def size(self):
        return self.layout.size

    @property
    def dtype(self):
        return numpy_dtype_of(self.dtype)

    @property
    def itemsize(self):
        return itemsize_of(self.dtype)

    @property
    def nbytes(self):
        return self.layout.size * itemsize_of(self.dtype)

    @property
    def strides(self):
        """In bytes; `layout.strides` counts elements."""
        cdef object itemsize = itemsize_of(self.dtype)
        return tuple([stride * itemsize for stride in (<object>self.layout).strides])

    @property
    def flags(self):
        layout = self.layout
        return flags_for(
            layout.is_c_contiguous, layout.is_f_contiguous, not self.read_only, self.owns_data
        )

    @property
    def device(self):
        return self.storage.device

    @property
    def layout(self):
        return self.layout

    @property
    def storage(self):
        if self.storage is INLINE:
            return convert("storage", self, self.dtype, "C").storage
        return self.storage

    @property
    def data_ptr(self):
        """The address of the first element."""
        return <size_t>acquire("data_ptr", self, SHARE)

    @property
    def is_subtensor(self):
        """Whether it covers only part of its storage."""
        span = (self.layout.high - self.layout.low) * itemsize_of(self.dtype)
        return span < self.storage.nbytes or self.layout.has_padding

    @property
    def is_dynamic(self):
        return self.is_dynamic

    @property
    def is_constant(self):
        """Whether nobody at all can change its elements."""
        return self.is_scalar or self.storage.is_constant

    @property
    def needs_mapping(self):
        """Whether the host cannot address its memory."""
        return not on_host(self)

    def __repr__(self):
        return printing.tensor_repr(self, type(self).__name__)

    def __str__(self):
        return printing.tensor_str(self)

    def __format__(self, spec):
        if self.layout.ndim == 0:
            return format(self.item() if spec else to_numpy_scalar(stable(self)), spec)
        return object.__format__(self, spec)

    # Elements

    def __len__(self):
        if self.layout.ndim == 0:
            raise TypeError("len: the tensor has no axes")
        return self.layout.shape[0]

    def __iter__(self):
        if self.layout.ndim == 0:
            raise TypeError("iteration: the tensor has no axes")
        return _rows(stable(self))

    def __contains__(self, value):
        return bool(statistics.any(self == value))

    def __getitem__(self, key):
        return get_item(stable(self), key)

    def __setitem__(self, key, value):
        set_item(stable(self), key, value)

    def __delitem__(self, key):
        raise ValueError("the elements of a tensor cannot be deleted")

    def fill(self, value):
        """Set every element to one value."""
        cdef View x = stable(self)
        acquire("fill", x, WRITE)
        cdef View source = as_source("fill", value, x)
        if source.layout.ndim:
            raise ValueError(f"fill: expected one value, got shape {source.layout.shape_tuple()}")
        assign("fill", x, source)

    def item(self, *index):
        """A Python number: the only element, or the one at a flat or a full index."""
        cdef View x = stable(self)
        if not index:
            if x.layout.size != 1:
                raise ValueError(f"item: the tensor has {x.layout.size} elements, not one")
            return read_number(x)
        position = one_argument(index)
        if type(position) is not tuple and x.layout.ndim != 1:
            if not -x.layout.size <= position < x.layout.size:
                raise IndexError(
                    f"item: index {position} is out of bounds for size {x.layout.size}"
                )
            position = np.unravel_index(position % x.layout.size, x.layout.shape_tuple())
        element = get_item(x, position)
        if not (<View>element).is_scalar:
            raise ValueError(f"item: index {position} does not fit shape {x.layout.shape_tuple()}")
        return read_number(element)

    def tolist(self):
        """The elements as nested lists of Python numbers."""
        return to_nested(stable(self))

    def tobytes(self, order="C"):
        """A copy of the elements' bytes."""
        return to_numpy("tobytes", to_host(stable(self))).tobytes(order)

    def __bool__(self):
        if self.storage is INLINE and self.dtype == BOOL:
            return address_of(self)[0] != 0
        if self.layout.size != 1:
            raise ValueError(
                f"the truth of a tensor of shape {self.layout.shape_tuple()} is ambiguous: "
                "use any() or all()"
            )
        return bool(read_number(stable(self)))

    def __int__(self):
        return int(only_number("int", self))

    def __float__(self):
        return float(only_number("float", self))

    def __complex__(self):
        return complex(only_number("complex", self))

    def __index__(self):
        if self.layout.ndim:  # `array[t]` asks this first, so the message is quick to make
            raise TypeError("a tensor with axes is not an integer")
        if not is_integer(self.dtype):
            raise TypeError(f"a tensor of dtype {dtype_name(self.dtype)} is not an integer")
        return only_number("index", self)

    # Views and copies

    @property
    def T(self):
        return views.permute("T", stable(self), None)

    @property
    def mT(self):
        return views.matrix_transpose(stable(self))

    @property
    def real(self):
        return arithmetic.real(self)

    @real.setter
    def real(self, value):
        arithmetic.real(self)[...] = value

    @property
    def imag(self):
        return arithmetic.imag(self)

    @imag.setter
    def imag(self, value):
        arithmetic.imag(self)[...] = value

    def reshape(self, *shape, order=None, copy=None):
        """The same elements under another shape, in which one length may be -1."""
        cdef Py_ssize_t[MAX_NDIM] lengths
        cdef View x = stable(self)
        if not shape:
            raise TypeError("reshape: expected a shape")
        cdef int ndim = parse_new_shape(one_argument(shape), x.layout.size, lengths)
        return views.reshape(x, ndim, lengths, parse_order("reshape", order, "C", "CFA"), copy)

    def transpose(self, *axes):
        """A view with the axes in the given order; by default, reversed."""
        return views.permute("transpose", stable(self), one_argument(axes) if axes else None)

    def flatten(self, order="C"):
        """A 1-D copy."""
        return views.ravel(stable(self), parse_order("flatten", order, "C", "CFAK"), True)

    def squeeze(self, axis=None):
        """A view without the given axes of length 1; by default, without all such."""
        return views.squeeze(stable(self), axis)

    def view(self, dtype=None):
        """A view of the same bytes, optionally as another dtype."""
        cdef View x = views.reinterpret(stable(self), parse_dtype(dtype, self.dtype))
        return convert_scalar("view", x, x.dtype) if self.is_scalar else x

    def astype(self, dtype, order=None, casting=None, subok=True, copy=True):
        """The elements in another dtype. Floats become integers by truncating and saturating.

        For a dtype that no tensor holds, such as `str`, the result is NumPy's.
        """
        try:
            if copy is True and order is None and casting is None and not self.is_scalar:
                return convert_lazily("astype", stable(self), parse_dtype(dtype, FLOAT64), "K")
            return creation.astype(self, dtype, order, casting or "unsafe", copy=copy)
        except UnsupportedDataError:
            array = to_numpy("astype", stable(self))
        return (array[()] if self.is_scalar else array).astype(dtype, order, casting or "unsafe")

    def copy(self, order="C"):
        """A writable copy."""
        return duplicate(self, parse_order("copy", order, "C", "CFAK"), False)

    def clone(self, *, preserve_read_only=False):
        """A copy in the same memory order; writable, unless told to stay as it is."""
        return duplicate(self, "K", preserve_read_only and self.read_only)

    def __copy__(self):
        return self.clone(preserve_read_only=True)

    def __deepcopy__(self, memo):
        return self.__copy__()

    def conj(self):
        """The complex conjugate; for a real dtype, the tensor itself."""
        return apply(find_op("conj"), (stable(self),)) if is_complex(self.dtype) else self

    def conjugate(self):
        return self.conj()

    ravel = manipulation.ravel
    swapaxes = manipulation.swapaxes
    diagonal = manipulation.diagonal
    to_device = creation.to_device

    # Computing

    clip = arithmetic.promoting_clip
    round = arithmetic.round
    dot = products.dot
    sum = statistics.sum
    prod = statistics.prod
    min = statistics.min
    max = statistics.max
    mean = statistics.mean
    var = statistics.numpy_var
    std = statistics.numpy_std
    argmin = statistics.argmin
    argmax = statistics.argmax
    any = statistics.any
    all = statistics.all

    # Sharing

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        export_buffer(stable(self), buffer, flags)

    def __releasebuffer__(self, Py_buffer* buffer):
        release_buffer(buffer)

    @property
    def data(self):
        """A memoryview of the elements."""
        return memoryview(self)

    def numpy(self):
        """A NumPy array on the same memory."""
        return to_numpy("numpy", stable(self))

    def __array__(self, dtype=None, copy=None):
        return np.asarray(to_numpy("__array__", stable(self)), dtype=dtype, copy=copy)

    def __array_function__(self, function, types, tuple args not None, dict options not None):
        return array_function(self, function, types, args, options)

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        return export_dlpack(stable(self), stream, max_version, dl_device, copy)

    def __dlpack_device__(self):
        return dlpack_device(self)

    @property
    def __cuda_array_interface__(self):
        return export_interface(stable(self))


add_attributes(Tensor, __array_ufunc__=array_ufunc_method(Tensor))


cdef class ReadOnlyTensor(Tensor):
    """A tensor that refuses every write with ReadOnlyError, as do its views."""
