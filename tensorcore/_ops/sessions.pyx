"""Fused calls: while one runs, its thread's operations are deferred."""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident

from tensorcore._core cimport storage as storages
from tensorcore._ops.graph cimport (
    Session,
    current_session,
    exposed,
    pending,
    sessions,
    update_watch,
)
from tensorcore._ops.scheduling cimport compute_held, finish

import os
import types

from tensorcore._core import deferred
from tensorcore._ops.passes import running


def forget_other_threads():
    """They do not exist in a forked child, whose new threads may get their identifiers."""
    running.clear()
    own = current_session()
    sessions[:] = [] if own is None else [own]
    update_watch()


def flush(bint all_threads):
    """Queue what has been deferred on streams; see _core/deferred.py."""
    cdef Session session, own = current_session()
    for session in list(sessions):
        if session.streams is None:
            continue
        if session is own:
            finish(session)
        elif all_threads:
            compute_held(session)


deferred.flush = flush
os.register_at_fork(after_in_child=forget_other_threads)


cdef object log_nested(Session session, function, tuple args, dict options, list log):
    """A call inside another gets its passes to itself only if nothing stays pending around it."""
    compute_held(session)
    outer_log, session.log = session.log, log
    try:
        result = function(*args, **options)
        compute_held(session)
        return result
    finally:
        session.log = outer_log
        if outer_log is not None:
            outer_log += log


cdef object run_session(function, tuple args, dict options, list log, bint may_compile):
    cdef Session session = current_session()
    if session is not None:
        if log is None:
            return function(*args, **options)
        return log_nested(session, function, args, options, log)
    session = Session.__new__(Session)
    storages.era += 1
    session.thread, session.era = PyThread_get_thread_ident(), storages.era
    session.log, session.may_compile = log, may_compile
    sessions.append(session)
    update_watch()
    try:
        return function(*args, **options) if options else function(*args)
    finally:
        try:
            if pending:
                finish(session)
        finally:
            if sessions[-1] is session:  # the usual case, and much quicker than a search
                sessions.pop()
            else:
                sessions.remove(session)
            if exposed and not sessions:
                exposed.clear()
            update_watch()


def run_fused(
    function, tuple args not None, dict options not None, list log=None, bint may_compile=False
):
    """Call a function with its operations deferred. `log` receives a line for each pass."""
    return run_session(function, args, options, log, may_compile)


@cython.final
@cython.binding(False)
cdef class FusedFunction:
    """What `fuse` returns. It is compiled, because a Python wrapper would outweigh small work."""

    cdef object function
    cdef dict __dict__
    cdef object __weakref__

    def __cinit__(self, function):
        self.function = function

    def __call__(self, *args, **options):
        return run_session(self.function, args, options, None, True)

    def __get__(self, instance, owner):
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self):
        """By name if it took the place of the function, as a decorator's result does."""
        import pkgutil  # slow to import

        name = getattr(self, "__qualname__", "<")
        if "<" not in name and pkgutil.resolve_name(f"{self.__module__}:{name}") is self:
            return name
        return FusedFunction, (self.function,)

    def __repr__(self):
        return f"<fused {self.function!r}>"
