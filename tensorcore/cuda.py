"""Streams, events, pinned memory and your own kernels on NVIDIA GPUs. See docs/cuda.md."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tensorcore._core import deferred
from tensorcore._core.errors import DeviceError
from tensorcore._core.headers import get_include
from tensorcore._cuda import driver, launching
from tensorcore._cuda.backend import context_for
from tensorcore._cuda.events import Event, drop_finished
from tensorcore._cuda.nvrtc import CompileError
from tensorcore._cuda.pinned import PinnedBuffer
from tensorcore._cuda.signatures import Parameter, compile_kernel
from tensorcore._cuda.streams import Stream, current_stream

if TYPE_CHECKING:
    from tensorcore._core.device import Device
    from tensorcore._cuda.backend import Context

__all__ = [
    "CompileError",
    "Event",
    "Kernel",
    "PinnedAllocator",
    "Stream",
    "current_stream",
    "device_count",
    "device_name",
    "is_available",
    "synchronize",
]


def device_count() -> int:
    """The number of GPUs; 0 without a driver or the `cuda` extra."""
    try:
        return driver.count_devices()
    except DeviceError:
        return 0


def is_available() -> bool:
    """Whether there is a GPU to use. If not, asking for "cuda" raises an error that says why."""
    return device_count() > 0


def device_name(device: Device | str | None = None) -> str:
    """The GPU's product name."""
    return context_for(device).name


def synchronize(device: Device | str | None = None) -> None:
    """Block until all work on a GPU, by default cuda:0, has finished."""
    deferred.flush(True)
    context_for(device).synchronize()
    drop_finished()


class PinnedAllocator:
    """Gives page-locked host memory inside `with tc.use_allocator(...)`.

    Transfers from and to such memory are faster, and overlap with the host's work when they do
    not block. Up to 1 GiB of freed memory is kept for reuse, until `tc.empty_cache()`.
    """

    def __init__(self, device: Device | str | None = None) -> None:
        self._context = context_for(device)

    def allocate(self, nbytes: int, alignment: int) -> PinnedBuffer:
        return PinnedBuffer(self._context, nbytes, alignment)


class Kernel:
    """The `__global__` function `name` in CUDA C++ source, called as `kernel(grid, block, *args)`.

    `name` may instantiate a template, as in `scale<float>`, and `options` go to NVRTC. The source
    is compiled for a GPU on the first call there, or by `compile`.

    A tensor is passed to a `tensorcore::TensorView<T, N>` or, if C-contiguous, to a `T*`. Numbers
    are converted to their parameters' types. A wrong dtype, rank or device, or a read-only tensor
    where T is not const, raises before anything is launched.
    """

    def __init__(self, source: str, name: str, *, options: Sequence[str] = ()) -> None:
        if isinstance(options, str):
            raise TypeError(f"Kernel: options must be a list of strings, not {options!r}")
        for text in (source, name, *options):
            if not isinstance(text, str):
                raise TypeError(f"Kernel: expected a string, got {type(text).__name__}")
        self.source, self.name, self.options = source, name, tuple(options)
        self._loaded: dict[Context, tuple[int, tuple[Parameter, ...]]] = {}

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"

    def __call__(
        self,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        *args: object,
        shared_bytes: int = 0,
    ) -> None:
        """Queue the kernel on the current stream of its tensors' GPU."""
        context = launching.context_of(self.name, args)
        handle, parameters = self._load(context)
        launching.launch(self.name, context, handle, parameters, grid, block, shared_bytes, args)

    def compile(self, device: Device | str | None = None) -> None:
        """Compile now; `CompileError` holds the compiler's log."""
        self._load(context_for(device))

    def _load(self, context: Context) -> tuple[int, tuple[Parameter, ...]]:
        if context not in self._loaded:
            options = [f"-I{get_include()}", *self.options]
            kernel = compile_kernel(self.source, self.name, context.architecture, options)
            self._loaded[context] = context.load(kernel.image, kernel.symbol), kernel.parameters
        return self._loaded[context]
