from tensorcore._core.dtypes cimport DType
from tensorcore._core.iteration cimport Cursor, Space
from tensorcore._core.limits cimport MAX_ARITY, MAX_OPERANDS, MAX_STEPS
from tensorcore._core.program cimport Program
from tensorcore._cpu.kernels.chain_tables cimport ChainFn
from tensorcore._cpu.kernels.tables cimport ElementwiseTable, LoopFn, Tile, TileTable

cdef enum:
    # Each step may convert every argument twice and round its result; each operand may be
    # needed in two forms, or converted for an output.
    MAX_INSTRUCTIONS = MAX_STEPS * (2 * MAX_ARITY + 2) + 2 * MAX_OPERANDS
    MAX_SLOTS = MAX_INSTRUCTIONS + 2 * MAX_OPERANDS
    MAX_LINKS = 3 * MAX_STEPS  # a step may load, compute and store
    NO_OPERAND = -1
    NO_AXIS = -1


cdef enum Place:
    IN_MEMORY  # the operand's own elements, which are contiguous in each strip
    IN_TILE  # scratch for a whole tile: packed from an input, or on its way to an output
    IN_STRIP  # scratch for one strip


# Where one value, in one dtype, is held while a tile is computed.
cdef struct Slot:
    Place place
    int operand
    int value
    DType dtype
    bint is_uniform  # one element stands for the whole strip
    int last_use  # the last instruction that reads it
    Py_ssize_t offset  # bytes into the thread's scratch
    Py_ssize_t pitch  # bytes from one strip to the next


cdef struct Instruction:
    LoopFn function
    void* context
    int n_slots
    int[MAX_ARITY + 1] slots  # the inputs, then the result
    int loop_number  # -1 for a cast
    # Unless `chain` is NULL, these links do the work of `n_chained` instructions from here on.
    ChainFn chain
    int n_chained
    int first_link
    int n_links


cdef struct PlannedLink:
    int code
    int slot
    bint is_scalar


# A program cut into tiles of two axes, and lowered to loops over the strips of a tile. A strip is
# one row of the tile or, if `is_flat`, all its rows packed end to end.
cdef struct Plan:
    const Program* program
    int row_axis  # may be NO_AXIS
    int column_axis
    Py_ssize_t rows
    Py_ssize_t columns
    bint is_flat
    Py_ssize_t scratch_bytes  # for each thread
    Py_ssize_t[MAX_OPERANDS] row_strides
    Py_ssize_t[MAX_OPERANDS] column_strides
    int n_slots
    int n_instructions
    int[MAX_STEPS] step_slots
    Slot[MAX_SLOTS] slots
    Instruction[MAX_INSTRUCTIONS] instructions
    int n_links
    PlannedLink[MAX_LINKS] links


# One thread's view of the tile that it is working on.
cdef struct Workspace:
    char* scratch
    Py_ssize_t rows
    Py_ssize_t columns
    (char*)[MAX_OPERANDS] corners  # each operand's first element in the tile
    (char*)[MAX_SLOTS] pointers  # each slot's first strip
    # What each input's tile was last packed from, so that a broadcast one is packed once.
    (char*)[MAX_OPERANDS] packed_corners
    Py_ssize_t[MAX_OPERANDS] packed_rows
    Py_ssize_t[MAX_OPERANDS] packed_columns


cdef ElementwiseTable* elementwise
cdef TileTable* tiles

cdef double work_per_element(const Program* program) noexcept nogil
cdef void choose_axes(
    Plan* plan, const Program* program, int row_axis, int column_axis
) noexcept nogil
cdef bint is_contiguous_in_strips(const Plan* plan, int operand) noexcept nogil
cdef void lower_steps(Plan* plan) noexcept nogil
cdef int slot_for(Plan* plan, int value, DType dtype) noexcept nogil
cdef int keep_whole_tile(Plan* plan, int slot, Place place, int operand) noexcept nogil
cdef void assign_scratch(Plan* plan) noexcept nogil
cdef void tile_space(const Plan* plan, Space* space) noexcept nogil
cdef void begin_work(const Plan* plan, Workspace* work, char* scratch) noexcept nogil
cdef void compute_tile(const Plan* plan, Workspace* work) noexcept nogil


cdef inline Tile tile_of(const Plan* plan, const Workspace* work, int operand) noexcept nogil:
    return Tile(work.corners[operand], plan.row_strides[operand], plan.column_strides[operand])


cdef void locate_tile(const Plan* plan, Workspace* work, const Cursor* cursor) noexcept nogil
