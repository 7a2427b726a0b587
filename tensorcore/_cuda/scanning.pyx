"""Cuts a cumulative operation into chunks, and launches the kernels of kernels/scan.cu."""

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.limits cimport ceil_div
from tensorcore._core.storage cimport Storage
from tensorcore._cuda.arguments cimport (
    BLOCK_THREADS,
    PACK_BYTES,
    RUN_LENGTH,
    ScanArguments,
    set_divisor,
)
from tensorcore._cuda.memory cimport acquire_on, allocate
from tensorcore._cuda.reducing cimport KINDS

from tensorcore._core.dtype_table import DTYPES

cdef enum:
    WARP = 32
    STATE_BYTES = 24  # of the largest state in scan.cu


cdef int launch(
    Queue queue, str name, char* out, const char* source, Lanes shape, bint is_packed
) except -1:
    cdef ScanArguments args
    cdef Storage totals
    cdef Py_ssize_t lanes = 1, chunks, blocks
    args.lane_shift = 0
    # Neighbouring lines lie side by side, so enough of them stay in a block to fill its loads.
    while lanes * RUN_LENGTH < shape.length and 2 * lanes * min(shape.inner, WARP) <= BLOCK_THREADS:
        lanes *= 2
        args.lane_shift += 1
    chunks = ceil_div(shape.length, lanes * RUN_LENGTH)
    args.source, args.is_packed = source, is_packed
    args.n_lines, args.length = shape.outer * shape.inner, shape.length
    set_divisor(args.inner, shape.inner)
    set_divisor(args.chunks, chunks)
    blocks = chunks * ceil_div(args.n_lines, BLOCK_THREADS // lanes)
    kernel = queue.context.kernel("scan", name)
    args.out = args.totals = NULL
    if chunks > 1:
        totals = allocate(queue, chunks * args.n_lines * STATE_BYTES)
        args.totals = totals.data
        queue.launch(kernel, blocks, 1, &args)
        name = name.removesuffix("_totals") + "_totals"
        shape.length = chunks
        launch(queue, name, totals.data, totals.data, shape, False)
    args.out = out
    return queue.launch(kernel, blocks, 1, &args)


cdef int run_scan(Queue queue, View out, View source, Lanes lanes, ReductionKind kind) except -1:
    cdef char* origin = acquire_on(queue, "scan", source)
    cdef char* destination = acquire_on(queue, "scan", out)
    cdef size_t pitch = lanes.length * itemsize_of(out.dtype) if lanes.outer > 1 else 0
    is_aligned = (<size_t>origin | <size_t>destination | pitch) % PACK_BYTES == 0
    name = f"{KINDS[<int>kind]}_{DTYPES[out.dtype].ctype}"
    return launch(queue, name, destination, origin, lanes, lanes.inner == 1 and is_aligned)
