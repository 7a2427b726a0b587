"""The block engine: computes a program's values one tile at a time, with contiguous loops only.

An operand that is strided, broadcast or of another dtype passes through scratch memory that stays
in the cache. Mapping and reducing both build on this; they choose the tile and take the results.
"""

from tensorcore._core.dtypes cimport FLOAT32, itemsize_of
from tensorcore._core.limits cimport ceil_div, round_up
from tensorcore._core.ops cimport COPY_LOOPS, Loop
from tensorcore._core.program cimport FIRST_STEP, Operand, Step
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.chain_tables cimport Link
from tensorcore._cpu.kernels.tables cimport (
    ALL_VECTORS,
    FIRST_IS_SCALAR,
    SECOND_IS_SCALAR,
    LoopKernel,
)
from tensorcore._cpu.memory cimport ALIGNMENT

elementwise = <ElementwiseTable*>kernel_table("elementwise")
tiles = <TileTable*>kernel_table("tiles")


cdef double work_per_element(const Program* program) noexcept nogil:
    """In the unit of threads.pxd, for a program whose space has been simplified."""
    cdef const Loop* loop
    cdef Py_ssize_t work = 0, stride
    for step in range(program.n_steps):
        loop = program.steps[step].loop.widened
        work += (loop.cost - 1) * itemsize_of(loop.inputs[loop.arity - 1]) * 3
        work += 2 * itemsize_of(loop.result) * (step > 0 or loop != program.steps[step].loop)
    for operand in range(program.n_outputs + program.n_inputs):
        stride = program.space.strides[operand][program.space.ndim - 1]
        work += itemsize_of(program.operands[operand].dtype) * (stride != 0)
        work += 24 * (stride != 0 and stride != 1)
    return max(work, 2) / 3.0


cdef void choose_axes(
    Plan* plan, const Program* program, int row_axis, int column_axis
) noexcept nogil:
    """Start a plan. Its maker then sets `rows`, `columns` and `is_flat`."""
    cdef const Py_ssize_t* strides
    plan.program, plan.row_axis, plan.column_axis = program, row_axis, column_axis
    plan.n_slots = plan.n_instructions = 0
    for operand in range(program.space.n_operands):
        strides = &program.space.strides[operand][0]
        plan.row_strides[operand] = strides[row_axis] if row_axis != NO_AXIS else 0
        plan.column_strides[operand] = strides[column_axis] if column_axis != NO_AXIS else 0


cdef bint is_contiguous_in_strips(const Plan* plan, int operand) noexcept nogil:
    return plan.column_strides[operand] == 1 and (
        not plan.is_flat or plan.row_strides[operand] == plan.columns
    )


cdef inline bint is_uniform_in_strips(const Plan* plan, int value) noexcept nogil:
    return value < FIRST_STEP and plan.column_strides[value] == 0 and (
        not plan.is_flat or plan.row_strides[value] == 0
    )


cdef inline int add_slot(
    Plan* plan, Place place, int value, DType dtype, bint is_uniform
) noexcept nogil:
    cdef int operand = NO_OPERAND if place == IN_STRIP else value
    plan.slots[plan.n_slots] = Slot(place, operand, value, dtype, is_uniform, -1, 0, 0)
    plan.n_slots += 1
    return plan.n_slots - 1


cdef int add_instruction(
    Plan* plan, LoopFn function, void* context, const int* inputs, int arity, int result
) noexcept nogil:
    cdef Instruction* instruction = &plan.instructions[plan.n_instructions]
    instruction.function, instruction.context, instruction.n_slots = function, context, arity + 1
    instruction.loop_number, instruction.n_chained = -1, 1
    instruction.chain = NULL
    for position in range(arity):
        instruction.slots[position] = inputs[position]
        plan.slots[inputs[position]].last_use = plan.n_instructions
    instruction.slots[arity] = result
    plan.n_instructions += 1
    return result


cdef int add_cast(Plan* plan, int source, DType dtype, int value) noexcept nogil:
    cdef int result = add_slot(plan, IN_STRIP, value, dtype, plan.slots[source].is_uniform)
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
    cdef Place place = IN_MEMORY if is_uniform or is_contiguous_in_strips(plan, value) else IN_TILE
    return add_slot(plan, place, value, plan.program.operands[value].dtype, is_uniform)


