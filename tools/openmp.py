"""Gives the thread module its OpenMP run time.

With gcc that is a private copy of libgomp under another soname. PyTorch and scikit-learn bring a
libgomp too, and whichever loaded first would otherwise serve all of them, with its spin count and
with a pool that hangs in a forked child.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext

SYSTEM_NAME = "libgomp.so.1"
PRIVATE_SONAME = "libgomp.tc.1"  # as long as the system's, so it can be replaced in place
PRIVATE_NAME = "libgomp-tc.so.1"  # threadpoolctl looks for "libgomp" and ".so" in file names
PRIVATE_PATH = Path("tensorcore/_cpu") / PRIVATE_NAME


def configure(command: build_ext, threads: Extension) -> None:
    def run_compiler(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*command.compiler.compiler_so_cxx, *arguments],
            input="#include <omp.h>",
            capture_output=True,
            text=True,
        )

    macros = run_compiler("-fopenmp", "-dM", "-E", "-xc++", "-")
    if macros.returncode != 0:
        print("tensorcore: the compiler has no OpenMP; building for one thread", file=sys.stderr)
        return
    threads.extra_compile_args.append("-fopenmp")
    if "__clang__" in macros.stdout:
        threads.extra_link_args.append("-fopenmp")
        return
    library = Path(run_compiler(f"-print-file-name={SYSTEM_NAME}").stdout.strip()).read_bytes()
    target = Path(command.build_lib) / PRIVATE_PATH
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(library.replace(SYSTEM_NAME.encode(), PRIVATE_SONAME.encode()))
    threads.define_macros.append(("TC_PRIVATE_LIBGOMP", f'"{PRIVATE_NAME}"'))


def copy_to_source(command: build_ext) -> None:
    built = Path(command.build_lib) / PRIVATE_PATH
    if built.exists():
        PRIVATE_PATH.unlink(missing_ok=True)  # a running process may have the old one mapped
        shutil.copy(built, PRIVATE_PATH)
