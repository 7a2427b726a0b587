"""Carries out a plan on one tile: packs its inputs, and runs the chains over each strip."""

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.limits cimport MAX_OPERANDS
from tensorcore._cpu.blocks cimport IN_MEMORY, NO_AXIS, NO_SLOT, Slot, is_packed_input, tiles
from tensorcore._cpu.kernels.chain_tables cimport N_WIDTHS, Machine
from tensorcore._cpu.memory cimport ALIGNMENT

cdef enum:
    FEWEST_ALIGNED = 3  # blocks in a strip; aligning takes one more


cdef void begin_work(const Plan* plan, Workspace* work, char* scratch, int thread) noexcept nogil:
    for number in range(plan.n_slots):
        work.pointers[number] = scratch + plan.slots[number].offset
    for operand in range(plan.program.n_outputs + plan.program.n_inputs):
        work.packed_corners[operand] = NULL
        work.starts[operand] = plan.program.operands[operand].data
        if plan.repetition:
            work.starts[operand] = plan.repetition.starts[thread * MAX_OPERANDS + operand]


cdef inline Py_ssize_t extent_at(
    const Plan* plan, const Cursor* cursor, int axis, Py_ssize_t full
) noexcept nogil:
    if axis == NO_AXIS:
        return 1
    return min(full, plan.program.space.shape[axis] - cursor.index[axis] * full)


cdef void locate_tile(const Plan* plan, Workspace* work, const Cursor* cursor) noexcept nogil:
    """Move to the tile at a place in the tile space."""
    work.rows = extent_at(plan, cursor, plan.row_axis, plan.rows)
    work.columns = extent_at(plan, cursor, plan.column_axis, plan.columns)
    for number in range(plan.program.n_outputs + plan.program.n_inputs):
        size = itemsize_of(plan.program.operands[number].dtype)
        work.corners[number] = work.starts[number] + cursor.offsets[number] * size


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


cdef inline void run_calls(
    const Plan* plan, char** pointers, Py_ssize_t begin, Py_ssize_t end
) noexcept nogil:
    if begin < end:
        plan.run_calls(plan.call_chain, pointers, begin, end, plan.block)


cdef inline Py_ssize_t run_block(
    const Plan* plan, char** pointers, Py_ssize_t begin, int width
) noexcept nogil:
    cdef Py_ssize_t n = plan.machine.widths[width]
    plan.machine.run[width](plan.register_chain, pointers, begin, begin + n, n)
    return begin + n


cdef inline int narrowest_for(const Machine* machine, Py_ssize_t n) noexcept nogil:
    cdef int width = N_WIDTHS - 1
    while width and machine.widths[width] < n:
        width -= 1
    return width


cdef inline void run_in_registers(
    const Plan* plan, char** pointers, Py_ssize_t head, Py_ssize_t length
) noexcept nogil:
    """Whole blocks start at `head`. Those at the ends overlap them, where that is allowed."""
    cdef const Machine* machine = plan.machine
    cdef Py_ssize_t widest = machine.widths[0], done = length - (length - head) % widest, begun = 0
    cdef int width
    while begun < head:
        begun = run_block(plan, pointers, begun, narrowest_for(machine, head - begun))
    if done > head:
        machine.run[0](plan.register_chain, pointers, head, done, widest)
    while done < length:
        width = narrowest_for(machine, length - done)
        if plan.may_repeat and machine.widths[width] <= length:
            done = run_block(plan, pointers, length - machine.widths[width], width)
        elif machine.widths[width] == length - done:
            done = run_block(plan, pointers, done, width)
        elif width < N_WIDTHS - 1:
            done = run_block(plan, pointers, done, width + 1)
        else:
            run_calls(plan, pointers, done, length)
            return


cdef inline void compute_strip(const Plan* plan, char** pointers, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t head = 0
    if plan.scalar_chain:
        plan.run_calls(plan.scalar_chain, pointers, 0, 1, 1)
    if plan.aligned_slot != NO_SLOT and length >= FEWEST_ALIGNED * max(plan.block, ALIGNMENT):
        head = -<size_t>pointers[plan.aligned_slot] % ALIGNMENT
        head = head // plan.slots[plan.aligned_slot].step if head else 0
    if plan.register_chain:
        run_in_registers(plan, pointers, head, length)
    else:
        run_calls(plan, pointers, 0, head)
        run_calls(plan, pointers, head, length)


cdef inline void move_down(const Plan* plan, Workspace* work, Py_ssize_t rows) noexcept nogil:
    for k in range(plan.n_tile_slots):
        work.pointers[plan.tile_slots[k]] += rows * plan.slots[plan.tile_slots[k]].pitch


cdef void compute_tile(const Plan* plan, Workspace* work) noexcept nogil:
    cdef const Slot* slot
    for k in range(plan.n_tile_slots):
        slot = &plan.slots[plan.tile_slots[k]]
        if slot.place == IN_MEMORY:
            work.pointers[plan.tile_slots[k]] = work.corners[slot.operand] + slot.offset
        elif is_packed_input(plan, slot):
            pack(plan, work, plan.tile_slots[k])
    if plan.n_instructions == 0:
        return
    if plan.is_flat or work.rows == 1:
        compute_strip(plan, work.pointers, work.rows * work.columns)
        return
    for _ in range(work.rows):
        compute_strip(plan, work.pointers, work.columns)
        move_down(plan, work, 1)
    move_down(plan, work, -work.rows)
