"""The verbs of a CUDA device. Each queues its work on the thread's current stream."""

cimport cython

from tensorcore._core.backend cimport IndexedAxis, Landing, Lanes, backend_of, find_backend
from tensorcore._core.device cimport Device
from tensorcore._core.draw cimport Draw
from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.program cimport Program, Reduction, ReductionKind
from tensorcore._core.storage cimport Storage
from tensorcore._core.view cimport READ, WRITE, View, acquire, on_host
from tensorcore._cuda cimport memory
from tensorcore._cuda.context cimport Queue
from tensorcore._cuda.drawing cimport run_draw
from tensorcore._cuda.driver cimport Handle, check, count_devices, cu
from tensorcore._cuda.events cimport drop_finished, keep_until, mark
from tensorcore._cuda.fusing cimport map_program, reduce_program
from tensorcore._cuda.indexing cimport run_gather, run_scatter
from tensorcore._cuda.products cimport run_matmul
from tensorcore._cuda.scanning cimport run_scan
from tensorcore._cuda.sorting cimport run_sort

from tensorcore._core import deferred
from tensorcore._cuda import pinned, programs

cdef enum:
    UNORDERED = -1  # DLPack's stream for a consumer that does its own waiting
    DEVICE_ORDINAL = 9


@cython.final
cdef class CudaBackend(Backend):
    def __init__(self, Device device not None):
        self.context = Context(device)
        super().__init__(device)

    cdef Storage allocate(self, Py_ssize_t nbytes):
        return memory.allocate(self.context.current_queue(), nbytes)

    cdef Storage allocate_zeroed(self, Py_ssize_t nbytes):
        cdef Queue queue = self.context.current_queue()
        cdef Storage storage = memory.allocate(queue, nbytes)
        with self.context:
            check(cu.MemsetD8Async(storage.data, 0, nbytes, queue.handle), "clearing memory")
        return storage

    cdef object transfer(self, View target, View source, bint blocking):
        cdef char* origin = acquire("transfer", source, READ)
        cdef char* destination = acquire("transfer", target, WRITE)
        cdef size_t nbytes = target.layout.size * itemsize_of(target.dtype)
        cdef Queue queue = queue_of(source if on_host(target) else target)
        cdef int status
        if queue.handle != NULL:  # its end vouches for the stream's earlier work
            deferred.flush(False)
        if on_host(target) or on_host(source):
            copy = cu.MemcpyDtoHAsync if on_host(target) else cu.MemcpyHtoDAsync
            with queue.context, nogil:
                status = copy(destination, origin, nbytes, queue.handle)
            check(status, "copying between the host and a GPU")
        else:
            copy_between_gpus(destination, queue, origin, queue_of(source), nbytes)
        if blocking:
            queue.synchronize()
            drop_finished()
            return None
        # An event of its own, since the holder of the other may record it elsewhere.
        keep_until(mark(queue), (target, source))
        return mark(queue)

    cdef int map(self, Program* program) except -1:
        return map_program(self.context.current_queue(), program)

    cdef int reduce(self, Program* program, const Reduction* reduction) except -1:
        return reduce_program(self.context.current_queue(), program, reduction)

    cdef int matmul(self, View out, View left, View right) except -1:
        return run_matmul(self.context.current_queue(), out, left, right)

    cdef int gather(self, View out, View source, View indices, IndexedAxis axis) except -1:
        return run_gather(self.context.current_queue(), out, source, indices, axis)

    cdef int scatter(
        self, View target, View values, View indices, IndexedAxis axis, Landing landing
    ) except -1:
        return run_scatter(self.context.current_queue(), target, values, indices, axis, landing)

    cdef int scan(self, View out, View source, Lanes lanes, ReductionKind kind) except -1:
        return run_scan(self.context.current_queue(), out, source, lanes, kind)

    cdef int sort(
        self, View values, View order, View source, Py_ssize_t length, bint descending
    ) except -1:
        return run_sort(self.context.current_queue(), values, order, source, length, descending)

    cdef int random(self, View out, const Draw* draw) except -1:
        return run_draw(self.context.current_queue(), out, draw)

    def stream_to_defer_on(self):
        return self.context.current_queue() if programs.can_compile() else None

    def order_streams(self, Queue earlier not None, Queue later not None):
        self.context.order(earlier.handle, later.handle)

    def record_event(self):
        deferred.flush(False)
        return mark(self.context.current_queue())

    def memory_stats(self):
        return memory.memory_stats(self.context)

    def empty_cache(self):
        memory.empty_cache(self.context)
        pinned.empty_cache()

    def stream_number(self):
        """The current stream, as DLPack and the CUDA array interface name it."""
        return self.context.current_queue().number()

    def wait_for_stream(self, size_t stream):
        """Make our later work wait for what is in another library's stream."""
        cdef Queue queue = self.context.current_queue()
        if stream != queue.number():
            self.context.order(<Handle>stream, queue.handle)

    def lend(self, View view not None, stream):
        """Another library is about to use the view on this stream, numbered as in DLPack."""
        acquire("__dlpack__", view, READ)
        cdef Queue queue = queue_of(view), other
        if stream is None:
            stream = self.context.default_queue.number()
        if not isinstance(stream, int) or isinstance(stream, bool):
            raise TypeError(f"__dlpack__: expected a stream's number or None, got {stream!r}")
        if stream != UNORDERED and not 0 < stream < 1 << 63:
            raise ValueError(
                f"__dlpack__: {stream} is no CUDA stream; the legacy default stream is 1"
            )
        if stream != UNORDERED and stream != queue.number():
            self.context.order(queue.handle, <Handle><size_t>stream)
        for other in self.context.queues:
            if other.number() == stream:
                return memory.note_use(view.storage, other)
        memory.block_of(view.storage).is_lent = True


cdef Queue queue_of(View view):
    """The current queue of the view's GPU, which is about to use it."""
    cdef Queue queue = (<CudaBackend>backend_of(view)).context.current_queue()
    memory.note_use(view.storage, queue)
    return queue


cdef int copy_between_gpus(
    char* destination, Queue receiver, const char* origin, Queue sender, size_t nbytes
) except -1:
    """The copy takes its place in both queues."""
    mark(sender).hold_back(receiver)
    with receiver.context:
        status = cu.MemcpyPeerAsync(
            destination, receiver.context.handle, origin, sender.context.handle, nbytes,
            receiver.handle,
        )
    check(status, "copying between GPUs")
    return mark(receiver).hold_back(sender)


def device_of(size_t address):
    """The GPU that has this memory."""
    cdef int ordinal
    count_devices()
    if cu.PointerGetAttribute(&ordinal, DEVICE_ORDINAL, <char*>address):
        raise ValueError(f"cuda: the address {address:#x} is not in GPU memory")
    return Device(f"cuda:{ordinal}")


cpdef Context context_for(object device):
    """The context for a user's `device=` argument, where None means the first GPU."""
    backend = find_backend("cuda" if device is None else device)
    if not isinstance(backend, CudaBackend):
        raise ValueError(f"cuda: expected a device such as 'cuda:0', got {device!r}")
    return (<CudaBackend>backend).context
