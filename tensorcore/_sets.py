"""Distinct values and membership, by sorting."""

from typing import Any, NamedTuple

import numpy as np

from tensorcore._operands import beside
from tensorcore._tensor import creation, elementwise, ordering, selection
from tensorcore._tensor.cumulative import cumsum
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

_FEW_CANDIDATES = 6  # comparing with each is quicker than a search
_FEW_PAIRS = 4096  # as is comparing all with all


class UniqueCounts(NamedTuple):
    values: Tensor
    counts: Tensor


class UniqueInverse(NamedTuple):
    values: Tensor
    inverse_indices: Tensor


class UniqueAll(NamedTuple):
    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


def _run_edges(ordered: Tensor, equal_nan: bool) -> Tensor:
    """True where a run of equal elements starts, and once more after the last."""
    edges = creation.ones(ordered.size + 1, bool, device=ordered.device)
    inner, earlier = edges[1:-1], ordered[:-1]
    elementwise.not_equal(ordered[1:], earlier, out=inner)
    if equal_nan and ordered.dtype.kind not in "biu":
        elementwise.greater(inner, elementwise.isnan(earlier), out=inner)
    return edges


def distinct_in_order(
    ordered: Tensor, order: Any, edges: Tensor, index: bool, inverse: bool, counts: bool
) -> list[Tensor]:
    """The results of np.unique along the first axis. Only `index` and `inverse` need `order`."""
    starts = edges[:-1]
    results = [ordered[starts]]
    if index:
        results.append(order[starts])
    if inverse:
        ranks = cumsum(starts)
        ranks -= 1
        places = creation.empty_like(order)
        places[order] = ranks
        results.append(places)
    if counts:
        positions = selection.flatnonzero(edges)
        results.append(positions[1:] - positions[:-1])
    return results


def distinct(
    data: TensorLike, index: bool, inverse: bool, counts: bool, equal_nan: bool = False
) -> list[Tensor]:
    x = creation.asarray(data)
    flat = x.ravel()
    order = ordering.argsort(flat) if index or inverse else None
    ordered = ordering.sort(flat) if order is None else flat[order]
    edges = _run_edges(ordered, equal_nan)
    results = distinct_in_order(ordered, order, edges, index, inverse, counts)
    if inverse:
        results[1 + bool(index)] = results[1 + bool(index)].reshape(x.shape)
    return results


def unique_values(x: TensorLike, /) -> Tensor:
    """The distinct values, sorted. Each NaN is distinct."""
    return distinct(x, False, False, False)[0]


def unique_counts(x: TensorLike, /) -> UniqueCounts:
    """The distinct values, sorted, and how often each occurs."""
    return UniqueCounts(*distinct(x, False, False, True))


def unique_inverse(x: TensorLike, /) -> UniqueInverse:
    """The distinct values, sorted, and the indices into them that rebuild `x`."""
    return UniqueInverse(*distinct(x, False, True, False))


def unique_all(x: TensorLike, /) -> UniqueAll:
    """The distinct values, sorted, with their first positions, inverse indices and counts."""
    return UniqueAll(*distinct(x, True, True, True))


def _look_up(x: Tensor, candidates: Tensor, low: int, high: int) -> Tensor:
    """In a table of the candidates' range, with one false entry for all that is outside it."""
    table = creation.zeros(high - low + 2, bool, device=x.device)
    table[elementwise.subtract(candidates, low, dtype=np.int64)] = True
    # Seen as unsigned, what is below the range has wrapped to above it.
    offsets = elementwise.subtract(x, low, dtype=np.int64).view(np.uint64)
    return table[elementwise.minimum(offsets, high - low + 1, out=offsets).view(np.int64)]


def _is_member(x: Tensor, candidates: Tensor) -> Tensor:
    if x.size * candidates.size <= _FEW_PAIRS:
        return (candidates[:, None] == x).any(0)
    if candidates.size <= _FEW_CANDIDATES:
        found = creation.zeros(x.shape, bool, device=x.device)
        for candidate in candidates:
            found |= x == candidate
        return found
    if {x.dtype.kind, candidates.dtype.kind} <= {"i", "u"}:
        if np.uint64 not in (x.dtype, candidates.dtype):
            low, high = int(candidates.min()), int(candidates.max())
            if high - low < 8 * (x.size + candidates.size):
                return _look_up(x, candidates, low, high)
        elif x.dtype.kind != candidates.dtype.kind:  # they would meet in float64, and be rounded
            shared = (candidates >= 0) & (candidates <= np.iinfo(x.dtype).max)
            return _is_member(x, candidates[shared].astype(x.dtype))
    table = ordering.sort(candidates)
    return elementwise.equal(table[ordering.searchsorted(table[:-1], x)], x)


def isin(
    x1: TensorLike,
    x2: TensorLike,
    /,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Tensor:
    """Whether each element of `x1` equals some element of `x2`; with `invert`, whether none.

    `assume_unique` and `kind` are NumPy's hints, and change nothing.
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be 'sort' or 'table', not {kind!r}")
    x = beside(x1, x2)
    found = _is_member(x.ravel(), beside(x2, x1).ravel())
    return (~found if invert else found).reshape(x.shape)
