"""The GPU has formulas of its own for complex functions, where the CPU borrows NumPy's loops."""

import itertools

import numpy as np
import pytest

import tensorcore as tc
from tensorcore._core.op_table import OPS

UNARY = [op for op in OPS if (op.libm or op.borrows_complex) and "c" in op.kinds and op.arity == 1]
# NumPy's own formulas for these lose digits near zero, and follow no rule at infinity.
LOOSE_IN_NUMPY = ("expm1", "log1p", "exp2")


def compute(op, parts):
    z = np.array([complex(*pair) for pair in itertools.product(parts, repeat=2)])
    actual = getattr(tc, op.name)(tc.asarray(z, device="cuda")).to_device("cpu").numpy()
    with np.errstate(all="ignore"):
        return z, actual, getattr(np, op.ufunc)(z)


@pytest.mark.parametrize(
    "op", [op for op in UNARY if op.name not in LOOSE_IN_NUMPY], ids=lambda op: op.name
)
def test_special_values_branch_cuts_and_extremes(op):
    sizes = [0.0, 1e-300, 1e-9, 0.5, 1.0, 1.5, 30.0, 710.0, 1e200, 1.7e308, np.inf]
    z, actual, expected = compute(op, [np.nan, *sizes, *(-size for size in sizes)])
    has_nan = np.isnan(expected)  # C leaves the sign of the other part open
    has_nan |= ~np.isfinite(z) & (op.name in ("exp", "tan", "tanh"))
    for part in (np.real, np.imag):
        ours, theirs = (np.where(has_nan, np.abs(part(w)), part(w)) for w in (actual, expected))
        wrong = ~np.isclose(ours, theirs, rtol=2e-15, atol=1e-307, equal_nan=True)
        wrong |= (theirs == 0) & (np.signbit(ours) != np.signbit(theirs))
        assert list(zip(z[wrong], actual[wrong], expected[wrong], strict=True))[:5] == []


@pytest.mark.parametrize(("name", "second_order"), [("expm1", 0.5), ("log1p", -0.5)])
def test_accurate_near_zero(name, second_order):
    z = np.array([1e-10 + 2e-10j, -3e-12j, -1e-9 + 1e-20j])
    actual = getattr(tc, name)(tc.asarray(z, device="cuda")).to_device("cpu").numpy()
    np.testing.assert_allclose(actual, z + second_order * z * z, rtol=1e-15)
