"""NumPy's spellings of what gathers, scatters, scans and sorts."""

from typing import Any

import numpy as np

from tensorcore import _sets
from tensorcore._numpy import sets
from tensorcore._tensor import creation, cumulative, dispatch, indexing, ordering, selection

_SAME_NAME = {
    _sets: "isin unique_all unique_counts unique_inverse unique_values",
    sets: "intersect1d lexsort setdiff1d union1d unique",
    cumulative: "cumprod cumsum",
    ordering: "argsort searchsorted sort",
    selection: (
        "argwhere bincount compress flatnonzero nonzero put_along_axis repeat take take_along_axis"
    ),
}


def _add_at(x: Any, key: Any, values: Any, /) -> Any:
    """The target may be an array, if a tensor can share its memory."""
    if type(x) is np.ndarray:
        try:
            x = creation.asarray(x, copy=False)
        except ValueError:
            return NotImplemented
        if not x.flags.writeable:
            return NotImplemented
    return indexing.add_at(x, key, values)


def register() -> None:
    for module, names in _SAME_NAME.items():
        dispatch.register({getattr(np, name): getattr(module, name) for name in names.split()})
    dispatch.register(
        {
            np.cumulative_prod: cumulative.cumulative_prod,
            np.cumulative_sum: cumulative.cumulative_sum,
            (np.add, "at"): _add_at,
            (np.add, "accumulate"): cumulative.add_accumulate,
            (np.maximum, "accumulate"): cumulative.maximum_accumulate,
            (np.minimum, "accumulate"): cumulative.minimum_accumulate,
            (np.multiply, "accumulate"): cumulative.multiply_accumulate,
        }
    )
