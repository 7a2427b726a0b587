"""Fused calls: while one runs, its thread's operations are deferred."""

cimport cython
from cpython.object cimport PyObject
from cpython.pythread cimport PyThread_get_thread_ident

from tensorcore._core cimport storage as storages
from tensorcore._core.vectorcall cimport use_vectorcall
from tensorcore._ops.graph cimport (
    Session,
    add_session,
    all_sessions,
    current_session,
    pending,
    remove_session,
)
from tensorcore._ops.scheduling cimport compute_held, finish

import os
import types

from tensorcore._core import deferred
from tensorcore._ops.passes import running

cdef extern from "Python.h":
    object PyObject_Vectorcall(object function, PyObject** args, size_t count, PyObject* names)
    int Py_EnterRecursiveCall(const char* where) except *
    void Py_LeaveRecursiveCall()


def forget_other_threads():
    """They do not exist in a forked child, whose new threads may get their identifiers."""
    running.clear()
    own = current_session()
    for session in all_sessions():
        if session is not own:
            remove_session(session)


def flush(bint all_threads):
    """Queue what has been deferred on streams; see _core/deferred.py."""
    cdef Session session, own = current_session()
    for session in all_sessions():
        if session.streams is None:
            continue
        if session is own:
            finish(session)
        elif all_threads:
            compute_held(session)


deferred.flush = flush
os.register_at_fork(after_in_child=forget_other_threads)


cdef inline Session begin_session(bint may_compile):
    """None inside another call, whose session goes on."""
    if current_session() is not None:
        return None
    cdef Session session = Session.__new__(Session)
    storages.era += 1
    session.thread, session.era = PyThread_get_thread_ident(), storages.era
    session.may_compile = may_compile
    add_session(session)
    return session


cdef inline int end_session(Session session) except -1:
    if session is not None:
        try:
            if pending:
                finish(session)
        finally:
            remove_session(session)
    return 0


def run_fused(function, tuple args not None, dict options not None, bint may_compile=False):
    """Call a function with its operations deferred."""
    session = begin_session(may_compile)
    try:
        return function(*args, **options)
    finally:
        end_session(session)


def list_passes(function, tuple args not None, dict options not None):
    """Inside another call, the passes are the function's own only if nothing stays pending."""
    cdef list log = []
    cdef Session own = begin_session(True), session = current_session()
    outer_log = session.log
    try:
        compute_held(session)
        session.log = log
        _result = function(*args, **options)
        compute_held(session)
        return log
    finally:
        session.log = outer_log
        if outer_log is not None:
            outer_log += log
        end_session(own)


@cython.final
@cython.binding(False)
cdef class FusedFunction:
    """What `fuse` returns. It is compiled, because a Python wrapper would outweigh small work."""

    cdef object function
    cdef void* vectorcall
    cdef dict __dict__
    cdef object __weakref__

    def __cinit__(self, function):
        self.function, self.vectorcall = function, <void*>call_fused
        use_vectorcall(self, &self.vectorcall)

    def __call__(self, *args, **options):
        return run_fused(self.function, args, options, True)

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


cdef object call_fused(FusedFunction self, PyObject** args, size_t count, PyObject* names):
    session = begin_session(True)
    try:
        Py_EnterRecursiveCall(" in a fused call")
        try:
            return PyObject_Vectorcall(self.function, args, count, names)
        finally:
            Py_LeaveRecursiveCall()
    finally:
        end_session(session)
