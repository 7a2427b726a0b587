cimport cython

from tensorcore._cuda.context cimport Context, Queue
from tensorcore._cuda.driver cimport Handle


@cython.final
cdef class Event:
    cdef Context context  # None until it is recorded
    cdef Handle handle

    cdef int place(self, Queue queue) except -1
    cdef int hold_back(self, Queue queue) except -1


cdef list pending

cdef Event mark(Queue queue)
cdef int keep_until(Event event, object kept) except -1
cpdef int drop_finished() except -1
