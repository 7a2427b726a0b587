"""Makes tensors that refuse writes."""

from tensorcore._core.view cimport View
from tensorcore._ops.copying cimport convert
from tensorcore._ops.views cimport with_layout
from tensorcore._tensor.importing cimport stable

from tensorcore._cpu.allocators import use_allocator
from tensorcore._tensor.creation import array, asarray


cdef bint has_own_view(str name, x, dtype, device) except -1:
    """Whether it is a container that knows how to protect itself."""
    if isinstance(x, View) or not hasattr(x, "get_read_only_view"):
        return False
    if dtype is not None or device is not None:
        raise ValueError(
            f"{name}: {type(x).__name__} gives its own read-only view, so dtype and device "
            "cannot be chosen"
        )
    return True


def as_read_only_tensor(x, *, dtype=None, device=None):
    """A ReadOnlyTensor that shares x's memory where it can. The owner may still write.

    >>> tc.as_read_only_tensor([1, 2])
    ReadOnlyTensor([1, 2])
    """
    if has_own_view("as_read_only_tensor", x, dtype, device):
        return x.get_read_only_view()
    cdef View view = stable(asarray(x, dtype, device))
    return view if view.read_only else with_layout(view, view.layout, True)


def read_only_tensor(x, *, dtype=None, device=None):
    """A copy of x that nobody can change: `is_constant` is true for it and its views."""
    if has_own_view("read_only_tensor", x, dtype, device):
        return x.get_read_only_view()
    cdef View copy
    with use_allocator(None):
        copy = array(x, dtype, device=device)
        if copy.storage.is_borrowed:  # NumPy made the copy
            copy = convert("read_only_tensor", copy, copy.dtype, "K")
    copy.storage.is_constant = True
    return with_layout(copy, copy.layout, True)
