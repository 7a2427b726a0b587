"""NumPy's names in our own namespace, for users' habits and for xarray, which looks there."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorcore._tensor import elementwise
from tensorcore._tensor.creation import asarray
from tensorcore._tensor.joining import concat
from tensorcore._tensor.manipulation import permute_dims
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

__all__ = [
    "absolute",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "average",
    "concatenate",
    "corrcoef",
    "cov",
    "cross",
    "digitize",
    "einsum",
    "gradient",
    "histogram",
    "invert",
    "kron",
    "median",
    "mod",
    "nan_to_num",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanstd",
    "nansum",
    "nanvar",
    "percentile",
    "power",
    "ptp",
    "quantile",
    "transpose",
    "trapezoid",
]

absolute = elementwise.abs
arccos = elementwise.acos
arccosh = elementwise.acosh
arcsin = elementwise.asin
arcsinh = elementwise.asinh
arctan = elementwise.atan
arctan2 = elementwise.atan2
arctanh = elementwise.atanh
concatenate = concat
invert = elementwise.bitwise_invert
mod = elementwise.remainder
power = elementwise.pow
transpose = permute_dims


def einsum(subscripts: str, /, *operands: TensorLike, **options: Any) -> Tensor:
    """Sums of products, as `np.einsum`. Large ones become matrix products.

    >>> tc.einsum("ij,j->i", [[1, 2], [3, 4]], [1, 10])
    Tensor([21, 43])
    """
    result: Tensor = np.einsum(subscripts, *map(asarray, operands), **options)
    return result


def _on_a_tensor(function: Callable[..., Any]) -> Callable[..., Any]:
    def ours(x: TensorLike, /, *args: Any, **options: Any) -> Any:
        return function(asarray(x), *args, **options)

    ours.__name__ = ours.__qualname__ = function.__name__
    ours.__module__ = "tensorcore"
    ours.__doc__ = f"`np.{function.__name__}`, with x as a tensor."
    return ours


average = _on_a_tensor(np.average)
corrcoef = _on_a_tensor(np.corrcoef)
cov = _on_a_tensor(np.cov)
cross = _on_a_tensor(np.cross)
digitize = _on_a_tensor(np.digitize)
gradient = _on_a_tensor(np.gradient)
histogram = _on_a_tensor(np.histogram)
kron = _on_a_tensor(np.kron)
median = _on_a_tensor(np.median)
nan_to_num = _on_a_tensor(np.nan_to_num)
nanmax = _on_a_tensor(np.nanmax)
nanmean = _on_a_tensor(np.nanmean)
nanmin = _on_a_tensor(np.nanmin)
nanstd = _on_a_tensor(np.nanstd)
nansum = _on_a_tensor(np.nansum)
nanvar = _on_a_tensor(np.nanvar)
percentile = _on_a_tensor(np.percentile)
ptp = _on_a_tensor(np.ptp)
quantile = _on_a_tensor(np.quantile)
trapezoid = _on_a_tensor(np.trapezoid)