cdef int slot_for(Plan* plan, int value, DType dtype) noexcept nogil:
    return converted(plan, find_slot(plan, value, False), dtype)


cdef int lower_step(Plan* plan, const Step* step, int value) noexcept nogil:
    cdef const Loop* loop = step.loop
    if loop == COPY_LOOPS[loop.result]:
        return slot_for(plan, step.args[0], loop.result)

    cdef bint has_kernel = elementwise.loops[loop.number].variants[<int>ALL_VECTORS] != NULL
    cdef const Loop* computed = loop if has_kernel else loop.widened
    cdef const LoopKernel* kernel = &elementwise.loops[computed.number]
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
        slot = converted(plan, slot, loop.inputs[position])
        inputs[position] = converted(plan, slot, computed.inputs[position])
    slot = add_slot(plan, IN_STRIP, value, computed.result, False)
    add_instruction(plan, kernel.variants[variant], kernel.context, inputs, loop.arity, slot)
    plan.instructions[plan.n_instructions - 1].loop_number = computed.number
    return converted(plan, slot, loop.result)


cdef void lower_steps(Plan* plan) noexcept nogil:
    for step in range(plan.program.n_steps):
        plan.step_slots[step] = lower_step(plan, &plan.program.steps[step], FIRST_STEP + step)


cdef int keep_whole_tile(Plan* plan, int slot, Place place, int operand) noexcept nogil:
    """Have a slot's content left in scratch or in an output's memory; return the slot that is."""
    if plan.slots[slot].place != IN_STRIP:
        slot = add_cast(plan, slot, plan.slots[slot].dtype, -1)
    plan.slots[slot].place = place
    plan.slots[slot].operand = operand
    return slot


cdef inline bint is_packed_input(const Plan* plan, const Slot* slot) noexcept nogil:
    return slot.place == IN_TILE and slot.operand >= plan.program.n_outputs


cdef void assign_scratch(Plan* plan) noexcept nogil:
    """Place the slots in scratch. A strip is reused once its last reader has run."""
    cdef Py_ssize_t strip = plan.columns * (plan.rows if plan.is_flat else 1), strip_bytes = 0
    cdef Py_ssize_t size, n_free = 0
    cdef Py_ssize_t[MAX_SLOTS] free_offsets
    cdef Slot* slot
    plan.scratch_bytes = 0
    for number in range(plan.n_slots):
        slot = &plan.slots[number]
        size = itemsize_of(slot.dtype)
        if slot.place == IN_MEMORY:
            slot.pitch = plan.row_strides[slot.operand] * size
        elif slot.place == IN_STRIP:
            strip_bytes = max(strip_bytes, round_up(strip * size, ALIGNMENT))
        else:
            slot.offset, slot.pitch = plan.scratch_bytes, plan.columns * size
            if (
                not plan.is_flat
                and is_packed_input(plan, slot)
                and not plan.row_strides[slot.operand]
            ):
                slot.pitch = 0
            elif not plan.is_flat and slot.pitch % 512 == 0:
                slot.pitch += ALIGNMENT  # or the rows would compete for the same cache sets
            plan.scratch_bytes += round_up(max(slot.pitch * plan.rows, strip * size), ALIGNMENT)

    for number in range(plan.n_instructions):
        instruction = &plan.instructions[number]
        slot = &plan.slots[instruction.slots[instruction.n_slots - 1]]
        if slot.place == IN_STRIP and n_free:
            n_free -= 1
            slot.offset = free_offsets[n_free]
        elif slot.place == IN_STRIP:
            slot.offset = plan.scratch_bytes
            plan.scratch_bytes += strip_bytes
        for position in range(instruction.n_slots - 1):
            slot = &plan.slots[instruction.slots[position]]
            if slot.place == IN_STRIP and slot.last_use == number:
                slot.last_use = -1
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


cdef void begin_work(const Plan* plan, Workspace* work, char* scratch) noexcept nogil:
    work.scratch = scratch
    for number in range(plan.n_slots):
        work.pointers[number] = scratch + plan.slots[number].offset
    for operand in range(plan.program.n_outputs + plan.program.n_inputs):
        work.packed_corners[operand] = NULL


cdef inline Py_ssize_t extent_at(
    const Plan* plan, const Cursor* cursor, int axis, Py_ssize_t full
) noexcept nogil:
    if axis == NO_AXIS:
        return 1
    return min(full, plan.program.space.shape[axis] - cursor.index[axis] * full)


