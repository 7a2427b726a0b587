"""arange and linspace."""

from libc.math cimport ceil

from tensorcore._core.axes cimport parse_axis, parse_length
from tensorcore._core.backend cimport backend_of, find_backend
from tensorcore._core.dtypes cimport (
    BOOL,
    COMPLEX128,
    FLOAT64,
    INT32,
    INT64,
    NO_DTYPE,
    UINT64,
    WEAK_FLOAT,
    DType,
    computed_in,
    is_complex,
    parse_dtype,
    promote,
)
from tensorcore._core.layout cimport dense_layout
from tensorcore._core.limits cimport ceil_div, magnitude
from tensorcore._core.numbers cimport compare_to_range, load_number, python_type_of, store_number
from tensorcore._core.ops cimport find_op
from tensorcore._core.view cimport View, address_of
from tensorcore._ops.copying cimport convert_scalar, in_dtype, initialize, read_number, to_backend
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.ranges cimport progression
from tensorcore._ops.results cimport new_tensor, scalar_of
from tensorcore._ops.views cimport with_layout
from tensorcore._tensor.importing cimport as_operands, as_view

import numpy as np

cdef enum:
    SHORT_RANGE = 16384


cdef object as_number(str name, object value):
    if python_type_of(value) != NO_DTYPE:
        return value
    cdef View x = as_view(name, value)
    if x.layout.ndim:
        raise TypeError(f"{name}: expected a number, got shape {x.layout.shape_tuple()}")
    return read_number(x)


