"""The block engine's plan: a program as contiguous loops over the strips of one tile at a time.

An operand that is strided, broadcast or of another dtype passes through scratch memory that stays
in the cache. Mapping and reducing both build on this; they choose the tile and take the results.
"""

from tensorcore._core.dtypes cimport is_integer, itemsize_of
from tensorcore._core.limits cimport ceil_div, magnitude, round_up
from tensorcore._core.ops cimport COPY_LOOPS, Loop
from tensorcore._core.program cimport FIRST_STEP, Step
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.tables cimport (
    ALL_VECTORS,
    FIRST_IS_SCALAR,
    SECOND_IS_SCALAR,
    LoopKernel,
)
from tensorcore._cpu.memory cimport ALIGNMENT

cdef enum:
    MOST_GATHERED_STRIDE = 1 << 20  # so that a slot's step fits an int

elementwise = <ElementwiseTable*>kernel_table("elementwise")
tiles = <TileTable*>kernel_table("tiles")


cdef inline int cost_of(const Program* program, const Step* step) noexcept nogil:
    """Integers are divided by a number with a multiplication, and far sooner than by a tensor."""
    cdef const Loop* loop = step.loop.widened
    if loop.cost > 3 and is_integer(loop.result) and loop.arity == 2 and step.args[1] < FIRST_STEP:
        if program.operands[step.args[1]].storage == NULL:
            return 6 if itemsize_of(loop.result) == 8 else 2
    return loop.cost


cdef double work_per_element(const Program* program) noexcept nogil:
    """In the unit of threads.pxd, for a program whose space has been simplified."""
    cdef const Loop* loop
    cdef Py_ssize_t work = 0, stride
    for step in range(program.n_steps):
        loop = program.steps[step].loop.widened
        cost = cost_of(program, &program.steps[step])
        work += (cost - 1) * itemsize_of(loop.inputs[loop.arity - 1]) * 3
        work += 2 * itemsize_of(loop.result) * (step > 0 or loop != program.steps[step].loop)
    for operand in range(program.n_outputs + program.n_inputs):
        stride = program.space.strides[operand][program.space.ndim - 1]
        work += itemsize_of(program.operands[operand].dtype) * (stride != 0)
        work += 24 * (stride != 0 and stride != 1)
    return max(work, 2) / 3.0


cdef bint is_in_place(const Program* program) noexcept nogil:
    """Whether a map writes over one of its inputs."""
    for output in range(program.n_outputs):
        for operand in range(program.n_outputs, program.n_outputs + program.n_inputs):
            if program.operands[output].data == program.operands[operand].data:
                return True
    return False


cdef void choose_axes(
    Plan* plan, const Program* program, int row_axis, int column_axis
) noexcept nogil:
    """Start a plan. Its maker then sets `rows`, `columns` and `is_flat`."""
    cdef const Py_ssize_t* strides
    plan.program, plan.row_axis, plan.column_axis = program, row_axis, column_axis
    plan.gathers = False
    plan.n_slots = plan.n_tile_slots = plan.n_instructions = plan.scratch_bytes = 0
    for operand in range(program.space.n_operands):
        strides = &program.space.strides[operand][0]
        plan.row_strides[operand] = strides[row_axis] if row_axis != NO_AXIS else 0
        plan.column_strides[operand] = strides[column_axis] if column_axis != NO_AXIS else 0


cdef bint is_contiguous_in_strips(const Plan* plan, int operand) noexcept nogil:
    return plan.column_strides[operand] == 1 and (
        not plan.is_flat or plan.row_strides[operand] == plan.columns
    )


cdef bint is_gathered(const Plan* plan, int operand) noexcept nogil:
    """Whether an input that is not contiguous is packed by the block, rather than by the tile."""
    cdef Py_ssize_t stride = magnitude(plan.column_strides[operand])
    return (
        plan.gathers
        and not plan.is_flat
        and 0 < stride <= MOST_GATHERED_STRIDE
        and (plan.rows == 1 or magnitude(plan.row_strides[operand]) >= stride * plan.columns)
    )


cdef inline bint is_uniform_in_strips(const Plan* plan, int value) noexcept nogil:
    return value < FIRST_STEP and plan.column_strides[value] == 0 and (
        not plan.is_flat or plan.row_strides[value] == 0
    )


