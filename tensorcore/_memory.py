"""How much memory the library holds, on any device."""

from tensorcore._core.backend import backend_for, open_backends
from tensorcore._typing import DeviceLike


def memory_stats(device: DeviceLike = "cpu") -> dict[str, int]:
    """The bytes that are `in_use` by tensors, and those `cached` for reuse.

    Memory that was imported, or came from your own allocator, is not counted.
    """
    stats: dict[str, int] = backend_for(device).memory_stats()
    return stats


def empty_cache() -> None:
    """Return the cached memory of every device to the system."""
    for backend in open_backends():
        backend.empty_cache()
