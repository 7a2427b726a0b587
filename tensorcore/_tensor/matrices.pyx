"""Decompositions of stacks of small matrices on the host, a matrix at a time on our threads."""

cimport cython

from tensorcore._core.backend cimport find_backend
from tensorcore._core.dtypes cimport (
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    DType,
    is_complex,
    is_half,
    itemsize_of,
    real_part,
)
from tensorcore._core.iteration cimport Space
from tensorcore._core.layout cimport Layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.view cimport READ, View, acquire, address_of, on_host
from tensorcore._cpu.kernels.stack_loop cimport LONGEST_SIDE
from tensorcore._cpu.stacks cimport (
    MOST_STACKED,
    Arguments,
    StackLoop,
    factoring_loop,
    numpy_loop,
    run_stack,
)
from tensorcore._ops.copying cimport in_dtype
from tensorcore._ops.float_errors cimport errors_matter
from tensorcore._ops.results cimport new_result
from tensorcore._tensor.importing cimport as_view

from numpy.linalg import _umath_linalg

cdef enum:
    ITEM_OVERHEAD = 16  # elements that cost as much as starting on a matrix


# What the signature says of an operand.
cdef struct Core:
    int ndim
    int[2] lengths  # their places in Arguments.lengths
    DType[2] dtypes  # for real inputs, and for complex ones


cdef bint stretch(Space* items, int operand, Layout layout, int ndim, Py_ssize_t itemsize) noexcept:
    """Broadcast the layout's first `ndim` axes with the items, which have at least as many."""
    cdef Py_ssize_t length
    for axis in range(items.ndim):
        own = axis - items.ndim + ndim
        length = layout.shape[own] if own >= 0 else 1
        items.strides[operand][axis] = 0 if length == 1 else layout.strides[own] * itemsize
        if items.shape[axis] == 1:
            items.shape[axis] = length
        elif length != 1 and length != items.shape[axis]:
            return False
    return True


@cython.final
cdef class Routine:
    """Routine(name, signature, types, nanoseconds, *, is_ours=False)

    The loop of that name in kernels/factors, or else among NumPy's generalised ufuncs.

    `signature` lists each operand's core axes, as "mn->mp,p,pn"; one that only results have is as
    long as the shorter of the first two. `types` are NumPy's letters for the real loop and the
    complex one, as "d->ddd D->DdD". `nanoseconds` are about what each element takes.
    """

    cdef str name
    cdef list types
    cdef double nanoseconds
    cdef bint is_ours
    cdef int n_inputs, n_operands
    cdef Core[MOST_STACKED] cores
    cdef StackLoop[2] loops  # found on first use

    def __cinit__(
        self, str name not None, str signature not None, str types not None, double nanoseconds, *,
        bint is_ours=False,
    ):
        self.name, self.types = name, types.split()
        self.nanoseconds, self.is_ours = nanoseconds, is_ours
        operands = signature.replace("->", ",").split(",")
        letters = list(dict.fromkeys("".join(operands)))
        self.n_inputs, self.n_operands = types.index("-"), len(operands)
        for position, axes in enumerate(operands):
            self.cores[position].ndim = len(axes)
            for axis, letter in enumerate(axes):
                self.cores[position].lengths[axis] = 1 + letters.index(letter)
            for kind in range(2):
                is_real = self.types[kind].replace("->", "")[position] == "d"
                self.cores[position].dtypes[kind] = FLOAT64 if is_real else COMPLEX128

    cdef StackLoop loop(self, bint kind) except *:
        if self.loops[kind].function == NULL:
            self.loops[kind] = (
                factoring_loop(self.name, kind) if self.is_ours
                else numpy_loop(getattr(_umath_linalg, self.name), self.types[kind])
            )
        return self.loops[kind]

    cdef bint measure(self, list inputs, Py_ssize_t* lengths) except -1:
        """Whether the inputs are small matrices whose core lengths agree."""
        cdef View x
        cdef Py_ssize_t* length
        lengths[1] = lengths[2] = lengths[3] = 0
        for position in range(self.n_inputs):
            x = inputs[position]
            if x.layout.ndim < 2 or x.layout.size == 0 or is_half(x.dtype) or not on_host(x):
                return False
            for axis in range(2):
                length = &lengths[self.cores[position].lengths[axis]]
                if length[0] and length[0] != x.layout.shape[x.layout.ndim - 2 + axis]:
                    return False
                length[0] = x.layout.shape[x.layout.ndim - 2 + axis]
        lengths[3] = min(lengths[1], lengths[2])
        return max(lengths[1], lengths[self.cores[0].lengths[1]]) <= LONGEST_SIDE

    cdef View new_output(self, int position, bint kind, Space* items, Py_ssize_t* lengths):
        cdef Py_ssize_t[MAX_NDIM] shape
        cdef const Core* core = &self.cores[position]
        for axis in range(items.ndim):
            shape[axis] = items.shape[axis]
        for axis in range(core.ndim):
            shape[items.ndim + axis] = lengths[core.lengths[axis]]
        layout = dense_layout(items.ndim + core.ndim, shape)
        return new_result(find_backend(None), layout, core.dtypes[kind])

    def __call__(self, *inputs):
        """The list of results; or None for what NumPy must do or refuse, failed matrices included.

        As in NumPy, single precision is computed in double and rounded once.
        """
        cdef Arguments call
        cdef Space items
        cdef View x
        cdef bint kind = False, is_single = True
        cdef list operands = [as_view(self.name, data) for data in inputs]
        if len(operands) != self.n_inputs or errors_matter():
            return None
        if not self.measure(operands, call.lengths):
            return None
        items.ndim, items.n_operands = 0, self.n_operands
        for x in operands:
            kind |= is_complex(x.dtype)
            is_single &= real_part(x.dtype) == FLOAT32
            items.ndim = max(items.ndim, x.layout.ndim - 2)
        for axis in range(items.ndim):
            items.shape[axis] = 1

        cdef Py_ssize_t* core_steps = call.steps + self.n_operands
        for position in range(self.n_operands):
            core = &self.cores[position]
            if position < self.n_inputs:
                x = in_dtype(self.name, operands[position], core.dtypes[kind])
                operands[position] = x
                call.operands[position] = acquire(self.name, x, READ)
            else:
                x = self.new_output(position, kind, &items, call.lengths)
                operands.append(x)
                call.operands[position] = address_of(x)
            n_stacked, itemsize = x.layout.ndim - core.ndim, itemsize_of(x.dtype)
            if not stretch(&items, position, x.layout, n_stacked, itemsize):
                return None
            for axis in range(n_stacked, x.layout.ndim):
                core_steps[0] = x.layout.strides[axis] * itemsize if x.layout.shape[axis] > 1 else 0
                core_steps += 1
        cdef double size = <double>call.lengths[1] * max(call.lengths[1], call.lengths[2])
        cdef double nanoseconds = (ITEM_OVERHEAD + size) * self.nanoseconds * (1 + kind)
        if not run_stack(self.loop(kind), &call, &items, nanoseconds):
            return None
        del operands[:self.n_inputs]
        if is_single:
            return [
                in_dtype(self.name, x, COMPLEX64 if is_complex(x.dtype) else FLOAT32)
                for x in operands
            ]
        return operands