cdef int add_slot(
    Plan* plan, Place place, int value, DType dtype, bint is_uniform
) noexcept nogil:
    cdef int operand = NO_OPERAND if place == IN_BLOCK else value
    plan.slots[plan.n_slots] = Slot(place, operand, value, dtype, is_uniform, -1, 0, 0, 0)
    plan.n_slots += 1
    return plan.n_slots - 1


cdef int add_instruction(
    Plan* plan, LoopFn function, void* context, const int* inputs, int arity, int result
) noexcept nogil:
    cdef Instruction* instruction = &plan.instructions[plan.n_instructions]
    cdef Call* call = &instruction.call
    call.function, call.context, call.n_args = function, context, arity + 1
    instruction.loop_number = CASTING
    for position in range(arity):
        call.args[position].slot = inputs[position]
        plan.slots[inputs[position]].last_use = plan.n_instructions
    call.args[arity].slot = result
    plan.n_instructions += 1
    return result


cdef int add_cast(Plan* plan, int source, DType dtype, int value) noexcept nogil:
    cdef int result = add_slot(plan, IN_BLOCK, value, dtype, plan.slots[source].is_uniform)
    cdef LoopFn cast = elementwise.casts[plan.slots[source].dtype][dtype]
    return add_instruction(plan, cast, NULL, &source, 1, result)


cdef inline int converted(Plan* plan, int slot, DType dtype) noexcept nogil:
    """The slot's content in another dtype, made only once."""
    if plan.slots[slot].dtype == dtype:
        return slot
    cdef int value = FIRST_STEP + MAX_STEPS + slot  # names "a conversion of this slot"
    for other in range(slot + 1, plan.n_slots):
        if plan.slots[other].value == value and plan.slots[other].dtype == dtype:
            return other
    return add_cast(plan, slot, dtype, value)


cdef int find_slot(Plan* plan, int value, bint is_uniform) noexcept nogil:
    if value >= FIRST_STEP:
        return plan.step_slots[value - FIRST_STEP]
    for slot in range(plan.n_slots):
        if plan.slots[slot].value == value and plan.slots[slot].is_uniform == is_uniform:
            return slot
    cdef DType dtype = plan.program.operands[value].dtype
    if is_uniform or is_contiguous_in_strips(plan, value):
        return add_slot(plan, IN_MEMORY, value, dtype, is_uniform)
    if not is_gathered(plan, value):
        return add_slot(plan, IN_TILE, value, dtype, False)
    cdef int result = add_slot(plan, IN_BLOCK, value, dtype, False)
    cdef int source = add_slot(plan, IN_MEMORY, value, dtype, False)
    cdef void* stride = <void*>plan.column_strides[value]
    return add_instruction(plan, tiles.gather[itemsize_of(dtype)], stride, &source, 1, result)


cdef int slot_for(Plan* plan, int value, DType dtype) noexcept nogil:
    return converted(plan, find_slot(plan, value, False), dtype)


cdef int add_step(Plan* plan, const Step* step, int value) noexcept nogil:
    cdef const Loop* loop = step.loop
    if loop == COPY_LOOPS[loop.result]:
        return slot_for(plan, step.args[0], loop.result)

    cdef const LoopKernel* kernel = &elementwise.loops[loop.number]
    cdef int[MAX_ARITY] inputs
    cdef int variant = ALL_VECTORS, slot
    if (
        kernel.variants[<int>SECOND_IS_SCALAR]
        and is_uniform_in_strips(plan, step.args[1])
        and is_uniform_in_strips(plan, step.args[loop.arity - 1])
    ):
        variant = SECOND_IS_SCALAR
    elif kernel.variants[<int>FIRST_IS_SCALAR] and is_uniform_in_strips(plan, step.args[0]):
        variant = FIRST_IS_SCALAR
    for position in range(loop.arity):
        slot = find_slot(plan, step.args[position], variant == FIRST_IS_SCALAR + (position > 0))
        inputs[position] = converted(plan, slot, loop.inputs[position])
    slot = add_slot(plan, IN_BLOCK, value, loop.result, False)
    add_instruction(plan, kernel.variants[variant], kernel.context, inputs, loop.arity, slot)
    plan.instructions[plan.n_instructions - 1].loop_number = loop.number
    return slot


