"""NumPy's spellings of what gathers, scatters, scans and sorts."""

import numpy as np

from tensorcore import _sets
from tensorcore._tensor import cumulative, dispatch, indexing, ordering, selection

_SAME_NAME = {
    _sets: "isin unique_all unique_counts unique_inverse unique_values",
    cumulative: "cumprod cumsum",
    ordering: "argsort searchsorted sort",
    selection: (
        "argwhere bincount compress flatnonzero nonzero put_along_axis repeat take take_along_axis"
    ),
}


def register() -> None:
    for module, names in _SAME_NAME.items():
        dispatch.register({getattr(np, name): getattr(module, name) for name in names.split()})
    dispatch.register(
        {
            np.cumulative_prod: cumulative.cumulative_prod,
            np.cumulative_sum: cumulative.cumulative_sum,
            np.unique: _sets.numpy_unique,
            (np.add, "at"): indexing.add_at,
            (np.add, "accumulate"): cumulative.add_accumulate,
            (np.maximum, "accumulate"): cumulative.maximum_accumulate,
            (np.minimum, "accumulate"): cumulative.minimum_accumulate,
            (np.multiply, "accumulate"): cumulative.multiply_accumulate,
        }
    )
