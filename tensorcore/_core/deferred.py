"""How a back end with streams tells `fuse`, in the layer above, that deferred work is due."""

from collections.abc import Callable

# Queues the GPU work that this thread's fused call has deferred, or with True that of all threads.
flush: Callable[[bool], None] = lambda all_threads: None  # noqa: E731
