"""What users pass as `out=`."""

cimport numpy as cnp
from cpython.buffer cimport PyObject_CheckBuffer

from tensorcore._core.dtypes cimport check_cast, parse_dtype
from tensorcore._core.ndarrays cimport view_of_ndarray
from tensorcore._core.view cimport WRITE, acquire
from tensorcore._ops.copying cimport assign
from tensorcore._ops.launch cimport common_backend
from tensorcore._tensor.importing cimport stable

import numpy as np

from tensorcore._core.errors import ReadOnlyError, UnsupportedDataError

cnp.import_array()


cdef object as_array(str name, object out):
    if cnp.PyArray_Check(out):
        if not cnp.PyArray_CheckExact(out) and isinstance(out, np.ma.MaskedArray):
            raise UnsupportedDataError(f"{name}: out is a masked array")
        return out
    if PyObject_CheckBuffer(out) and not isinstance(out, cnp.generic):
        return np.asarray(memoryview(out))
    raise TypeError(f"{name}: out must be a tensor, an array or a buffer, not {type(out).__name__}")


cdef View direct_target(str name, object out):
    """A writable view of out's own memory; or None if the result has to go through deliver()."""
    cdef View view
    if isinstance(out, View):
        view = None if (<View>out).is_dynamic else <View>out
    else:
        array = as_array(name, out)
        view = view_of_ndarray(array)
        if view is None and not array.flags.writeable:
            raise ReadOnlyError(f"{name}: the array of shape {array.shape} is read-only")
    if view is not None:
        acquire(name, view, WRITE)
    return view


cdef object deliver_to_dynamic(str name, View result, object out, str casting):
    check_cast(name, result.dtype, (<View>out).dtype, casting)
    common_backend(name, (result,), <View>out)
    out._overwrite(result.layout.shape_tuple(), lambda target: assign(name, target, result))
    return out


cdef object deliver(str name, View result, object out, str casting):
    """Copy a finished result into `out`, unless that is None, and return the one that has it."""
    if out is None:
        return result
    cdef View target = direct_target(name, out)
    if target is None and isinstance(out, View):
        return deliver_to_dynamic(name, result, out, casting)
    shape = result.layout.shape_tuple()
    array = as_array(name, out) if target is None else None
    given_shape = array.shape if target is None else target.layout.shape_tuple()
    if given_shape != shape:
        raise ValueError(f"{name}: out has shape {given_shape}, but the result has {shape}")
    if target is None:
        check_cast(name, result.dtype, parse_dtype(array.dtype, 0), casting)
        staged = np.empty_like(array, dtype=array.dtype.newbyteorder("="), subok=False)
        assign(name, view_of_ndarray(staged), result)  # our cast, which saturates
        array[...] = staged
    else:
        check_cast(name, result.dtype, target.dtype, casting)
        assign(name, target, result)
    return out


def deliver_result(str name not None, View result not None, out):
    """deliver() for Python, under the rule "same_kind"."""
    return deliver(name, stable(result), out, "same_kind")
