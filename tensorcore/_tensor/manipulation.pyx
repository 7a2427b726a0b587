"""Functions that rearrange axes. All give views, except where a reshape needs a copy."""

from tensorcore._core.axes cimport parse_axis_set, parse_length, parse_new_shape, parse_order
from tensorcore._core.limits cimport MAX_NDIM
from tensorcore._core.view cimport View
from tensorcore._ops cimport views
from tensorcore._tensor.importing cimport as_view


def reshape(x, /, shape, order="C", *, copy=None):
    """The same elements under another shape, in which one length may be -1."""
    cdef Py_ssize_t[MAX_NDIM] lengths
    cdef View view = as_view("reshape", x)
    cdef int ndim = parse_new_shape(shape, view.layout.size, lengths)
    return views.reshape(view, ndim, lengths, parse_order("reshape", order, "C", "CFA"), copy)


def ravel(x, /, order="C"):
    """The elements as a contiguous 1-D tensor, copied only if necessary."""
    return views.ravel(as_view("ravel", x), parse_order("ravel", order, "C", "CFAK"), False)


def permute_dims(x, /, axes=None):
    """x with its axes in the given order; by default, reversed."""
    return views.permute("permute_dims", as_view("permute_dims", x), axes)


def matrix_transpose(x, /):
    """x with its last two axes swapped."""
    return views.matrix_transpose(as_view("matrix_transpose", x))


def swapaxes(x, /, axis1, axis2):
    """x with two axes swapped."""
    return views.swap_axes("swapaxes", as_view("swapaxes", x), axis1, axis2)


def moveaxis(x, /, source, destination):
    """x with some axes moved to new places, and the rest in their old order."""
    return views.move_axes(as_view("moveaxis", x), source, destination)


def flip(x, /, axis=None):
    """x reversed along the given axes; by default, along all."""
    cdef View view = as_view("flip", x)
    return views.flip(view, parse_axis_set("flip", axis, view.layout.ndim))


def squeeze(x, /, axis=None):
    """x without the given axes of length 1; by default, without all such."""
    return views.squeeze(as_view("squeeze", x), axis)


def expand_dims(x, /, axis=0):
    """x with new axes of length 1 at the given places of the result."""
    return views.expand_dims(as_view("expand_dims", x), axis)


def broadcast_to(x, /, shape):
    """A read-only view of x, repeated to fill `shape`."""
    return views.broadcast("broadcast_to", as_view("broadcast_to", x), shape)


def diagonal(x, /, offset=0, axis1=0, axis2=1):
    """A read-only view of a diagonal across two axes, which becomes the last axis."""
    return views.diagonal(
        as_view("diagonal", x), parse_length("diagonal", offset), axis1, axis2, True
    )
