from tensorcore._core.iteration cimport Cursor
from tensorcore._core.limits cimport MAX_OPERANDS
from tensorcore._cpu.blocks cimport MAX_SLOTS, Plan
from tensorcore._cpu.kernels.tables cimport Tile
from tensorcore._cpu.threads cimport RangeFn


# One thread's view of the tile that it is working on.
cdef struct Workspace:
    Py_ssize_t rows
    Py_ssize_t columns
    (char*)[MAX_OPERANDS] starts
    (char*)[MAX_OPERANDS] corners  # each operand's first element in the tile
    (char*)[MAX_SLOTS] pointers  # each slot's first strip
    # What each input's tile was last packed from, so that a broadcast one is packed once.
    (char*)[MAX_OPERANDS] packed_corners
    Py_ssize_t[MAX_OPERANDS] packed_rows
    Py_ssize_t[MAX_OPERANDS] packed_columns


# A planned job that any thread can do alone.
cdef struct Task:
    RangeFn body
    void* job
    Py_ssize_t n_items


cdef void begin_work(const Plan* plan, Workspace* work, char* scratch, int thread) noexcept nogil
cdef void locate_tile(const Plan* plan, Workspace* work, const Cursor* cursor) noexcept nogil
cdef void compute_tile(const Plan* plan, Workspace* work) noexcept nogil


cdef inline Tile tile_of(const Plan* plan, const Workspace* work, int operand) noexcept nogil:
    return Tile(work.corners[operand], plan.row_strides[operand], plan.column_strides[operand])
