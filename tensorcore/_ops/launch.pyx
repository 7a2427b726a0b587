"""Turns one loop and its tensors into a program, and hands that to their back end."""

cimport cython

from tensorcore._core.axes cimport as_tuple
from tensorcore._core.backend cimport backend_of
from tensorcore._core.device cimport HOST, Device
from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport Space, set_strides
from tensorcore._core.limits cimport magnitude
from tensorcore._core.ops cimport COPY_LOOPS
from tensorcore._core.program cimport FIRST_STEP
from tensorcore._core.view cimport READ, WRITE, acquire, address_of
from tensorcore._ops.results cimport layout_like, new_tensor

from tensorcore._core.errors import DeviceError
from tensorcore._cpu.allocators import use_allocator


cdef Backend common_backend(str name, tuple views, View out=None):
    """The back end of all these tensors. A host Scalar goes with any."""
    cdef Device device = None if out is None else out.storage.device
    for view in views:
        if (<View>view).storage is not INLINE and (<View>view).storage.device is not device:
            if device is not None:
                raise DeviceError(
                    f"{name}: operands are on {device} and {(<View>view).storage.device}; "
                    "move one with to_device()"
                )
            device = (<View>view).storage.device
    return <Backend>(HOST if device is None else device).backend


cdef Py_ssize_t common_step(View view, Py_ssize_t step) noexcept:
    """The greatest common divisor of `step` and the view's strides in bytes."""
    cdef Py_ssize_t other
    for axis in range(view.layout.ndim):
        if view.layout.shape[axis] > 1:
            other = magnitude(view.layout.strides[axis]) * itemsize_of(view.dtype)
            while other:
                step, other = other, step % other
    return step


cdef bint may_share_memory(View first, View second) noexcept:
    """False if the views lie apart, or interleave as the channels of an image do."""
    cdef Layout a = first.layout, b = second.layout
    cdef Py_ssize_t a_size = itemsize_of(first.dtype), b_size = itemsize_of(second.dtype)
    cdef Py_ssize_t gap = address_of(second) - address_of(first)
    if (
        gap + (b.low - b.offset) * b_size >= (a.high - a.offset) * a_size
        or gap + (b.high - b.offset) * b_size <= (a.low - a.offset) * a_size
        or a.size == 0
        or b.size == 0
    ):
        return False
    cdef Py_ssize_t step = common_step(first, common_step(second, 0))
    return step == 0 or not a_size <= (gap % step + step) % step <= step - b_size


cdef bint coincides(View out, View view) noexcept:
    """Whether each element of `out` is the one that it is computed from."""
    cdef int added = out.layout.ndim - view.layout.ndim
    if (
        address_of(out) != address_of(view)
        or itemsize_of(out.dtype) != itemsize_of(view.dtype)
        or out.layout.size != view.layout.size
        or added < 0
    ):
        return False
    for axis in range(view.layout.ndim):
        if view.layout.shape[axis] != out.layout.shape[axis + added] or (
            view.layout.shape[axis] > 1
            and view.layout.strides[axis] != out.layout.strides[axis + added]
        ):
            return False
    return True


@cython.boundscheck(False)
@cython.wraparound(False)
cdef int bind_inputs(str name, Program* program, const Loop* loop, tuple inputs) except -1:
    """Describe a program with one output: the loop's result or, with no loop, the one input."""
    program.n_outputs, program.n_inputs, program.n_steps = 1, len(inputs), loop != NULL
    program.space.n_operands = 1 + program.n_inputs
    program.operands[0].value = FIRST_STEP if loop else 1
    program.steps[0].loop = loop
    for position in range(program.n_inputs):
        view = <View>inputs[position]
        bind(&program.operands[1 + position], view, acquire(name, view, READ))
        program.steps[0].args[position] = 1 + position
    return 0


cdef int spread_inputs(str name, Program* program, Layout layout, tuple inputs) except -1:
    """Give the program the layout's shape, and broadcast the inputs to it."""
    program.space.ndim = layout.ndim
    for axis in range(layout.ndim):
        program.space.shape[axis] = layout.shape[axis]
    for position in range(len(inputs)):
        if not set_strides(&program.space, 1 + position, (<View>inputs[position]).layout):
            raise ValueError(
                f"{name}: shape {(<View>inputs[position]).layout.shape_tuple()} does not "
                f"broadcast to the output's shape {as_tuple(layout.ndim, layout.shape)}"
            )
    return 0


@cython.boundscheck(False)
@cython.wraparound(False)
cdef inline bint spread_flat(Program* program, Layout layout, tuple inputs) noexcept:
    """The short way, for inputs that are single elements or lie just as the output does."""
    if not (layout.is_c_contiguous or layout.is_f_contiguous):
        return False
    program.space.ndim, program.space.shape[0], program.space.strides[0][0] = 1, layout.size, 1
    for position in range(len(inputs)):
        other = (<View>inputs[position]).layout
        if other.size == 1 and other.ndim <= layout.ndim:
            program.space.strides[1 + position][0] = 0
        elif lie_alike(other, layout):
            program.space.strides[1 + position][0] = 1
        else:
            return False
    return True


cdef void turn_forwards(Program* program, int leader) noexcept:
    """Turn the axes along which one operand runs backwards."""
    cdef Space* space = &program.space
    for axis in range(space.ndim):
        for operand in range(space.n_operands if space.strides[leader][axis] < 0 else 0):
            reach = (space.shape[axis] - 1) * space.strides[operand][axis]
            program.operands[operand].data += reach * itemsize_of(program.operands[operand].dtype)
            space.strides[operand][axis] *= -1


cdef int fill_new(str name, const Loop* loop, View out, tuple inputs) except -1:
    """Compute into a tensor that nobody else has seen yet, on the inputs' device."""
    cdef Program program
    bind_inputs(name, &program, loop, inputs)
    bind(&program.operands[0], out, address_of(out))
    if not spread_flat(&program, out.layout, inputs):
        spread_inputs(name, &program, out.layout, inputs)
        set_strides(&program.space, 0, out.layout)
        turn_forwards(&program, 0)
    if out.layout.size:
        backend_of(out).map(&program)
    return 0


cdef int write_into(str name, const Loop* loop, View out, tuple inputs) except -1:
    """Compute into a user's tensor, as if inputs that overlap it had been copied first."""
    cdef View view, copy
    acquire(name, out, WRITE)
    backend = common_backend(name, inputs, out)
    for position in range(len(inputs)):
        view = <View>inputs[position]
        if view is out or may_share_memory(out, view):
            if view is not out and not coincides(out, view):
                with use_allocator(None):
                    copy = new_tensor(backend, layout_like(view.layout, "K"), view.dtype)
                fill_new(name, COPY_LOOPS[view.dtype], copy, (view,))
                inputs = inputs[:position] + (copy,) + inputs[position + 1:]
            elif loop == COPY_LOOPS[out.dtype] and view.dtype == out.dtype:
                return 0
    return fill_new(name, loop, out, inputs)
