"""A public function for each row of the op table."""

cimport cython
cimport numpy as cnp

from tensorcore._core.axes cimport parse_order
from tensorcore._core.calls cimport keywords_of, tuple_of
from tensorcore._core.dtypes cimport BOOL, NO_DTYPE, UINT64, DType, check_cast, parse_dtype
from tensorcore._core.limits cimport MAX_ARITY
from tensorcore._core.ndarrays cimport view_of_ndarray
from tensorcore._core.ops cimport find_op
from tensorcore._core.vectorcall cimport use_vectorcall
from tensorcore._core.view cimport View, on_host
from tensorcore._ops.conditional cimport apply_where
from tensorcore._ops.copying cimport convert
from tensorcore._ops.elementwise cimport apply, apply_to_items
from tensorcore._ops.float_errors cimport errors_matter
from tensorcore._ops.launch cimport common_backend
from tensorcore._ops.results cimport broadcast_layout
from tensorcore._ops.views cimport broadcast
from tensorcore._tensor.destinations cimport deliver, direct_target
from tensorcore._tensor.importing cimport as_operands, as_view, as_view_beside, is_operand

import inspect

import numpy as np

from tensorcore._core import op_table

cdef extern from *:
    """
    #define TC_CALL_SLOT(self, args, options) Py_TYPE(self)->tp_call(self, args, options)
    """
    object call_slot "TC_CALL_SLOT"(object self, tuple args, dict options)
    Py_ssize_t PyVectorcall_NARGS(size_t count_and_flag)

cnp.import_array()

cdef type float64 = np.float64, int64 = np.int64
cdef Op WHERE = find_op("where"), POW = find_op("pow")


cdef tuple result_shape(str name, tuple operands):
    views = tuple([operand for operand in operands if isinstance(operand, View)])
    return broadcast_layout(name, views).shape_tuple()


cdef object compute_into_dynamic(Op op, tuple operands, object out, DType dtype, str casting):
    out._overwrite(
        result_shape(op.name, operands), lambda target: apply(op, operands, target, dtype, casting)
    )
    return out


cdef object compute(Op op, tuple operands, object out, DType dtype, str casting):
    cdef View target = None if out is None else direct_target(op.name, out)
    operands = as_operands(op.name, operands)
    if target is None and isinstance(out, View):
        return compute_into_dynamic(op, operands, out, dtype, casting)
    cdef View result = apply(op, operands, target, dtype, casting)
    if out is None:
        return result
    if target is not None:
        return out
    return deliver(op.name, broadcast(op.name, result, np.shape(out)), out, casting or "same_kind")


cdef object call(Op op, tuple operands, object out):
    return compute(op, operands, out, NO_DTYPE, None)


cdef View call_importing(Op op, PyObject** operands):
    cdef (PyObject*)[MAX_ARITY] ready
    cdef View imported = None
    for position in range(op.arity):
        ready[position] = operands[position]
        if not is_operand(<object>operands[position]):
            data = <object>operands[position]
            if imported is not None:
                return None
            if is_array_with_axes(data):
                imported = view_of_ndarray(data)
            elif type(data) is float64 or type(data) is int64:
                imported = as_view(op.name, data)
            if imported is None:
                return None
            ready[position] = <PyObject*>imported
    return apply_to_items(op, ready)


cdef inline bint is_array_with_axes(object data) noexcept:
    return cnp.PyArray_CheckExact(data) and cnp.PyArray_NDIM(<cnp.ndarray>data) > 0


cdef tuple defused(Op op, tuple operands, View mask):
    """The operands with harmless values where the mask is false, if an error would be reported."""
    cdef bint watches = op.signals and errors_matter()
    cdef list safe = list(operands)
    for position, operand in enumerate(operands):
        if isinstance(operand, View) and (
            watches or (position and (op.divides or op is POW) and (<View>operand).dtype <= UINT64)
        ):
            safe[position] = apply(WHERE, (mask, operand, op.name != "atanh"))
    return tuple(safe)


