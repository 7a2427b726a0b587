"""Makes Tensor a chunk type of Dask's arrays, whenever the program imports them."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from tensorcore._tensor.tensor import Tensor

_CHUNK_TYPES = "dask.array.chunk_types"


def tokenize(self: Tensor) -> Any:
    """Equal for tensors of equal class, device, dtype, shape and contents."""
    contents = import_module("dask.tokenize").normalize_token(self.to_device("cpu").numpy())
    return type(self).__name__, str(self.device), contents


def size_in_bytes(self: Tensor) -> int:
    """What `sys.getsizeof`, and so Dask, counts: the elements, and those that repeat only once."""
    layout = self.layout
    reach = 1 + sum(abs(s) * (n - 1) for s, n in zip(layout.strides, layout.shape, strict=True))
    return object.__sizeof__(self) + max(min(self.size, reach), 0) * self.itemsize


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        module.register_chunk_type(Tensor)


class _Finder:
    """Dask has no lazy form of register_chunk_type, and importing it takes half a second."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == _CHUNK_TYPES else None
        if spec is not None and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


def register() -> None:
    if _CHUNK_TYPES in sys.modules:
        sys.modules[_CHUNK_TYPES].register_chunk_type(Tensor)
    else:
        sys.meta_path.insert(0, _Finder())
