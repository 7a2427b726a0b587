"""Random numbers that are the same on every device and thread count. It is not NumPy's stream."""

from typing import Any

from tensorcore._tensor.generator import Generator, fill_random
from tensorcore._tensor.tensor import Tensor, add_attributes
from tensorcore._typing import DeviceLike

__all__ = ["Generator", "default_rng"]


def default_rng(seed: Any = None, device: DeviceLike | None = None) -> Generator:
    """A generator of tensors on `device`, with the methods of NumPy's.

    `seed` is one or more non-negative integers, or None for the system's entropy. Given a
    Generator, the result continues and advances its stream.

    >>> tc.random.default_rng(0).integers(1, 7, size=4)
    Tensor([3, 6, 5, 4])
    """
    if isinstance(seed, Generator) and device is None:
        return seed
    return Generator(seed, device)


add_attributes(Tensor, fill_random=fill_random)
