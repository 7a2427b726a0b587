"""Joins neighbouring arithmetic instructions into chains, whose values stay in registers.

That spares each a trip through the first cache, and reads all their inputs side by side.
"""

from tensorcore._cpu.blocks cimport IN_STRIP, Instruction, PlannedLink
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.chain_tables cimport (
    LOAD,
    NO_CODE,
    OPERAND_IS_LEFT,
    OPERAND_IS_SCALAR,
    STORE,
    ChainTable,
)

cdef ChainTable* table = <ChainTable*>kernel_table("chains")


cdef inline int code_of(const Instruction* instruction) noexcept:
    return table.codes[instruction.loop_number] if instruction.loop_number >= 0 else NO_CODE


cdef inline int result_of(const Instruction* instruction) noexcept:
    return instruction.slots[instruction.n_slots - 1]


cdef inline void add_link(Plan* plan, int code, int slot, bint is_scalar) noexcept:
    plan.links[plan.n_links] = PlannedLink(code, slot, is_scalar)
    plan.n_links += 1


cdef bint must_store(const Plan* plan, int number, int end) noexcept:
    """Whether an instruction's result has any reader but one in the chain's next instruction."""
    cdef int slot = result_of(&plan.instructions[number]), n_reads = 0
    if plan.slots[slot].place != IN_STRIP:
        return True
    for later in range(number + 1, plan.n_instructions):
        for position in range(plan.instructions[later].n_slots - 1):
            if plan.instructions[later].slots[position] == slot:
                n_reads += 1 if later == number + 1 < end else 2
    return n_reads > 1


cdef void link_instruction(Plan* plan, const Instruction* instruction, int held) noexcept:
    """`held` is the slot whose value is in the registers."""
    cdef int own = instruction.slots[0], other = instruction.slots[instruction.n_slots - 2]
    cdef int code = code_of(instruction)
    if own != held and (other == held or plan.slots[own].is_uniform):
        own, other, code = other, own, code + OPERAND_IS_LEFT
    if own != held:
        add_link(plan, LOAD, own, False)
    cdef bint is_scalar = plan.slots[other].is_uniform
    add_link(plan, code + OPERAND_IS_SCALAR * is_scalar, other, is_scalar)


cdef void form_chains(Plan* plan) noexcept:
    cdef int begin = 0, end, held
    cdef Instruction* first
    plan.n_links = 0
    while begin < plan.n_instructions:
        first, end, held = &plan.instructions[begin], begin, -1
        dtype = plan.slots[result_of(first)].dtype
        while (
            end < plan.n_instructions
            and code_of(&plan.instructions[end]) != NO_CODE
            and plan.slots[result_of(&plan.instructions[end])].dtype == dtype
        ):
            end += 1
        if end - begin > 1:
            first.chain, first.n_chained = table.run[dtype], end - begin
            first.first_link = plan.n_links
            for number in range(begin, end):
                link_instruction(plan, &plan.instructions[number], held)
                held = result_of(&plan.instructions[number])
                if must_store(plan, number, end):
                    add_link(plan, STORE, held, False)
            first.n_links = plan.n_links - first.first_link
        begin = max(end, begin + 1)
