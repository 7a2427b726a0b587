"""Turns a plan's instructions into chains of links, which run on one short block at a time.

Short blocks keep the memory busy while the processor computes. Where it pays, simple operations
pass a block on in registers, which spares each a trip through the first cache.
"""

from tensorcore._core.dtypes cimport FLOAT32, FLOAT64, NO_DTYPE, DType, itemsize_of
from tensorcore._core.limits cimport MAX_OPERANDS, round_up
from tensorcore._cpu.blocks cimport (
    IN_BLOCK,
    IN_MEMORY,
    NO_SLOT,
    STREAMING,
    Instruction,
    assign_scratch,
    is_in_place,
    reads,
)
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.chain_tables cimport (
    CALL,
    END,
    LOAD,
    N_WIDTHS,
    PREFETCH,
    STORE,
    STREAM,
    Address,
    Call,
    ChainTable,
    Link,
    LinkCodes,
)
from tensorcore._cpu.memory cimport ALIGNMENT
from tensorcore._cpu.prefetching cimport add_prefetch_slot, has_distant_operands

from tensorcore._cpu import machine

cdef enum:
    DISTANT_BLOCK_BYTES = 2048

cdef ChainTable* table = <ChainTable*>kernel_table("chains")
cdef Py_ssize_t NEAR_BLOCK_BYTES = round_up(machine.L1_BYTES // 12, 1024)


cdef inline int result_of(const Instruction* instruction) noexcept:
    return instruction.call.args[instruction.call.n_args - 1].slot


cdef inline bint is_scalar(const Plan* plan, int number) noexcept:
    return plan.slots[result_of(&plan.instructions[number])].is_uniform


cdef inline const LinkCodes* codes_of(const Plan* plan, int number, DType dtype) noexcept:
    """NULL if the instruction has no links for registers of this dtype."""
    cdef int loop = plan.instructions[number].loop_number
    return &table.loops[loop] if loop >= 0 and table.loops[loop].dtype == dtype else NULL


cdef int form_code(const Plan* plan, int number, const LinkCodes* codes, int held) noexcept:
    """The link for an instruction if the registers hold these inputs (a bit each), or END."""
    cdef const Call* call = &plan.instructions[number].call
    cdef bint has_scalars = False
    for position in range(call.n_args - 1):
        if plan.slots[call.args[position].slot].is_uniform:
            if held >> position & 1:
                return END
            has_scalars = True
    return codes.codes[held][has_scalars]


cdef bint may_be_mask(const Plan* plan, int slot, DType dtype) noexcept:
    """Whether these booleans are made by a link and read by links alone."""
    cdef bint is_made = False, makes
    for number in range(plan.n_instructions):
        makes = result_of(&plan.instructions[number]) == slot
        if makes or reads(&plan.instructions[number].call, slot):
            codes = codes_of(plan, number, dtype)
            if codes == NULL:
                return False
            if form_code(plan, number, codes, 1) == form_code(plan, number, codes, 2) == END:
                return False
            is_made |= makes
    return is_made and plan.slots[slot].place == IN_BLOCK


cdef int code_for(const Plan* plan, int number, DType dtype, int held) noexcept:
    """As form_code, for any instruction, and only where its masks may stay masks."""
    cdef const Instruction* instruction = &plan.instructions[number]
    cdef const LinkCodes* codes = codes_of(plan, number, dtype)
    if instruction.loop_number == STREAMING:
        return STREAM if held and plan.slots[result_of(instruction)].dtype == dtype else END
    if codes == NULL or held == 0:
        return END
    if codes.gives_mask and not may_be_mask(plan, result_of(instruction), dtype):
        return END
    if codes.takes_mask and not may_be_mask(plan, instruction.call.args[0].slot, dtype):
        return END
    return form_code(plan, number, codes, held)


cdef int choose_held(const Plan* plan, int number, DType dtype, int offered) noexcept:
    """The inputs to have in the registers, from `offered` if possible; 0 if it must be called."""
    if code_for(plan, number, dtype, offered) != END:
        return offered
    for candidates in (offered, -1):
        for position in range(plan.instructions[number].call.n_args - 1):
            if code_for(plan, number, dtype, candidates & 1 << position) != END:
                return 1 << position
    return 0


cdef DType choose_registers(const Plan* plan) noexcept:
    """The dtype in which most instructions can be joined, or NO_DTYPE if too few can."""
    cdef DType dtype, best = NO_DTYPE
    cdef int most = max(1, (plan.n_instructions - 1) // 3), n_joined
    for dtype in range(FLOAT32, FLOAT64 + 1 if plan.n_instructions > 1 else FLOAT32):
        n_joined = 0
        for number in range(plan.n_instructions):
            n_joined += choose_held(plan, number, dtype, 0) != 0
        if n_joined > most:
            best, most = dtype, n_joined
    return best


cdef inline void add_link(Plan* plan, int code, int slot) noexcept:
    plan.links[plan.n_links] = Link(code, Address(slot, plan.slots[slot].step), NULL)
    plan.n_links += 1


cdef inline void add_call(Plan* plan, int number) noexcept:
    add_link(plan, CALL, 0)
    plan.links[plan.n_links - 1].call = &plan.instructions[number].call


cdef void add_operation(Plan* plan, int number, DType dtype, int held) noexcept:
    cdef const Call* call = &plan.instructions[number].call
    cdef int code = code_for(plan, number, dtype, held), n_links = plan.n_links
    for position in range(call.n_args - 1):
        if not held >> position & 1:
            add_link(plan, code, call.args[position].slot)
    if plan.n_links == n_links:
        add_link(plan, code, result_of(&plan.instructions[number]))


cdef bint stays_in_registers(const Plan* plan, int number, DType dtype) noexcept:
    """Whether an instruction's result need not be stored, as only the next one takes it."""
    cdef int slot = result_of(&plan.instructions[number]), reader = number + 1, offered
    while reader < plan.n_instructions and is_scalar(plan, reader):
        reader += 1
    if plan.slots[slot].place != IN_BLOCK or plan.slots[slot].last_use != reader:
        return False
    offered = reads(&plan.instructions[reader].call, slot)
    return choose_held(plan, reader, dtype, offered) == offered


cdef void add_prefetches(Plan* plan, const Call* call, int* waiting) noexcept:
    """Ask for more of each operand where it is first used, so that the requests are spread out."""
    for position in range(call.n_args):
        slot = &plan.slots[call.args[position].slot]
        if slot.operand >= 0 and waiting[slot.operand] != NO_SLOT:
            add_link(plan, PREFETCH, waiting[slot.operand])
            waiting[slot.operand] = NO_SLOT


cdef const Link* form_chain(Plan* plan, DType dtype, const int* prefetch_slots) noexcept:
    """With NO_DTYPE for the registers, every instruction is a call."""
    cdef const Link* first = &plan.links[plan.n_links]
    cdef int[MAX_OPERANDS] waiting
    cdef int in_registers = NO_SLOT, offered, held = 0
    for operand in range(plan.program.n_outputs + plan.program.n_inputs):
        waiting[operand] = prefetch_slots[operand]
    for number in range(plan.n_instructions):
        if is_scalar(plan, number):
            continue
        call = &plan.instructions[number].call
        if dtype != NO_DTYPE:
            offered = reads(call, in_registers)
            held = choose_held(plan, number, dtype, offered)
        if held == 0:
            add_call(plan, number)
            in_registers = NO_SLOT
        else:
            if not held & offered:
                in_registers = call.args[held >> 1].slot  # one bit of three is set
                add_link(plan, LOAD, in_registers)
            add_operation(plan, number, dtype, held)
            if plan.instructions[number].loop_number != STREAMING:
                in_registers = result_of(&plan.instructions[number])
                if not stays_in_registers(plan, number, dtype):
                    add_link(plan, STORE, in_registers)
        add_prefetches(plan, call, waiting)
    add_link(plan, END, 0)
    return first


cdef const Link* form_scalar_chain(Plan* plan) noexcept:
    cdef int first = plan.n_links
    for number in range(plan.n_instructions):
        if is_scalar(plan, number):
            add_call(plan, number)
    if plan.n_links == first:
        return NULL
    add_link(plan, END, 0)
    return &plan.links[first]


cdef void choose_block(Plan* plan, DType dtype, bint is_distant) noexcept:
    cdef Py_ssize_t itemsize = 1
    cdef bint needs_scratch = False
    for number in range(plan.n_slots):
        itemsize = max(itemsize, itemsize_of(plan.slots[number].dtype))
        needs_scratch |= plan.slots[number].place == IN_BLOCK
    if dtype != NO_DTYPE:
        plan.machine = &table.machines[dtype]
        plan.block = plan.machine.widths[0]
    elif is_distant or needs_scratch:
        plan.block = (DISTANT_BLOCK_BYTES if is_distant else NEAR_BLOCK_BYTES) // itemsize
    else:
        plan.block = plan.rows * plan.columns
    assign_scratch(plan, round_up(plan.block * itemsize, ALIGNMENT))


cdef void finish_plan(Plan* plan, bint writes_outputs) noexcept:
    """Choose the blocks, place the slots and form the chains."""
    cdef int[MAX_OPERANDS] prefetch_slots
    cdef DType dtype = choose_registers(plan)
    cdef bint is_distant = plan.n_instructions > 0 and has_distant_operands(plan)
    choose_block(plan, dtype, is_distant)
    for operand in range(plan.program.n_outputs + plan.program.n_inputs):
        prefetch_slots[operand] = NO_SLOT
        if is_distant and operand >= plan.program.n_outputs:
            prefetch_slots[operand] = add_prefetch_slot(plan, operand)

    plan.may_repeat = dtype != NO_DTYPE and not (writes_outputs and is_in_place(plan.program))
    plan.aligned_slot = NO_SLOT
    for number in range(plan.n_instructions):
        slot = result_of(&plan.instructions[number])
        if plan.slots[slot].place == IN_MEMORY:  # an output
            if plan.may_repeat or dtype == NO_DTYPE:
                plan.aligned_slot = slot
            if is_distant and plan.instructions[number].loop_number != STREAMING:
                operand = plan.slots[slot].operand
                prefetch_slots[operand] = add_prefetch_slot(plan, operand)

    plan.n_links = 0
    plan.register_chain = NULL
    plan.run_calls = table.machines[FLOAT32].run[<int>N_WIDTHS - 1]  # any would do
    plan.scalar_chain = form_scalar_chain(plan)
    plan.call_chain = form_chain(plan, NO_DTYPE, prefetch_slots)
    if dtype != NO_DTYPE:
        plan.register_chain = form_chain(plan, dtype, prefetch_slots)
