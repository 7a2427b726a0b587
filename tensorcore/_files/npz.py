"""NumPy's format for several arrays: a zip archive of .npy files."""

import errno
import os
import zipfile
import zlib
from typing import Any

from tensorcore._files import npy
from tensorcore._files.payload import named_entries
from tensorcore._files.replacing import new_file_for
from tensorcore._tensor.tensor import Tensor

# What zipfile raises on a damaged archive. RuntimeError stands for passwords.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError)
# NumPy's two methods, and the most bytes that one byte in the archive can stand for.
_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}


def write(path: str, x: Any) -> None:
    tensors = {
        name: npy.storable(value, repr(name)) for name, value in named_entries(x, ".npz").items()
    }
    for name in tensors:
        if "\0" in name or len(name.encode()) > 65_000:
            raise ValueError(f"save: a .npz file cannot hold the name {name!r}; use .safetensors")
    with new_file_for(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, tensor in tensors.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, tensor)


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, file_size: int) -> Tensor:
    try:
        if info.compress_type not in _EXPANSION:
            raise ValueError(f"compression method {info.compress_type} is not deflate")
        if info.file_size > min(info.compress_size, file_size) * _EXPANSION[info.compress_type]:
            raise ValueError(f"the archive is too short to hold {info.file_size} bytes")
        member: Any = archive.open(info)
        with member:
            tensor = npy.read_header(member, info.file_size).read(member, in_pieces=True)
            if member.read(1):  # the checksum is compared only at the end
                raise ValueError("there are more data than the header says")
            return tensor
    except ValueError as error:
        raise ValueError(f"in {info.filename!r}: {error}") from error


def read(path: str, mmap: bool) -> dict[str, Tensor]:
    if mmap:
        raise ValueError("a .npz file cannot be mapped; use .npy or .safetensors with mmap=True")
    with open(path, "rb") as file:
        file_size = os.fstat(file.fileno()).st_size
        try:
            with zipfile.ZipFile(file) as archive:
                return {
                    info.filename.removesuffix(".npy"): _read_member(archive, info, file_size)
                    for info in archive.infolist()
                    if info.file_size or not info.is_dir()
                }
        except (*_DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise  # the system failed; a wild offset gives EINVAL
            raise ValueError(f"the archive is damaged: {error!r}") from error
