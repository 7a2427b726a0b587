"""Compiles a user's kernel, and finds out what its parameters are."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from tensorcore._core.dtype_table import BY_NAME, DTYPES, DTypeInfo
from tensorcore._core.errors import DeviceError
from tensorcore._cuda.catalog import KERNELS
from tensorcore._cuda.nvrtc import Compiler

# By the kind that tensor_view.hpp gives, and the item size.
_DTYPES = {(d.kind, d.itemsize): d for d in DTYPES if d.name != "bfloat16"}
_DTYPES["E", 2] = BY_NAME["bfloat16"]


class Parameter(NamedTuple):
    form: str  # as in kernels/signature.hpp
    dtype: DTypeInfo | None  # None for a type that is no dtype
    is_const: bool
    rank: int
    itemsize: int

    @classmethod
    def decode(cls, code: int) -> "Parameter":
        form, kind, is_const, rank = code.to_bytes(8, "little")[:4]
        itemsize = code >> 32
        return cls(chr(form), _DTYPES.get((chr(kind), itemsize)), bool(is_const), rank, itemsize)


class UserKernel(NamedTuple):
    image: bytes
    symbol: str
    parameters: tuple[Parameter, ...]


@cache
def installed_compiler() -> Compiler:
    from cuda import pathfinder  # type: ignore[import-untyped]

    try:
        return Compiler(pathfinder.load_nvidia_dynamic_lib("nvrtc").abs_path or "libnvrtc.so")
    except pathfinder.DynamicLibNotFoundError as error:
        raise DeviceError(
            "cuda: compiling a kernel needs NVRTC; in tensorcore's source: pip install '.[nvrtc]'"
        ) from error


def target_for(architecture: int) -> str:
    """Machine code where possible: a driver refuses PTX from a compiler newer than itself."""
    known = max(number for number in installed_compiler().architectures() if number <= architecture)
    return f"sm_{known}" if known == architecture else f"compute_{known}"


def compile_kernel(source: str, name: str, architecture: int, options: Sequence[str]) -> UserKernel:
    probe = f"tensorcore::gpu::probe<decltype(tensorcore::gpu::parameters_of(&{name}))>"
    image, (symbol, described) = installed_compiler().compile(
        f'#include "signature.hpp"\n#line 1\n{source}',
        "kernel.cu",
        target_for(architecture),
        ["--std=c++17", "-default-device", f"-I{KERNELS}", *options],
        [name, probe],
    )
    codes = re.findall(r"Ly(\d+)E", described)
    return UserKernel(image, symbol, tuple(Parameter.decode(int(code)) for code in codes))
