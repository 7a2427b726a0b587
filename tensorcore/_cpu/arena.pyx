"""An allocator over one fixed block. The GIL guards it, so threads may share one."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from cython.operator cimport dereference, predecrement, preincrement
from libcpp.map cimport map
from libcpp.set cimport set
from libcpp.utility cimport pair

from tensorcore._core.axes cimport parse_length
from tensorcore._core.limits cimport round_up
from tensorcore._core.storage cimport Storage
from tensorcore._cpu.memory cimport ALIGNMENT, allocate

ctypedef pair[Py_ssize_t, Py_ssize_t] Gap  # its length and its start, in bytes


@cython.final
@cython.no_gc
@cython.binding(False)
cdef class Arena:
    """Arena(nbytes)

    An allocator for `use_allocator` that hands out parts of one block, in steps of 64 bytes.
    It raises MemoryError when no gap is large enough. A part returns when its tensors are gone.
    """

    cdef Storage block
    cdef readonly Py_ssize_t nbytes
    cdef readonly Py_ssize_t in_use
    # The free gaps, twice: to find the smallest that fits, and to find a gap's neighbours.
    cdef set[Gap] by_length
    cdef map[Py_ssize_t, Py_ssize_t] length_at
    cdef object __weakref__

    def __cinit__(self, nbytes):
        self.nbytes = parse_length("Arena", nbytes)
        if self.nbytes < 0:
            raise ValueError(f"Arena: the size must not be negative, got {nbytes}")
        self.block = allocate(self.nbytes)
        self.add_gap(0, self.nbytes)

    def __repr__(self):
        return f"<Arena with {self.in_use} of {self.nbytes} bytes in use>"

    def allocate(self, nbytes, alignment=<int>ALIGNMENT):
        """A writable buffer of `nbytes`, at an address that is a multiple of `alignment`."""
        cdef Py_ssize_t size = parse_length("Arena.allocate", nbytes)
        cdef Py_ssize_t step = parse_length("Arena.allocate", alignment), lead
        if size < 0 or step < 1 or step & (step - 1):
            raise ValueError(
                f"Arena.allocate: expected a size and a power of two, got {size} and {step}"
            )
        cdef Part part = Part.__new__(Part)
        if size == 0:
            return part
        cdef Gap gap
        cdef set[Gap].iterator candidate = self.by_length.lower_bound(Gap(size, 0))
        while candidate != self.by_length.end():
            gap = dereference(candidate)
            lead = -<size_t>(self.block.data + gap.second) & (step - 1)
            if lead <= gap.first - size:
                self.carve(part, gap, lead, size)
                return part
            preincrement(candidate)
        largest = 0 if self.by_length.empty() else dereference(self.by_length.rbegin()).first
        raise MemoryError(
            f"Arena: no room for {size} bytes; {self.in_use} of {self.nbytes} are in use, and "
            f"the largest gap has {largest}"
        )

    cdef int carve(self, Part part, Gap gap, Py_ssize_t lead, Py_ssize_t size) except -1:
        part.arena, part.nbytes, part.start = self, size, gap.second + lead
        part.length = min(round_up(size, ALIGNMENT), gap.first - lead)
        self.in_use += part.length
        self.remove_gap(gap.second, gap.first)
        self.add_gap(gap.second, lead)
        return self.add_gap(part.start + part.length, gap.first - lead - part.length)

    cdef int take_back(self, Py_ssize_t start, Py_ssize_t length) except -1:
        cdef Py_ssize_t end = start + length
        cdef pair[Py_ssize_t, Py_ssize_t] before
        self.in_use -= length
        if self.length_at.count(end):
            length += self.length_at[end]
            self.remove_gap(end, self.length_at[end])
        cdef map[Py_ssize_t, Py_ssize_t].iterator neighbour = self.length_at.lower_bound(start)
        if neighbour != self.length_at.begin():
            before = dereference(predecrement(neighbour))
            if before.first + before.second == start:
                self.remove_gap(before.first, before.second)
                start, length = before.first, before.second + length
        return self.add_gap(start, length)

    cdef int add_gap(self, Py_ssize_t start, Py_ssize_t length) except -1:
        if length:
            self.length_at[start] = length
            self.by_length.insert(Gap(length, start))
        return 0

    cdef void remove_gap(self, Py_ssize_t start, Py_ssize_t length) noexcept:
        self.length_at.erase(start)
        self.by_length.erase(Gap(length, start))


@cython.final
@cython.internal
@cython.no_gc
cdef class Part:
    """Writable bytes of an arena, which gets them back when this dies."""

    cdef Arena arena  # None if there are no bytes
    cdef Py_ssize_t start, length, nbytes

    def __dealloc__(self):
        if self.arena is not None:
            self.arena.take_back(self.start, self.length)

    def __len__(self):
        return self.nbytes

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        cdef char* data = NULL
        if self.arena is not None:
            data = self.arena.block.data + self.start
        PyBuffer_FillInfo(buffer, self, data, self.nbytes, False, flags)
