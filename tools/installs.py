"""Installs the wheel and the sdist in dist/, and the last commit by its git URL, and tries each.

Each gets a new environment outside the checkout. Arguments pick some of: wheel, sdist, git.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path.cwd()
LARGEST_WHEEL = 15_000_000
# What the examples need, and no more: a missing dependency of ours must show.
COMPANIONS = ("scikit-image", "Cython", "setuptools", "threadpoolctl")
CONTENTS = """
import sys
from pathlib import Path

import threadpoolctl

import tensorcore as tc
from tensorcore._cpu.isa import SUPPORTED

package = Path(tc.__file__).parent
assert package.is_relative_to(sys.prefix), package
needed = ["py.typed", "_tensor/elementwise.pyi", "_cuda/ptx/*.ptx", "_cuda/kernels/map.hpp"]
for pattern in needed + [f"_cpu/kernels/elementwise_{isa}.*.so" for isa in SUPPORTED]:
    assert any(package.glob(pattern)), f"{pattern} is missing"
tc.set_num_threads(4)
with threadpoolctl.threadpool_limits(1):
    assert tc.get_num_threads() == 1
assert (tc.ones((700, 700)) @ tc.ones((700, 700))).mean() == 700
"""


def requirement_for(kind: str) -> str:
    if kind == "git":
        return f"git+{ROOT.as_uri()}"
    (archive,) = (ROOT / "dist").glob({"wheel": "*.whl", "sdist": "*.tar.gz"}[kind])
    if archive.stat().st_size > LARGEST_WHEEL:
        sys.exit(f"{archive} has {archive.stat().st_size} bytes, over {LARGEST_WHEEL}")
    return str(archive)


def try_install(requirement: str, folder: Path) -> None:
    ours = ("PYTHONPATH", "TENSORCORE_")
    environment = {name: text for name, text in os.environ.items() if not name.startswith(ours)}

    def python(*arguments: str, cwd: Path = folder) -> None:
        command = [str(folder / "venv/bin/python"), *arguments]
        subprocess.run(command, cwd=cwd, env=environment, check=True)

    venv.create(folder / "venv", with_pip=True)
    python("-m", "pip", "install", "--quiet", "--no-compile", requirement, *COMPANIONS)
    python("-c", CONTENTS)
    built = shutil.ignore_patterns("build", "*.so")
    examples = shutil.copytree(ROOT / "examples", folder / "examples", ignore=built)
    python("photo.py", cwd=examples)
    for extension in examples.glob("*_extension"):
        python("setup.py", "--quiet", "build_ext", "--inplace", cwd=extension)
        python("main.py", cwd=extension)


if __name__ == "__main__":
    for kind in sys.argv[1:] or ("wheel", "sdist", "git"):
        with tempfile.TemporaryDirectory() as folder:
            try_install(requirement_for(kind), Path(folder))
        print(f"The install from the {kind} works.", flush=True)
