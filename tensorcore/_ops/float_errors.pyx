"""Honours an `np.errstate` of "raise" or "call".

Branch-free vector code raises flags that a scalar loop would not, so a flag is only a hint.
NumPy then repeats the operation, and reports exactly what it would have.
"""

from cpython.contextvars cimport get_value

from tensorcore._core.ndarrays cimport as_ndarray
from tensorcore._core.view cimport READ

import contextvars

import numpy as np

cdef extern from "<fenv.h>" nogil:
    int FE_DIVBYZERO, FE_INVALID, FE_OVERFLOW, FE_UNDERFLOW
    int fetestexcept(int flags)
    int feclearexcept(int flags)


def _find_variable():
    np.seterr(all="raise")
    return next(iter(contextvars.copy_context()))


# NumPy keeps its error state in a context variable, which is far quicker to read than np.geterr().
cdef object state_variable = contextvars.Context().run(_find_variable)
cdef object known_state = object()
cdef bint known_state_matters = False
cdef int FLAGS = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW


cdef bint errors_matter() except -1:
    global known_state, known_state_matters
    state = get_value(state_variable)
    if state is not known_state:
        matters = not {"raise", "call"}.isdisjoint(np.geterr().values())
        known_state, known_state_matters = state, matters
    return known_state_matters


cdef void clear_flags() noexcept:
    if fetestexcept(FLAGS):  # testing is much the quicker
        feclearexcept(FLAGS)


cdef bint any_flag_raised() noexcept:
    return fetestexcept(FLAGS) != 0


cdef bint divided_by_zero() noexcept:
    return fetestexcept(FE_DIVBYZERO) != 0


cdef int replay(object function, tuple views, dict options) except -1:
    quiet = {kind: "ignore" for kind, mode in np.geterr().items() if mode not in ("raise", "call")}
    with np.errstate(**quiet):
        function(*[as_ndarray(function.__name__, view, READ) for view in views], **options)
    return 0
