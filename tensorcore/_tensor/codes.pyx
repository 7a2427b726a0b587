"""Between floats and integer codes, each way in one pass over memory.

A parameter is a host Scalar, which serves every device, or a constant vector on the codes' device.
"""

from libc.float cimport FLT_EPSILON, FLT_MAX, FLT_MIN
from libc.math cimport INFINITY, isfinite, rint
from libc.stdint cimport int32_t

from tensorcore._core.axes cimport AxisSet, parse_axis
from tensorcore._core.backend cimport backend_of, find_backend
from tensorcore._core.dtypes cimport (
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    NO_DTYPE,
    UINT8,
    DType,
    dtype_name,
    is_complex,
    is_float,
    is_integer,
    itemsize_of,
    numpy_dtype_of,
    parse_dtype,
    promote,
)
from tensorcore._core.layout cimport SCALAR_LAYOUT, Layout, dense_layout
from tensorcore._core.numbers cimport compare_to_range
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.program cimport MAXIMUM, MINIMUM, ReductionKind
from tensorcore._core.view cimport READ, View, acquire, address_of
from tensorcore._ops.copying cimport in_dtype, read_number, to_host
from tensorcore._ops.launch cimport fill_new
from tensorcore._ops.reductions cimport Request, reduce
from tensorcore._ops.results cimport layout_like, new_result, new_tensor, scalar_of
from tensorcore._ops.views cimport broadcast, with_layout
from tensorcore._tensor.importing cimport as_view

from tensorcore._tensor.read_only import read_only_tensor

cdef Op QUANTIZE = find_op("quantize"), DEQUANTIZE = find_op("dequantize")
cdef Op DIVIDE = find_op("divide")


cdef DType code_type(str name, object dtype) except -1:
    cdef DType code = parse_dtype(dtype, INT8)
    if code not in (INT8, UINT8, INT16, INT32):
        raise TypeError(f"{name}: codes are int8, uint8, int16 or int32, not {dtype_name(code)}")
    return code


def code_dtype(str name, dtype):
    return numpy_dtype_of(code_type(name, dtype))


def channel_axis(str name, axis, int ndim):
    return None if axis is None else parse_axis(name, axis, ndim)


def middle_code(dtype):
    return 128 if code_type("quantize", dtype) == UINT8 else 0


cdef View real_data(object given):
    cdef View x = as_view("quantize", given)
    if is_complex(x.dtype):
        raise TypeError(f"quantize: expected real numbers, got {dtype_name(x.dtype)}")
    return x


cdef View extremes(ReductionKind kind, View x, AxisSet axes, Layout layout):
    """One for each channel, on the host and in float64."""
    if x.layout.size == 0:
        return new_tensor(find_backend(None), layout, FLOAT64, True)
    found = reduce("quantize", Request(kind, axes, False, NO_DTYPE, 0), x)
    return in_dtype("quantize", to_host(found), FLOAT64)


def calibrate(given, dtype, axis, bint symmetric):
    """The scale and zero point that just cover the data's range, and zero."""
    cdef View x = real_data(given)
    cdef DType code = code_type("quantize", dtype)
    cdef double count = 1ULL << 8 * itemsize_of(code), middle = middle_code(dtype)
    cdef double first = middle - count / 2, last = first + count - 1, low, high, step
    cdef double zero, reach
    cdef AxisSet others = <AxisSet>-1
    cdef Layout layout = SCALAR_LAYOUT
    if axis is not None:
        along = parse_axis("quantize", axis, x.layout.ndim)
        others, layout = ~(1ULL << along), dense_layout(1, &x.layout.shape[along])
    minima, maxima = extremes(MINIMUM, x, others, layout), extremes(MAXIMUM, x, others, layout)
    scale = new_result(find_backend(None), layout, FLOAT32)
    zero_point = new_result(find_backend(None), layout, INT32)
    lows = <const double*>acquire("quantize", minima, READ)
    highs = <const double*>acquire("quantize", maxima, READ)
    scales, zero_points = <float*>address_of(scale), <int32_t*>address_of(zero_point)
    for channel in range(layout.size):
        low, high = lows[channel], highs[channel]
        if not (isfinite(low) and isfinite(high)):
            raise ValueError(f"quantize: cannot calibrate on data from {low} to {high}")
        low, high = min(low, 0), max(high, 0)
        step = max(high, -low) / (last - middle) if symmetric else (high - low) / (last - first)
        # A subnormal scale would have too few digits to span the range.
        scales[channel] = 1 if step == 0 else max(step, <double>FLT_MIN)
        if not isfinite(scales[channel]):
            raise ValueError(f"quantize: no float32 scale covers data from {low} to {high}")
        zero = middle if symmetric else min(rint(first - low / scales[channel]), last)
        zero_points[channel] = <int32_t>zero
        # Rounding must not make the farthest code of finite float32 data dequantize to infinity.
        reach = last - zero if symmetric else max(last - zero, zero - first)
        if max(high, -low) <= FLT_MAX < reach * scales[channel]:
            scales[channel] = FLT_MAX / reach * (1 - FLT_EPSILON)
    return scale, zero_point


