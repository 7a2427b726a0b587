"""Reductions against NumPy, and their accuracy and repeatability."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest

import tensorcore as tc
from reference import LARGE_SHAPES, SMALL_SHAPES, in_random_layout, trials
from support import (
    BFLOAT16,
    COMPLEXES,
    DTYPES,
    FLOATS,
    LAYOUTS,
    NUMPY_DTYPES,
    assert_close,
    assert_equal,
    pick,
    random_array,
    threads,
    to_numpy,
    to_tensor,
)

NAMES = ["sum", "prod", "min", "max", "mean", "var", "std", "argmin", "argmax", "any", "all"]
NAMES += ["vector_norm"]
each_reduction = pytest.mark.parametrize("name", NAMES)
# NumPy's remarks on empty slices and the like, while it computes the expected values.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def function_of(library, name):
    return getattr(library.linalg if name == "vector_norm" else library, name)


def random_axes(rng, name, ndim):
    if ndim == 0 or rng.random() < 0.2:
        return None
    if name.startswith("arg") or rng.random() < 0.5:
        return int(rng.integers(-ndim, ndim))
    return tuple(rng.permutation(ndim)[: rng.integers(name == "vector_norm", ndim + 1)].tolist())


def values_for(rng, name, shape, dtype):
    values = random_array(rng, shape, dtype)
    if name == "prod" and dtype in FLOATS + COMPLEXES:  # exact, and within range in any order
        values = np.asarray(rng.choice([1, -1, 1j] if dtype in COMPLEXES else [1, -1], shape))
        values.flat[rng.integers(max(values.size, 1), size=min(values.size, 5))] = 2
    elif name == "prod" and dtype.kind in "iu":
        values = np.asarray(values | 1)
    elif name in ("any", "all"):
        rare = rng.random(shape) < pick(rng, [0.3, 0.01, 1 / (values.size + 1)])
        values = np.asarray(rare if name == "any" else ~rare)
    elif name.startswith("arg") and rng.random() < 0.5:
        values = np.asarray(rng.integers(0, 5, shape))  # many ties
    return values.astype(dtype)


def check(name, x, values, **options):
    ours, theirs = function_of(tc, name), function_of(np, name)
    stand_in = np.ones(1, np.float16 if values.dtype == BFLOAT16 else values.dtype)
    dtype = theirs(stand_in).dtype
    dtype = values.dtype if dtype == np.float16 else dtype
    if values.dtype in FLOATS + COMPLEXES or dtype.kind == "f":
        values = values.astype(float) if values.dtype.kind in "iu" else values  # as NumPy rounds
        values = values.astype(np.clongdouble if values.dtype in COMPLEXES else np.longdouble)
    try:
        exact = np.asarray(theirs(values, **options))
    except ValueError:
        with pytest.raises(ValueError, match=name):
            ours(x, **options)
        return
    result = ours(x, **options)
    assert isinstance(result, tc.Scalar) == (exact.ndim == 0)
    expected = (exact.astype(np.float64) if dtype == BFLOAT16 else exact).astype(dtype)
    if dtype not in FLOATS + COMPLEXES or name in ("min", "max", "prod") or values.size == 0:
        assert_equal(result, expected)
        return
    assert (result.dtype, result.shape) == (dtype, exact.shape)
    tolerance = 1e-14 if dtype in ("float64", "complex128") else 2e-6
    bound = tolerance * (theirs(abs(values), **options) if name in ("sum", "mean") else exact)
    if dtype.itemsize == 2:
        info = ml_dtypes.finfo(dtype)
        bound = bound + float(info.eps) / 2 * abs(exact) + float(info.smallest_subnormal)
    actual = to_numpy(result)
    assert np.all((abs(actual.astype(np.complex128) - exact) <= bound) | (actual == expected))


@each_reduction
def test_each_dtype_along_each_axis(name, device, rng):
    for dtype, axis in itertools.product(DTYPES, [None, 0, 1]):
        values = values_for(rng, name, (19, 70), dtype)
        check(name, to_tensor(values, device=device), values, axis=axis)


@each_reduction
def test_random_shapes_layouts_and_axes(name, device, rng):
    for _ in trials(device, 200):
        shape = pick(rng, SMALL_SHAPES)
        values = values_for(rng, name, shape, pick(rng, DTYPES))
        x = in_random_layout(rng, values, device)
        if rng.random() < 0.15:
            x, values = tc.broadcast_to(x, (2, *shape)), np.broadcast_to(values, (2, *shape))
        check(name, x, values, axis=random_axes(rng, name, x.ndim), keepdims=rng.random() < 0.3)


@each_reduction
def test_large_inputs_give_the_same_bits_on_any_number_of_threads(name, rng):
    for shape in LARGE_SHAPES * 2:
        values = values_for(rng, name, shape, pick(rng, DTYPES + FLOATS[2:] * 3))
        x, axis = in_random_layout(rng, values), random_axes(rng, name, len(shape))
        with threads(1):
            check(name, x, values, axis=axis)
            alone = function_of(tc, name)(x, axis=axis).tobytes()
        with threads(pick(rng, [2, 3, 8])):
            assert function_of(tc, name)(x, axis=axis).tobytes() == alone


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_long_sum_on_1_2_3_and_8_threads(dtype, rng):
    x = tc.asarray(rng.random(10**7, dtype))
    results = set()
    for count in (1, 2, 3, 8):
        with threads(count):
            parts = [x.sum(), x.std(), x.reshape(-1, 4).sum(0), x.reshape(-1, 1000).mean(0)]
        results.add(b"".join(part.tobytes() for part in parts))
    assert len(results) == 1


@pytest.mark.large
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(10**6, 2), (2, 10**6), (20000, 100), (100, 20000)], ids=str)
def test_errors_do_not_pile_up(shape, dtype, device):
    tolerance = 2e-6 if dtype == "float32" else 1e-14
    for value, axis in itertools.product([0.1, 77.7], [None, 0, 1]):
        x = tc.full(shape, value, dtype, device=device)
        element, count = x[0, 0].item(), x.size if axis is None else shape[axis]
        np.testing.assert_allclose(to_numpy(x.sum(axis)), element * count, tolerance)
        np.testing.assert_allclose(to_numpy(x.mean(axis)), element, tolerance)
        norm = tc.linalg.vector_norm(x, axis=axis)
        np.testing.assert_allclose(to_numpy(norm), element * math.sqrt(count), tolerance)
        assert not x.std(axis).any()


@pytest.mark.parametrize(("dtype", "center"), [("float32", 1e6), ("float64", 1e14)])
def test_spread_far_from_zero(dtype, center, device, rng):
    values = (center + rng.normal(size=(3000 if device == "cpu" else 100, 9))).astype(dtype)
    distances = values.astype(np.longdouble) - center
    for axis, layout in itertools.product([None, 0, 1], ["c", "f"]):
        result = to_numpy(to_tensor(values, layout, device).var(axis))
        tolerance = 2e-6 if dtype == "float32" else 1e-14
        np.testing.assert_allclose(result, distances.var(axis).astype(float), tolerance)


def test_the_spread_of_a_constant_whose_sum_overflows(device):
    x = tc.full((70, 20), 1e308, device=device)
    assert not any(x.std(axis).any() for axis in (None, 0, 1))


def test_half_precision_sums(device):
    assert tc.ones(1000, tc.bfloat16, device=device).sum().item() == 1000
    assert tc.ones((5000, 2), tc.float16, device=device).sum(0).tolist() == [5000, 5000]
    assert tc.full(100, 60000, tc.float16, device=device).mean().item() == 60000


def test_narrow_integers_do_not_overflow_on_the_way():
    for dtype, axis in itertools.product(["int8", "uint8", "int16", "uint16", "uint32"], [None, 0]):
        value = np.iinfo(dtype).min or np.iinfo(dtype).max
        total = tc.full((200000, 9), value, dtype).sum(axis)
        assert total.ravel()[0].item() == value * 200000 * (9 if axis is None else 1)


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("float32", 1e30), ("float32", 1e-30), ("float64", 1e200), ("float64", 1e-200)],
)
def test_norms_at_the_ends_of_the_range(dtype, scale, device):
    pair = (np.array([3, 4]) * scale).astype(dtype)
    norm = tc.linalg.vector_norm
    assert_close(norm(to_tensor(pair, device=device)), np.array(5 * scale, dtype))
    cubic = np.array(91 ** (1 / 3) * scale, dtype)
    assert_close(norm(to_tensor(pair, device=device), ord=3), cubic)
    for layout in ("c", "f"):
        x = to_tensor(np.tile(pair, (20, 100)), layout, device)
        assert_close(norm(x, axis=1), np.full(20, 50 * scale, dtype), ulps=16)


@pytest.mark.parametrize("order", [0, 1, 2, 3, None, 0.5, -1, -2, math.inf, -math.inf])
def test_norms_of_every_order(order, device, rng):
    for dtype, axis in itertools.product(["int8", "float32", "complex128"], [None, 0, (0, 2)]):
        values = random_array(rng, (3, 4, 5), dtype)
        values[0, 0, 0] = 0
        options = {"ord": order, "axis": axis, "keepdims": axis == 0}
        result = tc.linalg.vector_norm(in_random_layout(rng, values, device), **options)
        assert_close(result, np.linalg.vector_norm(values, **options), ulps=16)
    values = random_array(rng, (70, 90), "float64")
    result = tc.linalg.vector_norm(values, ord=order, axis=1)
    assert_close(result, np.linalg.vector_norm(values, ord=order, axis=1), ulps=16)


@pytest.mark.parametrize("dtype", FLOATS + COMPLEXES, ids=str)
@pytest.mark.parametrize("length", [3, 67, 300, 40000])
def test_nan_anywhere(length, dtype, rng):
    for position in (0, length // 2, length - 1):
        values = random_array(rng, length, dtype)
        values[[position, -1]] = np.nan
        assert tc.isnan(tc.maximum(values, 0)[position])
        assert tc.isnan(tc.minimum(0, values)[position])
        columns = np.repeat(values[:300, None], 9, 1)
        for x in [values] + [columns] * (length <= 300):
            for name in ("min", "max", "sum", "mean", "std", "vector_norm"):
                assert tc.isnan(function_of(tc, name)(x, axis=0)).all()
            assert (tc.argmax(x, 0) == position).all()
            assert (tc.argmin(x, 0) == position).all()


@pytest.mark.parametrize("name", ["sum", "mean", "max", "argmax", "var", "vector_norm"])
def test_infinities(name, device):
    for length, others in itertools.product([3, 70], [1.0, math.inf, -math.inf]):
        values = np.full((length, 9), others)
        values[1] = math.inf
        for layout in ("c", "f"):
            result = function_of(tc, name)(to_tensor(values, layout, device), axis=0)
            assert_equal(result, function_of(np, name)(values, axis=0))


def test_ties_go_to_the_first_in_row_major_order(device):
    values = np.zeros((40, 50), np.float32)
    values[[3, 30, 4], [45, 2, 0]] = 1
    for layout, dtype in itertools.product(LAYOUTS, ["bool", "float32"]):
        assert to_tensor(values.astype(dtype), layout, device).argmax().item() == 3 * 50 + 45


@pytest.mark.parametrize("count", [1, 3])
def test_searches_that_stop_early(count):
    for position in (0, 70000, 1234567, 2999999):
        x = tc.zeros(3000000, tc.bool)
        x[position::500000] = True
        with threads(count):
            assert (x.any(), x.argmax(), (~x).all(), (~x).argmin()) == (1, position, 0, position)
            assert x[::-1].argmax() == (2999999 - position) % 500000


def test_empty_input(device):
    x = tc.zeros((0, 3), device=device)
    assert (x.sum(0).tolist(), x.prod(0).tolist()) == ([0, 0, 0], [1, 1, 1])
    assert x.max(1).shape == (0,)
    assert x.max(0, initial=5).tolist() == [5, 5, 5]
    with pytest.raises(ValueError, match="max"):
        x.max(0)


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("name", ["sum", "prod", "mean"])
def test_dtype(name, device):
    for source, dtype in itertools.product(
        NUMPY_DTYPES[:: 1 if device == "cpu" else 5], NUMPY_DTYPES
    ):
        values = np.array([[1.5, 2, 3.5], [4, 0, 6]]).astype(source)
        result = getattr(tc, name)(to_tensor(values, device=device), 1, dtype)
        assert_close(result, getattr(np, name)(values, 1, dtype))


@pytest.mark.parametrize("name", ["sum", "prod", "min", "max", "mean", "var", "std", "any", "all"])
def test_where_initial_and_out(name, device, rng):
    for _ in trials(device, 30):
        dtype = pick(rng, ["bool", "uint8", "int32", "float32", "float64", "complex128"])
        values = rng.integers(0, 4, (4, 5)).astype(dtype)
        mask = random_array(rng, pick(rng, [(4, 5), (5,)]), bool)
        options = {"axis": pick(rng, [None, 0, 1]), "keepdims": rng.random() < 0.5}
        options |= {"initial": 2} if name in ("sum", "prod", "min", "max") else {}
        expected = np.asarray(getattr(np, name)(values, where=mask, **options))
        method = getattr(in_random_layout(rng, values, device), name)
        options["where"] = in_random_layout(rng, mask, device)
        assert_close(method(**options), expected, ulps=8)
        out = in_random_layout(rng, np.zeros_like(expected), device)
        assert method(out=out, **options) is out
        assert_close(out, expected, ulps=8)


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "var"])
def test_a_wider_out_widens_the_arithmetic(name, device):
    values = np.array([60000, 40000, 1], np.float16)
    result = getattr(tc, name)(to_tensor(values, device=device), out=tc.zeros((), device=device))
    assert_close(result, getattr(np, name)(values.astype(float)))


@pytest.mark.parametrize(
    ("dtype", "center"), [("f2", 1000), ("f4", 1e6), ("f8", 1e14), ("c8", 1e6)]
)
def test_masked_reductions_are_as_accurate(dtype, center, rng):
    values = (center + rng.normal(size=(900, 11))).astype(dtype)
    mask, distances = random_array(rng, values.shape, bool), values.real.astype(float) - center
    x = in_random_layout(rng, values)
    for axis in (None, 0):
        mean = center + distances.mean(axis, where=mask)
        assert_close(x.mean(axis, where=mask), mean.astype(dtype))
        deviation = distances.std(axis, where=mask).astype(values.real.dtype)
        assert_close(x.std(axis, where=mask), deviation, ulps=16)
        assert_equal(x.max(axis, where=mask, initial=0), values.max(axis, where=mask, initial=0))


def test_degrees_of_freedom(device):
    values = np.array([1.0, 2, 4])
    x = to_tensor(values, device=device)
    for ddof in (1, 0.5, 3, 4):
        assert_close(x.var(ddof=ddof), values.var(ddof=ddof))
    assert_close(tc.std(x, correction=1), values.std(ddof=1))
    assert tc.isnan(tc.var(x, correction=3))
    with pytest.raises(ValueError, match="ddof"):
        tc.var(x, ddof=1, correction=1)


@each_reduction
def test_bad_axes(name):
    function, x = function_of(tc, name), tc.ones((2, 3))
    for axis, error in [
        (2, np.exceptions.AxisError),
        (-3, np.exceptions.AxisError),
        (1.0, TypeError),
    ]:
        with pytest.raises(error, match=name):
            function(x, axis=axis)
    for axis in ((0, -2), [0, 0]):
        with pytest.raises(TypeError if name.startswith("arg") else ValueError, match=name):
            function(x, axis=axis)


def test_32_axes(device):
    values = (np.arange(8) * (1 + 2j)).reshape(2, *[1] * 29, 2, 2)
    x = to_tensor(values, device=device)
    assert_equal(x.sum((0, 31)), values.sum((0, 31)))
    assert_equal(x.sum(), values.sum())
    assert_equal(x.T + x, values.T + values)


@pytest.mark.large
def test_past_2_to_the_31_elements(device):
    length = 2**31 + 5
    x = tc.zeros(length, tc.uint8, device=device)  # untouched pages take no memory
    x[-1] = 2
    assert (x.sum().item(), x[length - 1].item(), x.argmax().item()) == (2, 2, length - 1)
    ones = tc.broadcast_to(tc.ones(2**16, tc.uint8, device=device), (2**16 + 1, 2**16))
    assert ones.sum().item() == 2**32 + 2**16


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("shape", [(3, 400_000), (400_000, 3), (700, 2500)], ids=str)
def test_searches_along_an_axis_stop_only_when_every_lane_is_decided(shape, count, rng):
    for density in (0.5, 1e-3, 2e-6):
        mask = rng.random(shape) < density
        lacking = mask.copy()
        lacking[-1] = lacking[:, -1] = False
        for values in (mask, lacking):
            with threads(count):
                for axis in (0, 1, None):
                    assert_equal(tc.any(values, axis), values.any(axis))
                    assert_equal(tc.all(~values, axis), (~values).all(axis))
                    assert_equal(tc.argmax(values, axis), values.argmax(axis))
