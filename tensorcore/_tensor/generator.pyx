"""The generator of random numbers: checks a request, and reserves its part of the stream."""

cimport cython
from cpython.buffer cimport PyObject_CheckBuffer
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport uint64_t

from tensorcore._core.axes cimport parse_axis, parse_length, parse_shape
from tensorcore._core.backend cimport Backend, backend_of, find_backend
from tensorcore._core.draw cimport NARROW_INTEGERS, NORMAL, UNIFORM, WIDE_INTEGERS, Draw
from tensorcore._core.dtypes cimport (
    BOOL,
    FLOAT64,
    INT64,
    UINT64,
    DType,
    computed_in,
    dtype_name,
    is_complex,
    is_float,
    is_half,
    is_integer,
    parse_dtype,
)
from tensorcore._core.layout cimport SCALAR_LAYOUT, Layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM, ceil_div
from tensorcore._core.numbers cimport compare_to_range
from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.view cimport WRITE, View, acquire
from tensorcore._cpu.drawing cimport run_permutation
from tensorcore._ops.copying cimport in_dtype, read_number, to_backend
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.results cimport broadcast_layout, new_result, new_tensor, scalar_of
from tensorcore._ops.views cimport complex_part
from tensorcore._tensor.destinations cimport deliver, direct_target
from tensorcore._tensor.importing cimport as_view, stable

import os

import numpy as np

from tensorcore._core.errors import DeviceError
from tensorcore._tensor.arithmetic import where

cdef extern from "Python.h":
    uint64_t low_bits "PyLong_AsUnsignedLongLongMask"(object integer) except? 0xffffffffffffffff

# Up to this span, at most one 32-bit word in 64 is rejected.
cdef uint64_t NARROW_SPAN = 1 << 26
cdef uint64_t ALL_BITS = <uint64_t>-1

cdef Op NEXTAFTER = find_op("nextafter"), MINIMUM = find_op("minimum"), MAXIMUM = find_op("maximum")
cdef Op MULTIPLY = find_op("multiply"), ADD = find_op("add"), SUBTRACT = find_op("subtract")
cdef Op ISFINITE = find_op("isfinite"), CEIL = find_op("ceil")


cdef object seed_bits(object seed):
    """128 bits. Philox needs no mixing of a seed that fits them."""
    if seed is None:
        return int.from_bytes(os.urandom(16), "little")
    if isinstance(seed, (View, np.ndarray, np.generic)):
        seed = seed.tolist()
    if isinstance(seed, int) and seed >= 0 and seed.bit_length() <= 128:
        return seed
    if isinstance(seed, np.random.Generator):
        return int.from_bytes(seed.bytes(16), "little")
    try:
        if not isinstance(seed, np.random.SeedSequence):
            seed = np.random.SeedSequence(seed)
    except (TypeError, ValueError) as error:
        problem = TypeError if isinstance(error, TypeError) else ValueError
        raise problem(
            f"default_rng: a seed is one or more non-negative integers, not {seed!r}"
        ) from None
    return int.from_bytes(seed.generate_state(4).tobytes(), "little")


cdef object parameter(str name, object value, Backend backend):
    """A Python number, or else a view with axes on the generator's device."""
    if type(value) is float or type(value) is int:
        return value
    cdef View view = as_view(name, value)
    if is_complex(view.dtype):
        raise TypeError(f"{name}: expected real parameters, got {dtype_name(view.dtype)}")
    if view.layout.ndim == 0:
        return read_number(view)
    if isinstance(value, (list, tuple, range)):
        return to_backend(view, backend)
    check_device(name, view, backend)
    return view


cdef int check_device(str name, View view, Backend backend) except -1:
    if backend_of(view) is not backend:
        raise DeviceError(
            f"{name}: the generator is on {backend.device} and a tensor on {view.storage.device}"
        )
    return 0


