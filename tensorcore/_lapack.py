"""Decompositions and solvers: NumPy's LAPACK, on views of host tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorcore._cpu.callbacks import map_parts
from tensorcore._dtype_functions import result_type
from tensorcore._tensor.fallback import call_in_numpy, from_numpy, readable_array
from tensorcore._tensor.joining import concat
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import TensorLike

# Nanoseconds for each element of small matrices, roughly.
_DIRECT, _ITERATIVE = 15, 150
# LAPACK has threads of its own for matrices with a longer side.
_LONGEST_SIDE = 64


def _by_batches(function: Callable[[slice], Any], matrices: np.ndarray, cost: int) -> Any:
    """`function(part)` works on a slice of the first axis."""
    if max(matrices.shape[-2:]) > _LONGEST_SIDE:
        return from_numpy(function(slice(None)))
    parts = map_parts(function, len(matrices), matrices.size * cost)
    if len(parts) == 1:
        return from_numpy(parts[0])
    if not isinstance(parts[0], tuple):
        return concat(parts)
    fields = [concat(field) for field in zip(*parts, strict=True)]
    return getattr(parts[0], "_make", tuple)(fields)


def _each_matrix(function: Callable[..., Any], cost: int, x: TensorLike, **options: Any) -> Any:
    matrices = readable_array(function.__name__, x)
    if matrices.ndim < 3:
        return from_numpy(function(matrices, **options))
    return _by_batches(lambda part: function(matrices[part], **options), matrices, cost)


def _as_complex(x: Tensor) -> Tensor:
    return x.astype(result_type(x, 1j), copy=False)


def cholesky(x: TensorLike, /, *, upper: bool = False) -> Tensor:
    """The lower triangle L of `x == L @ L.mT.conj()`, or the upper one; x is positive definite."""
    factor: Tensor = _each_matrix(np.linalg.cholesky, _DIRECT, x, upper=upper)
    return factor


def det(x: TensorLike, /) -> Tensor:
    """The determinants."""
    determinants: Tensor = _each_matrix(np.linalg.det, _DIRECT, x)
    return determinants


def slogdet(x: TensorLike, /) -> Any:
    """The named tuple `(sign, logabsdet)` of the determinants."""
    return _each_matrix(np.linalg.slogdet, _DIRECT, x)


def inv(x: TensorLike, /) -> Tensor:
    """The inverses; LinAlgError if a matrix is singular."""
    inverses: Tensor = _each_matrix(np.linalg.inv, 2 * _DIRECT, x)
    return inverses


def solve(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The x of `x1 @ x == x2`. x2 is one vector if it has one axis, and otherwise matrices."""
    matrices, sides = readable_array("solve", x1), readable_array("solve", x2)
    are_paired = sides.ndim == matrices.ndim and sides.shape[:1] == matrices.shape[:1]

    def solve_part(part: slice) -> Any:
        return np.linalg.solve(matrices[part], sides[part] if are_paired else sides)

    solution: Tensor = (
        _by_batches(solve_part, matrices, _DIRECT)
        if matrices.ndim > 2 and (are_paired or sides.ndim < matrices.ndim)
        else from_numpy(np.linalg.solve(matrices, sides))
    )
    return solution


def qr(x: TensorLike, /, mode: str = "reduced") -> Any:
    """The named tuple `(Q, R)`: orthonormal columns and an upper triangle, whose product is x."""
    return _each_matrix(np.linalg.qr, 4 * _DIRECT, x, mode=mode)


def svd(
    x: TensorLike, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """The named tuple `(U, S, Vh)` of the singular value decomposition; S descends."""
    options = {"full_matrices": full_matrices, "compute_uv": compute_uv, "hermitian": hermitian}
    return _each_matrix(np.linalg.svd, _ITERATIVE, x, **options)


def svdvals(x: TensorLike, /) -> Tensor:
    """The singular values, in descending order."""
    values: Tensor = _each_matrix(np.linalg.svdvals, _ITERATIVE, x)
    return values


def eigh(x: TensorLike, /, UPLO: str = "L") -> Any:
    """The named tuple `(eigenvalues, eigenvectors)` of Hermitian matrices; the values ascend."""
    return _each_matrix(np.linalg.eigh, _ITERATIVE, x, UPLO=UPLO)


def eigvalsh(x: TensorLike, /, UPLO: str = "L") -> Tensor:
    """The eigenvalues of Hermitian matrices, in ascending order."""
    values: Tensor = _each_matrix(np.linalg.eigvalsh, _ITERATIVE, x, UPLO=UPLO)
    return values


def numpy_eig(x: TensorLike, /) -> Any:
    """As eig, but real where NumPy's results are."""
    return _each_matrix(np.linalg.eig, _ITERATIVE, x)


def numpy_eigvals(x: TensorLike, /) -> Tensor:
    """As eigvals, but real where NumPy's result is."""
    values: Tensor = _each_matrix(np.linalg.eigvals, _ITERATIVE, x)
    return values


def eig(x: TensorLike, /) -> Any:
    """The named tuple `(eigenvalues, eigenvectors)`, both always complex."""
    result = numpy_eig(x)
    return result._make(map(_as_complex, result))


def eigvals(x: TensorLike, /) -> Tensor:
    """The eigenvalues, always complex."""
    return _as_complex(numpy_eigvals(x))


def pinv(
    x: TensorLike, /, rcond: TensorLike = None, hermitian: bool = False, *, rtol: TensorLike = None
) -> Tensor:
    """The pseudo-inverses. Singular values count as 0 below `rtol` times the largest.

    By default `rtol` is the dtype's epsilon times the longer side.
    """
    options = {"rtol": rtol} if rcond is None or rtol is not None else {}
    matrices = readable_array("pinv", x)
    inverses: Tensor = call_in_numpy(np.linalg.pinv, matrices, rcond, hermitian, **options)
    return inverses


def matrix_rank(
    x: TensorLike, /, tol: TensorLike = None, hermitian: bool = False, *, rtol: TensorLike = None
) -> Tensor:
    """How many singular values exceed `tol`, or `rtol` times the largest, as in pinv."""
    matrices = readable_array("matrix_rank", x)
    ranks = call_in_numpy(np.linalg.matrix_rank, matrices, tol, hermitian, rtol=rtol)
    tensor: Tensor = from_numpy(np.int64(ranks)) if isinstance(ranks, int) else ranks
    return tensor


def lstsq(a: TensorLike, b: TensorLike, rcond: float | None = None) -> tuple[Tensor, ...]:
    """The least-squares x of `a @ x == b`, its residuals, and a's rank and singular values."""
    matrix, sides = readable_array("lstsq", a), readable_array("lstsq", b)
    return tuple(from_numpy(np.linalg.lstsq(matrix, sides, rcond)))
