"""Plans a reduction: its dtypes, its result's layout, and what empty input gives."""

from libc.math cimport NAN

from tensorcore._core.backend cimport Backend, backend_of
from tensorcore._core.device cimport HOST
from tensorcore._core.dtypes cimport (
    BOOL,
    FLOAT64,
    INT64,
    NO_DTYPE,
    UINT64,
    computed_in,
    is_complex,
    is_unsigned,
    numpy_dtype_of,
    promote,
    real_part,
)
from tensorcore._core.iteration cimport Space
from tensorcore._core.layout cimport SCALAR_LAYOUT, blank_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.program cimport (
    ALL,
    ANY,
    ARGMAX,
    ARGMIN,
    DEVIATION,
    MAXIMUM,
    MEAN,
    MINIMUM,
    NORM,
    PRODUCT,
    SUM,
    VARIANCE,
    Program,
    Reduction,
)
from tensorcore._core.view cimport address_of, is_fusing
from tensorcore._ops.copying cimport convert, initialize
from tensorcore._ops.float_errors cimport any_flag_raised, clear_flags, errors_matter, replay
from tensorcore._ops.launch cimport (
    bind,
    bind_inputs,
    common_backend,
    fill_new,
    spread_inputs,
    turn_forwards,
)
from tensorcore._ops.pending cimport defer_node, start_reduction
from tensorcore._ops.results cimport broadcast_layout, layout_like, new_result, new_tensor
from tensorcore._ops.scheduling cimport pass_ending_in

import numpy as np


cdef Py_ssize_t reduced_count(Layout layout, AxisSet axes) noexcept:
    """How many elements go into each result."""
    cdef Py_ssize_t count = 1
    for axis in range(layout.ndim):
        count *= layout.shape[axis] if axes >> axis & 1 else 1
    return count


cdef DType default_result_dtype(ReductionKind kind, DType dtype) noexcept:
    if kind == SUM or kind == PRODUCT:
        return dtype if dtype > UINT64 else UINT64 if is_unsigned(dtype) else INT64
    if kind == MINIMUM or kind == MAXIMUM:
        return dtype
    if kind == ARGMIN or kind == ARGMAX:
        return INT64
    if kind == ANY or kind == ALL:
        return BOOL
    return FLOAT64 if dtype <= UINT64 else dtype if kind == MEAN else real_part(dtype)


cdef Reduction choose_reducer(const Request* request, DType dtype) noexcept:
    """The row of reduction_table.py for elements of this dtype, before complex ones are split."""
    cdef ReductionKind kind = request.kind
    if kind == ANY or kind == ALL:
        return Reduction(kind, BOOL, 0)
    if kind == MINIMUM or kind == MAXIMUM or kind == ARGMIN or kind == ARGMAX:
        if request.dtype == BOOL:
            kind = ALL if kind == MINIMUM else ANY
        return Reduction(kind, computed_in(dtype), 0)
    if kind == PRODUCT and request.dtype <= UINT64:
        dtype = INT64
    elif dtype <= UINT64 and kind != SUM and kind != PRODUCT:
        dtype = dtype if kind == MEAN and dtype < INT64 else FLOAT64
    elif kind in (SUM, PRODUCT, MEAN) and request.dtype > UINT64:
        dtype = max(dtype, request.dtype)
    return Reduction(kind, computed_in(dtype), request.divisor)


cdef Layout result_layout(Layout source, const Request* request):
    """The kept axes, in the order that they have in memory."""
    cdef int ndim = 0
    for axis in range(source.ndim):
        ndim += request.keepdims or not request.axes >> axis & 1
    if ndim == 0:
        return SCALAR_LAYOUT
    cdef Layout model = blank_layout(ndim)
    ndim = 0
    for axis in range(source.ndim):
        if request.keepdims or not request.axes >> axis & 1:
            model.shape[ndim] = 1 if request.axes >> axis & 1 else source.shape[axis]
            model.strides[ndim] = source.strides[axis]
            ndim += 1
    if ndim == 1:
        model.strides[0] = 1
        return model.seal()
    return layout_like(model.seal(), "K")


cdef View reduce_nothing(str name, const Request* request, View out, Layout source):
    if request.kind in (MINIMUM, MAXIMUM, ARGMIN, ARGMAX):
        raise ValueError(f"{name}: an axis to reduce is empty in shape {source.shape_tuple()}")
    if request.kind in (MEAN, VARIANCE, DEVIATION):
        initialize(name, out, complex(NAN, NAN) if is_complex(out.dtype) else NAN)
    else:
        initialize(name, out, request.kind == PRODUCT or request.kind == ALL)
    return out


cdef void place_output(Space* space, const Request* request, Layout out) noexcept:
    cdef int kept = 0
    cdef Py_ssize_t index_step = 1
    for axis in range(space.ndim):
        space.strides[0][axis] = 0 if request.axes >> axis & 1 else out.strides[kept]
        kept += request.keepdims or not request.axes >> axis & 1
    if request.kind == ARGMIN or request.kind == ARGMAX:
        for axis in reversed(range(space.ndim)):
            space.strides[space.n_operands][axis] = index_step if request.axes >> axis & 1 else 0
            index_step *= space.shape[axis] if request.axes >> axis & 1 else 1
        space.n_operands += 1


