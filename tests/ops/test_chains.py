"""Fused arithmetic runs in registers, a block at a time, and must not differ from single steps."""

import numpy as np
import pytest

import tensorcore as tc
from support import LAYOUTS, assert_equal, pick, threads, to_numpy, to_tensor

FLOATS = ["float32", "float64"]
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-40, 1.0]
COMPARISONS = [tc.equal, tc.not_equal, tc.less, tc.less_equal, tc.greater, tc.greater_equal]
BINARY = [tc.add, tc.subtract, tc.multiply, tc.divide, tc.maximum, tc.minimum, tc.copysign]
UNARY = [tc.negative, tc.abs, tc.square, tc.sqrt, tc.reciprocal, tc.tanh, tc.floor]
UNARY += [lambda x: x**3, lambda x: x**4, lambda x: x.clip(-0.5, 1), lambda x: x.astype("float32")]


def with_special_values(rng, shape, dtype):
    values = rng.standard_normal(shape)
    return np.where(rng.random(shape) < 0.1, rng.choice(SPECIAL, shape), values).astype(dtype)


def run_random_steps(seed, inputs):
    rng, values, masks = np.random.default_rng(seed), list(inputs), []

    def operand():
        return pick(rng, [values[-1], values[-1], pick(rng, values), pick(rng, [0.5, -2.0, 0.0])])

    for _ in range(rng.integers(2, 16)):
        pair = [values[-1], operand()][:: pick(rng, [1, -1])]
        kind = rng.integers(5)
        if kind == 0:
            values.append(pick(rng, UNARY)(values[-1]))
        elif kind == 1:
            masks.append(pick(rng, COMPARISONS)(*pair))
            choices = [values[-1], operand()][:: pick(rng, [1, -1])]
            values.append(tc.where(pick(rng, masks), *choices))
        else:
            values.append(pick(rng, BINARY)(*pair))
    return pick(rng, [values[-1], values[-1], values[-1] > 0]), pick(rng, values + masks)


@pytest.mark.parametrize("dtype", FLOATS)
def test_random_steps_on_rows_of_any_length(rng, dtype):
    for seed in range(300):
        width = int(np.exp(rng.uniform(0, 8)))
        shape = (4200 // width + 2, width)
        shapes = [shape[1:], (shape[0], 1), shape, shape]
        inputs = [
            to_tensor(with_special_values(rng, each, dtype), pick(rng, LAYOUTS)) for each in shapes
        ]
        expected = run_random_steps(seed, inputs)
        for got, wanted in zip(tc.fuse(run_random_steps)(seed, inputs), expected, strict=True):
            assert_equal(got, to_numpy(wanted))


@pytest.mark.parametrize("dtype", FLOATS)
def test_an_update_in_place_reaches_each_element_once(rng, dtype):
    @tc.fuse
    def update(x, y):
        x += y * 2 + 1

    for width in [*range(1, 300, 7), 1000, 1025, 4099]:
        array = rng.integers(9, size=(4200 // width + 1, width + 3)).astype(dtype)
        x, y = tc.array(array), tc.array(array)
        update(x[:, 1:-2], y[:, 2:-1])
        array[:, 1:-2] += array[:, 2:-1] * 2 + 1
        assert_equal(x, array)


@pytest.mark.parametrize("dtype", FLOATS)
def test_narrow_results_in_rows_that_start_anywhere(rng, dtype):
    array = rng.random((70, 2002)).astype(dtype)
    actual = tc.fuse(lambda x: (x[:, 1:] * 50 + x[:, :-1] * 70).astype("uint8"))(tc.array(array))
    assert_equal(actual, (array[:, 1:] * 50 + array[:, :-1] * 70).astype("uint8"))


@pytest.mark.parametrize("width", [1024, 40_001])
def test_results_too_large_for_the_cache(rng, width):
    def function(x, row):
        y = x[:, 1:] * row + 1
        return y, y * y - x[:, :-1], y > 1, y.astype("float64")

    x, row = rng.random((10**7 // width, width + 1), "float32"), rng.random(width, "float32")
    actual = tc.fuse(function)(tc.array(x), tc.array(row))
    for got, wanted in zip(actual, function(x, row), strict=True):
        assert np.array_equal(got.numpy(), wanted)


TERMS = [
    lambda a, b: a * b,
    lambda a, b: (a - b) ** 2,
    lambda a, b: abs(a - b),
    lambda a, b: (b - a) * (b - a),
    lambda a, b: a * a,
    lambda a, b: abs(b),
    lambda a, b: (a + b) ** 2,
    lambda a, b: (a - 0.25) ** 2,
    lambda a, b: (a - b) * b,
]
PAIRS = [
    ((5001,), (5001,), None),
    ((70, 301), (301,), 0),
    ((70, 301), (70, 1), 0),
    ((70, 301), (70, 1), 1),
    ((2000, 5), (2000, 5), 1),
    ((300, 19), (19,), 1),
    ((30, 1, 3), (1, 700, 3), 2),
    ((700, 1, 8), (5, 8), 2),
    ((2, 40, 1, 64), (2, 1, 270, 64), 3),
    ((9, 1, 65), (1, 11, 65), 2),
    ((30, 1, 7), (1, 70, 7), (1, 2)),
]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("left", "right", "axis"), PAIRS)
def test_sums_of_products_and_distances(rng, dtype, left, right, axis):
    arrays = [rng.standard_normal(shape).astype(dtype) for shape in (left, right)]
    for term in TERMS:
        a, b = [to_tensor(array, pick(rng, LAYOUTS)) for array in arrays]
        exact = term(*np.broadcast_arrays(to_numpy(a), to_numpy(b))).astype(np.longdouble)
        total = tc.fuse(lambda a, b, term=term: term(*tc.broadcast_arrays(a, b)).sum(axis))
        error = abs(to_numpy(total(a, b)) - exact.sum(axis))
        assert np.all(error <= (2e-6 if dtype == "float32" else 1e-14) * abs(exact).sum(axis))


@pytest.mark.parametrize("name", ["sum", "min", "argmax", "std"])
def test_distances_are_the_same_on_any_number_of_threads(rng, name):
    def distances(a, b):
        return getattr((a[:, None] - b) ** 2, name)(axis=-1)

    a, b = rng.random((300, 10), "float32"), rng.random((500, 10), "float32")
    with threads(1):
        expected = tc.fuse(distances)(tc.array(a), tc.array(b)).numpy()
    np.testing.assert_allclose(expected, distances(a, b), rtol=1e-5)
    with threads(3):
        assert_equal(tc.fuse(distances)(tc.array(a), tc.array(b)), expected)
