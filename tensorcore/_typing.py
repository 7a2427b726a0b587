"""Names for the kinds of argument that many functions take."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

from tensorcore._core.device import Device

# A tensor, an array, a buffer, a DLPack producer, a number or nested lists.
TensorLike: TypeAlias = Any
# Anything that np.dtype() accepts.
DTypeLike: TypeAlias = Any
DeviceLike: TypeAlias = Device | str
# One length or axis, or several.
Integers: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
