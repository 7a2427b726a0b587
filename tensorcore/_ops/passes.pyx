"""Turns the graph behind some pending tensors into one program.

A view of a pending tensor is no obstacle as long as it is a box in that tensor: the same box is
then cut from each of its inputs.
"""

cimport cython
from libc.string cimport memcmp

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport Space
from tensorcore._core.limits cimport MAX_ARITY, MAX_OPERANDS, magnitude
from tensorcore._core.program cimport FIRST_STEP, Operand, Step
from tensorcore._core.view cimport INLINE, address_of, new_view
from tensorcore._ops.graph cimport current_session, is_abandoned, node_of
from tensorcore._ops.launch cimport bind

from tensorcore._core import op_table

cdef enum:
    NO_VALUE = -1
    MOST_RECOMPUTATIONS = 2

# Passes that keep no result, for as long as they live: by address, their thread and their inputs.
running = {}


cdef bint same_walk(const Walk* a, const Walk* b, int ndim) noexcept:
    return a.offset == b.offset and memcmp(a.strides, b.strides, ndim * sizeof(Py_ssize_t)) == 0


cdef void split_offset(const Space* space, Py_ssize_t offset, Py_ssize_t* index) noexcept:
    """The steps along each axis of a node that move this far in its result."""
    cdef Py_ssize_t rest = magnitude(offset)
    for axis in range(space.ndim):
        index[axis] = rest // space.strides[0][axis]
        rest -= index[axis] * space.strides[0][axis]
        index[axis] *= -1 if offset < 0 else 1


cdef Py_ssize_t offset_in(const Space* space, int operand, const Py_ssize_t* index) noexcept:
    cdef Py_ssize_t offset = 0
    for axis in range(space.ndim):
        offset += index[axis] * space.strides[operand][axis]
    return offset


cdef bint walk_inputs(Node node, const Space* walked, const Walk* walk, Walk* inputs) noexcept:
    """Translate a walk through a node's result into one through each input.

    False if it wraps from one of the node's axes into the next, which no strides describe.
    """
    cdef const Space* space = &node.space
    cdef Py_ssize_t[MAX_NDIM] low, high, move
    cdef int arity = node.loop.arity
    split_offset(space, walk.offset, low)
    split_offset(space, walk.offset, high)
    for position in range(arity):
        inputs[position].offset = (
            (<View>node.inputs[position]).layout.offset + offset_in(space, 1 + position, low)
        )
    for axis in range(walked.ndim):
        split_offset(space, walk.strides[axis], move)
        for position in range(arity):
            inputs[position].strides[axis] = offset_in(space, 1 + position, move)
        for own_axis in range(space.ndim):
            low[own_axis] += min(move[own_axis], 0) * (walked.shape[axis] - 1)
            high[own_axis] += max(move[own_axis], 0) * (walked.shape[axis] - 1)
            if low[own_axis] < 0 or high[own_axis] >= space.shape[own_axis]:
                return False
    return True


cdef bint repeats_elements(const Space* space, const Walk* walk, Py_ssize_t available) noexcept:
    cdef Py_ssize_t size = 1
    for axis in range(space.ndim):
        size *= space.shape[axis]
        if space.shape[axis] > 1 and walk.strides[axis] == 0:
            return True
    return size > available


cdef bint is_one_cheap_step(Node node) noexcept:
    """Then computing it again takes less time than storing it."""
    for view in node.inputs:
        if node_of(<View>view) is not None:
            return False
    return node.loop.cost == 1 and node.loop.widened == node.loop


