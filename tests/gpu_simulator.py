"""Builds the simulated driver, and puts it where cuda-python looks for the real one."""

import ctypes
import hashlib
import os
import subprocess
from pathlib import Path

SOURCES = Path(__file__).parent / "cuda" / "simulated_driver"
BUILD = Path(__file__).parents[1] / "build" / "simulated_driver"
SONAME = "libcuda.so.1"
FLAGS = "-std=c++17 -O2 -shared -fPIC -frounding-math -ffp-contract=off -fno-strict-aliasing"


def build():
    contents = b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir()))
    library = BUILD / hashlib.sha256(contents + FLAGS.encode()).hexdigest()[:16] / SONAME
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        unfinished = library.with_name(str(os.getpid()))  # test workers build at the same time
        command = [os.environ.get("CXX", "c++"), *FLAGS.split(), f"-Wl,-soname,{SONAME}"]
        subprocess.run([*command, SOURCES / "driver.cpp", "-o", unfinished], check=True)
        unfinished.replace(library)
    return library


def install():
    """From now on this process and its children see two simulated GPUs."""
    library = build()
    ctypes.CDLL(str(library))
    search_path = [str(library.parent), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    os.environ["LD_LIBRARY_PATH"] = ":".join(search_path)
    os.environ["TENSORCORE_CUBLAS"] = "0"  # it needs a real driver
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)