cdef void locate_tile(const Plan* plan, Workspace* work, const Cursor* cursor) noexcept nogil:
    """Move to the tile at a place in the tile space."""
    cdef const Operand* operand
    work.rows = extent_at(plan, cursor, plan.row_axis, plan.rows)
    work.columns = extent_at(plan, cursor, plan.column_axis, plan.columns)
    for number in range(plan.program.n_outputs + plan.program.n_inputs):
        operand = &plan.program.operands[number]
        work.corners[number] = operand.data + cursor.offsets[number] * itemsize_of(operand.dtype)


cdef inline void pack(const Plan* plan, Workspace* work, int number) noexcept nogil:
    cdef const Slot* slot = &plan.slots[number]
    cdef int operand = slot.operand
    cdef Py_ssize_t rows = work.rows if slot.pitch else 1, size = itemsize_of(slot.dtype)
    if (
        work.packed_corners[operand] != work.corners[operand]
        or work.packed_rows[operand] < rows
        or work.packed_columns[operand] < work.columns
    ):
        work.packed_corners[operand] = work.corners[operand]
        work.packed_rows[operand], work.packed_columns[operand] = rows, work.columns
        tiles.copy[size](
            Tile(work.pointers[number], slot.pitch // size, 1),
            tile_of(plan, work, operand),
            rows,
            work.columns,
        )


cdef inline char* strip_of(
    const Plan* plan, const Workspace* work, int slot, Py_ssize_t strip
) noexcept nogil:
    return work.pointers[slot] + strip * plan.slots[slot].pitch


cdef inline void run_instruction(
    const Plan* plan, const Workspace* work, const Instruction* instruction,
    Py_ssize_t strip, Py_ssize_t begin, Py_ssize_t end,
) noexcept nogil:
    cdef (char*)[MAX_ARITY + 1] args
    cdef const Slot* slot = NULL
    for position in range(instruction.n_slots):
        slot = &plan.slots[instruction.slots[position]]
        args[position] = strip_of(plan, work, instruction.slots[position], strip)
        if begin and not slot.is_uniform:
            args[position] += begin * itemsize_of(slot.dtype)
    instruction.function(args, 1 if slot.is_uniform else end - begin, instruction.context)


cdef void run_chain(
    const Plan* plan, const Workspace* work, const Instruction* first,
    Py_ssize_t strip, Py_ssize_t length,
) noexcept nogil:
    cdef Link[MAX_LINKS] links
    cdef const PlannedLink* planned
    cdef DType dtype = plan.slots[first.slots[0]].dtype
    cdef Py_ssize_t in_vectors = length & -(ALIGNMENT // itemsize_of(dtype))
    for number in range(first.n_links):
        planned = &plan.links[first.first_link + number]
        operand = strip_of(plan, work, planned.slot, strip)
        links[number].code, links[number].operand = planned.code, operand
        if planned.is_scalar and dtype == FLOAT32:
            links[number].scalar = (<float*>operand)[0]
        elif planned.is_scalar:
            links[number].scalar = (<double*>operand)[0]
    # The tail goes first, because the chain may reuse the scratch where a scalar lies.
    for number in range(first.n_chained if in_vectors < length else 0):
        run_instruction(plan, work, first + number, strip, in_vectors, length)
    first.chain(links, first.n_links, in_vectors)


cdef void compute_tile(const Plan* plan, Workspace* work) noexcept nogil:
    cdef Py_ssize_t length = work.columns * (work.rows if plan.is_flat else 1)
    cdef const Instruction* instruction
    for number in range(plan.n_slots):
        if plan.slots[number].place == IN_MEMORY:
            work.pointers[number] = work.corners[plan.slots[number].operand]
        elif is_packed_input(plan, &plan.slots[number]):
            pack(plan, work, number)
    for strip in range(0 if plan.n_instructions == 0 else 1 if plan.is_flat else work.rows):
        instruction = &plan.instructions[0]
        while instruction < &plan.instructions[plan.n_instructions]:
            if instruction.chain:
                run_chain(plan, work, instruction, strip, length)
            else:
                run_instruction(plan, work, instruction, strip, 0, length)
            instruction += instruction.n_chained
