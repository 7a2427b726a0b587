"""What the Array API standard lets a program ask of the library."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from tensorcore._core.device import Device
from tensorcore._core.dtype_table import DTYPES
from tensorcore._dtype_functions import isdtype
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DeviceLike, DTypeLike

VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def array_namespace(self: Tensor, /, *, api_version: str | None = None) -> ModuleType:
    """The module that has the standard's functions for this tensor."""
    if api_version is not None and api_version not in VERSIONS:
        raise ValueError(f"__array_namespace__: version {api_version!r} is none of {VERSIONS}")
    return sys.modules["tensorcore"]


class NamespaceInfo:
    """The devices and dtypes that there are. Every device has the same dtypes."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> Device:
        return Device("cpu")

    def devices(self) -> tuple[Device, ...]:
        count = import_module("tensorcore.cuda").device_count()
        return Device("cpu"), *(Device(f"cuda:{index}") for index in range(count))

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, np.dtype[Any]]:
        dtypes = self.dtypes(device=device)
        return {
            "real floating": dtypes["float64"],
            "complex floating": dtypes["complex128"],
            "integral": dtypes["int64"],
            "indexing": dtypes["int64"],
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: DTypeLike | None = None
    ) -> dict[str, np.dtype[Any]]:
        """The standard's dtypes by name, which leaves out the two of half precision."""
        if device is not None:
            Device(device)  # refuses a bad name
        names = [info.name for info in DTYPES if not info.is_half]
        return {name: np.dtype(name) for name in names if kind is None or isdtype(name, kind)}
