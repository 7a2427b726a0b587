cimport cython

from tensorcore._core.backend cimport Backend
from tensorcore._core.view cimport View
from tensorcore._cuda.context cimport Context, Queue


@cython.final
cdef class CudaBackend(Backend):
    cdef readonly Context context


cdef Queue queue_of(View view)
cpdef Context context_for(object device)
