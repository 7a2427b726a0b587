"""Decompositions and solvers of host tensors.

Each asks a Routine first, which takes small matrices. NumPy does the rest, and raises the errors.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.linalg._linalg import EighResult, EigResult, QRResult, SlogdetResult, SVDResult

from tensorcore._dtype_functions import finfo, result_type
from tensorcore._tensor.arithmetic import where
from tensorcore._tensor.creation import asarray
from tensorcore._tensor.elementwise import isfinite
from tensorcore._tensor.fallback import call_in_numpy, from_numpy, readable_array
from tensorcore._tensor.matrices import Routine
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

_CHOLESKY_LOWER = Routine("cholesky_lo", "mm->mm", "d->d D->D", 1, is_ours=True)
_CHOLESKY_UPPER = Routine("cholesky_up", "mm->mm", "d->d D->D", 1, is_ours=True)
_DET = Routine("det", "mm->", "d->d D->D", 2, is_ours=True)
_INV = Routine("inv", "mm->mm", "d->d D->D", 4, is_ours=True)
_QR = Routine("qr", "mn->mp,pn", "d->dd D->DD", 8, is_ours=True)
_SLOGDET = Routine("slogdet", "mm->,", "d->dd D->Dd", 2, is_ours=True)
_SOLVE = Routine("solve", "mm,mn->mn", "dd->d DD->D", 3, is_ours=True)

_EIG = Routine("eig", "mm->m,mm", "d->DD D->DD", 150)
_EIGVALS = Routine("eigvals", "mm->m", "d->D D->D", 100)
_EIGH = {
    "L": Routine("eigh_lo", "mm->m,mm", "d->dd D->dD", 60),
    "U": Routine("eigh_up", "mm->m,mm", "d->dd D->dD", 60),
}
_EIGVALSH = {
    "L": Routine("eigvalsh_lo", "mm->m", "d->d D->d", 30),
    "U": Routine("eigvalsh_up", "mm->m", "d->d D->d", 30),
}
_SVD_FULL = Routine("svd_f", "mn->mm,p,nn", "d->ddd D->DdD", 100)
_SVD_REDUCED = Routine("svd_s", "mn->mp,p,pn", "d->ddd D->DdD", 100)
_SVDVALS = Routine("svd", "mn->p", "d->d D->d", 50)


def _in_numpy(function: Callable[..., Any], x: TensorLike, *args: Any, **options: Any) -> Any:
    return call_in_numpy(function, readable_array(function.__name__, x), *args, **options)


def cholesky(x: TensorLike, /, *, upper: bool = False) -> Tensor:
    """The lower triangle L of `x == L @ L.mT.conj()`, or the upper one; x is positive definite."""
    routine = _CHOLESKY_UPPER if upper else _CHOLESKY_LOWER
    return (routine(x) or [_in_numpy(np.linalg.cholesky, x, upper=upper)])[0]


def det(x: TensorLike, /) -> Tensor:
    """The determinants."""
    return (_DET(x) or [_in_numpy(np.linalg.det, x)])[0]


def slogdet(x: TensorLike, /) -> Any:
    """The named tuple `(sign, logabsdet)` of the determinants."""
    return SlogdetResult._make(_SLOGDET(x) or _in_numpy(np.linalg.slogdet, x))


def inv(x: TensorLike, /) -> Tensor:
    """The inverses; LinAlgError if a matrix is singular."""
    return (_INV(x) or [_in_numpy(np.linalg.inv, x)])[0]


def solve(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The x of `x1 @ x == x2`. x2 is one vector if it has one axis, and otherwise matrices."""
    sides = asarray(x2)
    if found := _SOLVE(x1, sides[:, None] if sides.ndim == 1 else sides):
        return found[0][..., 0] if sides.ndim == 1 else found[0]
    solution: Tensor = _in_numpy(np.linalg.solve, x1, readable_array("solve", sides))
    return solution


def qr(x: TensorLike, /, mode: str = "reduced") -> Any:
    """The named tuple `(Q, R)`: orthonormal columns and an upper triangle, whose product is x."""
    if mode in ("reduced", "r") and (found := _QR(x)):
        return found[1] if mode == "r" else QRResult._make(found)
    return _in_numpy(np.linalg.qr, x, mode)


