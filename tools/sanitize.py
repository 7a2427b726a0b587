"""Runs the CPU tests under AddressSanitizer and UBSan, with all of Cython's bounds checks on.

A copy of the tree is built in build/sanitize, incrementally. Arguments go to pytest.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

COPY = Path("build/sanitize").absolute()
REPORTS = COPY / "build" / "reports"


def output_of(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def copy_sources() -> None:
    names = output_of("git", "ls-files", "--cached", "--others", "--exclude-standard")
    for source in filter(Path.is_file, map(Path, names.splitlines())):
        content, target = source.read_bytes(), COPY / source
        if ".pyx" in source.suffixes:
            content = re.sub(rb"(boundscheck[=(])False", rb"\1True", content)
        if not target.exists() or target.read_bytes() != content:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)


def build() -> None:
    settings = {"TENSORCORE_BUILD_SANITIZE": "1", "TENSORCORE_BUILD_PTX": "0", "CPPFLAGS": "-w"}
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=COPY, env=os.environ | settings, check=True)


def run_tests(arguments: list[str]) -> int:
    # Reports go to files, so that none is lost in the captured output of a test or its children.
    REPORTS.mkdir(exist_ok=True)
    for old in REPORTS.iterdir():
        old.unlink()
    log = f"log_path={REPORTS}/report"
    # Python links neither, and AddressSanitizer must find the C++ library when it starts.
    libraries = [output_of("g++", f"-print-file-name=lib{name}.so") for name in ("asan", "stdc++")]
    settings = {
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": f"{log}:detect_leaks=0:allocator_may_return_null=1",
        "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": str(COPY),
    }
    command = [sys.executable, "-m", "pytest", "-m", "not unsanitized", *arguments]
    status = subprocess.run(command, cwd=COPY, env=os.environ | settings).returncode
    reports = [path.read_text() for path in REPORTS.iterdir()]
    findings = [text for text in reports if re.search("ERROR|runtime error", text)]
    print(*findings, sep="\n")
    return status or bool(findings)


if __name__ == "__main__":
    copy_sources()
    build()
    sys.exit(run_tests(sys.argv[1:]))
