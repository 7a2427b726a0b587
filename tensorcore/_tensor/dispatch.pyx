"""NumPy's protocols: sends a call to our own function if there is one, or else back to NumPy.

The layer above fills in the table.
"""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject, PyObject_Call, PyTypeObject

from tensorcore._core.calls cimport keywords_of, tuple_of
from tensorcore._core.ops cimport Op, find_op
from tensorcore._ops.elementwise cimport apply
from tensorcore._ops.views cimport expand_dims
from tensorcore._tensor.destinations cimport direct_target
from tensorcore._tensor.elementwise cimport call, call_quickly, call_with_options
from tensorcore._tensor.fallback cimport run_in_numpy
from tensorcore._tensor.importing cimport as_operands, as_view, is_known

import inspect

import numpy as np

from tensorcore._core import op_table
from tensorcore._core.errors import UnsupportedDataError

cdef extern from "Python.h":
    enum: METH_FASTCALL, METH_KEYWORDS
    ctypedef void (*PyCFunction)()
    ctypedef struct PyMethodDef:
        const char* ml_name
        PyCFunction ml_meth
        int ml_flags
        const char* ml_doc
    object PyDescr_NewMethod(PyTypeObject* cls, PyMethodDef* method)

cnp.import_array()

cdef dict ops = {getattr(np, row.ufunc): find_op(row.name) for row in op_table.OPS if row.ufunc}
cdef frozenset UFUNC_OPTIONS = frozenset(["out", "where", "dtype", "casting", "order", "subok"])
cdef object NOT_GIVEN = inspect.signature(np.sum).parameters["keepdims"].default
cdef object memmap = np.memmap
# Python's numbers are weak in the `outer` of newer NumPy only.
cdef bint OUTER_IS_WEAK = np.add.outer(np.float32(1), 1.0).dtype == np.float32
cdef dict natives = {}
cdef object load_natives = None


cdef dict defaults_of(object function):
    try:
        return {name: each.default for name, each in inspect.signature(function).parameters.items()}
    except (TypeError, ValueError):  # a ufunc's method, or a function that NumPy does not describe
        return {}


@cython.final
cdef class Native:
    """Our function for one of NumPy's, with the arguments that it understands."""

    cdef object function
    cdef object key
    cdef bint creates, takes_any_keyword
    cdef Py_ssize_t n_required, n_positional
    cdef frozenset keywords  # None until the first call
    cdef dict numpy_defaults  # by name, in order; None until a call needs respelling

    cdef int read_signature(self) except -1:
        parameters = inspect.signature(self.function).parameters.values()
        self.n_required = sum([
            each.kind == each.POSITIONAL_ONLY and each.default is each.empty for each in parameters
        ])
        self.n_positional = sum([
            1 << 30 if each.kind == each.VAR_POSITIONAL else each.kind < each.VAR_POSITIONAL
            for each in parameters
        ])
        self.takes_any_keyword = any([each.kind == each.VAR_KEYWORD for each in parameters])
        self.keywords = frozenset([
            each.name for each in parameters
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        ])
        return 0

    cdef bint takes(self, tuple args, dict options) except -1:
        if self.keywords is None:
            self.read_signature()
        if not self.n_required <= len(args) <= self.n_positional:
            return False
        for value in args:
            if value is NOT_GIVEN:
                return False
        if not options:
            return True
        for key, value in options.items():
            if value is NOT_GIVEN or not (key in self.keywords or self.takes_any_keyword):
                return False
        return True

    cdef tuple respelled(self, tuple args, dict given):
        """The same call without NumPy's own names for positions, and without its defaults."""
        if self.numpy_defaults is None:
            self.numpy_defaults = defaults_of(self.key)
        cdef dict options = dict(given)
        for name in list(self.numpy_defaults)[len(args):self.n_positional]:
            if name not in options or name in self.keywords:
                break
            args += (options.pop(name),)
        options.pop("subok", None)  # a tensor has no subclasses to keep
        return args, {
            name: value for name, value in options.items()
            if value is not NOT_GIVEN
            and (name in self.keywords or value is not self.numpy_defaults.get(name, NOT_GIVEN))
        }

    cdef object run(self, tuple args, dict options):
        """NotImplemented leaves the call to NumPy; the function may return that too."""
        if not self.takes(args, options):
            args, options = self.respelled(args, options)
            if not self.takes(args, options):
                return NotImplemented
        try:
            return PyObject_Call(self.function, args, options)  # `**` would copy them
        except UnsupportedDataError:
            return NotImplemented


def register(functions, *, bint creates=False):
    """Keys are NumPy's functions and ufuncs, or pairs such as `(np.add, "reduce")`.

    Ours must take its positional arguments in NumPy's order. A call with more of them, or with
    another keyword, runs in NumPy. One that `creates` is reached by `like=`, and gets its `device`.
    """
    for key, function in functions.items():
        native = Native()
        native.key, native.function, native.creates = key, function, creates
        natives[key] = native


def register_on_first_call(loader):
    """Keeps the import short: `loader()` registers functions when one is first looked for."""
    global load_natives
    load_natives = loader


cdef inline Native find_native(object key):
    global load_natives
    if load_natives is not None:
        load_natives()
        load_natives = None
    return <Native>natives.get(key)


def native_functions():
    """Our operation or function for each key."""
    find_native(None)
    return {**ops, **{key: (<Native>native).function for key, native in natives.items()}}


