"""np.interp of host tensors, on all threads."""

from libc.math cimport INFINITY, isfinite, isnan

from tensorcore._core.backend cimport find_backend
from tensorcore._core.dtypes cimport FLOAT64, is_complex
from tensorcore._core.iteration cimport Space, set_strides
from tensorcore._core.view cimport READ, View, acquire, address_of, on_host
from tensorcore._cpu.stacks cimport Arguments, StackLoop, run_stack
from tensorcore._ops.copying cimport convert, in_dtype
from tensorcore._ops.results cimport layout_like, new_result
from tensorcore._tensor.importing cimport as_view

cdef enum:
    NANOSECONDS = 4  # for each point
    KNOTS_PER_POINT = 16  # more are not worth checking
    GROUP = 16  # points whose searches overlap


cdef struct Curve:
    const double* xs
    const double* ys
    Py_ssize_t count
    double left
    double right


cdef inline double value_at(const Curve* curve, double x, Py_ssize_t below) noexcept nogil:
    """`below` is the last knot that x has reached, or else 0. The special cases are NumPy's."""
    xs, ys = curve.xs + below, curve.ys + below
    if not (x > xs[0] and below + 1 < curve.count):
        if x == xs[0]:
            return ys[0]
        return curve.left if x < xs[0] else curve.right if x > xs[0] else x
    cdef double slope = (ys[1] - ys[0]) / (xs[1] - xs[0]), y = slope * (x - xs[0]) + ys[0]
    if isnan(y):
        y = slope * (x - xs[1]) + ys[1]
        return ys[0] if isnan(y) and ys[0] == ys[1] else y
    return y


cdef void interpolate(
    char** operands, const Py_ssize_t* lengths, const Py_ssize_t* steps, void* data
) noexcept nogil:
    cdef Curve curve = (<Curve*>data)[0]
    cdef double[GROUP] points
    cdef Py_ssize_t[GROUP] below
    cdef Py_ssize_t first = 0, count, start = 0, span, half, k
    cdef double low, high
    while first < lengths[0]:
        count = min(lengths[0] - first, <Py_ssize_t>GROUP)
        low, high = INFINITY, -INFINITY
        for k in range(count):
            points[k] = (<double*>(operands[0] + (first + k) * steps[0]))[0]
            low, high = min(low, points[k]), max(high, points[k])  # which pass over NaN
        if start + 1 < curve.count and curve.xs[start] < low and high < curve.xs[start + 1]:
            x, y = curve.xs[start], curve.ys[start]
            slope = (curve.ys[start + 1] - y) / (curve.xs[start + 1] - x)
            if isfinite(slope) and isfinite(curve.xs[start + 1] - x):
                for k in range(count):
                    target = <double*>(operands[1] + (first + k) * steps[1])
                    target[0] = slope * (points[k] - x) + y
                first += count
                continue
        # Rising points lie just after the last ones, and need only a short search.
        span = 1
        while start + span < curve.count and not high < curve.xs[start + span]:
            span *= 4
        span = min(span, curve.count - start)
        if not low >= curve.xs[start]:
            start, span = 0, curve.count
        for k in range(count):
            below[k] = start
        while span > 1:
            half = span // 2
            span -= half
            for k in range(count):
                below[k] += half * (curve.xs[below[k] + half] <= points[k])
        for k in range(count):
            target = <double*>(operands[1] + (first + k) * steps[1])
            target[0] = value_at(&curve, points[k], below[k])
        first, start = first + count, below[count - 1]


cdef View as_doubles(View x):
    is_ready = x.dtype == FLOAT64 and x.layout.is_c_contiguous
    return x if is_ready else convert("interp", x, FLOAT64, "C")


def interp(x, xp, fp, left=None, right=None):
    """NotImplemented leaves the call to NumPy."""
    cdef View points = as_view("interp", x), xs = as_view("interp", xp), ys = as_view("interp", fp)
    cdef Arguments call
    cdef Space items
    cdef View each
    for each in (points, xs, ys):
        if is_complex(each.dtype) or each.layout.size == 0 or not on_host(each):
            return NotImplemented
    if xs.layout.ndim != 1 or xs.layout.size < 2 or not ys.layout.has_shape(1, xs.layout.shape):
        return NotImplemented
    if xs.layout.size > KNOTS_PER_POINT * (points.layout.size + GROUP):
        return NotImplemented
    points, xs, ys = in_dtype("interp", points, FLOAT64), as_doubles(xs), as_doubles(ys)
    cdef Curve curve
    curve.left, curve.right = 0 if left is None else left, 0 if right is None else right
    curve.xs, curve.ys = <double*>acquire("interp", xs, READ), <double*>acquire("interp", ys, READ)
    curve.count = xs.layout.size
    for knot in range(1, curve.count):
        if not curve.xs[knot - 1] <= curve.xs[knot]:  # the answer would depend on how we search
            return NotImplemented
    if left is None:
        curve.left = curve.ys[0]
    if right is None:
        curve.right = curve.ys[curve.count - 1]
    cdef View result = new_result(find_backend(None), layout_like(points.layout, "C"), FLOAT64)
    items.ndim, items.n_operands = points.layout.ndim, 2
    for axis in range(items.ndim):
        items.shape[axis] = points.layout.shape[axis]
    for operand, each in enumerate((points, result)):
        set_strides(&items, operand, each.layout)
        for axis in range(items.ndim):
            items.strides[<int>operand][axis] *= sizeof(double)
    call.operands[0], call.operands[1] = acquire("interp", points, READ), address_of(result)
    run_stack(StackLoop(interpolate, &curve), &call, &items, NANOSECONDS)
    return result
