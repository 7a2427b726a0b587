"""Plans an element-wise operation: promotion, broadcasting, and where the result goes."""

cimport cython
from cpython.ref cimport Py_INCREF
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.math cimport INFINITY

from tensorcore._core.backend cimport Backend
from tensorcore._core.calls cimport tuple_of
from tensorcore._core.device cimport HOST
from tensorcore._core.dtypes cimport (
    BOOL,
    FLOAT64,
    NO_DTYPE,
    UINT64,
    WEAK_INT,
    check_cast,
    dtype_name,
    is_complex,
    is_half,
    is_integer,
    is_unsigned,
    numpy_dtype_of,
    promote,
)
from tensorcore._core.limits cimport MAX_ARITY
from tensorcore._core.numbers cimport compare_to_range, python_type_of
from tensorcore._core.ops cimport COPY_LOOPS, find_op
from tensorcore._core.program cimport MINIMUM
from tensorcore._core.view cimport INLINE, READ, WRITE, acquire, address_of, is_fusing
from tensorcore._ops.copying cimport in_dtype, read_number, warn_if_lossy
from tensorcore._ops.direct cimport apply_directly
from tensorcore._ops.float_errors cimport (
    any_flag_raised,
    clear_flags,
    divided_by_zero,
    errors_matter,
    replay,
)
from tensorcore._ops.launch cimport common_backend, fill_new, write_into
from tensorcore._ops.pending cimport defer, write_fused
from tensorcore._ops.powers cimport simplest_power
from tensorcore._ops.reductions cimport Request, reduce
from tensorcore._ops.results cimport broadcast_layout, new_result, scalar_of, truth

import numpy as np

cdef Op POW = find_op("pow"), ISFINITE = find_op("isfinite")
cdef frozenset CLASSIFIERS = frozenset([ISFINITE, find_op("isinf"), find_op("isnan")])


cdef tuple beyond_range(tuple operands, const DType* dtypes, const Loop* loop):
    """For comparing with an integer that the dtype cannot hold: an infinity does as well."""
    for position in range(2):
        if dtypes[position] == WEAK_INT and dtypes[1 - position] != WEAK_INT:
            side = compare_to_range(operands[position], loop.inputs[position])
            if side:
                infinity = scalar_of("compare", side * INFINITY, FLOAT64)
                return (operands[0], infinity) if position else (infinity, operands[1])
    return None


cdef const Loop* loop_giving(Op op, DType dtype, DType first) except NULL:
    cdef DType[MAX_ARITY] dtypes
    for position in range(op.arity):
        dtypes[position] = dtype
    if is_complex(first) and op.row.signature == "T>R":
        dtypes[0] = promote(dtype, first)
    cdef const Loop* loop = op.resolve(dtypes)
    if loop.result != dtype:
        raise TypeError(f"{op.name}: has no form that gives dtype {dtype_name(dtype)}")
    return loop


@cython.boundscheck(False)
@cython.wraparound(False)
cdef tuple choose_loop(Op op, tuple operands, DType dtype, const Loop** chosen):
    """Set `chosen`, and return the operands with Python's numbers made into its input dtypes."""
    cdef DType[MAX_ARITY] dtypes
    cdef bint has_numbers = False
    for position in range(op.arity):
        dtypes[position] = python_type_of(operands[position])
        if dtypes[position] == NO_DTYPE:
            dtypes[position] = (<View>operands[position]).dtype
        else:
            has_numbers = True
    cdef const Loop* loop = op.resolve(dtypes) if dtype == NO_DTYPE else NULL
    if loop == NULL and (dtype == BOOL or is_complex(dtypes[0])):
        loop = op.resolve(dtypes)  # the result's dtype does not settle the operands'
    if loop == NULL or (dtype != NO_DTYPE and loop.result != dtype):
        loop = loop_giving(op, dtype, dtypes[0])
    chosen[0] = loop
    if not has_numbers:
        return operands
    if op.compares and is_integer(loop.inputs[0]):
        replaced = beyond_range(operands, dtypes, loop)
        if replaced is not None:
            return choose_loop(op, replaced, dtype, chosen)
    cdef tuple views = PyTuple_New(op.arity)
    for position in range(op.arity):
        operand = operands[position]
        if python_type_of(operand) != NO_DTYPE:
            operand = scalar_of(op.name, operand, loop.inputs[position])
        Py_INCREF(operand)
        PyTuple_SET_ITEM(views, position, operand)
    return views


