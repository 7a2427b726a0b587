"""Points in a stream, and objects that must live until the GPU has passed one."""

cimport cython

from tensorcore._core.backend cimport find_backend
from tensorcore._cuda.driver cimport NOT_READY, check, cu, forked

from tensorcore._core import deferred

pending = []  # of (Event, object), oldest first


@cython.final
@cython.binding(False)
cdef class Event:
    """Event(stream=None)

    Marks the end of the work that is in a stream now: by default, the current stream of cuda:0.
    """

    def __init__(self, stream=None):
        self.record(stream)

    def __dealloc__(self):
        if self.handle != NULL and not forked:
            cu.EventDestroy(self.handle)

    def record(self, stream=None):
        """Move the event to the end of the work that is in a stream of its GPU now."""
        cdef Context context = self.context
        if stream is None:
            context = context or find_backend("cuda").context
            queue = context.current_queue()
        else:
            queue = getattr(stream, "_queue", None)
        if type(queue) is not Queue:
            raise TypeError(f"Event: expected a Stream, got {stream!r}")
        if context is not None and context is not (<Queue>queue).context:
            raise ValueError(f"Event: it belongs to {context.device}, and {stream!r} does not")
        deferred.flush(True)
        self.place(queue)

    @property
    def done(self):
        """Whether the work has finished."""
        if self.context is None:
            return True
        with self.context:
            status = cu.EventQuery(self.handle)
        return status != NOT_READY and check(status, "work on a stream") == 0

    def wait(self):
        """Block until the work has finished."""
        cdef int status
        if self.context is not None:
            with self.context, nogil:
                status = cu.EventSynchronize(self.handle)
            check(status, "work on a stream")
        drop_finished()

    def seconds_since(self, Event start not None):
        """The GPU's time from an earlier event to this one. Waits for both."""
        cdef float milliseconds
        if self.context is None or self.context is not start.context:
            raise ValueError("Event.seconds_since: both events must be recorded on the same GPU")
        start.wait()
        self.wait()
        with self.context:
            check(cu.EventElapsedTime(&milliseconds, start.handle, self.handle), "timing events")
        return milliseconds / 1e3

    cdef int place(self, Queue queue) except -1:
        with queue.context:
            if self.handle == NULL:
                check(cu.EventCreate(&self.handle, 0), "creating an event")
                self.context = queue.context
            return check(cu.EventRecord(self.handle, queue.handle), "recording an event")

    cdef int hold_back(self, Queue queue) except -1:
        """Make later work in `queue`, which may be another GPU's, wait for this point."""
        if self.context is None:
            return 0
        with queue.context:
            return check(cu.StreamWaitEvent(queue.handle, self.handle, 0), "ordering streams")


cdef Event mark(Queue queue):
    cdef Event event = Event.__new__(Event)
    event.place(queue)
    return event


cdef int keep_until(Event event, object kept) except -1:
    drop_finished()
    pending.append((event, kept))
    return 0


cpdef int drop_finished() except -1:
    # Any step here may run a finalizer that comes back, and takes entries off the list.
    while pending:
        oldest = pending[0]
        if not oldest[0].done:
            break
        if pending and pending[0] is oldest:
            del pending[0]
    return 0
