"""NumPy's format for one array. NumPy reads and writes the header."""

import os
from collections.abc import Mapping
from contextlib import suppress
from io import BufferedIOBase
from tokenize import TokenError
from typing import IO, Any

from numpy.lib import format as header

from tensorcore._files.payload import Payload, as_tensor, bytes_of, map_file
from tensorcore._files.replacing import new_file_for
from tensorcore._quantization.quantized import QuantizedTensor
from tensorcore._tensor.tensor import Tensor

_RESERVED_FROM = 1 << 20  # bytes


def storable(x: Any, label: str) -> Tensor:
    advice = "save it in a dict as .safetensors"
    if isinstance(x, QuantizedTensor):
        raise ValueError(f"save: {label} is quantized, which NumPy's formats cannot say; {advice}")
    tensor = as_tensor(x, label)
    if tensor.dtype.kind == "V":
        raise ValueError(f"save: {label} is bfloat16, which NumPy's formats lack; {advice}")
    return tensor


def write_array(file: IO[bytes], tensor: Tensor) -> None:
    fortran = tensor.layout.is_f_contiguous and not tensor.layout.is_c_contiguous
    fields = {"descr": tensor.dtype.str, "fortran_order": fortran, "shape": tensor.shape}
    header.write_array_header_1_0(file, fields)
    file.write(bytes_of(tensor, "F" if fortran else "C"))


def read_header(file: BufferedIOBase, file_size: int) -> Payload:
    version = header.read_magic(file)
    if version not in ((1, 0), (2, 0), (3, 0)):
        raise ValueError(f"version {version} of the .npy format is unknown")
    # Version 3 differs from 2 only in the encoding of field names, which tensors do not have.
    parse = header.read_array_header_1_0 if version == (1, 0) else header.read_array_header_2_0
    try:
        shape, fortran, dtype = parse(file)
    except (IndexError, RecursionError, SyntaxError, TokenError, TypeError) as error:
        raise ValueError(f"the header is damaged: {error}") from error
    payload = Payload(tuple(map(int, shape)), dtype, "F" if fortran else "C")
    payload.check(file_size - file.tell())
    return payload


def write(path: str, x: Any) -> None:
    if isinstance(x, Mapping):
        raise ValueError("save: a .npy file holds one tensor; use .npz or .safetensors for a dict")
    tensor = storable(x, "the value")
    with new_file_for(path) as file:
        if tensor.nbytes >= _RESERVED_FROM:
            with suppress(OSError):  # only for speed; a full disk is reported by the write
                os.posix_fallocate(file.fileno(), 0, tensor.nbytes)
        write_array(file, tensor)


def read(path: str, mmap: bool) -> Tensor:
    with open(path, "rb") as file:
        payload = read_header(file, os.fstat(file.fileno()).st_size)
        return payload.map(map_file(file), file.tell()) if mmap else payload.read(file)
