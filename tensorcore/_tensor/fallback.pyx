"""Runs a call that we have no kernel for in NumPy, on arrays that share the tensors' memory."""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject_Call

from tensorcore._core.dtypes cimport NO_DTYPE, match_dtype
from tensorcore._core.ndarrays cimport as_ndarray, view_of_ndarray
from tensorcore._core.view cimport READ, WRITE, View, acquire, on_host
from tensorcore._tensor.destinations cimport deliver
from tensorcore._tensor.exporting cimport to_numpy, to_numpy_scalar
from tensorcore._tensor.importing cimport as_view, stable

from tensorcore._core.errors import DeviceError, ReadOnlyError

cnp.import_array()

cdef enum:
    MAX_DEPTH = 64  # of nested lists: NumPy's limit on axes
# The words in which NumPy refuses to write.
cdef tuple REFUSALS = ("read-only", "readonly", "not writeable", "not writable")


cdef int check_host(str name, View x) except -1:
    if not on_host(x):
        raise DeviceError(
            f"{name}: this call runs in NumPy, so not on {x.storage.device}; "
            "use to_device('cpu') first"
        )
    return 0


cdef inline bint is_container(object value) except -1:
    """A list, a tuple or a named tuple."""
    if type(value) is list or type(value) is tuple:
        return True
    return isinstance(value, tuple) and hasattr(value, "_make")


cdef object rebuilt(object container, list items):
    if type(container) is list:
        return items
    return tuple(items) if type(container) is tuple else container._make(items)


@cython.final
@cython.no_gc
@cython.freelist(2)
cdef class Call:
    """The arrays that stand in for one call's tensors."""

    cdef str name
    cdef list originals  # each array, and then what the caller gave for it
    cdef bint has_tensors
    cdef bint has_read_only

    cdef object unwrap(self, object value, int depth):
        if isinstance(value, View):
            return self.array_for(<View>value)
        if cnp.PyArray_CheckExact(value):
            self.originals.append(value)
            self.originals.append(value)
        elif is_container(value):
            if depth > MAX_DEPTH:
                raise ValueError(f"{self.name}: lists are nested more than {<int>MAX_DEPTH} deep")
            return rebuilt(value, [self.unwrap(item, depth + 1) for item in value])
        return value

    cdef object array_for(self, View x):
        check_host(self.name, x)
        self.has_tensors = True
        if x.is_scalar:
            return to_numpy_scalar(x)
        self.has_read_only |= x.read_only
        array = to_numpy(self.name, stable(x))
        self.originals.append(array)
        self.originals.append(x)
        return array


cdef object wrap(object value, list originals):
    """Plain numeric arrays and scalars become tensors; an argument comes back as it was given."""
    cdef View view
    if cnp.PyArray_CheckExact(value):
        for position in range(0, len(originals), 2):
            if originals[position] is value:
                return originals[position + 1]
        view = view_of_ndarray(value)
        if view is None:
            return value
        view.owns_data = cnp.PyArray_CHKFLAGS(<cnp.ndarray>value, cnp.NPY_ARRAY_OWNDATA)
        return view
    if isinstance(value, cnp.generic):
        is_held = match_dtype(cnp.PyArray_DescrFromScalar(value)) != NO_DTYPE
        return as_view("result", value) if is_held else value
    if is_container(value):
        return rebuilt(value, [wrap(item, originals) for item in value])
    return value


cdef object run_in_numpy(str name, object function, tuple args, dict options, tuple written):
    """`written` are the arguments known to be written; NumPy's own check covers any others."""
    for target in written:
        if isinstance(target, View):
            acquire(name, <View>target, WRITE)
        elif cnp.PyArray_Check(target) and not cnp.PyArray_ISWRITEABLE(<cnp.ndarray>target):
            raise ReadOnlyError(f"{name}: the array to write is read-only")  # ufunc.at would not
    if len(written) == 1 and "out" in options and "where" not in options:
        if isinstance(written[0], View) and (<View>written[0]).is_dynamic:
            options = {key: options[key] for key in options if key != "out"}
            result = run_in_numpy(name, function, args, options, ())
            return deliver(name, as_view(name, result), written[0], "same_kind")
    cdef Call call = Call.__new__(Call)
    call.name, call.originals = name, []
    args = tuple([call.unwrap(value, 0) for value in args])
    if options:
        options = {key: call.unwrap(value, 0) for key, value in options.items()}
    # Tensors may be left in containers of other kinds, and would dispatch again.
    function = getattr(function, "_implementation", function) if not call.has_tensors else function
    try:
        result = PyObject_Call(function, args, options)
    except ValueError as error:
        if call.has_read_only and any([words in str(error) for words in REFUSALS]):
            raise ReadOnlyError(f"{name}: the tensor to write is read-only") from error
        raise
    return wrap(result, call.originals)


def call_in_numpy(function, /, *args, **options):
    """`function` on NumPy's views of the tensors among the arguments, with tensors as results."""
    out = options.get("out")
    return run_in_numpy(function.__name__, function, args, options, () if out is None else (out,))


def readable_array(str name not None, x, /):
    """A read-only array on the memory of anything that may be passed for a host tensor."""
    cdef View view = as_view(name, x)
    check_host(name, view)
    return as_ndarray(name, view, READ)


def from_numpy(result, /):
    """Tensors for the plain numeric arrays and scalars in what NumPy returned."""
    return wrap(result, [])
