"""NumPy's set operations, and its sorting by several keys.

One that returns NotImplemented leaves the call to NumPy.
"""

from typing import Any

from tensorcore._operands import beside
from tensorcore._sets import distinct, distinct_in_order, isin
from tensorcore._tensor.creation import asarray, ones
from tensorcore._tensor.joining import concat
from tensorcore._tensor.manipulation import moveaxis
from tensorcore._tensor.ordering import argsort, sort
from tensorcore._tensor.selection import take_along_axis
from tensorcore._tensor.tensor import Tensor

_MOST_COLUMNS = 32  # each takes a sort, where NumPy compares rows only as far as they agree


def _ordered_by(keys: list[Tensor], axis: Any) -> Tensor:
    """The last key decides first."""
    order = argsort(keys[0], axis)
    for key in keys[1:]:
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


def lexsort(keys: Any, /, axis: Any = -1) -> Any:
    if not (isinstance(keys, tuple) or (isinstance(keys, Tensor) and keys.ndim > 1)):
        return NotImplemented
    keys = [asarray(key) for key in keys]
    if len({key.shape for key in keys}) != 1 or keys[0].ndim == 0 or axis is None:
        return NotImplemented
    return _ordered_by(keys, axis)


def _distinct_slices(x: Tensor, axis: int, index: bool, inverse: bool, counts: bool) -> Any:
    slices = moveaxis(x, axis, 0)
    if x.size == 0 or x.size > len(slices) * min(_MOST_COLUMNS, len(slices)):
        return NotImplemented
    rows = slices.reshape(len(slices), -1)
    order = _ordered_by(list(rows.T[::-1]), 0)
    ordered, edges = rows[order], ones(len(rows) + 1, bool, device=x.device)
    edges[1:-1] = (ordered[1:] != ordered[:-1]).any(1)
    values, *others = distinct_in_order(ordered, order, edges, index, inverse, counts)
    return [moveaxis(values.reshape(-1, *slices.shape[1:]), 0, axis), *others]


def unique(
    x: Tensor,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Any = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    if axis is None:
        results = distinct(x, return_index, return_inverse, return_counts, equal_nan)
    elif type(axis) is int and x.ndim > 1 and -x.ndim <= axis < x.ndim:
        results = _distinct_slices(x, axis, return_index, return_inverse, return_counts)
    else:
        results = NotImplemented
    if results is NotImplemented:
        return results
    return results[0] if len(results) == 1 else tuple(results)


def _as_sets(first: Any, second: Any, assume_unique: bool) -> list[Tensor]:
    pair = beside(first, second), beside(second, first)
    return [x.ravel() if assume_unique else unique(x) for x in pair]


def union1d(ar1: Any, ar2: Any) -> Any:
    return unique(concat((ar1, ar2), None))


def intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    sets = _as_sets(ar1, ar2, assume_unique)
    both = concat(sets)
    if both.dtype.kind == "f" and {x.dtype.kind for x in sets} == {"i", "u"}:
        return NotImplemented  # only older versions of NumPy round them to float64
    both = sort(both)
    return both[:-1][both[1:] == both[:-1]]


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Tensor:
    kept, removed = _as_sets(ar1, ar2, assume_unique)
    return kept[isin(kept, removed, invert=True)]
