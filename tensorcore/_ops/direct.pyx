"""The short way for small operands that need no planning: straight to the CPU's loop."""

from cpython.long cimport PyLong_AsDouble, PyLong_AsLongLongAndOverflow
from libc.stdint cimport int64_t

from tensorcore._core cimport view as views
from tensorcore._core.backend cimport Backend
from tensorcore._core.device cimport HOST
from tensorcore._core.dtypes cimport (
    BOOL,
    FLOAT64,
    INT64,
    NO_DTYPE,
    DType,
    is_integer,
    itemsize_of,
)
from tensorcore._core.layout cimport Layout
from tensorcore._core.limits cimport MAX_ARITY
from tensorcore._core.numbers cimport compare_to_range, python_type_of, store_number
from tensorcore._core.ops cimport Loop
from tensorcore._core.view cimport INLINE, address_of, new_scalar, on_host
from tensorcore._cpu.at_once cimport run_loop
from tensorcore._cpu.blocks cimport elementwise, tiles
from tensorcore._cpu.kernels.tables cimport ALL_VECTORS, FIRST_IS_SCALAR, SECOND_IS_SCALAR, Tile
from tensorcore._cpu.threads cimport SMALL_WORK
from tensorcore._ops.float_errors cimport errors_matter
from tensorcore._ops.launch cimport lie_alike
from tensorcore._ops.pending cimport smallest_deferred
from tensorcore._ops.powers cimport simplest_power
from tensorcore._ops.results cimport layout_like, new_tensor, truth

cdef enum:
    MOST_PACKED = 256  # elements of a vector with steps


cdef inline bint hold_number(char* element, DType dtype, object number) except -1:
    """False for an integer that does not fit, since what then happens depends on the op."""
    cdef int overflow
    if dtype == FLOAT64 and type(number) is float:
        (<double*>element)[0] = number
    elif dtype == FLOAT64 and type(number) is int:
        (<double*>element)[0] = PyLong_AsDouble(number)
    elif dtype == INT64 and type(number) is int:
        (<int64_t*>element)[0] = PyLong_AsLongLongAndOverflow(number, &overflow)
        return not overflow
    elif is_integer(dtype) and compare_to_range(number, dtype):
        return False
    else:
        store_number("", element, dtype, number)
    return True


cdef inline bint is_usable(Layout layout, Layout model, bint may_pack) noexcept:
    if layout.ndim == model.ndim == 1 and may_pack and layout.size <= MOST_PACKED:
        return layout.size == model.size
    return (layout.is_c_contiguous or layout.is_f_contiguous) and lie_alike(layout, model)


cdef inline bint is_clear_of(View out, char* target, char* source, DType dtype) noexcept:
    """Whether an input as long as `out` lies apart from it, or exactly on it."""
    cdef Py_ssize_t size = itemsize_of(dtype), out_size = itemsize_of(out.dtype)
    return (
        (source == target and size == out_size)
        or source + out.layout.size * size <= target
        or target + out.layout.size * out_size <= source
    )


cdef bint are_positive(char* elements, DType dtype, Py_ssize_t n) noexcept:
    """False too if there are many."""
    cdef int64_t[MOST_PACKED] values
    cdef (char*)[2] args
    if n > MOST_PACKED:
        return False
    args[0], args[1] = elements, <char*>values
    elementwise.casts[dtype][<int>INT64](args, n, NULL)
    for i in range(n):
        if values[i] <= 0:
            return False
    return True


cdef View apply_directly(Op op, PyObject** operands, View out):
    """As elementwise.apply; or None, with nothing done, if the operands need more than this."""
    cdef DType[MAX_ARITY] dtypes
    cdef (char*)[MAX_ARITY + 1] args
    cdef (char*)[2] cast_args
    cdef double[MAX_ARITY][2] singles
    cdef double[MAX_ARITY][MOST_PACKED][2] packed
    cdef PyObject* model = <PyObject*>NULL if out is None else <PyObject*>out.layout
    cdef PyObject* view
    cdef int variant = ALL_VECTORS, n_singles = 0
    for position in range(op.arity):
        view = operands[position]
        dtypes[position] = python_type_of(<object>view)
        if dtypes[position] == NO_DTYPE:
            dtypes[position] = (<View>view).dtype
            if not on_host(<View>view) or (<View>view).storage.pending is not None:
                return None
            if (<View>view).layout.ndim:
                model = model if model else <PyObject*>(<View>view).layout
                if not is_usable((<View>view).layout, <Layout>model, out is None):
                    return None
                continue
        variant, n_singles = FIRST_IS_SCALAR + position, n_singles + 1

    cdef const Loop* loop = op.resolve(dtypes)
    cdef Py_ssize_t n = (<Layout>model).size if model else 1
    if n == 1:
        variant = ALL_VECTORS
    elif (
        n == 0
        or n * <double>(loop.cost * itemsize_of(loop.inputs[op.arity - 1])) >= SMALL_WORK
        or (n_singles and (n_singles > 1 or op.arity != 2))
        or not is_usable(<Layout>model, <Layout>model, out is None)
    ):
        return None
    if op.signals and errors_matter():
        return None
    if views.is_fusing and (out is not None or n >= smallest_deferred):
        return None
    if out is not None and (out.read_only or out.dtype != loop.result or not on_host(out)):
        return None

    for position in range(op.arity):
        view, args[position] = operands[position], <char*>singles[position]
        if python_type_of(<object>view) != NO_DTYPE:
            if not hold_number(args[position], loop.inputs[position], <object>view):
                return None
        elif dtypes[position] == loop.inputs[position] and (
            (<View>view).layout.ndim or out is None
        ):
            args[position] = address_of(<View>view)
            if (<View>view).layout.ndim == 1 and not (<View>view).layout.is_c_contiguous:
                tiles.copy[itemsize_of(dtypes[position])](
                    Tile(<char*>packed[position], 0, 1),
                    Tile(args[position], 0, (<View>view).layout.strides[0]), 1, n,
                )
                args[position] = <char*>packed[position]
            if out is not None and not is_clear_of(
                out, address_of(out), args[position], dtypes[position]
            ):
                return None
        elif n == 1 or (<View>view).layout.ndim == 0:
            cast_args[0], cast_args[1] = address_of(<View>view), args[position]
            elementwise.casts[dtypes[position]][loop.inputs[position]](cast_args, 1, NULL)
        else:
            return None
    if op.checks_values:
        view = operands[1]
        is_known = python_type_of(<object>view) != NO_DTYPE or (<View>view).storage is INLINE
        if is_known and not op.divides:
            loop = simplest_power(loop, args[1])
        if loop.arity == 1:
            variant = ALL_VECTORS
        elif is_integer(loop.result) and not are_positive(
            args[1], loop.result, 1 if variant == SECOND_IS_SCALAR else n
        ):
            return None  # the planner warns or refuses
    if elementwise.loops[loop.number].variants[variant] == NULL:
        return None
    if out is None and model:
        out = new_tensor(<Backend>HOST.backend, layout_like(<Layout>model, "K"), loop.result)
    elif out is None and loop.result != BOOL:
        out = new_scalar(INLINE, loop.result)
    args[loop.arity] = <char*>singles[0] if out is None else address_of(out)
    run_loop(loop, variant, args, n)
    return truth(args[loop.arity][0]) if out is None else out
