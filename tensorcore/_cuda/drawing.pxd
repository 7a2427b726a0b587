from tensorcore._core.draw cimport Draw
from tensorcore._core.view cimport View
from tensorcore._cuda.context cimport Queue


cdef int run_draw(Queue queue, View out, const Draw* draw) except -1
