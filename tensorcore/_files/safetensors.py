"""The safetensors format. Its package writes and validates; we read the elements ourselves.

The package's reader copies into memory of its own, which suits neither maps nor allocators.
"""

import functools
import json
import os
import re
from typing import Any

import safetensors
import safetensors.numpy

from tensorcore._core.dtypes import as_dtype
from tensorcore._files import quantization
from tensorcore._files.payload import Payload, as_tensor, map_file, named_entries
from tensorcore._files.replacing import name_to_replace
from tensorcore._tensor.creation import asarray

_METADATA = "__metadata__"
_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "C64": "complex64",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
}


def write(path: str, x: Any) -> None:
    entries, metadata = quantization.flatten(named_entries(x, ".safetensors"))
    if _METADATA in entries:
        raise ValueError(f"save: .safetensors reserves the name {_METADATA!r}; use .npz")
    arrays = {}
    for name, value in entries.items():
        tensor = as_tensor(value, repr(name))
        if tensor.dtype.char == "D":
            raise ValueError(f"save: {name!r} is complex128, which .safetensors lacks; use .npz")
        arrays[name] = asarray(tensor, order="C").to_device("cpu").numpy()
    try:
        with name_to_replace(path) as destination:  # the package saves atomically since 0.8
            safetensors.numpy.save_file(arrays, destination, metadata or None)
    except safetensors.SafetensorError as error:
        if number := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(number[1]), os.strerror(int(number[1]))) from error
        raise OSError(str(error)) from error


_dtype_named = functools.cache(as_dtype)


def _payload_of(name: str, fields: dict[str, Any]) -> Payload:
    if fields["dtype"] not in _DTYPES:
        raise ValueError(f"{name!r} has dtype {fields['dtype']}, which no tensor can hold")
    return Payload(tuple(fields["shape"]), _dtype_named(_DTYPES[fields["dtype"]]), "C")


def read(path: str, mmap: bool) -> dict[str, Any]:
    with open(path, "rb", buffering=0) as file:
        try:
            with safetensors.safe_open(path, "numpy"):
                pass
        except safetensors.SafetensorError as error:
            raise ValueError(str(error)) from error
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        metadata, data_start = header.pop(_METADATA, None), file.tell()
        pages = map_file(file) if mmap else None
        tensors = {}
        for name in sorted(header):
            payload = _payload_of(name, header[name])
            start = data_start + header[name]["data_offsets"][0]
            if pages is None:
                file.seek(start)
                tensors[name] = payload.read(file)
            else:
                tensors[name] = payload.map(pages, start)
    return quantization.assemble(tensors, metadata or {})
