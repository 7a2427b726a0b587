"""GPU memory: the driver's stream-ordered pool, behind free lists that spare it the small calls.

A freed block returns to the queue that it came from, where later work is ordered after its last
use anyway. If other queues used it, the home queue is first made to wait for them.
"""

cimport cython
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.string cimport memset

from tensorcore._core.limits cimport round_up
from tensorcore._core.storage cimport new_storage
from tensorcore._cuda.driver cimport OUT_OF_MEMORY, PoolProperties, check, cu, forked
from tensorcore._cuda.events cimport drop_finished, keep_until, mark, pending

from tensorcore._core.errors import DeviceError

cdef enum:
    SMALLEST_BLOCK = 512
    LARGEST_SPARE = 32 << 20  # beyond this a kernel takes far longer than the driver's call
    MAX_SPARE_BYTES = 256 << 20
    PINNED_ALLOCATION = 1
    ON_DEVICE = 1
    RELEASE_THRESHOLD = 4
    RESERVED_BYTES = 5


@cython.final
@cython.no_gc
cdef class Block:
    pass


cdef Py_ssize_t size_class(Py_ssize_t nbytes) noexcept:
    """Round up by at most an eighth, so that similar sizes share a free list."""
    cdef Py_ssize_t step = SMALLEST_BLOCK
    if nbytes > LARGEST_SPARE:
        return nbytes
    while 16 * step < nbytes:
        step *= 2
    return round_up(max(nbytes, 1), step)


cdef int open_pool(Context context) except -1:
    cdef PoolProperties properties
    cdef size_t never = -1, free
    check(cu.MemGetInfo(&free, &context.total_bytes), "creating a memory pool")
    memset(&properties, 0, sizeof(properties))
    properties.allocation_type = PINNED_ALLOCATION
    properties.location_type = ON_DEVICE
    properties.location = context.ordinal
    check(cu.MemPoolCreate(&context.pool, &properties), "creating a memory pool")
    # By default each synchronisation would hand the pool's free memory back to the system.
    return check(
        cu.MemPoolSetAttribute(context.pool, RELEASE_THRESHOLD, &never), "creating a memory pool"
    )


cdef int take_from_pool(Block block, Queue queue, size_t nbytes) noexcept:
    if nbytes > queue.context.total_bytes:
        return OUT_OF_MEMORY  # spares the driver from collecting all that there is first
    return cu.MemAllocFromPoolAsync(&block.data, nbytes, queue.context.pool, queue.handle)


cdef Block new_block(Queue queue, Py_ssize_t nbytes):
    cdef Context context = queue.context
    cdef Block block = Block.__new__(Block)
    cdef size_t free, total
    with context:
        if context.pool == NULL:
            open_pool(context)
        status = take_from_pool(block, queue, nbytes)
        if status:
            empty_cache(context)
            status = take_from_pool(block, queue, nbytes)
        if status:
            empty_cache(context)  # a failed attempt may leave what it could get in the pool
            check(cu.MemGetInfo(&free, &total), "allocating")
            if status == OUT_OF_MEMORY:
                raise MemoryError(
                    f"{context.device}: cannot allocate {nbytes:,} bytes; {free:,} of {total:,} "
                    f"are free with the cache emptied, and tensors hold {context.bytes_in_use:,}. "
                    "Drop tensors, or work in smaller pieces"
                )
        check(status, "allocating")
    block.nbytes = nbytes
    block.home = queue
    return block


cdef void attach(Storage storage, Block block) noexcept:
    Py_INCREF(block)
    storage.tag = <size_t><void*>block
    storage.release = release


cdef Storage allocate(Queue queue, Py_ssize_t nbytes):
    """Memory for work on `queue`."""
    cdef Context context = queue.context
    cdef Block block
    if pending:
        drop_finished()
    size = size_class(nbytes)
    cdef list spares = queue.spare_blocks.get(size)
    if spares:
        block = spares.pop()
        context.spare_bytes -= size
    else:
        block = new_block(queue, size)
    cdef Storage storage = new_storage(context.device, block.data, nbytes)
    attach(storage, block)
    context.bytes_in_use += size
    return storage


cdef Block block_of(Storage storage):
    if storage.tag == 0:
        attach(storage, Block.__new__(Block))
    return <Block><void*>storage.tag


cdef int note_visit(Storage storage, Queue queue) except -1:
    cdef Block block = block_of(storage)
    if block.visitors is None:
        block.visitors = set()
    block.visitors.add(queue)
    return 0


cdef int recycle(Block block) except -1:
    cdef Queue home = block.home, visitor
    cdef Context context = home.context
    context.bytes_in_use -= block.nbytes
    if block.is_lent:
        context.synchronize()  # the borrower's stream may be gone by now, so we cannot name it
    elif block.visitors is not None:
        for visitor in block.visitors:
            context.order(visitor.handle, home.handle)
    block.visitors, block.is_lent = None, False
    if block.nbytes > LARGEST_SPARE or context.spare_bytes + block.nbytes > MAX_SPARE_BYTES:
        with context:
            return check(cu.MemFreeAsync(block.data, home.handle), "freeing memory")
    size = <object>block.nbytes
    cdef list spares = home.spare_blocks.get(size)
    if spares is None:
        spares = home.spare_blocks.setdefault(size, [])
    spares.append(block)
    context.spare_bytes += block.nbytes
    return 0


cdef int return_to_owner(Block block, object owner) except -1:
    """The owner knows nothing of our queues, so it is kept until they have finished."""
    cdef Queue visitor
    for visitor in block.visitors or ():
        if not visitor.is_idle():
            keep_until(mark(visitor), owner)
    return 0


cdef void release(void* storage) noexcept:
    cdef Block block = <Block><void*>(<Storage>storage).tag
    Py_DECREF(block)
    if forked:
        return
    try:
        if block.home is None:
            return_to_owner(block, (<Storage>storage).owner)
        else:
            recycle(block)
    except DeviceError:
        pass  # the context has failed for good, which its next use reports


cdef int empty_cache(Context context) except -1:
    cdef Queue queue
    cdef Block block
    if context.pool == NULL:
        return 0
    context.synchronize()
    drop_finished()
    with context:
        for queue in context.queues:
            while queue.spare_blocks:
                for block in queue.spare_blocks.popitem()[1]:
                    context.spare_bytes -= block.nbytes
                    check(cu.MemFreeAsync(block.data, queue.handle), "freeing memory")
        context.synchronize()
        return check(cu.MemPoolTrimTo(context.pool, 0), "freeing memory")


cdef dict memory_stats(Context context):
    cdef Py_ssize_t reserved = 0
    drop_finished()
    if context.pool != NULL:
        with context:
            check(cu.MemPoolGetAttribute(context.pool, RESERVED_BYTES, &reserved), "memory_stats")
    return {"in_use": context.bytes_in_use, "cached": reserved - context.bytes_in_use}
