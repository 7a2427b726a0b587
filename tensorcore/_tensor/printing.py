"""repr and str, laid out by NumPy under its print options."""

import itertools
from typing import Any

import numpy as np

_IMPLIED_DTYPES = {"bool", "int64", "float64", "complex128"}


def _shown_values(tensor: Any) -> tuple[np.ndarray, int]:
    """The host array to print, and the threshold that makes NumPy summarise it as it should."""
    options = np.get_printoptions()
    if tensor.size <= options["threshold"]:
        values = tensor.to_device("cpu").numpy()
        return _printable(values), options["threshold"]
    # Fetch only the edges, with one element between them for NumPy to leave out.
    edge = options["edgeitems"]
    shape = [min(length, 2 * edge + 1) for length in tensor.shape]
    values = np.empty(shape, tensor.dtype)
    ends = [
        (slice(None),)
        if length <= 2 * edge + 1
        else (slice(edge + 1), slice(-edge or length, None))
        for length in tensor.shape
    ]
    for corner in itertools.product(*ends):
        values[corner] = tensor[corner].to_device("cpu").numpy()
    return _printable(values), 0


def _printable(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32) if values.dtype.name == "bfloat16" else values


def tensor_str(tensor: Any) -> str:
    values, threshold = _shown_values(tensor)
    return str(values[()]) if values.ndim == 0 else np.array2string(values, threshold=threshold)


def tensor_repr(tensor: Any, class_name: str) -> str:
    values, threshold = _shown_values(tensor)
    prefix = f"{class_name}("
    parts = [np.array2string(values, separator=", ", prefix=prefix, threshold=threshold)]
    if values.shape != tensor.shape or (tensor.size == 0 and tensor.ndim > 1):
        parts.append(f"shape={tensor.shape}")
    if tensor.dtype.name not in _IMPLIED_DTYPES or tensor.size == 0:
        parts.append(f"dtype={tensor.dtype.name}")
    if tensor.needs_mapping:
        parts.append(f"device='{tensor.device}'")
    return f"{prefix}{', '.join(parts)})"
