"""What the modules of this package ask of the arguments of an `np.` call."""

from typing import Any

from tensorcore._tensor.creation import asarray
from tensorcore._tensor.tensor import Tensor

NUMBERS = (int, float)


def beside(value: Any, partner: Any) -> Tensor:
    """Lists and numbers are on no device yet."""
    is_loose = isinstance(value, (list, tuple)) and isinstance(partner, Tensor)
    return asarray(value, device=partner.device if is_loose else None)


def is_real(x: Tensor) -> bool:
    """Integers, float32 or float64: the dtypes for which NumPy's result types are plain."""
    return x.dtype.kind in "iu" or x.dtype.char in "fd"


def is_few(x: Tensor, count: int) -> bool:
    """Whether NumPy's one call ends before our several would. On a GPU it is no choice."""
    return x.size < count and not x.needs_mapping
