"""The examples in docs/cuda.md."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import tensorcore as tc
from support import assert_close, assert_equal

PAGE = (Path(__file__).parents[2] / "docs" / "cuda.md").read_text()
FIRST, STREAMS, SHARING, KERNEL = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def run(code, **names):
    names["tc"] = tc
    exec(code, names)
    return SimpleNamespace(**names)


def test_the_first_example():
    x = np.array([[1.0, 2.0], [3.0, 4.0]])
    assert_close(run(FIRST).y, np.exp(x - x.mean(0)) @ x.T)


def test_streams(capsys):
    run(STREAMS)
    seconds, total = map(float, capsys.readouterr().out.split())
    assert seconds >= 0 and total == 256 * 1024


def test_sharing(request):
    # PyTorch cannot use the simulated GPU, so there we are our own consumer.
    consumer = pytest.importorskip("torch") if request.config.option.gpu else tc
    x = tc.arange(3, device="cuda")
    ours = run(SHARING, x=x, torch=consumer).ours
    assert (ours.data_ptr, ours.tolist()) == (x.data_ptr, [0, 1, 2])


def test_a_kernel():
    values = np.arange(6, dtype=np.float32).reshape(3, 2)
    out = tc.empty((2, 3), tc.float32, device="cuda")
    run(KERNEL, rows=2, columns=3, out=out, x=tc.asarray(values, device="cuda"))
    assert_equal(out, values.T * 2.5)