cdef int check_input_casts(Op op, tuple operands, const Loop* loop, str casting) except -1:
    cdef DType given, wanted
    for position in range(op.arity):
        given, wanted = python_type_of(operands[position]), loop.inputs[position]
        if given == NO_DTYPE:
            given = (<View>operands[position]).dtype
        else:
            given = promote(given, wanted)
        if op.row.signature[position] != "B":
            check_cast(op.name, given, wanted, casting)
    return 0


cdef tuple simplify_power(tuple views, const Loop** loop):
    """Refuse what integers cannot do, and use products or a root for the common exponents."""
    cdef View exponent = <View>views[1]
    cdef DType dtype = loop[0].result
    cdef bint is_known = exponent.storage is INLINE
    if is_integer(dtype) and is_integer(exponent.dtype) and not is_unsigned(exponent.dtype):
        if exponent.layout.size and (<View>views[0]).layout.size:
            if not is_known:
                exponent = reduce("pow", Request(MINIMUM, <size_t>-1, False, NO_DTYPE, 0), exponent)
            if read_number(exponent) < 0:
                raise ValueError(
                    f"pow: integers to negative integer powers such as {read_number(exponent)} "
                    "are not allowed"
                )
    if is_known:
        exponent = in_dtype("pow", exponent, dtype)
        loop[0] = simplest_power(loop[0], address_of(exponent))
    return views[:loop[0].arity]


cdef bint may_be_zero(View divisor) except -1:
    return divisor.storage is not INLINE or not read_number(divisor)


cdef int replay_in_numpy(Op op, tuple views, const Loop* loop) except -1:
    if op.row.ufunc is not None:
        options = {"dtype": numpy_dtype_of(loop.result), "casting": "unsafe"}
        replay(getattr(np, op.row.ufunc), views, options)
    return 0


cdef View apply(Op op, tuple operands, View out=None, DType dtype=NO_DTYPE, str casting=None):
    """`dtype` is the one to compute in; `casting` is NumPy's rule, by default "same_kind"."""
    if dtype == NO_DTYPE and casting is None:
        result = apply_directly(op, PySequence_Fast_ITEMS(operands), out)
        if result is not None:
            return result
    return plan_and_apply(op, operands, out, dtype, casting)


cdef View apply_to_items(Op op, PyObject** operands):
    """As apply, and on the short way without making a tuple."""
    result = apply_directly(op, operands, None)
    if result is not None:
        return result
    return plan_and_apply(op, tuple_of(operands, op.arity), None, NO_DTYPE, None)


cdef View plan_and_apply(Op op, tuple operands, View out, DType dtype, str casting):
    cdef const Loop* loop
    if out is not None:
        acquire(op.name, out, WRITE)
    cdef tuple views = choose_loop(op, operands, dtype, &loop), inputs = views
    cdef Backend backend = common_backend(op.name, views, out)
    if dtype != NO_DTYPE or casting is not None:
        check_input_casts(op, operands, loop, casting or "same_kind")
    if out is not None and out.dtype != loop.result:
        check_cast(op.name, loop.result, out.dtype, casting or "same_kind")
        warn_if_lossy(op.name, loop.result, out.dtype)

    cdef bint on_host = backend.device is HOST
    if op is POW:
        inputs = simplify_power(views, &loop)
    elif on_host and out is None and loop.inputs[0] <= UINT64 and op in CLASSIFIERS:
        inputs, loop = (truth(op is ISFINITE),), COPY_LOOPS[<int>BOOL]  # integers need no look
    cdef bint may_warn = (
        op.divides and on_host and is_integer(loop.result) and may_be_zero(views[1])
    )
    cdef bint watches = op.signals and on_host and not is_integer(loop.result) and errors_matter()
    if watches and (out is not None or is_half(loop.result)):
        # The result may overwrite an input, and rounding to half precision raises no flag.
        replay_in_numpy(op, views, loop)
        watches = False
    if watches or may_warn:
        for view in inputs:
            acquire(op.name, view, READ)  # computing a pending one may raise flags of its own
        clear_flags()
    elif is_fusing and out is None:
        result = defer(backend, loop, broadcast_layout(op.name, views), inputs)
        if result is not None:
            return result
    if out is None:
        out = new_result(backend, broadcast_layout(op.name, views), loop.result)
        fill_new(op.name, loop, out, inputs)
    elif not (is_fusing and write_fused(op.name, loop, out, inputs)):
        write_into(op.name, loop, out, inputs)
    if watches and (any_flag_raised() or op.row.libm):  # those may give inf without a flag
        replay_in_numpy(op, views, loop)
    elif may_warn and divided_by_zero():
        getattr(np, op.row.ufunc)(1, 0)  # NumPy's own report, under the current np.errstate
    return out
