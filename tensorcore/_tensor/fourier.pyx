"""One-dimensional transforms of all the lines of a host tensor, by the loops of NumPy's FFT."""

from libc.math cimport log2, sqrt

from tensorcore._core.axes cimport parse_axis, parse_length
from tensorcore._core.backend cimport find_backend
from tensorcore._core.dtypes cimport (
    COMPLEX64,
    COMPLEX128,
    FLOAT16,
    UINT64,
    DType,
    dtype_name,
    is_complex,
    itemsize_of,
    real_part,
)
from tensorcore._core.iteration cimport Space, memory_order
from tensorcore._core.layout cimport Layout, dense_layout, ordered_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.view cimport READ, View, acquire, address_of
from tensorcore._cpu.stacks cimport Arguments, StackLoop, numpy_loop, run_stack
from tensorcore._ops.copying cimport in_dtype
from tensorcore._ops.float_errors cimport errors_matter, replay
from tensorcore._ops.results cimport new_tensor
from tensorcore._tensor.fallback cimport check_host
from tensorcore._tensor.importing cimport as_view

import numpy as np
from numpy.fft import _pocketfft_umath

cdef enum:
    COMPLEX_FORWARD
    COMPLEX_INVERSE
    REAL_INVERSE
    REAL_FORWARD  # of an even length; the next loop is for an odd one

FFT, IFFT, IRFFT, RFFT = COMPLEX_FORWARD, COMPLEX_INVERSE, REAL_INVERSE, REAL_FORWARD

cdef tuple IN_NUMPY = (np.fft.fft, np.fft.ifft, np.fft.irfft, np.fft.rfft)
cdef StackLoop[5][2] loops  # for single and double precision


cdef find_loops():
    names = ["fft", "ifft", "irfft", "rfft_n_even", "rfft_n_odd"]
    for kind, types in enumerate(["Ff->F", "Ff->F", "Ff->f", "ff->F", "ff->F"]):
        gufunc = getattr(_pocketfft_umath, names[kind])
        loops[kind][0] = numpy_loop(gufunc, types)
        loops[kind][1] = numpy_loop(gufunc, types.replace("F", "D").replace("f", "d"))


find_loops()


cdef double scale_for(str name, object norm, bint is_inverse, Py_ssize_t n) except -1:
    if norm is None or norm == "backward":
        return 1.0 / n if is_inverse else 1.0
    if norm == "forward":
        return 1.0 if is_inverse else 1.0 / n
    if norm == "ortho":
        return 1 / sqrt(<double>n)
    raise ValueError(f"{name}: norm must be 'backward', 'forward' or 'ortho', not {norm!r}")


cdef Layout with_length(Layout model, int axis, Py_ssize_t length):
    """A layout for new memory, whose axes lie as the model's do."""
    cdef Space space
    cdef int[MAX_NDIM] order
    space.ndim, space.n_operands = model.ndim, 1
    for each in range(model.ndim):
        space.shape[each] = length if each == axis else model.shape[each]
        space.strides[0][each] = model.strides[each] if model.shape[each] > 1 else 0
    if model.is_c_contiguous:
        return dense_layout(model.ndim, space.shape)
    memory_order(&space, 0, order)
    return ordered_layout(model.ndim, space.shape, order)


cdef bint run_lines(
    str name, int kind, View result, View signal, int axis, Py_ssize_t n, double scale
) except -1:
    cdef Arguments call
    cdef Space lines
    cdef bint is_double = itemsize_of(real_part(signal.dtype)) == 8
    cdef float narrow_scale = scale
    cdef View x
    lines.ndim, lines.n_operands = signal.layout.ndim, 3
    for position in range(2):
        x = result if position else signal
        for each in range(lines.ndim):
            lines.shape[each] = 1 if each == axis else x.layout.shape[each]
            lines.strides[1][each] = 0
            lines.strides[2 * position][each] = itemsize_of(x.dtype) * (
                x.layout.strides[each] if x.layout.shape[each] > 1 else 0
            )
        call.lengths[1 + position] = x.layout.shape[axis]
        call.steps[3 + position] = lines.strides[2 * position][axis]
    call.operands[0], call.operands[2] = acquire(name, signal, READ), address_of(result)
    call.operands[1] = <char*>&scale if is_double else <char*>&narrow_scale
    cdef StackLoop loop = loops[kind + <int>(kind == REAL_FORWARD and n % 2 == 1)][<int>is_double]
    return run_stack(loop, &call, &lines, 10 + n * (1 + 0.3 * log2(<double>n)))


def transform(str name not None, int kind, x, n, axis, norm):
    """FFT, IFFT, IRFFT or RFFT along an axis, with NumPy's other arguments."""
    cdef View given = as_view(name, x)
    numpy_function = IN_NUMPY[<unsigned int>kind]
    check_host(name, given)
    cdef int along = parse_axis(name, axis, given.layout.ndim)
    cdef Py_ssize_t length = given.layout.shape[along]
    if n is not None:
        length = parse_length(name, n)
    elif kind == REAL_INVERSE:
        length = 2 * min(length - 1, <Py_ssize_t>1 << 61)
    if length < 1:
        raise ValueError(f"{name}: cannot transform {length} points")
    if kind == REAL_FORWARD and is_complex(given.dtype):
        raise TypeError(f"{name}: expected a real signal, got {dtype_name(given.dtype)}")
    cdef double scale = scale_for(name, norm, COMPLEX_INVERSE <= kind <= REAL_INVERSE, length)
    cdef bint is_double = given.dtype <= UINT64 or itemsize_of(real_part(given.dtype)) == 8
    cdef DType spectral = COMPLEX128 if is_double else COMPLEX64
    cdef DType taken = real_part(spectral) if kind == REAL_FORWARD else spectral
    cdef View signal = in_dtype(name, given, taken)
    cdef View result = new_tensor(
        find_backend(None),
        with_length(signal.layout, along, length // 2 + 1 if kind == REAL_FORWARD else length),
        real_part(spectral) if kind == REAL_INVERSE else spectral,
        signal.layout.size == 0,
    )
    if signal.layout.size and not run_lines(name, kind, result, signal, along, length, scale):
        if errors_matter():
            replay(numpy_function, (signal,), {"n": length, "axis": along, "norm": norm})
    if kind == REAL_INVERSE and given.dtype == FLOAT16:
        return in_dtype(name, result, FLOAT16)
    return result
