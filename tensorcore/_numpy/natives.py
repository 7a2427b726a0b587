"""Which of NumPy's functions reach our own."""

import numpy as np

from tensorcore import _grids, _lapack, _padding, fft, linalg
from tensorcore._numpy import (
    einsum,
    histograms,
    indexing_and_sorting,
    quantiles,
    signals,
    spellings,
    summaries,
)
from tensorcore._tensor import (
    arithmetic,
    creation,
    dispatch,
    interpolation,
    joining,
    manipulation,
    norms,
    products,
    shifting,
    statistics,
)

_SAME_NAME = {
    _grids: "broadcast_arrays diag meshgrid trace",
    _padding: "pad",
    arithmetic: "allclose imag isclose real round",
    creation: "astype copy empty_like full_like ones_like zeros_like",
    einsum: "einsum",
    histograms: "digitize histogram histogram2d histogramdd",
    interpolation: "interp",
    joining: (
        "append array_split atleast_1d atleast_2d atleast_3d column_stack concat dstack hstack "
        "split stack unstack vstack"
    ),
    manipulation: (
        "broadcast_to diagonal expand_dims flip matrix_transpose moveaxis permute_dims ravel "
        "reshape squeeze swapaxes"
    ),
    norms: "count_nonzero",
    products: "dot inner matmul matvec outer tensordot vdot vecdot vecmat",
    quantiles: "median nanmedian",
    shifting: "diff roll tile tril triu",
    signals: "convolve correlate gradient trapezoid",
    spellings: (
        "angle array_equal can_cast clip copyto cross degrees fabs fill_diagonal fliplr flipud "
        "hsplit iscomplexobj isrealobj kron linspace nan_to_num ndim polyval radians result_type "
        "rot90 select shape size vsplit"
    ),
    statistics: "all any argmax argmin max mean min prod sum",
    summaries: "average corrcoef cov nanmean ptp",
}
# These have other defaults or result types in NumPy, or nothing to gain.
_LINALG_APART = {"LinAlgError", "eig", "eigvals", "lstsq", "matrix_rank", "pinv"}


def register() -> None:
    indexing_and_sorting.register()
    for module, names in _SAME_NAME.items():
        dispatch.register({getattr(np, name): getattr(module, name) for name in names.split()})
    for name in set(linalg.__all__) - _LINALG_APART:
        dispatch.register({getattr(np.linalg, name): getattr(linalg, name)})
    for name in set(fft.__all__) - {"fftfreq", "rfftfreq"}:
        dispatch.register({getattr(np.fft, name): getattr(fft, name)})
    dispatch.register(
        {
            np.amax: statistics.max,
            np.amin: statistics.min,
            np.around: arithmetic.round,
            np.deg2rad: spellings.radians,
            np.divmod: spellings.divide_with_remainder,
            np.lib.stride_tricks.sliding_window_view: shifting.sliding_window_view,
            np.linalg.eig: _lapack.numpy_eig,
            np.linalg.eigvals: _lapack.numpy_eigvals,
            np.linalg.pinv: _lapack.numpy_pinv,
            np.nanargmax: summaries.extreme_without_nan(statistics.argmax, -np.inf),
            np.nanargmin: summaries.extreme_without_nan(statistics.argmin, np.inf),
            np.nanmax: summaries.extreme_without_nan(statistics.max, -np.inf),
            np.nanmin: summaries.extreme_without_nan(statistics.min, np.inf),
            np.nanpercentile: quantiles.quantiles_out_of(100, skips_nan=True),
            np.nanprod: summaries.replacing_nan(statistics.prod, 1),
            np.nanquantile: quantiles.quantiles_out_of(1, skips_nan=True),
            np.nanstd: summaries.skipping_nan(statistics.std),
            np.nansum: summaries.replacing_nan(statistics.sum, 0),
            np.nanvar: summaries.skipping_nan(statistics.var),
            np.percentile: quantiles.quantiles_out_of(100),
            np.quantile: quantiles.quantiles_out_of(1),
            np.rad2deg: spellings.degrees,
            np.std: statistics.numpy_std,
            np.var: statistics.numpy_var,
            np.where: arithmetic.numpy_where,
            (np.add, "reduce"): spellings.reducing(statistics.sum, True),
            (np.logical_and, "reduce"): spellings.reducing(statistics.all, False),
            (np.logical_or, "reduce"): spellings.reducing(statistics.any, False),
            (np.maximum, "reduce"): spellings.reducing(statistics.max, False),
            (np.minimum, "reduce"): spellings.reducing(statistics.min, False),
            (np.multiply, "reduce"): spellings.reducing(statistics.prod, True),
        }
    )
    dispatch.register(
        {
            np.arange: spellings.arange,
            np.array: creation.array,
            np.asanyarray: spellings.asarray,
            np.asarray: spellings.asarray,
            np.empty: creation.empty,
            np.full: creation.full,
            np.ones: creation.ones,
            np.zeros: creation.zeros,
        },
        creates=True,
    )
