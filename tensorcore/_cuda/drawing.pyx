"""Launches a draw of random numbers."""

from tensorcore._core.draw cimport WIDE_INTEGERS
from tensorcore._core.dtypes cimport FLOAT64, is_float, itemsize_of
from tensorcore._core.limits cimport ceil_div
from tensorcore._cuda.arguments cimport BLOCK_THREADS, RandomArguments
from tensorcore._cuda.memory cimport acquire_on

from tensorcore._core.dtype_table import DTYPES

# In the order of Distribution.
cdef tuple DISTRIBUTIONS = ("UNIFORM", "NORMAL", "NARROW_INTEGERS", "WIDE_INTEGERS")


cdef int run_draw(Queue queue, View out, const Draw* draw) except -1:
    cdef RandomArguments args
    cdef int per_thread = 2 if draw.distribution == WIDE_INTEGERS or out.dtype == FLOAT64 else 4
    args.out, args.size, args.draw = acquire_on(queue, "random", out), out.layout.size, draw[0]
    element = DTYPES[out.dtype].ctype if is_float(out.dtype) else f"u{8 * itemsize_of(out.dtype)}"
    kernel = queue.context.kernel("random", f"{DISTRIBUTIONS[<int>draw.distribution]}_{element}")
    return queue.launch(kernel, ceil_div(args.size, per_thread * BLOCK_THREADS), 1, &args)
