"""The examples run as a user would run them."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tensorcore as tc

ROOT = Path(__file__).parent.parent


def test_photo_matches_numpy_and_prints_both_times():
    output = subprocess.check_output([sys.executable, ROOT / "examples/photo.py"], text=True)
    assert "(512, 512, 3) uint8 -> (3, 480, 480) float32" in output
    assert "The results match NumPy's." in output
    assert output.count(" ms") == 2


def test_the_readme_example():
    names = {}
    exec((ROOT / "README.md").read_text().split("```python")[1].split("```")[0], names)
    image = names["image"].astype(np.float64)
    expected = np.tanh((image - image.mean(axis=(0, 1))) / image.std(axis=(0, 1)))
    np.testing.assert_allclose(names["result"], expected.astype(np.float32), atol=1e-6, strict=True)


def test_int8_inference_is_near_float32_and_gives_its_memory_back():
    command = [sys.executable, ROOT / "examples/int8_inference.py"]
    output = subprocess.check_output(command, text=True)
    *batches, last = output.splitlines()
    found = [re.fullmatch(r"scores of shape \((\d+), 10\): (.*)% from float32", x) for x in batches]
    assert [int(match[1]) for match in found] == [1, 32, 7, 256, 100]
    assert all(0 < float(match[2]) < 3 for match in found)
    assert last == "The arena has 0 bytes in use."


def test_the_dask_example_finds_the_spreads():
    output = subprocess.check_output([sys.executable, ROOT / "examples/dask_cluster.py"], text=True)
    assert "Tensor([4., 2., 1.])" in output


@pytest.mark.parametrize(
    ("name", "conclusion"),
    [("evolution_strategy.py", "was stopped"), ("shared_memory.py", "100. 121.")],
)
def test_scripts_that_check_themselves(name, conclusion):
    command = [sys.executable, "-Werror", ROOT / "examples" / name]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    assert conclusion in process.stdout


@pytest.mark.parametrize("page", ["guide.md", "files.md", "fusion.md"])
def test_sessions_in_the_docs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / page).read_text().replace("```", "")
    session = doctest.DocTestParser().get_doctest(text, {}, page, None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    failed, attempted = runner.run(session)
    assert attempted and not failed


@pytest.mark.parametrize(
    ("page", "name", "shape"),
    [
        ("numpy.md", "covariance", (3, 3)),
        ("random.md", "noise", (64, 3)),
        ("quantization.md", "y", (32, 10)),
    ],
)
def test_scripts_in_the_docs(page, name, shape):
    names = {"tc": tc}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
        exec(code, names)
    assert (type(names[name]), names[name].shape) == (tc.Tensor, shape)