cdef View as_dtype(str name, object value, DType dtype):
    """A parameter as a view. Integers wrap."""
    if isinstance(value, View):
        return in_dtype(name, <View>value, dtype)
    return scalar_of(name, low_bits(value) if dtype == UINT64 else value, dtype)


cdef inline bint holds_anywhere(object condition) except -1:
    return condition if type(condition) is bool else condition.any()


cdef Layout layout_for(str name, Backend backend, size, out, first=0, second=0):
    """The result's layout, from `size`, `out` or the parameters; None for a Scalar."""
    cdef Py_ssize_t[MAX_NDIM] shape
    cdef Layout layout = None, needed
    if size is not None:
        layout = dense_layout(parse_shape(name, size, shape), shape)
    if out is not None:
        target = direct_target(name, out)
        given = as_view(name, out)
        check_device(name, given, backend)
        needed = given.layout
        if layout is None:
            layout = dense_layout(needed.ndim, needed.shape)
        elif not layout.has_shape(needed.ndim, needed.shape) and not (
            target is None and isinstance(out, View)  # a dynamic tensor takes any size
        ):
            raise ValueError(f"{name}: size is {size}, but out has shape {needed.shape_tuple()}")
    if isinstance(first, View) or isinstance(second, View):
        needed = broadcast_layout(name, tuple([x for x in (first, second) if isinstance(x, View)]))
        if layout is None:
            return dense_layout(needed.ndim, needed.shape)
        if needed.broadcast(layout.ndim, layout.shape) is None:
            raise ValueError(
                f"{name}: parameters of shape {needed.shape_tuple()} do not broadcast to size "
                f"{layout.shape_tuple()}"
            )
    return layout


cdef DType dtype_for(str name, object dtype, object out, DType default) except -1:
    cdef DType held = default if out is None else as_view(name, out).dtype
    cdef DType wanted = parse_dtype(dtype, held)
    if out is not None and wanted != held:
        raise TypeError(f"{name}: dtype is {dtype_name(wanted)}, but out has {dtype_name(held)}")
    if not (is_float(wanted) if is_float(default) else is_integer(wanted) or wanted == BOOL):
        raise TypeError(f"{name}: cannot draw numbers of dtype {dtype_name(wanted)}")
    return wanted


cdef View last_below(str name, object low, object high, DType dtype):
    """Rounding may reach `high`, which is excluded, so uniform draws are limited to this."""
    top = apply(NEXTAFTER, (as_dtype(name, high, dtype), -INFINITY))
    return apply(MAXIMUM, (top, as_dtype(name, low, dtype)))


cdef inline bint is_finite_in(object value, DType dtype) except -1:
    if not isinstance(value, View):
        return isfinite(read_number(scalar_of("uniform", value, dtype)))
    return apply(ISFINITE, (in_dtype("uniform", <View>value, dtype),)).all()


cdef int check_range(str name, object low, object high, object width, DType dtype) except -1:
    if not (
        is_finite_in(low, dtype)
        and is_finite_in(high, dtype)
        and is_finite_in(width, computed_in(dtype))
    ):
        raise OverflowError(
            f"{name}: the range from {low} to {high} is not finite in {dtype_name(dtype)}"
        )
    if holds_anywhere(width < 0):
        raise ValueError(f"{name}: low {low} is above high {high}")
    return 0


cdef int check_bounds(str name, object lowest, object highest, DType dtype) except -1:
    for bound in lowest, highest:
        if not 0 <= bound <= 1 if dtype == BOOL else compare_to_range(bound, dtype):
            raise ValueError(f"{name}: {bound} is out of bounds for {dtype_name(dtype)}")
    return 0


cdef object whole(str name, object bound):
    """Floats are truncated, as in NumPy."""
    if type(bound) is int or (isinstance(bound, View) and not is_float((<View>bound).dtype)):
        return bound
    if not is_finite_in(bound, FLOAT64):
        raise ValueError(f"{name}: the bound {bound} is not finite")
    return in_dtype(name, <View>bound, INT64) if isinstance(bound, View) else int(bound)