cdef object single_or_vector(str name, str role, object given, View x, object axis):
    """A Python number, or a view with one element for each channel."""
    if type(given) is float or type(given) is int:
        return given
    cdef View view = as_view(name, given)
    if view.layout.ndim == 0:
        return read_number(view)
    shape = view.layout.shape_tuple()
    if axis is None:
        raise ValueError(f"{name}: a {role} of shape {shape} needs an axis")
    if shape != (x.layout.shape_tuple()[axis],):
        raise ValueError(
            f"{name}: {role} has shape {shape}, but axis {axis} of {x.layout.shape_tuple()} "
            "needs one value for each channel"
        )
    return view


cdef View per_channel(str name, View given, DType dtype, View x, object axis):
    if given.storage.is_constant and given.dtype == dtype and backend_of(given) is backend_of(x):
        return given
    given = broadcast(name, given, x.layout.shape_tuple()[axis])
    return read_only_tensor(given, dtype=numpy_dtype_of(dtype), device=x.storage.device)


def checked_scale(str name, given, View x not None, axis):
    scale = single_or_vector(name, "scale", given, x, axis)
    if is_complex((<View>scale).dtype) if isinstance(scale, View) else type(scale) is complex:
        raise TypeError(f"{name}: scale must be real, got {given}")
    if isinstance(scale, View):
        scale = per_channel(name, scale, FLOAT32, x, axis)
        is_valid = scale.size == 0 or 0 < scale.min().item() <= scale.max().item() < INFINITY
    else:
        scale = scalar_of(name, scale, FLOAT32)
        is_valid = 0 < read_number(scale) < INFINITY
        scale = scale if axis is None else per_channel(name, scale, FLOAT32, x, axis)
    if not is_valid:
        raise ValueError(f"{name}: scale must be finite and positive in float32, got {given}")
    return scale


def checked_zero_point(str name, given, View x not None, axis, dtype):
    cdef DType code = code_type(name, dtype)
    point = single_or_vector(name, "zero_point", given, x, axis)
    if type(point) is int:
        ends = (point,)
    elif isinstance(point, View) and point.size == 0:
        ends = ()
    elif isinstance(point, View) and is_integer((<View>point).dtype):
        ends = point.min().item(), point.max().item()
    else:
        raise TypeError(f"{name}: zero_point must be an integer, got {given}")
    for end in ends:
        if compare_to_range(end, code):
            raise ValueError(f"{name}: zero_point {end} is no {dtype_name(code)} code")
    if type(point) is int:
        point = scalar_of(name, point, INT32)
    return point if axis is None else per_channel(name, point, INT32, x, axis)


cpdef View aligned(str name, View parameter, View x, object axis):
    """The parameter with a shape that broadcasts against x."""
    if parameter is None or x is None:
        raise TypeError(f"{name}: expected tensors, got None")
    if axis is None:
        return parameter
    shape = x.layout.shape_tuple()
    if shape[axis:axis + 1] != parameter.layout.shape_tuple():
        raise ValueError(
            f"{name}: the values now have shape {shape}, which does not fit "
            f"{parameter.layout.size} channels along axis {axis}"
        )
    key = (Ellipsis,) + (None,) * (len(shape) - 1 - axis)
    return with_layout(parameter, parameter.layout.select(key))


cdef View mapped(Op op, DType working, tuple inputs, DType dtype):
    cdef View x = inputs[0], out = new_tensor(backend_of(x), layout_like(x.layout, "K"), dtype)
    cdef DType[3] dtypes = [x.dtype if op is DEQUANTIZE else working, working, working]
    # Converting the parameters here saves doing so for every block.
    converted = tuple([in_dtype(op.name, parameter, working) for parameter in inputs[1:]])
    fill_new(op.name, op.resolve(dtypes), out, (x,) + converted)
    return out


def encode(given, View scale, View zero_point, axis, dtype):
    cdef View x = real_data(given)
    cdef DType code = code_type("quantize", dtype), working = promote(x.dtype, FLOAT32)
    scale = aligned("quantize", scale, x, axis)
    zero_point = aligned("quantize", zero_point, x, axis)
    if code == INT32 and working == FLOAT32:  # which cannot hold every such code
        x = mapped(DIVIDE, working, (x, scale), working)
        scale, working = scalar_of("quantize", 1, FLOAT64), FLOAT64
    return mapped(QUANTIZE, working, (x, scale, zero_point), code)


def decode(values, View scale, View zero_point, axis, dtype):
    cdef View x = as_view("dequantize", values)
    cdef DType result = parse_dtype(dtype, FLOAT32)
    if not is_float(result):
        raise TypeError(f"dequantize: expected a real floating dtype, got {dtype_name(result)}")
    scale = aligned("dequantize", scale, x, axis)
    zero_point = aligned("dequantize", zero_point, x, axis)
    cdef DType working = FLOAT64 if x.dtype == INT32 or result == FLOAT64 else FLOAT32
    return mapped(DEQUANTIZE, working, (x, scale, zero_point), result)
