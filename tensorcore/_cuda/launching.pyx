"""Checks and packs the arguments of a user's kernel, and launches it."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc

from tensorcore._core.backend cimport backend_of
from tensorcore._core.dtypes cimport dtype_name, numpy_dtype_of
from tensorcore._core.layout cimport Layout
from tensorcore._core.view cimport READ, WRITE, View, acquire, on_host
from tensorcore._cuda.backend cimport CudaBackend, context_for, queue_of
from tensorcore._cuda.context cimport Context
from tensorcore._cuda.driver cimport Handle, check, cu

import numbers
import operator
import struct

import numpy

from tensorcore._core.errors import DeviceError

cdef enum:
    DEFAULT_SHARED_BYTES = 48 << 10
    MAX_DYNAMIC_SHARED_BYTES = 8  # a CUfunction_attribute

cdef dict NUMBER_CLASSES = {
    "b": (bool, numpy.bool), "i": numbers.Integral, "u": numbers.Integral, "f": numbers.Real,
    "c": numbers.Complex,
}


def context_of(str name, tuple arguments):
    """The GPU that the tensors among the arguments are on."""
    cdef Context context = None
    for argument in arguments:
        if isinstance(argument, View) and not on_host(argument):
            other = (<CudaBackend>backend_of(argument)).context
            if context is not None and other is not context:
                raise DeviceError(f"{name}: tensors are on {context.device} and {other.device}")
            context = other
    return context or context_for(None)


cdef bytes pack_tensor(str label, parameter, argument):
    if not isinstance(argument, View):
        raise TypeError(f"{label} must be a tensor, not {type(argument).__name__}")
    cdef View view = argument
    cdef Layout layout = view.layout
    if on_host(view):
        raise DeviceError(f"{label} is on cpu; use to_device('cuda') first")
    if parameter.dtype is None:
        raise TypeError(f"{label} has an element type that matches no dtype")
    if parameter.dtype.code != view.dtype:
        raise TypeError(f"{label} must be {parameter.dtype.name}, not {dtype_name(view.dtype)}")
    if parameter.form == "v" and layout.ndim != parameter.rank:
        raise ValueError(
            f"{label} must have {parameter.rank} axes, not shape {layout.shape_tuple()}"
        )
    if parameter.form == "p" and not layout.is_c_contiguous:
        raise ValueError(f"{label} is a pointer, so it must be C-contiguous; or take a TensorView")
    address = <size_t>acquire(label, view, READ if parameter.is_const else WRITE)
    ordinal = queue_of(view).context.ordinal
    if parameter.form == "p":
        return struct.pack("P", address)
    # The members of TensorView, whose Extents hold one number even at rank 0.
    shape = layout.shape_tuple() or (1,)
    strides = [layout.strides[axis] for axis in range(layout.ndim)] or [1]
    return struct.pack(f"P{2 * len(shape)}qi4x", address, *shape, *strides, ordinal)


cdef bytes pack_value(str label, parameter, argument):
    if parameter.dtype is None:
        if not isinstance(argument, (bytes, numpy.void)):
            raise TypeError(f"{label} is a struct: pass bytes or a NumPy structured scalar")
        packed = bytes(memoryview(argument))
        if len(packed) != parameter.itemsize:
            raise ValueError(f"{label} takes {parameter.itemsize} bytes, not {len(packed)}")
        return packed
    if isinstance(argument, View) and (<View>argument).layout.ndim == 0:
        argument = argument.item()
    if not isinstance(argument, NUMBER_CLASSES[parameter.dtype.kind]):
        raise TypeError(f"{label} must be {parameter.dtype.name}, not {type(argument).__name__}")
    if parameter.dtype.kind in "iu":
        argument = operator.index(argument)
    try:
        return numpy.array(argument, numpy_dtype_of(parameter.dtype.code)).tobytes()
    except OverflowError:
        raise OverflowError(f"{label}: {argument} does not fit {parameter.dtype.name}") from None


cdef int read_dimensions(str name, str what, given, unsigned* lengths) except -1:
    parts = tuple(given) if isinstance(given, (tuple, list)) else (given,)
    if not 1 <= len(parts) <= 3 or not all([0 <= operator.index(n) < 1LL << 31 for n in parts]):
        raise ValueError(f"{name}: the {what} must be 1 to 3 lengths below 2**31, not {given!r}")
    for axis in range(3):
        lengths[axis] = parts[axis] if axis < len(parts) else 1
    return 0


def launch(
    str name, Context context not None, size_t kernel, tuple parameters, grid, block,
    int shared_bytes, tuple arguments,
):
    cdef unsigned[3] blocks, threads
    read_dimensions(name, "grid", grid, blocks)
    read_dimensions(name, "block", block, threads)
    if len(arguments) != len(parameters):
        raise TypeError(f"{name}: expected {len(parameters)} arguments, got {len(arguments)}")
    packed = []
    for k, parameter in enumerate(parameters):
        pack = pack_value if parameter.form == "n" else pack_tensor
        packed.append(pack(f"{name}: argument {k + 1}", parameter, arguments[k]))
    if not (blocks[0] and blocks[1] and blocks[2]):
        return

    action = f"launching {name} with grid {grid}, block {block} and {shared_bytes} shared bytes"
    cdef void** pointers = <void**>PyMem_Malloc(len(packed) * sizeof(void*))
    if pointers == NULL:
        raise MemoryError()
    try:
        for k in range(len(packed)):
            pointers[k] = <char*><bytes>packed[k]
        with context:
            if not 0 <= shared_bytes <= DEFAULT_SHARED_BYTES:
                check(
                    cu.FuncSetAttribute(<Handle>kernel, MAX_DYNAMIC_SHARED_BYTES, shared_bytes),
                    action,
                )
            status = cu.LaunchKernel(
                <Handle>kernel, blocks[0], blocks[1], blocks[2], threads[0], threads[1], threads[2],
                shared_bytes, context.current_queue().handle, pointers, NULL,
            )
        check(status, action)
    finally:
        PyMem_Free(pointers)
