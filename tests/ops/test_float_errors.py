"""np.errstate, and the warning on integer division by zero."""

import numpy as np
import pytest

import tensorcore as tc
from support import threads

CASES = [
    ("divide", lambda x: 1 / x, 0.0),
    ("divide", tc.log, 0.0),
    ("divide", lambda x: x**-1, 0.0),
    ("invalid", tc.sqrt, -1.0),
    ("invalid", tc.log, -1.0),
    ("invalid", tc.acos, 2.0),
    ("invalid", lambda x: x - x, np.inf),
    ("invalid", lambda x: x % 0, 1.0),
    ("over", tc.exp, 1e4),
    ("over", lambda x: x**3, 1e200),
    ("over", lambda x: tc.multiply(x, x, out=x), 1e200),
    ("over", lambda x: x.astype(tc.float16) * 60000, 2.0),
    ("under", lambda x: x * x, 1e-200),
]


@pytest.mark.parametrize(("kind", "function", "value"), CASES)
@pytest.mark.parametrize("size", [3, 300000])
def test_errors_are_silent_unless_asked_for(kind, function, value, size):
    x = tc.ones(size)
    x[-1] = value
    with threads(3):
        function(x.copy())
        with np.errstate(**{kind: "raise"}), pytest.raises(FloatingPointError, match=kind):
            function(x.copy())
        calls = []
        with np.errstate(**{kind: "call"}, call=lambda *report: calls.append(report)):
            function(x)
    assert len(calls) == 1


def test_sound_work_raises_nothing():
    x = tc.linspace(0.1, 0.9, 37)
    with_nan = tc.asarray([1, np.nan] * 20)
    with np.errstate(all="raise"):
        for result in (tc.log(x), x // 0.3, x % 0.3, tc.hypot(x, 0), 1 / (x + 1j), x.std()):
            assert tc.isfinite(result).all()
        for result in (with_nan + 1, with_nan.max(), tc.maximum(with_nan, 0), with_nan.sum()):
            assert tc.isnan(result).any()


def test_reductions_report_overflow():
    with np.errstate(over="raise"):
        for reduce in (tc.sum, tc.prod, tc.var):
            with pytest.raises(FloatingPointError):
                reduce(tc.asarray([1e308, 1e308, 1e308, -1e300]))


@pytest.mark.parametrize("function", [tc.floor_divide, tc.remainder, tc.fmod])
@pytest.mark.parametrize("size", [3, 300000])
def test_integer_division_by_zero(function, size):
    divisors = tc.full(size, 2, tc.int32)
    divisors[-1] = 0
    with threads(3):
        with pytest.warns(RuntimeWarning, match="divide by zero"):
            assert function(7, divisors)[-1] == 0
        with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
            function(7, divisors)
        with np.errstate(divide="ignore"):
            assert not function(divisors, 0).any()
        assert function(7, divisors[:-1]).all()
