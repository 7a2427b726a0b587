from tensorcore._core.draw cimport Draw
from tensorcore._core.view cimport View


cdef int run_random(View out, const Draw* draw) except -1
cdef int run_permutation(View out, const Draw* draw) except -1
