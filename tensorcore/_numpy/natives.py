"""Which of NumPy's functions reach our own."""

import numpy as np

from tensorcore._numpy.fallback import call_in_numpy
from tensorcore._tensor import (
    arithmetic,
    creation,
    dispatch,
    manipulation,
    norms,
    products,
    statistics,
)

_SAME_NAME = {
    arithmetic: "allclose array_equal imag isclose real round",
    creation: "astype copy empty_like full_like ones_like zeros_like",
    manipulation: (
        "broadcast_to diagonal expand_dims flip matrix_transpose moveaxis permute_dims ravel "
        "reshape squeeze swapaxes"
    ),
    products: "dot inner matmul matvec outer tensordot vdot vecdot vecmat",
    statistics: "all any argmax argmin max mean min prod sum",
}


def _where(condition, x=None, y=None, /):  # type: ignore[no-untyped-def]
    return NotImplemented if x is None or y is None else arithmetic.where(condition, x, y)


def register() -> None:
    dispatch.register_fallback(call_in_numpy)
    for module, names in _SAME_NAME.items():
        dispatch.register({getattr(np, name): getattr(module, name) for name in names.split()})
    dispatch.register(
        {
            np.amax: statistics.max,
            np.amin: statistics.min,
            np.around: arithmetic.round,
            np.clip: arithmetic.promoting_clip,
            np.linalg.matmul: products.matmul,
            np.linalg.tensordot: products.tensordot,
            np.linalg.vecdot: products.vecdot,
            np.linalg.vector_norm: norms.vector_norm,
            np.std: statistics.numpy_std,
            np.var: statistics.numpy_var,
            np.where: _where,
        }
    )
