"""Infinities, NaN, signed zeros, the ends of each range, and accuracy."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest

import tensorcore as tc
from reference import OP_NAMED, PUBLIC_OPS, expected_of, is_exact, name_of
from support import (
    BFLOAT16,
    COMPLEXES,
    FLOATS,
    INTEGERS,
    assert_close,
    assert_equal,
    random_array,
    to_numpy,
    to_tensor,
)

inf, nan = math.inf, math.nan
FLOAT_OPS = [op for op in PUBLIC_OPS if "f" in op.kinds]


def grid(values, arity):
    return [axis.ravel() for axis in np.meshgrid(*[values] * arity)]


def special_floats(dtype):
    info = ml_dtypes.finfo(dtype)
    sizes = [0, float(info.smallest_subnormal), float(info.tiny), 0.5, 1, 1.5, 2, 2.5, 3]
    sizes += [float(info.max), inf]
    return np.array([*sizes, *[-float(size) for size in sizes], nan]).astype(dtype)


@pytest.mark.parametrize("op", FLOAT_OPS, ids=name_of)
def test_special_floats(op, device):
    """NumPy follows the standard here, but for the cases in the next test."""
    for dtype in FLOATS:
        arrays = grid(special_floats(dtype), op.arity)
        if op.name == "floor_divide":
            arrays = [x[np.isfinite(arrays[0]) & np.isfinite(arrays[1])] for x in arrays]
        result = getattr(tc, op.name)(*[to_tensor(x, device=device) for x in arrays])
        expected = expected_of(op, *arrays)
        if is_exact(op, [dtype, expected.dtype]) and op.name != "floor_divide":
            assert_equal(result, expected)
        else:
            assert_close(result, expected)
        if op.name == "nextafter":  # between zeros the standard gives x2; NumPy's float16 does not
            expected = np.where(arrays[0] == arrays[1], arrays[1], expected)
        if expected.dtype == dtype and op.name not in ("maximum", "minimum", "fmax", "fmin"):
            zeros = (expected == 0) & (to_numpy(result) == 0)
            assert_equal(tc.signbit(to_numpy(result)[zeros]), np.signbit(expected[zeros]))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_floor_division_follows_the_standard(dtype, device):
    cases = [(inf, 2, inf), (inf, -2, -inf), (-inf, 2, -inf), (-inf, -2, inf), (inf, inf, nan)]
    cases += [(1, inf, 0.0), (1, -inf, -0.0), (-1, inf, -0.0), (-1, -inf, 0.0), (nan, 1, nan)]
    x1, x2, expected = np.array(cases).T.astype(dtype)
    result = to_tensor(x1, device=device) // to_tensor(x2, device=device)
    assert_equal(result, expected, signed_zeros=True)


@pytest.mark.parametrize("op", [op for op in PUBLIC_OPS if "c" in op.kinds], ids=name_of)
def test_special_complex_numbers(op):
    parts = [0.0, -0.0, 1, -2, inf, -inf, nan]
    for dtype in COMPLEXES:
        numbers = np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
        if op.name == "sign":  # the standard gives NaN for any NaN part; NumPy does not
            numbers = numbers[~np.isnan(numbers)]
        arrays = grid(numbers, op.arity)
        result, expected = getattr(tc, op.name)(*arrays), expected_of(op, *arrays)
        if op.name == "expm1":  # the standard's special values are those of exp; NumPy's are not
            expected = expected_of(OP_NAMED["exp"], *arrays) - 1
        if op.name == "reciprocal":  # the standard defines it by division
            expected = expected_of(OP_NAMED["divide"], 1, *arrays)
        assert_close(result.real, expected.real)
        assert_close(result.imag, expected.imag)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("op", [op for op in PUBLIC_OPS if "i" in op.kinds], ids=name_of)
def test_extreme_integers(op, device):
    for dtype in INTEGERS:
        info = np.iinfo(dtype)
        numbers = [0, 1, 2, 7, info.bits - 1, info.bits, info.max // 2, info.max - 1, info.max]
        numbers += [-1, -2, -7, info.min + 1, info.min] * (info.min < 0)
        arrays = grid(np.array(numbers[op.name == "reciprocal" :], dtype), op.arity)
        if op.name == "pow":
            arrays = [x[arrays[1] >= 0] for x in arrays]
        result = getattr(tc, op.name)(*[to_tensor(x, device=device) for x in arrays])
        assert_equal(result, expected_of(op, *arrays))


def spread_out(rng, dtype, count=3000):
    """Floats of every magnitude, many of everyday size, and some near 1."""
    info = np.finfo(dtype)
    sizes = [
        2.0 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 0.01, count),
        2.0 ** rng.uniform(-8, 10, count),
        1 + rng.uniform(-1, 1, count) * 2.0 ** rng.uniform(-info.nmant, 0, count),
    ]
    return (np.concatenate(sizes) * rng.choice([-1, 1], 3 * count)).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "op", [op for op in FLOAT_OPS if op.libm or op.name == "hypot"], ids=name_of
)
def test_functions_are_within_four_ulp(op, dtype, device, rng):
    arrays = [spread_out(rng, dtype, 3000 if device == "cpu" else 100) for _ in range(op.arity)]
    arrays[0] = rng.permutation(arrays[0])
    result = to_numpy(getattr(tc, op.name)(*[to_tensor(x, device=device) for x in arrays]))
    with np.errstate(all="ignore"):
        if op.name == "erf":
            exact = np.array([math.erf(x) for x in arrays[0].tolist()], np.longdouble)
        else:
            exact = getattr(np, op.ufunc)(*[x.astype(np.longdouble) for x in arrays])
        rounded = exact.astype(dtype)
        finite = np.isfinite(rounded)
        ulps = np.abs(result - exact)[finite] / np.spacing(np.abs(rounded[finite]))
    np.testing.assert_array_equal(result[~finite], rounded[~finite])
    assert ulps.max() <= 4, [x[finite][ulps.argmax()] for x in arrays]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    "name", ["add", "subtract", "multiply", "divide", "sqrt", "fmod", "remainder"]
)
def test_arithmetic_is_correctly_rounded(name, dtype, device, rng):
    op = OP_NAMED[name]
    count = 3000 if device == "cpu" else 100
    arrays = [rng.permutation(spread_out(rng, dtype, count)) for _ in range(op.arity)]
    result = getattr(tc, name)(*[to_tensor(x, device=device) for x in arrays])
    assert_equal(result, expected_of(op, *arrays), signed_zeros=True)


@pytest.mark.parametrize("dtype", ["float16", BFLOAT16], ids=str)
@pytest.mark.parametrize("name", ["exp", "tanh", "sqrt", "reciprocal"])
def test_half_precision_rounds_once_from_float32(name, dtype):
    every_value = tc.arange(2**16, dtype=tc.uint16).view(dtype)
    function = getattr(tc, name)
    expected = function(every_value.astype(tc.float32)).astype(dtype)
    assert_equal(function(every_value), to_numpy(expected), signed_zeros=True)


def test_division_that_traps(device):
    x1 = tc.asarray([-(2**31), 7, -7], tc.int32, device)
    x2 = tc.asarray([-1, -2, 2], tc.int32, device)
    assert (x1 // x2).tolist() == [-(2**31), -4, -4]
    assert (x1 % x2).tolist() == [0, -1, 1]


def test_comparisons_between_integers_are_exact(device):
    assert (tc.asarray([10, 200], tc.uint8, device) < 300).tolist() == [True, True]
    unsigned = np.array([0, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1], np.uint64)
    signed = np.array([-(2**63), -1, 0, 2**53, 2**63 - 1])[:, None]
    for op in [op for op in PUBLIC_OPS if op.compares]:
        ours, theirs = getattr(tc, op.name), getattr(np, op.name)
        x, y = to_tensor(unsigned, device=device), to_tensor(signed, device=device)
        assert_equal(ours(x, y), theirs(unsigned.astype(object), signed.astype(object)))
        assert_equal(ours(y, x), theirs(signed.astype(object), unsigned.astype(object)))
        for number in (-1, 2**63, 2**64, -(2**70), 10**400):
            assert_equal(ours(x, number), theirs(unsigned.astype(object), number))
            assert_equal(ours(number, y), theirs(number, signed.astype(object)))


def test_any_byte_but_zero_is_true(device, rng):
    assert tc.asarray([0, 2, 255], tc.uint8, device).view(tc.bool).sum().item() == 2
    raw = [random_array(rng, 70, np.uint8) * random_array(rng, 70, bool) for _ in range(2)]
    odd = [to_tensor(x, device=device).view(tc.bool) for x in raw]
    for op in [op for op in PUBLIC_OPS if "b" in op.kinds]:
        expected = expected_of(op, *[x != 0 for x in raw[: op.arity]])
        assert_equal(getattr(tc, op.name)(*odd[: op.arity]).astype(tc.int8), expected.astype("i1"))
    for name, axis in itertools.product(["sum", "prod", "max", "argmax", "argmin", "all"], [0, 1]):
        expected = getattr(np, name)((raw[0] != 0).reshape(35, 2), axis)
        assert_equal(getattr(tc, name)(odd[0].reshape(35, 2), axis), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("function", [tc.exp, tc.log])
def test_a_special_neighbour_changes_no_bits(rng, function, dtype):
    limit = 86.9 if dtype == "float32" else 707.9
    halves = (np.arange(-120, 120) + 0.5) * np.log(2)  # where rounding the exponent is a tie
    values = np.concatenate([rng.uniform(-limit, limit, 100_000), halves]).astype(dtype)
    values = np.exp(values / 2) if function is tc.log else values
    among_nans = np.stack([values, np.full_like(values, np.nan)], axis=1)
    assert np.array_equal(function(values).numpy(), function(among_nans).numpy()[:, 0])
