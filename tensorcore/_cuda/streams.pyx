"""Streams, as users see them."""

cimport cython

from tensorcore._cuda.backend cimport context_for
from tensorcore._cuda.context cimport Queue
from tensorcore._cuda.events cimport Event, drop_finished, mark

import threading

from tensorcore._core import deferred

cdef object per_thread = threading.local()


cdef list entered():
    """This thread's open `with` blocks, as pairs of a stream and the queue that it replaced."""
    return per_thread.__dict__.setdefault("blocks", [])


@cython.final
@cython.binding(False)
cdef class Stream:
    """Stream(device="cuda")

    A queue of GPU work that runs alongside other streams. Inside `with stream:` this thread's
    work on the stream's device goes to it. Every stream keeps its order with the default stream;
    between two others, use `wait`.
    """

    cdef readonly Queue _queue

    def __cinit__(self, device=None):
        self._queue = device if type(device) is Queue else context_for(device).new_queue()

    def __dealloc__(self):
        if self._queue is not None and self._queue.handle != NULL:
            self._queue.context.idle_queues.append(self._queue)

    def __enter__(self):
        deferred.flush(False)
        entered().append((self, self._queue.context.current_queue()))
        self._queue.context.make_current(self._queue)
        return self

    def __exit__(self, kind, error, traceback):
        blocks = entered()
        if not blocks or blocks[-1][0] is not self:
            raise RuntimeError("Stream: `with` blocks must end in reverse order, in their thread")
        try:
            deferred.flush(False)
        finally:
            self._queue.context.make_current(blocks.pop()[1])

    def __repr__(self):
        return f"<Stream {self.handle:#x} on {self.device}>"

    def __eq__(self, other):
        return self._queue is (<Stream>other)._queue if type(other) is Stream else NotImplemented

    def __hash__(self):
        return hash(self._queue)

    def __cuda_stream__(self):
        return 0, self.handle

    @property
    def device(self):
        return self._queue.context.device

    @property
    def handle(self):
        """The CUstream, for other libraries; 0 for the default stream."""
        return <size_t>self._queue.handle

    @property
    def done(self):
        """Whether all the work queued so far has finished."""
        deferred.flush(True)
        return self._queue.is_idle()

    def synchronize(self):
        """Block until all the work queued so far has finished."""
        deferred.flush(True)
        self._queue.synchronize()
        drop_finished()

    def wait(self, other):
        """Make later work in this stream wait for an event, or for what is in another stream now.

        The host does not wait.
        """
        if not isinstance(other, (Stream, Event)):
            raise TypeError(f"Stream.wait: expected an Event or a Stream, got {other!r}")
        if type(other) is Stream:
            deferred.flush(True)
            other = mark((<Stream>other)._queue)
        (<Event>other).hold_back(self._queue)


def current_stream(device=None):
    """The stream that this thread's work on a GPU goes to."""
    cdef Stream stream
    context = context_for(device)
    for stream, _ in reversed(entered()):
        if stream._queue.context is context:
            return stream
    return Stream(context.default_queue)
