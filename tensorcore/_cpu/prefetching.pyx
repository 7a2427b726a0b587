"""Decides what a plan asks for ahead of time.

The processor's own prefetchers follow the instructions that load. That suits a single loop,
but in a chain one instruction serves many operands, so they lose the trail.
"""

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport size_of
from tensorcore._core.limits cimport ceil_div, magnitude
from tensorcore._cpu.blocks cimport (
    IN_MEMORY,
    NO_SLOT,
    Slot,
    add_slot,
    is_contiguous_in_strips,
    is_gathered,
)

from tensorcore._cpu import machine

cdef enum:
    MOST_STEP = 32  # bytes from one element to the next
    SAME_LINES = 256  # operands this close share their cache lines

cdef Py_ssize_t DISTANCE = machine.L1_BYTES // 8
cdef double DISTANT_BYTES = machine.L2_BYTES


cdef double bytes_touched(const Program* program, int operand) noexcept:
    cdef double nbytes = itemsize_of(program.operands[operand].dtype)
    for axis in range(program.space.ndim):
        nbytes *= program.space.shape[axis] if program.space.strides[operand][axis] else 1
    return nbytes


cdef bint has_distant_operands(const Program* program) noexcept:
    """Whether some operand of a long program is too large to wait in the core's own cache."""
    if program.n_steps > 1 and size_of(&program.space) * 16.0 > DISTANT_BYTES:
        for operand in range(program.n_outputs + program.n_inputs):
            if bytes_touched(program, operand) > DISTANT_BYTES:
                return True
    return False


cdef bint is_prefetched(const Plan* plan, const char* data) noexcept:
    cdef const Slot* slot
    for number in range(plan.n_slots):
        slot = &plan.slots[number]
        if slot.place == IN_MEMORY and slot.offset:
            if magnitude(plan.program.operands[slot.operand].data - data) < SAME_LINES:
                return True
    return False


cdef int add_prefetch_slot(Plan* plan, int operand) noexcept:
    """A slot that runs ahead of the operand in memory, or NO_SLOT if that would not help."""
    dtype = plan.program.operands[operand].dtype
    cdef Py_ssize_t pitch = plan.row_strides[operand] * itemsize_of(dtype)
    cdef Py_ssize_t step = plan.column_strides[operand] * itemsize_of(dtype), ahead = DISTANCE
    if plan.is_flat:
        step = ceil_div(pitch, plan.columns) if step <= pitch else 0
    if (
        not 0 < step <= MOST_STEP
        or bytes_touched(plan.program, operand) <= DISTANT_BYTES
        or is_prefetched(plan, plan.program.operands[operand].data)
    ):
        return NO_SLOT
    if not (is_contiguous_in_strips(plan, operand) or is_gathered(plan, operand)):
        # A whole tile is packed at once.
        ahead = plan.rows * pitch if plan.rows > 1 else plan.columns * step
    elif plan.rows > 1 and not plan.is_flat and plan.columns * step < DISTANCE:
        ahead = pitch * ceil_div(DISTANCE, plan.columns * step)
    if ahead == 0:
        return NO_SLOT
    cdef int number = add_slot(plan, IN_MEMORY, operand, dtype, False)
    plan.slots[number].offset, plan.slots[number].pitch = ahead, pitch
    plan.slots[number].step = step
    plan.tile_slots[plan.n_tile_slots] = number
    plan.n_tile_slots += 1
    return number
