"""Quantized tensors as ordinary entries plus metadata. docs/files.md describes the format."""

import json
from typing import Any

from tensorcore._quantization.quantized import QuantizedTensor
from tensorcore._tensor.tensor import Tensor

_KEY = "tensorcore.quantization"
_VERSION = 1
_PARAMETERS = ("scale", "zero_point")


def flatten(entries: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The entries with each quantized tensor split in three, and the metadata that joins them."""
    plain, described = dict(entries), {}
    for name, value in entries.items():
        if not isinstance(value, QuantizedTensor):
            continue
        names = {parameter: f"{name}.{parameter}" for parameter in _PARAMETERS}
        for parameter, entry in names.items():
            if entry in entries:
                raise ValueError(f"save: {entry!r} is needed for the {parameter} of {name!r}")
            plain[entry] = getattr(value, parameter)
        plain[name] = value.values
        described[name] = {**names, "axis": value.axis}
    if not described:
        return plain, {}
    return plain, {_KEY: json.dumps({"version": _VERSION, "tensors": described})}


def assemble(tensors: dict[str, Tensor], metadata: dict[str, str]) -> dict[str, Any]:
    """The inverse of flatten."""
    entries: dict[str, Any] = dict(tensors)
    if _KEY not in metadata:
        return entries
    try:
        description = json.loads(metadata[_KEY])
        if description["version"] != _VERSION:
            raise ValueError(
                f"its quantization format has version {description['version']!r}, and this "
                f"release reads version {_VERSION}"
            )
        for name, fields in description["tensors"].items():
            scale, zero_point = [tensors[fields[parameter]] for parameter in _PARAMETERS]
            entries[name] = QuantizedTensor(tensors[name], scale, zero_point, fields["axis"])
            for parameter in _PARAMETERS:
                entries.pop(fields[parameter], None)
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError) as error:
        raise ValueError(f"the metadata {_KEY!r} do not fit the entries: {error!r}") from error
    return entries