cdef inline bint all_known(tuple operands) except -1:
    for operand in operands:
        if not isinstance(operand, View) and not is_known(operand):
            return False
    return True


cdef object call_op(Op op, tuple inputs, tuple outputs, dict options):
    if op.compares and cnp.PyArray_CheckExact(inputs[0]) and cnp.PyArray_NDIM(inputs[0]) == 0:
        inputs = (inputs[0][()], inputs[1])  # NumPy made `scalar < x` an array, which has a device
    if not options:
        return apply(op, as_operands(op.name, inputs))
    if len(options) == len(outputs) == 1:
        if outputs[0] is inputs[0] and cnp.PyArray_CheckExact(inputs[0]):  # `array += t`
            target = direct_target(op.name, inputs[0])
            if target is not None:
                apply(op, as_operands(op.name, (target, *inputs[1:])), target)
                return outputs[0]
        return call(op, inputs, outputs[0])
    for name in options:
        if name not in UFUNC_OPTIONS:
            return NotImplemented
    return call_with_options(
        op, inputs, options.get("out"), options.get("where", True), options.get("dtype"),
        options.get("casting"), options.get("order"),
    )


cdef tuple outer_operands(str name, tuple inputs):
    cdef View left, right
    inputs = as_operands(name, inputs)
    if OUTER_IS_WEAK and not (isinstance(inputs[0], View) and isinstance(inputs[1], View)):
        return inputs
    left, right = [as_view(name, operand) for operand in inputs]
    if left.layout.ndim == 0:
        return left, right
    return expand_dims(left, tuple(range(-right.layout.ndim, 0))), right


cdef object native_ufunc(object ufunc, object method, tuple inputs, tuple outputs, dict options):
    cdef bint is_call = method == "__call__"
    cdef Op op = <Op>ops.get(ufunc)
    if op is not None and len(inputs) == op.arity and (is_call or method == "outer"):
        try:
            operands = inputs if is_call else outer_operands(op.name, inputs)
            return call_op(op, operands, outputs, options)
        except UnsupportedDataError:
            return NotImplemented
    cdef Native native = find_native(ufunc if is_call else (ufunc, method))
    if native is None:
        return NotImplemented
    return native.run(inputs, {**options, "out": outputs[0]} if len(outputs) == 1 else options)


cdef inline bint overrides(object cls, str protocol) except -1:
    """Whether this is another library's array type, which may know what to do with a tensor."""
    return hasattr(cls, protocol) and not issubclass(cls, (View, cnp.ndarray))


cdef object foreign_ufunc(object ufunc, object method, tuple inputs, tuple outputs, dict options):
    """Ask the others ourselves: pandas declines all strangers, and then needs arrays instead."""
    for operand in inputs + outputs:
        if overrides(type(operand), "__array_ufunc__"):
            result = type(operand).__array_ufunc__(operand, ufunc, method, *inputs, **options)
            if result is not NotImplemented:
                return result
    return NotImplemented


cdef object array_ufunc(object ufunc, object method, tuple inputs, dict options):
    cdef tuple outputs = options.get("out", ()) if options else ()
    # The second argument of ufunc.at is an index, which may be a slice.
    if all_known(outputs) and (all_known(inputs) or (method == "at" and all_known(inputs[::2]))):
        result = native_ufunc(ufunc, method, inputs, outputs, options)
    else:
        result = foreign_ufunc(ufunc, method, inputs, outputs, options)
    if result is not NotImplemented:
        return result
    if method == "__call__":
        return run_in_numpy(ufunc.__name__, ufunc, inputs, options, outputs)
    # ufunc.at writes to its first argument whatever the array's flag says.
    written = inputs[:1] if method == "at" else outputs
    name = f"{ufunc.__name__}.{method}"
    return run_in_numpy(name, getattr(ufunc, method), inputs, options, written)


cdef object receive_ufunc(object self, PyObject** args, Py_ssize_t n, PyObject* names):
    if n < 2:
        raise TypeError("__array_ufunc__: expected a ufunc, a method's name and the inputs")
    cdef Op op = <Op>ops.get(<object>args[0])
    if op is not None and n == 2 + op.arity and names == NULL and <object>args[1] == "__call__":
        result = call_quickly(op, args + 2)
        if result is not None:
            return result
    return array_ufunc(
        <object>args[0], <object>args[1], tuple_of(args + 2, n - 2), keywords_of(args + n, names)
    )


cdef PyMethodDef ARRAY_UFUNC = PyMethodDef(
    "__array_ufunc__",
    <PyCFunction><void*>receive_ufunc,
    METH_FASTCALL | METH_KEYWORDS,
    "__array_ufunc__($self, ufunc, method, /, *inputs, **options)\n--\n\n",
)


cdef object array_ufunc_method(type cls):
    """A `def` would make a tuple and a dict for every call."""
    return PyDescr_NewMethod(<PyTypeObject*>cls, &ARRAY_UFUNC)


cdef object array_function(View caller, object function, object types, tuple args, dict options):
    cdef Native native = find_native(function)
    for cls in types:
        if cls is not type(caller) and cls is not cnp.ndarray and cls is not memmap:
            if overrides(cls, "__array_function__"):
                return NotImplemented
            if not issubclass(cls, View):
                native = None
    if native is not None:
        ours = options
        if native.creates and options.get("device") is None:
            ours = {**options, "device": caller.storage.device}
        result = native.run(args, ours)
        if result is not NotImplemented:
            return result
    out = options.get("out")
    return run_in_numpy(function.__name__, function, args, options, () if out is None else (out,))