cdef object compute_where(
    Op op, tuple operands, object out, object where, DType dtype, str casting
):
    """Compute every element, and keep out's old ones where the mask is false."""
    cdef View partner = None
    operands = as_operands(op.name, operands)
    for operand in (*operands, out):
        if isinstance(operand, View) and not on_host(<View>operand):
            partner = operand
    cdef View mask = as_view_beside(op.name, where, partner, BOOL)
    check_cast(op.name, mask.dtype, BOOL, "safe")
    cdef View target = None if out is None else direct_target(op.name, out)
    if target is not None and dtype == NO_DTYPE and casting is None:
        if apply_where(op, operands, mask, target):
            return out
    cdef View result = apply(op, defused(op, operands, mask), None, dtype, casting)
    if out is None:
        return apply(WHERE, (mask, result, result))
    cdef View old = as_view(op.name, out)
    common_backend(op.name, (mask, result), old)
    if result.dtype != old.dtype:
        check_cast(op.name, result.dtype, old.dtype, casting or "same_kind")
        result = convert(op.name, result, old.dtype, "K")
    if isinstance(out, View) and (<View>out).is_dynamic:
        out.resize(result_shape(op.name, (mask, result)))
        old = as_view(op.name, out)
    return call(WHERE, (mask, result, old), out)


cdef object call_with_options(
    Op op, tuple operands, object out, object where, object dtype, object casting, object order
):
    """The keywords of a NumPy ufunc."""
    if type(out) is tuple and len(<tuple>out) == 1:
        out = out[0]
    if casting is not None and type(casting) is not str:
        raise TypeError(f"{op.name}: casting must be a string, not {casting!r}")
    cdef Py_UCS4 wanted = parse_order(op.name, order, "K", "CFAK")
    if where is True:
        result = compute(op, operands, out, parse_dtype(dtype, NO_DTYPE), casting)
    else:
        result = compute_where(op, operands, out, where, parse_dtype(dtype, NO_DTYPE), casting)
    if out is None and wanted in "CF":
        layout = (<View>result).layout
        if not (layout.is_c_contiguous if wanted == "C" else layout.is_f_contiguous):
            return convert(op.name, result, (<View>result).dtype, wanted)
    return result


@cython.final
@cython.binding(False)
cdef class ElementwiseFunction:
    cdef Op op
    cdef void* vectorcall
    cdef dict __dict__

    def __cinit__(self, str name not None):
        self.op = find_op(name)
        self.vectorcall = <void*>call_function
        use_vectorcall(self, &self.vectorcall)
        self.__name__ = self.__qualname__ = name
        self.__module__ = "tensorcore"
        self.__doc__ = self.op.row.doc

    def __call__(self, *operands, out=None, where=True, dtype=None, casting=None, order=None):
        if len(operands) != self.op.arity:
            if len(operands) != self.op.arity + 1 or out is not None:
                raise TypeError(
                    f"{self.op.name}: takes {self.op.arity} operand{'s' * (self.op.arity > 1)}, "
                    f"got {len(operands)}"
                )
            operands, out = operands[:self.op.arity], operands[self.op.arity]
        if out is None and where is True and dtype is None and casting is None and order is None:
            return apply(self.op, as_operands(self.op.name, operands))
        return call_with_options(self.op, operands, out, where, dtype, casting, order)

    @property
    def __signature__(self):
        Parameter = inspect.Parameter
        defaults = {"where": True, "dtype": None, "casting": "same_kind", "order": "K"}
        return inspect.Signature([
            *[Parameter(name, Parameter.POSITIONAL_ONLY) for name in self.op.row.operand_names],
            Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=None),
            *[Parameter(name, Parameter.KEYWORD_ONLY, default=defaults[name]) for name in defaults],
        ])

    def __reduce__(self):
        return self.op.name

    def __repr__(self):
        return f"<function tensorcore.{self.op.name}>"


cdef object call_function(ElementwiseFunction self, PyObject** args, size_t count, PyObject* names):
    cdef Py_ssize_t n = PyVectorcall_NARGS(count)
    result = call_quickly(self.op, args) if n == self.op.arity and names == NULL else None
    if result is not None:
        return result
    return call_slot(self, tuple_of(args, n), keywords_of(args + n, names))


__all__ = [row.name for row in op_table.OPS if row.public]
globals().update({name: ElementwiseFunction(name) for name in __all__})
