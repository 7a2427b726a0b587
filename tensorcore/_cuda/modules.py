"""Cuts one kernel out of a shipped PTX module.

The driver compiles all the PTX that it is given, so it gets only the kernel that is about to run,
with the module's shared functions, of which it drops the unused.
"""

import re
from functools import cache

from tensorcore._core.errors import DeviceError
from tensorcore._cuda.catalog import PTX

_ENTRY = b".visible .entry "


def split(ptx: bytes) -> tuple[bytes, dict[str, bytes]]:
    """The part that all kernels need, and each kernel by name."""
    common, kernels = [], {}
    for part in re.split(rb"\n(?=\.(?:visible|func|weak)\b)", ptx):
        if part.startswith(_ENTRY):
            kernels[part[len(_ENTRY) : part.index(b"(")].decode()] = part
        else:
            common.append(part)
    return b"\n".join(common), kernels


@cache
def _read(module: str) -> tuple[bytes, dict[str, bytes]]:
    try:
        return split((PTX / f"{module}.ptx").read_bytes())
    except FileNotFoundError:
        raise DeviceError(
            f"cuda: this build of tensorcore lacks {module}.ptx, since NVRTC was not found when it "
            "was built; install nvidia-cuda-nvrtc-cu12 and build it again"
        ) from None


def kernel_image(module: str, name: str) -> bytes:
    common, kernels = _read(module)
    return b"// %s\n%s\n%s\n" % (module.encode(), common, kernels[name])
