"""The one kind of tensor whose shape can change."""

cimport cython

from tensorcore._core.axes cimport parse_shape
from tensorcore._core.backend cimport backend_of
from tensorcore._core.layout cimport Layout, dense_layout
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.view cimport WRITE, View, acquire, new_view
from tensorcore._ops.copying cimport assign
from tensorcore._ops.results cimport new_tensor, scalar_of
from tensorcore._tensor.importing cimport as_view, snapshot
from tensorcore._tensor.tensor cimport Tensor

from threading import RLock


cdef Layout layout_for(str name, object shape):
    cdef Py_ssize_t[MAX_NDIM] lengths
    cdef int ndim = parse_shape(name, shape, lengths)
    return dense_layout(ndim, lengths)


cdef View placed(View memory, Layout dense, Py_ssize_t start=0):
    """Contiguous memory from element `start` on, seen through a layout that is still unshared."""
    dense.offset = memory.layout.offset + (start if dense.size else 0)
    return new_view(memory.storage, dense.seal(), memory.dtype, False)


cdef View flat(View memory, Py_ssize_t start, Py_ssize_t stop):
    cdef Py_ssize_t count = stop - start
    return placed(memory, dense_layout(1, &count), start)


cdef View new_memory(View like, Py_ssize_t count):
    return new_tensor(backend_of(like), dense_layout(1, &count), like.dtype)


@cython.no_gc
@cython.binding(False)
cdef class DynamicTensor(Tensor):
    """DynamicTensor(t)

    A tensor that can be resized, and that takes the result's shape when given as `out=`. It starts
    on the memory of `t`, which is writable and C-contiguous. Its views are ordinary tensors.

    >>> result = tc.DynamicTensor(tc.empty(0, dtype=tc.int64))
    >>> tc.add(tc.arange(3), 1, out=result)
    DynamicTensor([1, 2, 3])
    """

    cdef View memory  # all that it may use, of which its elements are the leading ones
    cdef object lock  # held while resizing; other operations work on a snapshot

    def __cinit__(self, t):
        cdef View x = as_view("DynamicTensor", t)
        acquire("DynamicTensor", x, WRITE)
        if not x.layout.is_c_contiguous:
            raise ValueError(f"DynamicTensor: expected a C-contiguous tensor, got {x.layout!r}")
        self.lock = RLock()
        self.dtype = x.dtype
        self.read_only = self.is_scalar = False
        self.is_dynamic = True
        self.become(flat(x, 0, x.layout.size), x)

    def __init__(self, t):
        pass

    @property
    def capacity(self):
        """The elements that it can hold without allocating."""
        return self.memory.layout.size

    def resize(self, *shape):
        """Keep the leading elements in row-major order, and zero any new ones."""
        if not shape:
            raise TypeError("resize: expected a shape")
        cdef Layout layout = layout_for("resize", shape[0] if len(shape) == 1 else shape)
        cdef View old, memory
        with self.lock:
            old = snapshot(self)
            memory = self.room_for(layout.size)
            kept = min(old.layout.size, layout.size)
            if memory.storage is not old.storage:
                assign("resize", flat(memory, 0, kept), flat(old, 0, kept))
            if layout.size > kept:
                assign("resize", flat(memory, kept, layout.size), scalar_of("resize", 0, old.dtype))
            self.become(memory, placed(memory, layout))

    def release(self):
        """Drop the memory, which leaves the shape (0,). Views keep what they use alive."""
        with self.lock:
            nothing = new_memory(self, 0)
            self.become(nothing, nothing)

    def __copy__(self):
        return DynamicTensor(self.copy())

    def _overwrite(self, shape, write):
        """For `out=`: take the shape, once `write(tensor)` has set all elements without failing."""
        cdef Layout layout = layout_for("resize", shape)
        with self.lock:
            memory = self.room_for(layout.size)
            target = placed(memory, layout)
            write(target)
            self.become(memory, target)

    cdef View room_for(self, Py_ssize_t size):
        cdef Py_ssize_t capacity = self.memory.layout.size
        if size <= capacity:
            return self.memory
        # Growing by half at least keeps a long series of appends linear in time.
        if size - capacity < capacity // 2:
            try:
                return new_memory(self, capacity + capacity // 2)
            except MemoryError:
                pass
        return new_memory(self, size)

    cdef void become(self, View memory, View elements) noexcept:
        # Freeing the old memory may run Python code, which must not see half of this change.
        cdef View outgoing = self.memory
        self.storage, self.layout, self.memory = elements.storage, elements.layout, memory
        self.owns_data = memory.owns_data
        del outgoing
