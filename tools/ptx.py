"""Compiles the CUDA kernels to PTX with NVRTC, so that the build needs no toolkit.

Results are kept in build/cache by a hash of what went into them. TENSORCORE_BUILD_PTX=0 skips the
step, for work on the CPU alone.
"""

import hashlib
import importlib.metadata
import multiprocessing
import os
import re
import shutil
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tools import templates

INCLUDE_FOLDERS = (Path("include"), Path("tensorcore/_cuda/kernels"))
FOLDER = Path("tensorcore/_cuda/ptx")
CACHE = Path("build/cache")
TARGET = "compute_75"
# The pinned wheel first: a driver refuses PTX from a compiler newer than itself.
NVRTC_DISTRIBUTIONS = ("nvidia-cuda-nvrtc-cu12", "nvidia-cuda-nvrtc")


def find_nvrtc() -> Path | None:
    for name in NVRTC_DISTRIBUTIONS:
        for distribution in importlib.metadata.distributions(name=name):
            for file in distribution.files or ():
                if re.fullmatch(r"libnvrtc\.so\.\d+", file.name):
                    return Path(str(file.locate()))
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    return next(toolkit.glob("lib*/libnvrtc.so.??"), None)


def fingerprint(source: str, *settings: object) -> str:
    """A hash of the source, every header of ours that it reaches, and the settings."""
    texts, seen = [source], set()
    for text in texts:
        for name in re.findall(r'^#include ["<](.+)[">]', text, re.MULTILINE):
            for folder in (*INCLUDE_FOLDERS, Path("include/tensorcore")):
                if (header := folder / name).is_file() and header not in seen:
                    seen.add(header)
                    texts.append(header.read_text())
    return hashlib.sha256(repr((texts, settings)).encode()).hexdigest()[:20]


def compact(ptx: str) -> str:
    """The same code in half the text: no comments, padding, unused constants or long names."""
    uses = Counter(re.findall(r"\b_Z\w+", ptx))
    short = {name: f"_{number}" for number, name in enumerate(uses)}
    ptx = re.sub(r"(?m)^\.global .*?\b(_Z\w+).*", lambda m: m[0] if uses[m[1]] > 1 else "", ptx)
    ptx = re.sub(r"\b_Z\w+", lambda match: short[match[0]], ptx)
    ptx = re.sub(r"\b\w+_param_(\d+)", r"_p\1", ptx).replace("$L__BB", "$")
    ptx = ptx.replace(".reg .b32 temp_param_reg;", "")
    lines = (" ".join(line.partition("//")[0].split()) for line in ptx.splitlines())
    return "".join(line.replace(", ", ",") + "\n" for line in lines if line)


def compile_module(library: Path, name: str, source: str, target: Path) -> None:
    from tensorcore._cuda import nvrtc

    options = [*nvrtc.OPTIONS, *(f"-I{folder}" for folder in INCLUDE_FOLDERS)]
    ptx = nvrtc.Compiler(library).compile(source, f"{name}.cu", TARGET, options).image
    unfinished = target.with_suffix(".part")
    unfinished.write_text(compact(ptx.decode()))
    unfinished.replace(target)


def build(root: Path, jobs: int) -> None:
    """Bring the .ptx files of the package under `root` up to date."""
    if os.environ.get("TENSORCORE_BUILD_PTX") == "0":
        return
    templates.expose_tables()
    from tensorcore._cuda import catalog, nvrtc

    library = find_nvrtc()
    if library is None:
        print("tensorcore: NVRTC was not found; building without CUDA kernels", file=sys.stderr)
        return
    settings = (library.name, library.stat().st_size, nvrtc.OPTIONS, Path(__file__).read_text())
    sources = catalog.sources()
    cached = {
        name: CACHE / f"{name}-{fingerprint(source, settings)}.ptx"
        for name, source in sources.items()
    }
    CACHE.mkdir(parents=True, exist_ok=True)
    # Processes, because NVRTC 12.0 compiles one program at a time.
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        missing = [name for name, path in cached.items() if not path.exists()]
        runs = [pool.submit(compile_module, library, n, sources[n], cached[n]) for n in missing]
        for run in runs:
            run.result()
    for stale in set(CACHE.glob("*.ptx")) - set(cached.values()):
        stale.unlink()
    shutil.rmtree(root / FOLDER, ignore_errors=True)
    (root / FOLDER).mkdir(parents=True)
    for name, path in cached.items():
        shutil.copyfile(path, root / FOLDER / f"{name}.ptx")


def copy_to_source(root: Path) -> None:
    """For a build in place: replace the source tree's .ptx files by those built under `root`."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    if (root / FOLDER).is_dir():
        shutil.copytree(root / FOLDER, FOLDER)
