"""Launches gather and scatter, in the widest units that the layouts allow."""

from tensorcore._core.backend cimport ADD, REPLACE
from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport Cursor, Space, advance, seek, set_strides, simplify, size_of
from tensorcore._core.limits cimport ceil_div
from tensorcore._cuda.arguments cimport (
    BLOCK_THREADS,
    MAX_AXES,
    PACK_BYTES,
    SCATTERED,
    IndexArguments,
    set_divisor,
)
from tensorcore._cuda.memory cimport acquire_on

cdef enum:
    PLAIN
    INDEXED
    INDICES


cdef int launch(Queue queue, str verb, tuple views, IndexedAxis axis, Py_ssize_t widest) except -1:
    """`views` are in the order of IndexArguments."""
    cdef IndexArguments args
    cdef Space space
    cdef Cursor cursor
    cdef (char*)[3] data
    cdef View view = views[PLAIN]
    cdef Py_ssize_t run = itemsize_of(view.dtype), low_bits, unit
    cdef int k, last
    args.length, args.stride = axis.length, axis.stride * run
    space.ndim, space.n_operands = view.layout.ndim, 3
    for k in range(space.ndim):
        space.shape[k] = view.layout.shape[k]
    for k in range(3):
        view = views[k]
        data[k] = acquire_on(queue, verb, view)
        set_strides(&space, k, view.layout)
        for place in range(space.ndim):
            space.strides[k][place] *= itemsize_of(view.dtype)
    simplify(&space)

    # What one index moves is a run of bytes: an element, or a whole adjacent row.
    last = space.ndim - 1
    if space.strides[PLAIN][last] == space.strides[INDEXED][last] == run:
        if space.strides[INDICES][last] == 0:
            run *= space.shape[last]
            space.ndim -= 1
    low_bits = widest | run | args.stride | <Py_ssize_t>data[PLAIN] | <Py_ssize_t>data[INDEXED]
    for place in range(space.ndim):
        low_bits |= space.strides[PLAIN][place] | space.strides[INDEXED][place]
    unit = low_bits & -low_bits
    args.size, args.ndim = run // unit, run > unit
    set_divisor(args.shape[0], run // unit)
    for k in range(3):
        args.operands[k].strides[0] = 0 if k == INDICES else unit
    while space.ndim and args.ndim < MAX_AXES:
        space.ndim -= 1
        args.size *= space.shape[space.ndim]
        set_divisor(args.shape[args.ndim], space.shape[space.ndim])
        for k in range(3):
            args.operands[k].strides[args.ndim] = space.strides[k][space.ndim]
        args.ndim += 1

    # The axes that are left have no room in a kernel.
    kernel = queue.context.kernel("indexing", f"{verb}_{unit}")
    seek(&space, &cursor, 0)
    for _ in range(size_of(&space)):
        for k in range(3):
            args.operands[k].data = data[k] + cursor.offsets[k]
        queue.launch(kernel, ceil_div(args.size, BLOCK_THREADS * SCATTERED), 1, &args)
        advance(&space, &cursor)
    return 0


cdef int run_gather(Queue queue, View out, View source, View indices, IndexedAxis axis) except -1:
    return launch(queue, "gather", (out, source, indices), axis, PACK_BYTES)


cdef int run_scatter(
    Queue queue, View target, View values, View indices, IndexedAxis axis, Landing landing
) except -1:
    views = (values, target, indices)
    if landing == REPLACE:
        return launch(queue, "scatter", views, axis, PACK_BYTES)
    verb = "scatter_add" if landing == ADD else "scatter_larger"
    return launch(queue, verb, views, axis, sizeof(long long))
