from tensorcore._cpu.kernels.tables cimport LoopFn
from tensorcore._cpu.matmul.plan cimport Plan, Stack


cdef struct Extent:
    Py_ssize_t count
    Py_ssize_t rows
    Py_ssize_t columns


cdef void copy_stack(Stack target, Stack source, Extent extent) noexcept nogil
cdef void stage(
    Stack target, Stack source, Extent extent, LoopFn convert, char* spare
) noexcept nogil
cdef void unstage(
    Stack target, Stack source, Extent extent, LoopFn convert, char* spare
) noexcept nogil
cdef void clear_padding(Stack stack, Extent extent) noexcept nogil
cdef Py_ssize_t panel_bytes(const Plan* plan, Py_ssize_t depth) noexcept nogil
cdef void pack_panels(
    const Plan* plan, char* panels, Stack source, Py_ssize_t depth, Py_ssize_t columns,
    char* staged, char* spare,
) noexcept nogil


cdef inline Stack dense(
    char* data, Py_ssize_t itemsize, Py_ssize_t rows, Py_ssize_t pitch
) noexcept nogil:
    return Stack(data, itemsize, rows * pitch, pitch, 1)
