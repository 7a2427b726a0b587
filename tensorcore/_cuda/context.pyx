"""A GPU's context, its streams and its loaded kernels."""

cimport cython

from tensorcore._cuda.arguments cimport BLOCK_THREADS
from tensorcore._cuda.driver cimport NOT_READY, check, count_devices, cu, forked, refuse_after_fork

from tensorcore._core.errors import DeviceError
from tensorcore._cuda.modules import kernel_image

cdef extern from *:
    "static thread_local void* tc_current_queues[64];"
    void* current_queues "tc_current_queues"[64]  # by ordinal; NULL for the default queue

cdef enum:
    MAX_DEVICES = 64
    LEGACY_STREAM = 1
    OLDEST_ARCHITECTURE = 75  # what the PTX is compiled for
    CAPABILITY_MAJOR = 75
    CAPABILITY_MINOR = 76
    EVENT_WITHOUT_TIMING = 2


@cython.final
cdef class Queue:
    def __cinit__(self, Context context not None):
        self.context = context
        self.spare_blocks = {}
        context.queues.append(self)

    cdef size_t number(self) noexcept:
        """The stream as DLPack and the CUDA array interface name it."""
        return LEGACY_STREAM if self.handle == NULL else <size_t>self.handle

    cdef int launch(self, Handle kernel, size_t columns, size_t rows, void* arguments) except -1:
        """Start a grid of blocks of BLOCK_THREADS, on a kernel whose one parameter is a struct."""
        cdef Handle before = NULL
        cdef int status
        cu.CtxGetCurrent(&before)
        if before != self.context.handle:
            cu.CtxSetCurrent(self.context.handle)
        status = cu.LaunchKernel(
            kernel, columns, rows, 1, BLOCK_THREADS, 1, 1, 0, self.handle, &arguments, NULL
        )
        # Other libraries take the thread's context for their current device.
        if before != self.context.handle and before != NULL:
            cu.CtxSetCurrent(before)
        return check(status, "launching a kernel")

    cdef bint is_idle(self) except -1:
        with self.context:
            status = cu.StreamQuery(self.handle)
        return status != NOT_READY and check(status, "work on a stream") == 0

    cdef int synchronize(self) except -1:
        cdef int status
        with self.context, nogil:
            status = cu.StreamSynchronize(self.handle)
        return check(status, "work on a stream")


@cython.final
cdef class Context:
    """The primary context of a GPU, which PyTorch and CuPy use too."""

    def __cinit__(self, Device device not None):
        cdef int count = min(count_devices(), MAX_DEVICES), number, major, minor
        cdef char[256] name
        if device.index >= count:
            raise DeviceError(f"cuda: there is no {device}; the last GPU is cuda:{count - 1}")
        self.device = device
        self.ordinal = device.index
        check(cu.DeviceGet(&number, self.ordinal), "opening a GPU")
        check(cu.DeviceGetName(name, sizeof(name), number), "opening a GPU")
        check(cu.DeviceGetAttribute(&major, CAPABILITY_MAJOR, number), "opening a GPU")
        check(cu.DeviceGetAttribute(&minor, CAPABILITY_MINOR, number), "opening a GPU")
        self.name = (<char*>name).decode()
        self.architecture = 10 * major + minor
        if self.architecture < OLDEST_ARCHITECTURE:
            raise DeviceError(
                f"cuda: {self.name} has compute capability {major}.{minor}; tensorcore needs 7.5"
            )
        check(cu.DevicePrimaryCtxRetain(&self.handle, number), "opening a GPU")
        with self:
            check(cu.EventCreate(&self.ordering_event, EVENT_WITHOUT_TIMING), "opening a GPU")
        self.kernels = {}
        self.queues = []
        self.idle_queues = []
        self.default_queue = Queue(self)

    def __enter__(self):
        if forked:
            refuse_after_fork()
        check(cu.CtxPushCurrent(self.handle), "switching GPUs")

    def __exit__(self, kind, error, traceback):
        cdef Handle popped
        cu.CtxPopCurrent(&popped)

    cdef Queue current_queue(self):
        """Where this thread's work on the GPU goes."""
        cdef void* chosen = current_queues[self.ordinal]
        if forked:
            refuse_after_fork()
        return self.default_queue if chosen == NULL else <Queue>chosen

    cdef void make_current(self, Queue queue) noexcept:
        current_queues[self.ordinal] = <void*>queue

    cdef Queue new_queue(self):
        cdef Handle handle
        if self.idle_queues:
            return self.idle_queues.pop()
        with self:
            check(cu.StreamCreate(&handle, 0), "creating a stream")
        cdef Queue queue = Queue(self)
        queue.handle = handle
        return queue

    cdef int order(self, Handle earlier, Handle later) except -1:
        """Make stream `later` wait for the work that is in `earlier` now. Both are this GPU's."""
        if earlier != later:
            with self:
                check(cu.EventRecord(self.ordering_event, earlier), "ordering streams")
                check(cu.StreamWaitEvent(later, self.ordering_event, 0), "ordering streams")
        return 0

    cpdef synchronize(self):
        cdef int status
        with self, nogil:
            status = cu.CtxSynchronize()
        check(status, "work on the GPU")

    cdef Handle kernel(self, str module, str name) except NULL:
        """A kernel of a shipped module, loaded on first use."""
        found = self.kernels.get((module, name))
        if found is None:
            found = self.kernels[module, name] = self.load(kernel_image(module, name), name)
        return <Handle><size_t>found

    cpdef size_t load(self, bytes image, str name) except 0:
        """The handle of the kernel `name` in PTX or machine code, which stays loaded."""
        cdef Handle module, kernel
        cdef const char* code = image
        cdef int status
        with self:
            with nogil:
                status = cu.ModuleLoadData(&module, code)
            check(status, f"loading the kernel {name}")
            check(cu.ModuleGetFunction(&kernel, module, name.encode()), f"finding {name}")
        return <size_t>kernel
