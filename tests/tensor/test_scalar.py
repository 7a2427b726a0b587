"""Scalars stand in for NumPy's."""

import copy
import math
import numbers
import operator
import statistics
from collections.abc import Iterable, Sized
from fractions import Fraction

import numpy as np
import pytest

import tensorcore as tc
from support import DTYPES, NUMPY_DTYPES, assert_equal, needs_recent_numpy

USES = [bool, int, float, complex, hash, str, round, operator.index, math.floor, math.ceil]
USES += [lambda s: f"{s}", lambda s: f"{s:8.2f}", lambda s: [0] * s, lambda s: s * (0,)]
USES += [lambda s: "abcd"[s], lambda s: list(range(s)), lambda s: "%d" % s]  # noqa: UP031


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
@needs_recent_numpy
def test_acts_as_numpys_scalar(dtype, device):
    values = np.array([2.7]).astype(dtype)
    ours, theirs = tc.asarray(values, device=device)[0], values[0]
    for kind in (numbers.Number, numbers.Complex, numbers.Real, numbers.Integral, Iterable, Sized):
        assert isinstance(ours, kind) == isinstance(theirs, kind)
    for use in USES:
        try:
            expected = use(theirs)
        except TypeError:
            continue
        if dtype.kind == "c" and use not in (bool, complex, hash, str):
            continue  # NumPy drops the imaginary part, where Python and we refuse
        assert (type(use(ours)), use(ours)) == (type(expected), expected)


def test_floats_and_booleans_are_no_indices():
    for scalar in (tc.ones(1)[0], tc.ones(1, tc.bool)[0]):
        with pytest.raises(TypeError):
            operator.index(scalar)


def test_scalars_do_not_alias(device):
    x = tc.ones(3, device=device)
    total = best = x.sum()
    total += 1
    first = x[0]
    x[0] = 9
    assert (best.item(), total.item(), first.item()) == (3, 4, 1)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_scalar_is_immutable_and_its_views_are_copies(dtype):
    scalar = tc.ones(1, dtype)[0]
    writes = [
        lambda: scalar.__setitem__(..., 0),
        lambda: scalar.fill(0),
        lambda: tc.multiply(scalar, False, out=scalar),
    ]
    for write in writes:
        with pytest.raises(tc.ReadOnlyError):
            write()
    for writable in (tc.asarray(scalar), scalar.reshape(1), scalar[None], scalar.ravel()):
        assert type(writable) is tc.Tensor
        writable[...] = 0
    assert not scalar.numpy().flags.writeable
    for same in (scalar, scalar.T, scalar[()], scalar.copy(), copy.deepcopy(scalar), scalar.real):
        assert isinstance(same, tc.Scalar)
        assert same.item() == 1


def test_a_scalar_keeps_its_dtype_in_promotion():
    assert_equal(tc.ones(2, tc.float32) * tc.ones(1)[0], np.ones(2))
    assert_equal(tc.ones(1, tc.uint8)[0] + 255, np.uint8(0))


def test_in_containers_and_the_standard_library():
    x = tc.asarray([3, 1, 2, 1])
    assert sorted(x) == [1, 1, 2, 3]
    assert set(x) == {1, 2, 3}
    assert {2: "two"}[x[2]] == "two"
    assert sum(x) == 7
    assert x[x[1] : x[0]].tolist() == [1, 2]
    assert tc.zeros((x[0], x[2])).shape == (3, 2)
    assert Fraction(x[0], x[2]) == Fraction(*(x[0] / x[2]).as_integer_ratio()) == 1.5
    assert statistics.median(x) == 1.5
    assert_equal(round(x[0] / 7, 2), round(np.float64(3 / 7), 2))
    missing = tc.asarray([math.nan])[0]
    assert missing in {missing}
