"""NumPy's protocols: sends a call to our own function if there is one, or else to the fallback.

The layer above fills in the tables.
"""

cimport cython
cimport numpy as cnp

from tensorcore._core.ops cimport Op, find_op
from tensorcore._core.view cimport View
from tensorcore._ops.elementwise cimport apply
from tensorcore._tensor.elementwise cimport call_with_options
from tensorcore._tensor.importing cimport as_operands, is_known

import inspect

import numpy as np

from tensorcore._core import op_table
from tensorcore._core.errors import UnsupportedDataError

cnp.import_array()

cdef dict ops = {getattr(np, row.ufunc): find_op(row.name) for row in op_table.OPS if row.ufunc}
cdef frozenset UFUNC_OPTIONS = frozenset(["out", "where", "dtype", "casting", "order"])
cdef dict natives = {}
cdef object fall_back = None


@cython.final
cdef class Native:
    """Our function for one of NumPy's, with the arguments that it understands."""

    cdef object function
    cdef Py_ssize_t n_positional
    cdef frozenset keywords  # None until the first call, which keeps the import short

    cdef bint takes(self, tuple args, dict options) except -1:
        if self.keywords is None:
            parameters = inspect.signature(self.function).parameters.values()
            self.n_positional = sum([
                1 << 30 if each.kind == each.VAR_POSITIONAL else each.kind < each.VAR_POSITIONAL
                for each in parameters
            ])
            self.keywords = frozenset([
                each.name for each in parameters
                if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
            ])
        if not 0 < len(args) <= self.n_positional:
            return False
        return not options or self.keywords.issuperset(options)

    cdef object call(self, tuple args, dict options):
        """NotImplemented leaves the call to NumPy; the function may return that too."""
        if not self.takes(args, options):
            return NotImplemented
        try:
            return self.function(*args, **options) if options else self.function(*args)
        except UnsupportedDataError:
            return NotImplemented


def register(dict functions not None):
    """Keys are NumPy's functions and ufuncs, or pairs such as `(np.add, "reduce")`.

    Ours must take its positional arguments in NumPy's order. A call with more of them, or with
    another keyword, goes to the fallback.
    """
    for key, function in functions.items():
        native = Native()
        native.function = function
        natives[key] = native


def register_fallback(function):
    """`function(numpy_callable, args, options)` runs a call that we have nothing for."""
    global fall_back
    fall_back = function


def native_functions():
    return [*ops, *natives]


cdef inline bint all_known(tuple operands) except -1:
    for operand in operands:
        if not is_known(operand):
            return False
    return True


cdef object call_op(Op op, tuple inputs, dict options):
    try:
        if not options:
            return apply(op, as_operands(op.name, inputs))
        if UFUNC_OPTIONS.issuperset(options):
            return call_with_options(
                op, inputs, options.get("out"), options.get("where", True), options.get("dtype"),
                options.get("casting"), options.get("order"),
            )
    except UnsupportedDataError:
        pass
    return NotImplemented


cdef object array_ufunc(object ufunc, object method, tuple inputs, dict options):
    result = NotImplemented
    cdef bint is_call = method == "__call__"
    cdef tuple outputs = options.get("out", ()) if options else ()
    if all_known(inputs) and (not outputs or all_known(outputs)):
        op = ops.get(ufunc) if is_call else None
        if op is not None and len(inputs) == (<Op>op).arity:
            result = call_op(<Op>op, inputs, options)
        else:
            native = natives.get(ufunc if is_call else (ufunc, method))
            if native is not None:
                ours = {**options, "out": outputs[0]} if len(outputs) == 1 else options
                result = (<Native>native).call(inputs, ours)
    if result is NotImplemented:
        return fall_back(getattr(ufunc, method), inputs, options)
    return result


cdef object array_function(object function, object types, tuple args, dict options):
    native = natives.get(function)
    for cls in types:
        if cls is not cnp.ndarray and not issubclass(cls, View) and cls is not np.memmap:
            native = None
    result = NotImplemented if native is None else (<Native>native).call(args, options)
    return fall_back(function, args, options) if result is NotImplemented else result
