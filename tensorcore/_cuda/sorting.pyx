"""Launches the passes of the merge sort in kernels/sort.cu."""

from tensorcore._core.dtypes cimport (
    BFLOAT16,
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    DType,
    is_unsigned,
    itemsize_of,
)
from tensorcore._core.limits cimport ceil_div
from tensorcore._core.storage cimport Storage
from tensorcore._cuda.arguments cimport RUN_LENGTH, SORT_TILE, SortArguments, set_divisor
from tensorcore._cuda.memory cimport acquire_on, allocate

cdef dict INFINITY_BITS = {
    <int>FLOAT16: 0x7c00, <int>BFLOAT16: 0x7f80, <int>FLOAT32: 0x7f80 << 16,
    <int>FLOAT64: 0x7ff0000000000000,
}


cdef int describe_keys(SortArguments* args, DType dtype, bint descending) except -1:
    args.is_bool, args.infinity = dtype == BOOL, INFINITY_BITS.get(dtype, 0)
    args.toggle = 0 if is_unsigned(dtype) else <size_t>1 << (8 * itemsize_of(dtype) - 1)
    if descending:
        args.toggle = ~args.toggle
    return 0


cdef char* scratch(Queue queue, Py_ssize_t nbytes, list kept) except NULL:
    kept.append(allocate(queue, nbytes))
    return (<Storage>kept[len(kept) - 1]).data


cdef int run_sort(
    Queue queue, View values, View order, View source, Py_ssize_t length, bint descending
) except -1:
    cdef SortArguments args
    cdef Py_ssize_t size = source.layout.size, itemsize = itemsize_of(source.dtype), blocks
    cdef int merges = 0
    cdef list kept = []
    # A pass writes to the side of the number of merges that follow it, so the last to side 0.
    cdef (char*)[2] value_sides = [NULL, NULL], order_sides = [NULL, NULL]
    describe_keys(&args, source.dtype, descending)
    args.n_rows, args.length, args.width_shift = size // length, length, 0
    while 1 << args.width_shift < min(max(length, RUN_LENGTH), SORT_TILE):
        args.width_shift += 1
    while <Py_ssize_t>SORT_TILE << merges < length:
        merges += 1
    set_divisor(args.tiles, ceil_div(length, SORT_TILE))
    blocks = args.tiles.value * ceil_div(args.n_rows, SORT_TILE >> args.width_shift)

    if values is not None:
        value_sides[0] = acquire_on(queue, "sort", values)
    else:
        order_sides[0] = acquire_on(queue, "sort", order)
        value_sides[0] = scratch(queue, size * itemsize, kept) if merges > 1 else NULL
        order_sides[1] = scratch(queue, size * sizeof(long long), kept) if merges else NULL
    value_sides[1] = scratch(queue, size * itemsize, kept) if merges else NULL

    args.source = acquire_on(queue, "sort", source)
    for following in reversed(range(merges + 1)):
        args.values = value_sides[following % 2] if following or values is not None else NULL
        args.order = <long long*>order_sides[following % 2]
        name = f"sort_{itemsize}" if following == merges else f"merge_{itemsize}"
        queue.launch(queue.context.kernel("sort", name), blocks, 1, &args)
        args.source, args.source_order = args.values, args.order
        args.width_shift += following < merges
    return 0
