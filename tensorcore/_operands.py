"""What functions composed in Python ask of their arguments."""

from typing import Any

from tensorcore._tensor.creation import asarray
from tensorcore._tensor.tensor import Tensor

NUMBERS = (int, float)
_LOOSE = (int, float, complex, list, tuple, range)


def beside(value: Any, partner: Any) -> Tensor:
    """As a tensor. Python's numbers and lists are on no device yet, and go to the partner's."""
    is_loose = isinstance(value, _LOOSE) and isinstance(partner, Tensor)
    return asarray(value, device=partner.device if is_loose else None)


def is_real(x: Tensor) -> bool:
    """Integers, float32 or float64: the dtypes for which NumPy's result types are plain."""
    return x.dtype.kind in "iu" or x.dtype.char in "fd"


def is_few(x: Tensor, count: int) -> bool:
    """Whether NumPy's one call ends before our several would. On a GPU it is no choice."""
    return x.size < count and not x.needs_mapping