cdef Py_ssize_t count_steps(start, stop, step) except -1:
    if step == 0:
        raise ZeroDivisionError("arange: step is 0")
    if type(start) is int and type(stop) is int and type(step) is int:
        return parse_length("arange", max(0, -((start - stop) // step)))
    cdef double steps = (stop - start) / step
    if not steps < 2.0 ** 62:
        raise ValueError(f"arange: cannot count the steps of {step} from {start} to {stop}")
    if steps == 0 and start != stop:  # the division underflowed
        return (stop > start) == (step > 0)
    return <Py_ssize_t>ceil(max(steps, 0))


cdef object as_held_by(DType dtype, number):
    """The number that an element of this dtype would hold."""
    cdef double[2] element
    store_number("arange", <char*>element, dtype, number)
    return load_number(<char*>element, dtype)


cdef View wrapped(integer):
    return scalar_of("arange", (integer + (1 << 63)) % (1 << 64) - (1 << 63), INT64)


cdef View short_range(start, stop, step):
    """A few small integers, written without the planner; None for any others."""
    if compare_to_range(start, INT32) or compare_to_range(stop, INT32):
        return None
    cdef Py_ssize_t first = start, stride = 0 if compare_to_range(step, INT32) else step
    cdef Py_ssize_t distance = <Py_ssize_t>stop - first
    if stride == 0 or not 0 < distance * stride <= SHORT_RANGE * <double>stride * stride:
        return None
    cdef Py_ssize_t count = ceil_div(magnitude(distance), magnitude(stride))
    cdef View result = new_tensor(find_backend(None), dense_layout(1, &count), INT64)
    cdef Py_ssize_t* values = <Py_ssize_t*>address_of(result)
    cdef Py_ssize_t position = 0
    while position + 8 <= count:  # a fixed count becomes vector code
        for lane in range(8):
            values[position + lane] = first + position * stride + lane * stride
        position += 8
    for position in range(position, count):
        values[position] = first + position * stride
    return result


def arange(start=None, stop=None, step=1, dtype=None, *, device=None):
    """Values from `start` (0 if only one bound is given) in steps, up to but without `stop`."""
    cdef DType code = INT64
    if stop is None:
        start, stop = None, start
    if start is None:
        start = 0
    if dtype is None and device is None and type(start) is type(stop) is type(step) is int:
        short = short_range(start, stop, step)
        if short is not None:
            return short
    start, stop = as_number("arange", start), as_number("arange", stop)
    step = as_number("arange", step)
    for number in (start, stop, step):
        code = promote(code, python_type_of(number))
    if is_complex(code):
        raise TypeError(f"arange: expected real numbers, got {start}, {stop} and {step}")
    code = parse_dtype(dtype, code)
    cdef Py_ssize_t count = count_steps(start, stop, step)
    if code == BOOL and count > 2:
        raise TypeError(f"arange: cannot make {count} different booleans")
    # As in NumPy, the step is the difference of the first two values once they are in the dtype.
    first = as_held_by(code, start if count > 0 else 0)
    second = as_held_by(code, start + step) if count > 1 else first
    if code > UINT64:
        origin = scalar_of("arange", first, computed_in(code))
        stride = scalar_of("arange", second - first, computed_in(code))
    elif code < INT64 or (0 <= first and 0 <= second and code == INT64):
        origin = scalar_of("arange", first, INT64)
        stride = scalar_of("arange", second - first, INT64)
    else:
        origin, stride = wrapped(first), wrapped(second - first)
    return progression("arange", find_backend(device), count, origin, stride, code)


cdef View rounded_down_to(DType dtype, View values):
    if BOOL < dtype <= UINT64:
        values = apply(find_op("floor"), (values,))
    return in_dtype("linspace", values, dtype)


cdef tuple between_tensors(start, stop, Py_ssize_t count, endpoint, dtype, axis, device):
    """The values and their spacing. NumPy computes them, but the cast is ours, which saturates."""
    start, stop = np.asarray(start), np.asarray(stop)
    values, step = np.linspace(start, stop, count, endpoint, True, axis=axis)
    cdef View result = as_view("linspace", values), spacing = as_view("linspace", step)
    result = rounded_down_to(parse_dtype(dtype, result.dtype), result)
    backend = find_backend(device)
    return to_backend(result, backend), to_backend(spacing, backend)


def linspace(start, stop, num=50, endpoint=True, retstep=False, dtype=None, axis=0, *, device=None):
    """`num` evenly spaced values from `start` to `stop`; with `retstep`, their spacing too.

    If the bounds have axes, the values lie along `axis` of the result.
    """
    cdef Py_ssize_t count = parse_length("linspace", num)
    cdef DType code = NO_DTYPE, own
    cdef View result
    if count < 0:
        raise ValueError(f"linspace: num is negative: {count}")
    for bound in as_operands("linspace", (start, stop)):
        if isinstance(bound, View) and (<View>bound).layout.ndim:
            result, step = between_tensors(start, stop, count, endpoint, dtype, axis, device)
            return (result, step) if retstep else result
        own = (<View>bound).dtype if isinstance(bound, View) else python_type_of(bound)
        code = own if code == NO_DTYPE else promote(code, own)
    parse_axis("linspace", axis, 1)
    code = promote(BOOL, promote(code, WEAK_FLOAT))
    start, stop = as_number("linspace", start), as_number("linspace", stop)
    cdef DType wide = COMPLEX128 if is_complex(code) else FLOAT64
    cdef Py_ssize_t gaps = count - bool(endpoint)
    step = (stop * 1.0 - start * 1.0) / gaps if gaps > 0 else 0.0
    cdef DType step_dtype = code if gaps > 0 else FLOAT64
    code = parse_dtype(dtype, code)
    result = progression(
        "linspace",
        find_backend(device),
        count,
        scalar_of("linspace", start, wide),
        scalar_of("linspace", step, wide),
        code if code > UINT64 else wide,
    )
    if endpoint and count > 1:
        initialize("linspace", with_layout(result, result.layout.select(slice(-1, None))), stop)
    result = rounded_down_to(code, result)
    if retstep:
        spacing = scalar_of("linspace", step if gaps > 0 else float("nan"), wide)
        spacing = to_backend(spacing, backend_of(result))
        return result, convert_scalar("linspace", spacing, step_dtype)
    return result
