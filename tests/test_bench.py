"""The benchmark runs, and never times a wrong answer."""

import subprocess
import sys
from pathlib import Path

JUDGE = """
from argparse import Namespace
from bench.case import Case
from bench.harness import Harness, Result

inputs = "a = rand(100_000)"
codes = ["a + 1", "a + 1.01", "(a + 1)[1:]", "a + np.float64(1)", "b = a + 1; b[777] = 1e4; b"]
results = [Result("g", Case(code, inputs, code, numpy="a + 1", torch=None)) for code in codes]
with Harness(Namespace(threads=None, avx2=False, without=[], ms=0.1)) as harness:
    harness.run(results, rounds=1)
for result in results:
    print(result.is_complete, result.errors.get("tensorcore"))
"""


def python(*args):
    root = Path(__file__).parent.parent
    return subprocess.check_output([sys.executable, *args], cwd=root, text=True)


def test_wrong_answers_are_not_timed():
    assert python("-c", JUDGE).splitlines() == [
        "True None",
        "False ValueError: the values are wrong",
        "False ValueError: the shape is (99999,), not (100000,)",
        "False ValueError: the dtype is float64, not float32",
        "False ValueError: the values are wrong",
    ]


def test_selection_and_chart(tmp_path):
    chart = tmp_path / "chart.svg"
    options = ["--rounds", "1", "--ms", "0.1", "--without", "torch", "--chart", chart]
    output = python("-m", "bench", "small", "-k", "np.add", *options)
    assert "np.add, 10" in output
    assert "reshape" not in output
    assert "<svg" in chart.read_text()


def test_a_seed_fixes_the_sweep():
    first, again, other = (python("-m", "bench.sweep", "--code", "--seed", seed) for seed in "112")
    assert first == again
    assert first.splitlines()[1:] != other.splitlines()[1:]
    compile(first.split("\n", 1)[1].replace("\n    ", "\n"), "cases", "exec")


def test_scaling_has_a_row_for_each_kind_chosen():
    output = python("-m", "bench.scaling", "-k", "gather|FFT", "--mb", "0.1")
    assert [line.split("|")[1].strip() for line in output.splitlines()[3:]] == [
        "gather",
        "batched FFT",
    ]
