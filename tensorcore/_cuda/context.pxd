cimport cython

from tensorcore._core.device cimport Device
from tensorcore._cuda.driver cimport Handle


# A stream. It is never destroyed, so memory may remember the queues that it was used on.
@cython.final
cdef class Queue:
    cdef readonly Context context
    cdef Handle handle  # NULL for the legacy default stream
    cdef dict spare_blocks  # by size; see memory.pyx
    cdef Handle cublas

    cdef size_t number(self) noexcept
    cdef int launch(self, Handle kernel, size_t columns, size_t rows, void* arguments) except -1
    cdef bint is_idle(self) except -1
    cdef int synchronize(self) except -1


# One GPU. Inside `with context:` driver calls go to it.
@cython.final
cdef class Context:
    cdef readonly Device device
    cdef readonly int ordinal
    cdef readonly str name
    cdef readonly int architecture  # 90 for compute capability 9.0
    cdef Handle handle
    cdef Queue default_queue
    cdef list queues
    cdef list idle_queues  # of Streams that are gone
    cdef readonly dict kernels  # those loaded, by module and name
    cdef Handle ordering_event
    # The state of memory.pyx.
    cdef Handle pool
    cdef size_t total_bytes
    cdef Py_ssize_t bytes_in_use
    cdef Py_ssize_t spare_bytes

    cdef Queue current_queue(self)
    cdef void make_current(self, Queue queue) noexcept
    cdef Queue new_queue(self)
    cdef int order(self, Handle earlier, Handle later) except -1
    cpdef synchronize(self)
    cdef Handle kernel(self, str module, str name) except NULL
    cpdef size_t load(self, bytes image, str name) except 0
