from tensorcore._core.dtypes cimport BOOL
from tensorcore._core.ops cimport Loop
from tensorcore._core.program cimport Program
from tensorcore._cpu.blocks cimport elementwise
from tensorcore._cpu.kernels.tables cimport ALL_VECTORS, FIRST_IS_SCALAR


cdef bint run_at_once(Program* program) noexcept
cdef void run_in_line(const Loop* loop, int variant, char** args, Py_ssize_t n) noexcept


cdef inline void run_loop(const Loop* loop, int variant, char** args, Py_ssize_t n) noexcept:
    """NumPy's arrays start within a cache line, so each vector that is loaded straddles two."""
    if n >= 2048 and loop.arity == 2 and variant != FIRST_IS_SCALAR and <size_t>args[0] & 63:
        if loop.result == BOOL or (variant == ALL_VECTORS and (args[0] - args[1]) & 63 == 0):
            run_in_line(loop, variant, args, n)
            return
    elementwise.loops[loop.number].variants[variant](
        args, n, elementwise.loops[loop.number].context
    )