cdef int split_complex(str name, Program* program, Reduction* reduction) except -1:
    """Make the real and imaginary parts a last axis: kept in a sum, and reduced in a norm."""
    cdef Space* space = &program.space
    cdef int last = space.ndim
    if last == MAX_NDIM:
        last = 0
        while last < MAX_NDIM and space.shape[last] != 1:
            last += 1
        if last == MAX_NDIM:
            raise ValueError(f"{name}: too many axes of complex elements")
    for operand in range(2):
        is_split = is_complex(program.operands[operand].dtype)
        for axis in range(space.ndim):
            space.strides[operand][axis] *= 1 + is_split
        space.strides[operand][last] = is_split
        program.operands[operand].dtype = real_part(program.operands[operand].dtype)
    space.shape[last], space.ndim = 2, max(space.ndim, last + 1)
    reduction.dtype = real_part(reduction.dtype)
    return 0


cdef View run(
    str name, const Request* request, Backend backend, Layout source, const Loop* loop, tuple inputs
):
    cdef Program program
    cdef View out = new_result(backend, result_layout(source, request), request.dtype)
    if source.size == 0:
        if reduced_count(source, request.axes):
            return out
        return reduce_nothing(name, request, out, source)
    cdef DType dtype = loop.result if loop else (<View>inputs[0]).dtype
    fused = None  # keeps the inputs of a fused pass alive
    if is_fusing and loop == NULL and not is_complex(dtype):
        fused = pass_ending_in(name, &program, inputs[0])
    if fused is None:
        bind_inputs(name, &program, loop, inputs)
        spread_inputs(name, &program, source, inputs)
    bind(&program.operands[0], out, address_of(out))
    place_output(&program.space, request, out.layout)
    if backend.device is HOST and request.kind not in (ARGMIN, ARGMAX):
        turn_forwards(&program, 1)
    cdef Reduction reduction = choose_reducer(request, dtype)
    if is_complex(reduction.dtype) and reduction.kind in (SUM, MEAN, NORM):
        split_complex(name, &program, &reduction)
    backend.reduce(&program, &reduction)
    return out


cdef View defer_reduction(str name, const Request* request, View x):
    """The result, to be computed together with what uses it; or None if now is the time."""
    if request.kind in (ARGMIN, ARGMAX) or is_complex(x.dtype):
        return None
    node = start_reduction(x, result_layout(x.layout, request), request.dtype)
    if node is None:
        return None
    node.reduction, node.reduction_name = choose_reducer(request, x.dtype), name
    node.space.ndim = x.layout.ndim
    place_output(&node.space, request, node.layout)
    return defer_node(node, backend_of(x), (x,))


cdef View reduce(str name, Request request, View x):
    """VARIANCE and DEVIATION take real elements only."""
    cdef Backend backend = backend_of(x)
    if request.dtype == NO_DTYPE:
        request.dtype = default_result_dtype(request.kind, x.dtype)
    elif request.kind in (SUM, PRODUCT, MEAN) and (
        is_complex(request.dtype) != is_complex(x.dtype)
        or (request.dtype <= UINT64 and promote(x.dtype, request.dtype) != request.dtype)
    ):
        x = convert(name, x, request.dtype, "K")  # each element changes, not just the total
    if request.kind == PRODUCT and request.dtype == BOOL:
        request.kind = ALL
    cdef bint spreads = request.kind in (VARIANCE, DEVIATION)
    cdef bint signals = spreads or request.kind in (SUM, PRODUCT, MEAN)
    cdef bint watches = signals and backend.device is HOST and errors_matter()
    if watches:
        clear_flags()
    elif is_fusing and (deferred := defer_reduction(name, &request, x)) is not None:
        return deferred
    cdef View out = run(name, &request, backend, x.layout, NULL, (x,))
    if watches and any_flag_raised():
        axes = tuple([axis for axis in range(x.layout.ndim) if request.axes >> axis & 1])
        function = np.var if spreads else np.prod if request.kind == PRODUCT else np.sum
        replay(function, (x,), {"axis": axes, "dtype": numpy_dtype_of(request.dtype)})
    return out


cdef View reduce_mapped(str name, Request request, const Loop* loop, tuple inputs):
    """Reduce a loop's real results; the host does so without storing them."""
    cdef Backend backend = common_backend(name, inputs)
    cdef Layout layout = broadcast_layout(name, inputs)
    cdef View values
    if backend.device is not HOST:
        values = new_tensor(backend, layout, loop.result)
        fill_new(name, loop, values, inputs)
        return reduce(name, request, values)
    if request.dtype == NO_DTYPE:
        request.dtype = default_result_dtype(request.kind, loop.result)
    return run(name, &request, backend, layout, loop, inputs)
