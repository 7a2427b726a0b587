"""The benchmark's NumPy programs give NumPy's answers when they are handed tensors."""

import numpy as np
import pytest

import tensorcore as tc
from bench import programs
from bench.cases.programs import CASES
from bench.inputs import Inputs


def run(case, convert, evaluate=eval):
    inputs = Inputs().names()
    exec(case.inputs, inputs)
    given = {name: convert(x) for name, x in inputs.items() if isinstance(x, np.ndarray)}
    answer = evaluate(case.code, vars(programs) | given)
    return answer if isinstance(answer, tuple) else (answer,)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
@pytest.mark.parametrize("evaluate", [eval, tc.fuse(eval)], ids=["eager", "fused"])
def test_program(case, evaluate):
    answers = run(case, tc.asarray, evaluate)
    assert any(isinstance(answer, tc.Tensor) for answer in answers)
    for found, expected in zip(answers, run(case, np.asarray), strict=True):
        tolerance = 1e-4 if np.asarray(expected).dtype == "float32" else 1e-9
        np.testing.assert_allclose(np.asarray(found), expected, tolerance, tolerance, strict=True)
