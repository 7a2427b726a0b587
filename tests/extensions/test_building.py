import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("name", "conclusion"),
    [("cython_extension", "of 40000 distances"), ("cpp_extension", "the buffer is read-only")],
)
def test_extensions_build_and_run_outside_the_checkout(tmp_path, run_python_in, name, conclusion):
    folder = shutil.copytree(
        EXAMPLES / name, tmp_path / name, ignore=shutil.ignore_patterns("build", "*.so")
    )
    run_python_in(folder, "setup.py", "build_ext", "--inplace")
    assert conclusion in run_python_in(folder, "main.py")