@cython.final
cdef class Stream:
    """A place in Philox's sequence, which generators on several devices may share."""

    cdef uint64_t key, number, next_block

    def __cinit__(self, seed):
        bits = seed_bits(seed)
        self.key, self.number = low_bits(bits), low_bits(bits >> 64)

    cdef void reserve(self, Draw* draw, Py_ssize_t count, bint is_wide) noexcept:
        """Take the blocks for `count` words. No other thread can run between these lines."""
        draw.key, draw.stream, draw.first_block = self.key, self.number, self.next_block
        self.next_block += ceil_div(count, 2 if is_wide else 4)


@cython.final
@cython.binding(False)
cdef class Generator:
    """Draws random numbers on one device. Make one with `default_rng`; threads may share it."""

    cdef Backend backend
    cdef Stream stream

    def __cinit__(self, seed=None, device=None):
        self.backend = find_backend(device)
        self.stream = (<Generator>seed).stream if isinstance(seed, Generator) else Stream(seed)

    @property
    def device(self):
        return self.backend.device

    @property
    def state(self):
        """Philox's 64-bit key and its next 128-bit counter. Assign it to repeat later draws."""
        cdef Stream stream = self.stream
        return stream.key, <object>stream.number << 64 | stream.next_block

    @state.setter
    def state(self, state):
        key, counter = state
        if not (0 <= key < <object>1 << 64 and 0 <= counter < <object>1 << 128):
            raise ValueError(f"state: expected a 64-bit key and a 128-bit counter, got {state}")
        cdef uint64_t[3] words = [low_bits(key), low_bits(counter >> 64), low_bits(counter)]
        stream = self.stream
        stream.key, stream.number, stream.next_block = words[0], words[1], words[2]

    def __reduce__(self):
        return Generator, (0, str(self.device)), self.state

    def __setstate__(self, state):
        self.state = state

    def __repr__(self):
        return f"Generator(Philox, device='{self.device}')"

    def spawn(self, n_children):
        """Independent generators, seeded from this one's stream."""
        seeds = self.integers(0, ALL_BITS, (n_children, 2), np.uint64, True).tolist()
        return [Generator(low | high << 64, self.device) for low, high in seeds]

    cdef object draw(self, str name, Draw* draw, Layout layout, DType dtype, object out):
        cdef View result = None if out is None else direct_target(name, out)
        cdef bint is_in_place = result is not None and result.layout.is_c_contiguous
        if layout is None:
            result = new_result(self.backend, SCALAR_LAYOUT, dtype)
        elif not is_in_place:
            result = new_tensor(self.backend, layout, dtype)
        if result.layout.size:
            is_wide = draw.distribution == WIDE_INTEGERS or dtype == FLOAT64
            self.stream.reserve(draw, result.layout.size, is_wide)
            self.backend.random(result, draw)
        return out if is_in_place else deliver(name, result, out, "no")

    cdef object stretched(
        self, str name, Draw* draw, Layout layout, DType dtype, scale, shift, top, out
    ):
        """The arithmetic of philox.hpp, with tensors for its scale, shift and top."""
        draw.scale, draw.shift, draw.top = 1, 0, 1
        cdef View x = self.draw(name, draw, layout, computed_in(dtype), None)
        apply(MULTIPLY, (x, as_dtype(name, scale, x.dtype)), x)
        apply(ADD, (x, as_dtype(name, shift, x.dtype)), x)
        if top is not None:
            apply(MINIMUM, (x, top), x)
        return deliver(name, in_dtype(name, x, dtype), out, "no")

    cdef object draw_uniform(self, str name, low, high, size, dtype, out):
        cdef Draw draw
        cdef View shift, width
        low, high = parameter(name, low, self.backend), parameter(name, high, self.backend)
        cdef Layout layout = layout_for(name, self.backend, size, out, low, high)
        cdef DType code = dtype_for(name, dtype, out, FLOAT64)
        cdef View top = last_below(name, low, high, code)
        draw.distribution = UNIFORM
        if top.layout.ndim == 0:
            draw.shift, draw.scale, draw.top = low, <double>high - <double>low, read_number(top)
            check_range(name, low, high, draw.scale, code)
            return self.draw(name, &draw, layout, code, out)
        shift = as_dtype(name, low, FLOAT64)
        width = apply(SUBTRACT, (as_dtype(name, high, FLOAT64), shift))
        check_range(name, low, high, width, code)
        return self.stretched(name, &draw, layout, code, width, shift, top, out)

    cdef object draw_normal(self, str name, loc, scale, size, dtype, out):
        cdef Draw draw
        loc, scale = parameter(name, loc, self.backend), parameter(name, scale, self.backend)
        cdef Layout layout = layout_for(name, self.backend, size, out, loc, scale)
        cdef DType code = dtype_for(name, dtype, out, FLOAT64)
        if holds_anywhere(scale < 0):
            raise ValueError(f"{name}: scale must not be negative, got {scale}")
        draw.distribution = NORMAL
        if not (isinstance(loc, View) or isinstance(scale, View)):
            draw.shift, draw.scale = loc, scale
            return self.draw(name, &draw, layout, code, out)
        return self.stretched(name, &draw, layout, code, scale, loc, None, out)

    cdef object draw_span(
        self, str name, uint64_t low, uint64_t span, Layout layout, DType dtype, out
    ):
        cdef Draw draw
        cdef bint never_rejects = span & (span + 1) == 0
        cdef bint is_narrow = span < NARROW_SPAN or (span >> 32 == 0 and never_rejects)
        draw.distribution = NARROW_INTEGERS if is_narrow else WIDE_INTEGERS
        draw.low, draw.span = low, span
        return self.draw(name, &draw, layout, dtype, out)

    cdef object draw_offsets(self, str name, object span, Layout layout):
        """Integers up to a span each. Words in the last, partial run of values are drawn again."""
        is_full = span == ALL_BITS
        count = where(is_full, 1, span + 1)
        words = self.draw_span(name, 0, ALL_BITS, layout, UINT64, None)
        while True:
            offsets = where(is_full, words, words % count)
            rejected = words - offsets > ~span
            if not rejected.any():
                return offsets
            words = where(rejected, self.draw_span(name, 0, ALL_BITS, layout, UINT64, None), words)

    cdef object draw_integers(self, str name, low, high, size, dtype, int excluded, out):
        low = whole(name, parameter(name, low, self.backend))
        high = whole(name, parameter(name, high, self.backend))
        cdef Layout layout = layout_for(name, self.backend, size, out, low, high)
        cdef DType code = dtype_for(name, dtype, out, INT64)
        cdef bint has_axes = isinstance(low, View) or isinstance(high, View)
        if layout is not None and layout.size == 0:  # as in NumPy, any bounds will do
            return self.draw_span(name, 0, 0, layout, code, out)
        if holds_anywhere(low >= high if excluded else low > high):
            raise ValueError(f"{name}: no integer lies between low {low} and high {high}")
        lowest = int(low.min()) if isinstance(low, View) else low
        highest = (int(high.max()) if isinstance(high, View) else high) - excluded
        check_bounds(name, lowest, highest, code)
        if not has_axes:
            return self.draw_span(name, low_bits(low), highest - low, layout, code, out)
        low = as_dtype(name, low, UINT64)
        drawn = self.draw_offsets(name, as_dtype(name, high, UINT64) - low - excluded, layout) + low
        return deliver(name, in_dtype(name, drawn, code), out, "no")

    cdef View draw_order(self, Py_ssize_t n, Backend backend):
        """The host does the swaps for every device, as each depends on those before it."""
        cdef Draw draw
        cdef View order = new_tensor(find_backend(None), dense_layout(1, &n), INT64)
        self.stream.reserve(&draw, n, True)
        run_permutation(order, &draw)
        return to_backend(order, backend)

    cdef object reordered(self, str name, View x, object axis):
        cdef int along = parse_axis(name, axis, x.layout.ndim)
        order = self.draw_order(x.layout.shape[along], backend_of(x))
        return (<object>x)[(slice(None),) * along + (order,)]

    def random(self, size=None, dtype=None, out=None):
        """Floats that are uniform in [0, 1): float64, unless `dtype` or `out` says otherwise."""
        cdef Draw draw
        cdef Layout layout = layout_for("random", self.backend, size, out)
        cdef DType code = dtype_for("random", dtype, out, FLOAT64)
        draw.distribution, draw.scale, draw.shift = UNIFORM, 1, 0
        draw.top = read_number(last_below("random", 0, 1, code)) if is_half(code) else 1
        return self.draw("random", &draw, layout, code, out)

    def uniform(self, low=0.0, high=1.0, size=None, *, dtype=None, out=None):
        """Floats that are uniform in [low, high). The bounds broadcast."""
        return self.draw_uniform("uniform", low, high, size, dtype, out)

    def standard_normal(self, size=None, dtype=None, out=None):
        """Normal floats with mean 0 and standard deviation 1."""
        return self.draw_normal("standard_normal", 0.0, 1.0, size, dtype, out)

    def normal(self, loc=0.0, scale=1.0, size=None, *, dtype=None, out=None):
        """Normal floats with mean `loc` and standard deviation `scale`, which broadcast."""
        return self.draw_normal("normal", loc, scale, size, dtype, out)

    def integers(self, low, high=None, size=None, dtype=None, endpoint=False, *, out=None):
        """Equally likely integers in [low, high), or in [0, low). The bounds broadcast."""
        if high is None:
            low, high = 0, low
        return self.draw_integers("integers", low, high, size, dtype, not endpoint, out)

    def permutation(self, x, axis=0):
        """A copy of x with one axis in a random order; for an integer, arange(x) in one."""
        cdef View view = as_view("permutation", x)
        if view.is_scalar and is_integer(view.dtype):
            return self.draw_order(max(parse_length("permutation", x), 0), self.backend)
        if isinstance(x, (list, tuple, range)):
            view = to_backend(view, self.backend)
        return self.reordered("permutation", view, axis)

    def shuffle(self, x, axis=0):
        """Put one axis of a tensor or an array, or the items of a list, in a random order."""
        if isinstance(x, list):
            parse_axis("shuffle", axis, 1)
            order = <object>self.draw_order(len(x), find_backend(None))
            x[:] = [x[position] for position in order.tolist()]
            return
        if isinstance(x, View):
            x = stable(<View>x)
        elif not PyObject_CheckBuffer(x):
            raise TypeError(f"shuffle: cannot change a {type(x).__name__} in place")
        direct_target("shuffle", x)
        deliver("shuffle", self.reordered("shuffle", as_view("shuffle", x), axis), x, "no")


cdef object rounded_up(object bound, Backend backend):
    bound = parameter("fill_random", bound, backend)
    return bound if type(bound) is int else apply(CEIL, (bound,))


def fill_random(x, /, low=-1.0, high=1.0, *, rng=None):
    """Set every element to a uniform number in [low, high), or each part of a complex one.

    `rng` is a generator on any device, or a seed. An integer tensor gets the range's integers.
    """
    cdef View view = as_view("fill_random", x)
    acquire("fill_random", view, WRITE)
    cdef Generator generator = Generator(rng, view.storage.device)
    if is_complex(view.dtype):
        for imaginary in False, True:
            part = complex_part(view, imaginary)
            generator.draw_uniform("fill_random", low, high, None, None, part)
    elif is_float(view.dtype):
        generator.draw_uniform("fill_random", low, high, None, None, view)
    else:
        low, high = rounded_up(low, generator.backend), rounded_up(high, generator.backend)
        generator.draw_integers("fill_random", low, high, None, None, 1, view)
