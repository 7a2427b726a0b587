"""Runs one spelling of one case, inside its library's process."""

import ast
import importlib
import math
import tempfile
import timeit
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bench import answers
from bench.case import OURS, Case, Spelling
from bench.inputs import Inputs

BATCHES = 8  # into which the time for one measurement is divided


def _wrap(xp: Any, array: np.ndarray) -> Any:
    if xp.__name__ == "torch" and array.dtype.name == "bfloat16":
        return xp.asarray(array.view("int16")).view(xp.bfloat16)
    return xp.asarray(array) if hasattr(xp, "asarray") else array


@contextmanager
def _prepared(case: Case, spelling: Spelling) -> Iterator[dict[str, Any]]:
    xp = importlib.import_module(spelling.library)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        names = Inputs().names() | {"xp": xp, "folder": Path(folder)}
        exec(case.inputs, names)
        names |= {name: _wrap(xp, x) for name, x in names.items() if type(x) is np.ndarray}
        exec(spelling.setup, names)
        yield names
        # Functions from the setup would keep large inputs in a cycle. torch.compile removes the
        # names that it added, which start with an underscore, by itself.
        for name in [name for name in names if name[0] != "_"]:
            del names[name]


def _digests(case: Case, spelling: Spelling, names: dict[str, Any]) -> list[answers.Digest]:
    *statements, last = ast.parse(spelling.code).body
    exec(ast.unparse(ast.Module(statements, [])), names)
    answer = answers.as_numpy(eval(ast.unparse(last), names))
    return answers.digests(eval(case.compare, names | {"answer": answer}))


def _seconds_per_call(code: str, names: dict[str, Any], seconds: float) -> float:
    """The best of several batches, which together take about `seconds`."""
    as_locals = "; ".join(f"{name} = globals()[{name!r}]" for name in names if name[0] != "_")
    timer = timeit.Timer(code, as_locals, globals=names)
    count, spent, best, batches = 1, 0.0, math.inf, 0
    while spent < seconds or batches < 2:
        elapsed = timer.timeit(count)
        spent, best, batches = spent + elapsed, min(best, elapsed / count), batches + 1
        count = max(1, int(seconds / BATCHES / best))
    return best


def answer(case: Case, spelling: Spelling) -> list[answers.Digest]:
    with _prepared(case, spelling) as names:
        return _digests(case, spelling, names)


def measure(
    case: Case, spelling: Spelling, expected: list[answers.Digest] | None, seconds: float
) -> float:
    """Seconds per call, after checking the answer if one is expected."""
    with _prepared(case, spelling) as names:
        if expected is not None:
            found = _digests(case, spelling, names)
            answers.check(found, expected, case.tolerance, exact_dtype=spelling.library == OURS)
        return _seconds_per_call(spelling.code, names, seconds)
