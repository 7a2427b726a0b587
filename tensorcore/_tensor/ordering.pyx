"""Sorting and searching. Every sort is stable, and puts NaN last."""

from tensorcore._core.axes cimport parse_axis
from tensorcore._core.dtypes cimport NO_DTYPE, WEAK_INT, is_integer
from tensorcore._core.numbers cimport compare_to_range, python_type_of
from tensorcore._core.view cimport WRITE, View, acquire
from tensorcore._ops cimport ordering
from tensorcore._ops.copying cimport assign
from tensorcore._ops.gathering cimport along_axis, gather
from tensorcore._ops.views cimport ravel
from tensorcore._tensor.importing cimport as_view, as_view_beside


cdef inline int check_options(str name, kind, order) except -1:
    if kind is not None and not (isinstance(kind, str) and kind[:1].lower() in tuple("qhms")):
        raise ValueError(f"{name}: kind must be 'quicksort', 'heapsort' or 'stable', not {kind!r}")
    if order is not None:
        raise ValueError(f"{name}: a tensor has no fields to order by")
    return 0


def sort(x, /, axis=-1, kind=None, order=None, *, descending=False, stable=True):
    """A sorted copy; with `axis=None`, of all the elements. Always stable, with NaN last."""
    cdef View view = as_view("sort", x)
    check_options("sort", kind, order)
    if axis is None:
        return ordering.sort("sort", ravel(view, "C", False), 0, descending)
    return ordering.sort("sort", view, parse_axis("sort", axis, view.layout.ndim), descending)


def sort_in_place(x, /, axis=-1, kind=None, order=None, *, descending=False, stable=True):
    """Sort the tensor's own elements. Always stable, with NaN last."""
    cdef View view = as_view("sort", x)
    check_options("sort", kind, order)
    cdef int chosen = parse_axis("sort", axis, view.layout.ndim)
    acquire("sort", view, WRITE)
    assign("sort", view, ordering.sort("sort", view, chosen, descending))


def argsort(x, /, axis=-1, kind=None, order=None, *, descending=False, stable=True):
    """The indices that would sort the tensor. Equal elements keep their order; NaN comes last."""
    cdef View view = as_view("argsort", x)
    check_options("argsort", kind, order)
    if axis is None or view.layout.ndim == 0:
        view = ravel(view, "C", False)
    cdef int chosen = 0 if axis is None else parse_axis("argsort", axis, view.layout.ndim)
    return ordering.argsort("argsort", view, chosen, descending)


def searchsorted(x1, x2, /, side="left", sorter=None):
    """Where each of `x2` would go in `x1`, which is 1-D and sorted, or is sorted by `sorter`."""
    cdef str name = "searchsorted"
    cdef View values = as_view(name, x2) if isinstance(x2, View) else None, order
    cdef View table = as_view_beside(name, x1, values, NO_DTYPE)
    if side != "left" and side != "right":
        raise ValueError(f"{name}: side must be 'left' or 'right', not {side!r}")
    if table.layout.ndim != 1:
        raise ValueError(
            f"{name}: the sorted tensor has shape {table.layout.shape_tuple()}, not one axis"
        )
    if sorter is not None:
        order = as_view_beside(name, sorter, table, NO_DTYPE)
        if not order.layout.has_shape(1, table.layout.shape):
            raise ValueError(
                f"{name}: sorter has shape {order.layout.shape_tuple()}, "
                f"not {table.layout.shape_tuple()}"
            )
        try:
            table = gather(name, along_axis(name, table, order, 0))
        except IndexError as error:
            raise ValueError(str(error)) from None
    if values is None:
        # An integer that the table's dtype holds spares converting the table.
        fits = (
            python_type_of(x2) == WEAK_INT
            and is_integer(table.dtype)
            and compare_to_range(x2, table.dtype) == 0
        )
        values = as_view_beside(name, x2, table, table.dtype if fits else NO_DTYPE)
    return ordering.search(name, table, values, side == "right")
