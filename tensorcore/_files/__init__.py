"""`save` and `load`. The module of each format is imported when it is first needed."""

import os
from importlib import import_module
from typing import Any, TypeAlias

from tensorcore._core.backend import backend_for
from tensorcore._cpu.allocators import use_allocator
from tensorcore._quantization.quantized import QuantizedTensor
from tensorcore._tensor.read_only import as_read_only_tensor
from tensorcore._typing import DeviceLike

PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_PATH_TYPES = (str, bytes, os.PathLike)


def _text_of(name: str, path: PathLike) -> str:
    if not isinstance(path, _PATH_TYPES):
        raise TypeError(f"{name}: the first argument must be a path, not {type(path).__name__}")
    return os.fsdecode(path)


def _format_of(name: str, path: str) -> Any:
    """A module with `write(path, x)` and `read(path, mmap)`."""
    suffix = path[path.rfind(".") :].lower()
    if suffix not in (".npy", ".npz", ".safetensors"):
        raise ValueError(f"{name}: {path!r} does not end in .npy, .npz or .safetensors")
    return import_module(f"tensorcore._files{suffix}")


def save(path: PathLike, x: Any) -> None:
    """Write one tensor to a .npy file, or a dict of them to a .npz or .safetensors file.

    If that fails, the previous file stays as it was.
    """
    path = _text_of("save", path)
    file_format = _format_of("save", path)
    try:
        with use_allocator(None):
            file_format.write(path, x)
    except OSError as error:
        if error.errno is None:
            raise OSError(f"save: cannot write {path!r}: {error}") from error
        raise OSError(error.errno, error.strerror, path) from error


def load(path: PathLike, *, mmap: bool = False, device: DeviceLike | None = None) -> Any:
    """The tensor in a .npy file, or the dict of them in a .npz or .safetensors file.

    With `mmap`, the tensors are read-only, and the file is read only as they are used.
    """
    path = _text_of("load", path)
    file_format = _format_of("load", path)
    device = backend_for(device).device
    try:
        loaded = file_format.read(path, mmap)
    except ValueError as error:
        raise ValueError(f"load: cannot read {path!r}: {error}") from error

    def placed(x: Any) -> Any:
        if x.device == device:
            return x
        if isinstance(x, QuantizedTensor):
            return QuantizedTensor(placed(x.values), x.scale, x.zero_point, x.axis)
        return as_read_only_tensor(x, device=device) if mmap else x.to_device(device)

    if isinstance(loaded, dict):
        return {name: placed(x) for name, x in loaded.items()}
    return placed(loaded)