cdef void lower_step(Plan* plan, int step) noexcept nogil:
    plan.step_slots[step] = add_step(plan, &plan.program.steps[step], FIRST_STEP + step)


cdef int keep_whole_tile(Plan* plan, int slot, Place place, int operand) noexcept nogil:
    """Have a slot's content left in scratch or in an output's memory; return the slot that is."""
    if plan.slots[slot].place != IN_BLOCK:
        slot = add_cast(plan, slot, plan.slots[slot].dtype, -1)
    plan.slots[slot].place = place
    plan.slots[slot].operand = operand
    return slot


cdef void stream_loop(char** args, Py_ssize_t n, void* itemsize) noexcept nogil:
    tiles.stream(args[1], args[0], n * <Py_ssize_t>itemsize)


cdef int stream_out(Plan* plan, int slot, int output) noexcept nogil:
    """Have a slot's content copied to an output past the caches; return the output's slot."""
    cdef DType dtype = plan.slots[slot].dtype
    cdef int target = add_slot(plan, IN_MEMORY, output, dtype, False)
    add_instruction(plan, stream_loop, <void*><Py_ssize_t>itemsize_of(dtype), &slot, 1, target)
    plan.instructions[plan.n_instructions - 1].loop_number = STREAMING
    return target


cdef void place_tiles(Plan* plan) noexcept nogil:
    cdef Py_ssize_t size
    cdef Slot* slot
    for number in range(plan.n_slots):
        slot = &plan.slots[number]
        if slot.place == IN_BLOCK:
            continue
        size = itemsize_of(slot.dtype)
        plan.tile_slots[plan.n_tile_slots] = number
        plan.n_tile_slots += 1
        slot.step = 0 if slot.is_uniform else size
        if slot.place == IN_MEMORY:
            slot.pitch = plan.row_strides[slot.operand] * size
            slot.step *= plan.column_strides[slot.operand]
            continue
        slot.offset, slot.pitch = plan.scratch_bytes, plan.columns * size
        if not plan.is_flat and is_packed_input(plan, slot) and not plan.row_strides[slot.operand]:
            slot.pitch = 0
        elif not plan.is_flat and slot.pitch % 512 == 0:
            slot.pitch += ALIGNMENT  # or the rows would compete for the same cache sets
        if is_packed_input(plan, slot) and is_uniform_in_strips(plan, slot.operand):
            slot.step = 0  # every block may read the first
        plan.scratch_bytes += round_up(max(slot.pitch * plan.rows, plan.columns * size), ALIGNMENT)


cdef void assign_scratch(Plan* plan, Py_ssize_t block_bytes) noexcept nogil:
    """Place the slots. The scratch of one block is reused once its last reader has run."""
    cdef Py_ssize_t n_free = 0
    cdef Py_ssize_t[MAX_SLOTS] free_offsets
    cdef Slot* slot
    place_tiles(plan)
    for number in range(plan.n_instructions):
        call = &plan.instructions[number].call
        slot = &plan.slots[call.args[call.n_args - 1].slot]
        if slot.place == IN_BLOCK and n_free and not slot.is_uniform:
            n_free -= 1
            slot.offset = free_offsets[n_free]
        elif slot.place == IN_BLOCK:
            slot.offset = plan.scratch_bytes
            plan.scratch_bytes += ALIGNMENT if slot.is_uniform else block_bytes
        for position in range(call.n_args):
            slot = &plan.slots[call.args[position].slot]
            call.args[position].step = slot.step
            if slot.place == IN_BLOCK and slot.last_use == number and not slot.is_uniform:
                if not reads(call, call.args[position].slot) >> (position + 1):
                    free_offsets[n_free] = slot.offset
                    n_free += 1


cdef void tile_space(const Plan* plan, Space* space) noexcept nogil:
    """Make `space` the program's space, with one place for each tile."""
    cdef const Space* elements = &plan.program.space
    cdef Py_ssize_t extent
    space.ndim, space.n_operands = elements.ndim, elements.n_operands
    for axis in range(space.ndim):
        extent = plan.rows if axis == plan.row_axis else 1
        if axis == plan.column_axis:
            extent = plan.columns
        length = elements.shape[axis]
        space.shape[axis] = ceil_div(length, extent) if extent > 1 else length
        for operand in range(space.n_operands):
            space.strides[operand][axis] = elements.strides[operand][axis] * extent