@cython.final
cdef class Pass:
    def __dealloc__(self):
        if running:
            running.pop(<size_t><void*>self, None)

    cdef bint add_output(self, View view, bint is_stored) except -1:
        """Have the next output receive the view's values; False if another pass must come first."""
        cdef Walk walk
        cdef Operand* output = self.program.operands
        while output.value != NO_VALUE:
            output += 1
        walk.offset = view.layout.offset
        for axis in range(view.layout.ndim):
            walk.strides[axis] = view.layout.strides[axis] if view.layout.shape[axis] > 1 else 0
        if is_stored:
            node_of(view).n_passes = 0
        output.value = self.value_of(view, &walk)
        return output.value != NO_VALUE

    cdef int value_of(self, View view, const Walk* walk) except -2:
        cdef Node node = node_of(view)
        cdef const Space* space = &self.program.space
        if node is None:
            return self.add_input(view, walk)
        if self.ready is not None and view.storage in self.ready:
            stand_in = new_view(self.ready[view.storage], view.layout, view.dtype, True)
            return self.add_input(stand_in, walk)
        if node.loop != NULL and view.dtype == node.dtype and not is_abandoned(view.storage):
            is_shifted = False  # as in a stencil: each element would be computed several times
            for seen in range(len(self.nodes)):
                if self.nodes[seen] is node:
                    if same_walk(walk, &self.node_walks[seen], space.ndim):
                        return self.node_values[seen]
                    is_shifted = True
            if (
                node.n_passes < MOST_RECOMPUTATIONS
                and not repeats_elements(space, walk, node.layout.size)
                and (not is_shifted or is_one_cheap_step(node))
            ):
                return self.add_node(view, node, walk)
        self.obstacle = view
        return NO_VALUE

    cdef int add_input(self, View view, const Walk* walk) except -2:
        cdef Program* program = self.program
        cdef Space* space = &program.space
        cdef Py_ssize_t itemsize = itemsize_of(view.dtype)
        cdef char* data = address_of(view) + (walk.offset - view.layout.offset) * itemsize
        cdef int number = space.n_operands
        for known in range(program.n_outputs, number):
            operand = &program.operands[known]
            if operand.dtype != view.dtype:
                continue
            if view.storage is INLINE:
                if operand.storage == NULL and memcmp(operand.data, data, itemsize) == 0:
                    return known
            elif operand.storage == <void*>view.storage and operand.data == data and memcmp(
                space.strides[known], walk.strides, space.ndim * sizeof(Py_ssize_t)
            ) == 0:
                return known
        if number == MAX_OPERANDS - 1:  # a reduction may need the last for indices
            return NO_VALUE
        self.inputs.append(view)
        bind(&program.operands[number], view, data)
        for axis in range(space.ndim):
            space.strides[number][axis] = walk.strides[axis]
        program.n_inputs += 1
        space.n_operands += 1
        return number

    cdef int add_node(self, View view, Node node, const Walk* walk) except -2:
        cdef Walk[MAX_ARITY] walks
        cdef int[MAX_ARITY] args
        if not walk_inputs(node, &self.program.space, walk, walks):
            self.obstacle = view
            return NO_VALUE
        for position in range(node.loop.arity):
            args[position] = self.value_of(node.inputs[position], &walks[position])
            if args[position] == NO_VALUE:
                return NO_VALUE
        cdef Py_ssize_t seen = len(self.nodes)
        if seen == MAX_STEPS:
            return NO_VALUE
        self.nodes.append(node)
        self.storages.append(view.storage)
        self.node_walks[seen], self.node_values[seen] = walk[0], self.add_step(node, args)
        return self.node_values[seen]

    cdef int add_step(self, Node node, const int* args) noexcept:
        """An earlier step that does the same serves instead."""
        cdef Step* step = &self.program.steps[self.program.n_steps]
        cdef size_t args_size = node.loop.arity * sizeof(int)
        for earlier in range(self.program.n_steps):
            if self.program.steps[earlier].loop == node.loop:
                if memcmp(self.program.steps[earlier].args, args, args_size) == 0:
                    return FIRST_STEP + earlier
        step.loop = node.loop
        for position in range(node.loop.arity):
            step.args[position] = args[position]
        self.program.n_steps += 1
        return FIRST_STEP + self.program.n_steps - 1

    cdef int record(self, str ending) except -1:
        """Count the pass against its nodes, and describe it to whoever asked."""
        cdef const Program* program = self.program
        for node in set(self.nodes):
            (<Node>node).n_passes += 1
        session = current_session()
        if session is None or session.log is None:
            return 0
        shape = tuple([program.space.shape[axis] for axis in range(program.space.ndim)])
        names = [
            op_table.LOOPS[program.steps[k].loop.number].op.name for k in range(program.n_steps)
        ]
        n_read = sum([(<View>view).storage is not INLINE for view in self.inputs])
        steps = ", ".join(names) + ending
        session.log.append(f"{shape}: reads {n_read}, writes {program.n_outputs}: {steps}")
        return 0


cdef Pass new_pass(Program* program, View model, int n_outputs):
    """Start a program over the model's shape. Its caller binds the outputs and their strides."""
    cdef Pass self = Pass.__new__(Pass)
    self.program, self.inputs, self.nodes, self.storages = program, [], [], []
    program.n_outputs, program.n_inputs, program.n_steps = n_outputs, 0, 0
    program.space.ndim, program.space.n_operands = model.layout.ndim, n_outputs
    for axis in range(model.layout.ndim):
        program.space.shape[axis] = model.layout.shape[axis]
    for output in range(n_outputs):
        program.operands[output].value = NO_VALUE
    return self
