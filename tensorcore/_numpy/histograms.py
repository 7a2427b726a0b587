"""NumPy's histograms. NumPy places the edges, and we count.

One that returns NotImplemented leaves the call to NumPy.
"""

import math
from typing import Any

import numpy as np

from tensorcore._dtype_functions import result_type
from tensorcore._operands import beside, is_few, is_real
from tensorcore._tensor import elementwise
from tensorcore._tensor.creation import asarray
from tensorcore._tensor.joining import stack, unstack
from tensorcore._tensor.ordering import searchsorted
from tensorcore._tensor.selection import bincount
from tensorcore._tensor.shifting import diff
from tensorcore._tensor.spacing import arange
from tensorcore._tensor.tensor import Tensor

_FEW_VALUES = 4096  # a histogram of more is worth a table or a check of its edges
_BLOCK = 1 << 19  # values counted at a time, which bounds the temporaries


def _for_numpy(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [_for_numpy(item) for item in value]
    return value.to_device("cpu").numpy()[()] if isinstance(value, Tensor) else value


def digitize(x: Any, /, bins: Any, right: bool = False) -> Any:
    x = asarray(x)
    bins = beside(bins, x)
    if (
        "c" in (x.dtype.kind, bins.dtype.kind)
        or bins.ndim != 1
        or not (bins[:-1] <= bins[1:]).all()
    ):
        return NotImplemented
    return searchsorted(bins, x, "left" if right else "right")


def _nearest_edges(values: Tensor, edges: Tensor) -> Tensor:
    """Right if the edges are evenly spaced, and in any case never falling as the values rise."""
    last, low, high = len(edges) - 1, edges[0], edges[-1]
    step = (high - low) / last
    positions = values - (low - step / 2)
    positions *= 1 / step
    return positions.clip(0, last, positions).astype("int64")


def _slots(values: Tensor, edges: Tensor) -> Tensor:
    """k + 1 for a value in bin k, where the last bin includes its right edge."""
    if values.size > _FEW_VALUES and edges.dtype == result_type(values, edges, 1.0):
        with np.errstate(all="ignore"):
            # If each edge finds itself, each value finds one of the two around it.
            if (_nearest_edges(edges, edges) == arange(len(edges), device=edges.device)).all():
                slots, limits = _nearest_edges(values, edges), edges.copy()
                limits[-1] = elementwise.nextafter(edges[-1], math.inf)
                slots += values >= limits[slots]
                return slots
    slots = searchsorted(edges, values, "right")
    slots -= values == edges[-1]
    return slots


def _count(columns: list[Tensor], edges: list[Tensor], weights: Tensor | None) -> Tensor:
    """For each cell between the edges, how many points fall into it, or their weight."""
    shape = [len(ends) + 1 for ends in edges]
    n_cells, length = math.prod(shape), columns[0].size
    step = length if columns[0].needs_mapping else max(_BLOCK, 4 * n_cells)

    def count_block(start: int) -> Tensor:
        block = slice(start, start + step)
        cells = _slots(columns[0][block], edges[0])
        for x, ends in zip(columns[1:], edges[1:], strict=True):
            cells *= len(ends) + 1
            cells += _slots(x[block], ends)
        return bincount(cells, None if weights is None else weights[block], n_cells)

    counts = count_block(0)
    for start in range(step, length, step):
        counts += count_block(start)
    return counts.reshape(shape)[(slice(1, -1),) * len(shape)]


def _are_plain(edges: np.ndarray) -> bool:
    return edges.dtype.char in "fdl" and edges.size > 1 and bool(np.isfinite(edges).all())


def histogram(
    a: Any, /, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    if not (isinstance(a, Tensor) and is_real(a) and a.size) or isinstance(bins, str):
        return NotImplemented
    if weights is not None:
        weights = beside(weights, a)
        if weights.shape != a.shape or weights.dtype != "float64":
            return NotImplemented
    # NumPy's edges depend on the data only through its dtype and extremes.
    extremes = stack([a.min(), a.max()]) if range is None and np.ndim(bins) == 0 else a.ravel()[:0]
    found = np.histogram_bin_edges(_for_numpy(extremes), _for_numpy(bins), _for_numpy(range))
    if not _are_plain(found):
        return NotImplemented
    edges, values = asarray(found, device=a.device), a.ravel()
    if weights is None and a.dtype == "uint8" and a.size > _FEW_VALUES:
        levels = arange(256, dtype=a.dtype, device=a.device)
        counts = _count([levels], [edges], bincount(values, None, 256)).astype("int64")
    else:
        counts = _count([values], [edges], None if weights is None else weights.ravel())
    return counts / diff(edges).astype("float64") / counts.sum() if density else counts, edges


def _extremes(columns: tuple[Tensor, ...]) -> Any:
    """The least and the greatest of each, in the dtype that they would be stacked in."""
    return _for_numpy(stack([stack([x.min(), x.max()]) for x in columns]))


def _count_cells(columns: tuple[Tensor, ...], found: Any, density: Any, weights: Any) -> Any:
    if weights is not None:
        weights = beside(weights, columns[0])
        if weights.shape != columns[0].shape or not is_real(weights):
            return NotImplemented
    if not all(map(_are_plain, found)):
        return NotImplemented
    edges = [asarray(each, device=columns[0].device) for each in found]
    dtype = result_type(*columns)
    counts = _count([asarray(x, dtype) for x in columns], edges, weights).astype("float64")
    if density:
        total = counts.sum()
        for axis, ends in enumerate(edges):
            counts /= diff(ends).reshape(-1, *[1] * (len(edges) - 1 - axis))
        counts /= total
    return counts, edges


def histogramdd(
    sample: Any, /, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    if not (isinstance(sample, Tensor) and sample.ndim == 2 and sample.size and is_real(sample)):
        return NotImplemented
    if is_few(sample, _FEW_VALUES):
        return NotImplemented
    columns = unstack(sample, axis=1)
    _, edges = np.histogramdd(_extremes(columns).T, _for_numpy(bins), _for_numpy(range))
    return _count_cells(columns, edges, density, weights)


def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    columns = x, y = beside(x, y), beside(y, x)
    if not (x.ndim == 1 and x.size and x.shape == y.shape and is_real(x) and is_real(y)):
        return NotImplemented
    if is_few(x, _FEW_VALUES // 2):
        return NotImplemented
    across, down = _extremes(columns)
    _, *edges = np.histogram2d(across, down, _for_numpy(bins), _for_numpy(range))
    result = _count_cells(columns, edges, density, weights)
    return result if result is NotImplemented else (result[0], *result[1])
