"""Calls every public function and method with nonsense: each returns, or raises an ordinary error.

The calls run in a child process, so that a crash is reported with the call that caused it.
"""

import inspect
import itertools
import os
import random
import resource
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import tensorcore as tc
from public_names import public_objects

# Raised only by a fault inside the library.
FAULTS = (SystemError, AssertionError, NameError, RecursionError)
HEAP_TYPE = 1 << 9  # the flag of classes that are written in Python
VALUES = [
    *[
        "None",
        "True",
        "0",
        "1",
        "-1",
        "2",
        "2**63",
        "-2**63",
        "2**200",
        "1.5",
        "1j",
        "np.nan",
        "...",
    ],
    *["'x'", "''", "b'ab'", "()", "(0, 1)", "(2**62, 2**62)", "(None,)", "[]", "[[1], [2, 3]]"],
    *["(1,) * 40", "{}", "slice(None)", "object()", "float", "tc.int8", "len", "tc.Layout((2, 3))"],
    *["np.ones((2, 3))", "np.array(['a'])", "np.ones(3, '>i4')", "tc.Tensor.__new__(tc.Tensor)"],
]
TENSORS = [
    *["tc.ones((2, 3))", "tc.arange(3)[::-1]", "tc.zeros((0, 3), 'c8')", "tc.ones(())"],
    *["tc.ones(3, bool)", "tc.asarray(b'abc')", "tc.arange(2).sum()", "tc.ones((1,) * 32, 'f2')"],
]
# Calling these by hand is outside Python's rules, or changes the process for later calls.
SKIPPED = {"__class__", "__init_subclass__", "__setattr__", "__delattr__", "set_num_threads"}


def keywords_of(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def argument_lists(function, rng, count):
    yield ""
    yield from VALUES + TENSORS
    keywords = keywords_of(function)
    for _ in range(count):
        arguments = [rng.choice(rng.choice([VALUES, TENSORS])) for _ in range(rng.randint(1, 3))]
        if keywords and rng.random() < 0.6:
            arguments[-1] = f"{rng.choice(keywords)}={rng.choice(VALUES + TENSORS)}"
        yield ", ".join(arguments)


def targets():
    """Triples of an expression for an owner, an attribute's name, and a number of random calls."""
    blanks = []
    for path, value in public_objects():
        owner, _, name = path.rpartition(".")
        if inspect.ismodule(eval(owner)) and callable(value):
            yield owner, name, 120
        if inspect.isclass(value) and not issubclass(value, BaseException):
            blanks.append(f"{path}.__new__({path})")
    for owner in [*blanks, "tc.Layout((2, 3))", *TENSORS]:
        try:
            names = dir(eval(owner))
        except TypeError:  # it cannot be made by __new__ alone
            continue
        yield from (
            (owner, name, 12) for name in names if name not in dir(object) or "repr" in name
        )


def call_everything(journal):
    compiled = {}

    def evaluate(text):
        if text not in compiled:
            compiled[text] = compile(text, "<call>", "eval")
        return eval(compiled[text])

    for owner, name, count in targets():
        if name in SKIPPED:
            continue
        calls, rng = [None], random.Random(f"{owner}.{name}")
        for arguments in calls:
            call = f"{owner}.{name}" + ("" if arguments is None else f"({arguments})")
            os.pwrite(journal, call.encode().ljust(300), 0)
            try:
                result = getattr(evaluate(owner), name)
                if arguments is not None:
                    positional, keywords = evaluate(f"collect({arguments})")
                    result = result(*positional, **keywords)
                elif callable(result):
                    lists = list(argument_lists(result, rng, count))
                    calls += lists if count > 100 else rng.sample(lists, 2 * count)
                if isinstance(result, tc.Tensor) and result.size < 1000:
                    result.tobytes()
                elif inspect.isgenerator(result):
                    list(itertools.islice(result, 3))
            except FAULTS as error:
                print(f"{call}: {error!r}", file=sys.stderr)
            except Exception:
                pass


def collect(*positional, **keywords):
    return positional, keywords


def test_no_call_crashes(tmp_path):
    paths = [str(Path(tc.__file__).parents[1]), str(Path(__file__).parent)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "CUDA_VISIBLE_DEVICES": ""}
    process = subprocess.run(
        [sys.executable, __file__],
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )
    assert (process.returncode, process.stderr) == (0, ""), (tmp_path / "last_call").read_text()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    # AddressSanitizer starts with terabytes reserved.
    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (used + (8 << 30),) * 2)
    call_everything(os.open("last_call", os.O_WRONLY | os.O_CREAT))


def test_methods_check_the_type_of_self():
    """Cython's own function objects would take any object for an instance, and crash."""
    for path, cls in public_objects():
        if inspect.isclass(cls) and not cls.__flags__ & HEAP_TYPE:
            for name, method in vars(cls).items():
                is_unchecked = type(method).__name__ == "cython_function_or_method"
                assert not (is_unchecked and "." in method.__qualname__), f"{path}.{name}"
    with pytest.raises(TypeError):
        tc.Tensor.tolist(None)
    assert list(inspect.signature(tc.ones(1).clone).parameters) == ["preserve_read_only"]
