"""Lets a user's allocator supply the memory of one thread's new tensors."""

cimport cython
from cpython.memoryview cimport PyMemoryView_GET_BUFFER

from tensorcore._core.device cimport HOST
from tensorcore._core.storage cimport borrowed_storage
from tensorcore._cpu.memory cimport ALIGNMENT

import threading

cdef object this_thread = threading.local()


cdef list open_scopes():
    """This thread's, innermost last."""
    return (<dict>this_thread.__dict__).setdefault("scopes", [])


@cython.final
@cython.binding(False)
cdef class use_allocator:
    """use_allocator(allocator)

    Inside the `with` block, this thread's new host tensors take their memory from
    `allocator.allocate(nbytes, alignment)`. That returns a writable buffer, which the storage
    keeps alive. None stands for the library's own memory.

    >>> with tc.use_allocator(tc.Arena(1024)) as arena:
    ...     tc.zeros(8).storage.allocator is arena
    True
    """

    cdef object allocator

    def __cinit__(self, allocator):
        if allocator is not None and not callable(getattr(allocator, "allocate", None)):
            raise TypeError(
                f"use_allocator: {type(allocator).__name__} has no method "
                "allocate(nbytes, alignment)"
            )
        self.allocator = allocator

    def __enter__(self):
        global n_scopes
        open_scopes().append(self)
        n_scopes += 1
        return self.allocator

    def __exit__(self, *exception):
        global n_scopes
        cdef list scopes = open_scopes()
        # Not always the innermost: generators and coroutines leave their blocks in any order.
        for position in reversed(range(len(scopes))):
            if scopes[position] is self:
                del scopes[position]
                n_scopes -= 1
                return
        raise RuntimeError("use_allocator: this thread has not entered the block")


cdef object library_memory = use_allocator(None)


cdef str fault_of(const Py_buffer* buffer, bint is_contiguous, Py_ssize_t nbytes):
    if buffer.readonly:
        return "read-only memory"
    if not is_contiguous:
        return "memory that is not contiguous"
    if buffer.format != NULL and buffer.format[0] == b"O":
        return "memory that holds Python objects"
    if buffer.len < nbytes:
        return f"only {buffer.len} bytes"
    if <size_t>buffer.buf % ALIGNMENT:
        return f"the misaligned address {<size_t>buffer.buf:#x}"
    return None


cdef object innermost_allocator():
    cdef list scopes = open_scopes()
    return (<use_allocator>scopes[-1]).allocator if scopes else None


cdef Storage ask_allocator(Py_ssize_t nbytes):
    allocator = innermost_allocator()
    if allocator is None:
        return None
    with library_memory:  # the allocator may make tensors of its own
        given = allocator.allocate(nbytes, <int>ALIGNMENT)
    try:
        export = memoryview(given)  # while it is open, the owner can neither close nor resize
    except TypeError:
        raise TypeError(
            f"{type(allocator).__name__}.allocate returned {type(given).__name__}, not a buffer"
        ) from None
    cdef const Py_buffer* buffer = PyMemoryView_GET_BUFFER(export)
    fault = fault_of(buffer, export.contiguous, nbytes)
    if fault is not None:
        export.release()
        raise ValueError(
            f"{type(allocator).__name__}.allocate({nbytes}, {<int>ALIGNMENT}) returned {fault}"
        )
    # A tuple lets go of its last item first, so the export closes before its owner dies.
    cdef Storage storage = borrowed_storage(HOST, <char*>buffer.buf, nbytes, (given, export))
    storage.allocator = allocator
    return storage
