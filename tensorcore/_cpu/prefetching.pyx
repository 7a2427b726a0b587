"""Decides what a plan asks for ahead of time.

The processor's own prefetchers follow the instructions that load. That suits a single loop,
but in a chain one instruction serves many operands, so they lose the trail.
"""

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport Space, size_of
from tensorcore._core.limits cimport ceil_div
from tensorcore._core.program cimport Program
from tensorcore._cpu.blocks cimport (
    IN_MEMORY,
    NO_SLOT,
    add_slot,
    is_contiguous_in_strips,
    is_gathered,
)

from tensorcore._cpu import machine

cdef enum:
    MOST_STEP = 32  # bytes from one element to the next

cdef Py_ssize_t DISTANCE = machine.L1_BYTES // 8
cdef Py_ssize_t CLOSE_BYTES = machine.L1_BYTES
cdef double DISTANT_BYTES = machine.L2_BYTES


cdef double bytes_touched(const Plan* plan, int operand) noexcept:
    cdef const Space* space = &plan.program.space
    cdef double nbytes = itemsize_of(plan.program.operands[operand].dtype)
    for axis in range(space.ndim):
        nbytes *= space.shape[axis] if space.strides[operand][axis] else 1
    if plan.repetition and plan.repetition.strides[operand]:
        nbytes *= plan.repetition.count
    return nbytes


cdef bint has_distant_operands(const Plan* plan) noexcept:
    """Whether some operand of a long job is too large to wait in the core's own cache."""
    cdef const Program* program = plan.program
    if plan.repetition or (program.n_steps > 1 and size_of(&program.space) * 16.0 > DISTANT_BYTES):
        for operand in range(program.n_outputs + program.n_inputs):
            if bytes_touched(plan, operand) > DISTANT_BYTES:
                return True
    return False


cdef bint follows_another(const Plan* plan, int operand) noexcept:
    """Whether another input gets to the same memory a little earlier, as in a stencil."""
    cdef const Program* program = plan.program
    for other in range(program.n_outputs, program.n_outputs + program.n_inputs):
        lead = program.operands[other].data - program.operands[operand].data
        if (
            0 < lead < CLOSE_BYTES
            and program.operands[other].storage == program.operands[operand].storage
            and plan.row_strides[other] == plan.row_strides[operand]
            and plan.column_strides[other] == plan.column_strides[operand]
        ):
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
        or bytes_touched(plan, operand) <= DISTANT_BYTES
        or follows_another(plan, operand)
    ):
        return NO_SLOT
    if plan.repetition and operand >= plan.program.n_outputs:
        ahead = plan.repetition.strides[operand]  # for the jobs that run before this one next time
    elif not (is_contiguous_in_strips(plan, operand) or is_gathered(plan, operand)):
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
