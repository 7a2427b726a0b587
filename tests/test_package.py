"""The package as a whole: what importing it does, and the examples in its docstrings."""

import doctest
import inspect
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import tensorcore as tc
from public_names import public_objects
from support import run_python
from tools import reference


def test_importing_leaves_the_process_as_it_was():
    run_python("""
        import ctypes, os, sys, warnings
        import numpy as np

        def state():
            getenv = ctypes.CDLL(None).getenv
            threads = os.listdir("/proc/self/task")
            settings = np.geterr(), np.get_printoptions(), list(warnings.filters)
            return dict(os.environ), getenv(b"GOMP_SPINCOUNT"), sorted(threads), settings

        before = state()
        import tensorcore as tc
        assert state() == before
        assert not {"ml_dtypes", "scipy", "torch", "cuda", "numpy.ma"} & set(sys.modules)

        smallest = float("5e-324")
        assert (tc.full(10**6, smallest) * 1.0).min().item().hex() == smallest.hex()
        assert (smallest * 1.0).hex() == smallest.hex()
    """)


def test_source_that_was_not_built_says_so(tmp_path):
    source = Path(tc.__file__).parent
    shutil.copytree(source, tmp_path / source.name, ignore=shutil.ignore_patterns("*.so", "ptx"))
    with pytest.raises(AssertionError, match=r"ImportError: .* start Python in another folder"):
        run_python(f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import tensorcore")


def test_show_config(capsys):
    tc.show_config()
    assert tc.__version__ in capsys.readouterr().out


WITH_EXAMPLES = {
    name: text for name, value in public_objects() if ">>>" in (text := inspect.getdoc(value) or "")
}


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(
        WITH_EXAMPLES[name], {"tc": tc, "np": np}, name, None, 0
    )
    report = []
    assert not doctest.DocTestRunner(verbose=False).run(test, out=report.append).failed, "".join(
        report
    )


def test_the_reference_is_current_and_complete():
    text = reference.PAGE.read_text()
    assert text == reference.page(), "run python -m tools.reference"
    words = set(re.findall(r"\w+", " ".join(re.findall(r"^(?:#|\w+: `).*", text, re.MULTILINE))))
    assert {name.rpartition(".")[2] for name, _ in public_objects()} <= words


@pytest.mark.parametrize(
    "order", ["tensorcore, torch, sklearn.metrics", "sklearn.metrics, torch, tensorcore"]
)
def test_beside_other_users_of_openmp(order):
    code = f"""
        import {order}

        x, theirs = tensorcore.ones((700, 700)), torch.ones(700, 700)
        for _ in range(2):
            assert (x @ x + x).sum().item() == (theirs @ theirs + theirs).double().sum().item()
            points = tensorcore.arange(600.0).reshape(-1, 1).numpy()
            assert sklearn.metrics.pairwise_distances_argmin(points, points).sum() == 599 * 300
    """
    run_python(code, OMP_NUM_THREADS="2")