def svd(
    x: TensorLike, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """The named tuple `(U, S, Vh)` of the singular value decomposition; S descends."""
    routine = (_SVD_FULL if full_matrices else _SVD_REDUCED) if compute_uv else _SVDVALS
    if not hermitian and (found := routine(x)):
        return SVDResult._make(found) if compute_uv else found[0]
    return _in_numpy(np.linalg.svd, x, full_matrices, compute_uv, hermitian)


def svdvals(x: TensorLike, /) -> Tensor:
    """The singular values, in descending order."""
    return (_SVDVALS(x) or [_in_numpy(np.linalg.svdvals, x)])[0]


def eigh(x: TensorLike, /, UPLO: str = "L") -> Any:
    """The named tuple `(eigenvalues, eigenvectors)` of Hermitian matrices; the values ascend."""
    found = _EIGH[UPLO](x) if UPLO in ("L", "U") else None
    return EighResult._make(found or _in_numpy(np.linalg.eigh, x, UPLO))


def eigvalsh(x: TensorLike, /, UPLO: str = "L") -> Tensor:
    """The eigenvalues of Hermitian matrices, in ascending order."""
    found = _EIGVALSH[UPLO](x) if UPLO in ("L", "U") else None
    return (found or [_in_numpy(np.linalg.eigvalsh, x, UPLO)])[0]


def _as_complex(x: Tensor) -> Tensor:
    return x.astype(result_type(x, 1j), copy=False)


def eig(x: TensorLike, /) -> Any:
    """The named tuple `(eigenvalues, eigenvectors)`, both always complex."""
    found = _EIG(x) if isfinite(x).all() else None
    return EigResult._make(found or map(_as_complex, _in_numpy(np.linalg.eig, x)))


def eigvals(x: TensorLike, /) -> Tensor:
    """The eigenvalues, always complex."""
    found = _EIGVALS(x) if isfinite(x).all() else None
    return found[0] if found else _as_complex(_in_numpy(np.linalg.eigvals, x))


@cache
def _numpy_has_real_eigenvalues() -> bool:
    """Newer versions always give complex ones."""
    return np.isrealobj(np.linalg.eigvals(np.eye(1)))


def _is_real_in_numpy(x: Tensor, values: Tensor) -> bool:
    return _numpy_has_real_eigenvalues() and x.dtype.kind != "c" and not values.imag.any()


def numpy_eig(x: Tensor, /) -> Any:
    """As eig, but real where NumPy's results are."""
    both = eig(x)
    return both._make([each.real for each in both]) if _is_real_in_numpy(x, both[0]) else both


def numpy_eigvals(x: Tensor, /) -> Tensor:
    """As eigvals, but real where NumPy's result is."""
    values = eigvals(x)
    return values.real if _is_real_in_numpy(x, values) else values


def pinv(
    x: TensorLike, /, rcond: TensorLike = None, hermitian: bool = False, *, rtol: TensorLike = None
) -> Tensor:
    """The pseudo-inverses. Singular values count as 0 below `rtol` times the largest.

    By default `rtol` is the dtype's epsilon times the longer side.
    """
    if rcond is not None and rtol is not None:
        raise ValueError(f"pinv: give rcond or rtol, not both {rcond} and {rtol}")
    x, rtol = asarray(x), rtol if rcond is None else rcond
    if x.size == 0:
        empty: Tensor = _in_numpy(np.linalg.pinv, x)
        return empty
    left, values, right = svd(x.conj(), False, True, hermitian)
    cut = max(x.shape[-2:]) * finfo(values).eps if rtol is None else asarray(rtol)[..., None]
    kept = where(values > cut * values[..., :1], values, np.inf)
    inverses: Tensor = right.mT @ (left / kept[..., None, :]).mT
    return inverses


def numpy_pinv(x: Tensor, /, rcond: TensorLike = None, hermitian: bool = False) -> Tensor:
    """As pinv, with NumPy's default."""
    return pinv(x, 1e-15 if rcond is None else rcond, hermitian)


def matrix_rank(
    x: TensorLike, /, tol: TensorLike = None, hermitian: bool = False, *, rtol: TensorLike = None
) -> Tensor:
    """How many singular values exceed `tol`, or `rtol` times the largest, as in pinv."""
    ranks = _in_numpy(np.linalg.matrix_rank, x, tol, hermitian, rtol=rtol)
    tensor: Tensor = from_numpy(np.int64(ranks)) if isinstance(ranks, int) else ranks
    return tensor


def lstsq(a: TensorLike, b: TensorLike, rcond: float | None = None) -> tuple[Tensor, ...]:
    """The least-squares x of `a @ x == b`, its residuals, and a's rank and singular values."""
    return tuple(_in_numpy(np.linalg.lstsq, a, readable_array("lstsq", b), rcond))
