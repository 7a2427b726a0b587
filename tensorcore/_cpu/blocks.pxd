from tensorcore._core.dtypes cimport DType
from tensorcore._core.iteration cimport Space
from tensorcore._core.limits cimport MAX_ARITY, MAX_OPERANDS, MAX_STEPS
from tensorcore._core.program cimport Program
from tensorcore._cpu.kernels.chain_tables cimport Call, ChainFn, Link, Machine
from tensorcore._cpu.kernels.tables cimport ElementwiseTable, LoopFn, TileTable

cdef enum:
    # Each step may convert every argument twice and round its result; each operand may be
    # needed in two forms, gathered, or converted for an output, and prefetched.
    MAX_INSTRUCTIONS = MAX_STEPS * (2 * MAX_ARITY + 2) + 3 * MAX_OPERANDS
    MAX_SLOTS = MAX_INSTRUCTIONS + 3 * MAX_OPERANDS
    # Both chains may call every instruction and prefetch every operand. In registers, a step may
    # load, take two links and store, and a stream may load.
    MAX_LINKS = 2 * MAX_INSTRUCTIONS + 3 * MAX_STEPS + 3 * MAX_OPERANDS + 3
    NO_OPERAND = -1
    NO_AXIS = -1
    NO_SLOT = -1
    # In place of a loop's number.
    CASTING = -1
    STREAMING = -2


cdef enum Place:
    IN_MEMORY  # the operand's own elements, which are contiguous in each strip or gathered
    IN_TILE  # scratch for a whole tile: packed from an input, or on its way to an output
    IN_BLOCK  # scratch for one block


# Where one value, in one dtype, is held while a tile is computed.
cdef struct Slot:
    Place place
    int operand
    int value
    DType dtype
    bint is_uniform  # one element stands for the whole strip
    int last_use  # the last instruction that reads it
    Py_ssize_t offset  # bytes into the thread's scratch, or past the tile's corner in memory
    Py_ssize_t pitch  # bytes from one strip to the next
    int step  # bytes from one element to the next, or 0 if all blocks lie in one place


cdef struct Instruction:
    Call call
    int loop_number


# A program that runs again and again, on other memory.
cdef struct Repetition:
    Py_ssize_t count
    Py_ssize_t[MAX_OPERANDS] strides  # bytes from one time to the next
    bint streams  # its outputs may go past the caches, as no later job reads them
    char** starts  # for each thread, MAX_OPERANDS addresses that replace the operands' own


# A program cut into tiles of two axes, and lowered to loops over the strips of a tile. A strip is
# one row of the tile or, if `is_flat`, all its rows packed end to end. It is computed in blocks.
cdef struct Plan:
    const Program* program
    const Repetition* repetition  # may be NULL
    int row_axis  # may be NO_AXIS
    int column_axis
    Py_ssize_t rows
    Py_ssize_t columns
    bint is_flat
    bint gathers  # strided inputs may be packed block by block
    Py_ssize_t scratch_bytes  # for each thread
    Py_ssize_t[MAX_OPERANDS] row_strides
    Py_ssize_t[MAX_OPERANDS] column_strides
    int n_slots
    int n_tile_slots
    int n_instructions
    int[MAX_STEPS] step_slots
    int[4 * MAX_OPERANDS] tile_slots  # those that are not IN_BLOCK
    Slot[MAX_SLOTS] slots
    Instruction[MAX_INSTRUCTIONS] instructions

    # The instructions as chains; see chaining.pyx.
    const Link* scalar_chain  # converts a strip's uniform values; may be NULL
    const Link* call_chain  # calls a loop for each of the others
    const Link* register_chain  # does the same on the registers of `machine`; may be NULL
    const Machine* machine
    ChainFn run_calls
    Py_ssize_t block  # the most elements that the call chain takes at a time
    bint may_repeat  # computing an element twice does no harm
    int aligned_slot  # blocks should start on its cache lines; may be NO_SLOT
    int n_links
    Link[MAX_LINKS] links


cdef ElementwiseTable* elementwise
cdef TileTable* tiles

cdef double work_per_element(const Program* program) noexcept nogil
cdef bint is_in_place(const Program* program) noexcept nogil
cdef void choose_axes(
    Plan* plan, const Program* program, int row_axis, int column_axis
) noexcept nogil
cdef bint is_contiguous_in_strips(const Plan* plan, int operand) noexcept nogil
cdef bint is_gathered(const Plan* plan, int operand) noexcept nogil
cdef int add_slot(Plan* plan, Place place, int value, DType dtype, bint is_uniform) noexcept nogil
cdef int find_slot(Plan* plan, int value, bint is_uniform) noexcept nogil
cdef void lower_step(Plan* plan, int step) noexcept nogil
cdef int slot_for(Plan* plan, int value, DType dtype) noexcept nogil
cdef int keep_whole_tile(Plan* plan, int slot, Place place, int operand) noexcept nogil
cdef int stream_out(Plan* plan, int slot, int output) noexcept nogil
cdef void assign_scratch(Plan* plan, Py_ssize_t block_bytes) noexcept nogil
cdef void tile_space(const Plan* plan, Space* space) noexcept nogil


cdef inline bint is_packed_input(const Plan* plan, const Slot* slot) noexcept nogil:
    return slot.place == IN_TILE and slot.operand >= plan.program.n_outputs


cdef inline int reads(const Call* call, int slot) noexcept nogil:
    """A bit for each input that is this slot."""
    cdef int position, positions = 0
    for position in range(call.n_args - 1):
        positions |= (call.args[position].slot == slot) << position
    return positions
