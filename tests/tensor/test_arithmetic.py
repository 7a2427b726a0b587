"""where, clip, round, real, imag and the tests of closeness."""

import itertools

import numpy as np
import pytest

import tensorcore as tc
from reference import SMALL_SHAPES, broadcastable_shape, in_random_layout, trials
from support import NUMPY_DTYPES, assert_equal, pick, random_array, to_tensor

SPECIAL = np.array([0, 1e-9, 1, 1 + 1e-6, 1 + 1e-4, -1, np.inf, -np.inf, np.nan])


def three_operands(rng, device):
    shape = pick(rng, SMALL_SHAPES)
    shapes = [shape, broadcastable_shape(rng, shape), broadcastable_shape(rng, shape)]
    arrays = [random_array(rng, each, pick(rng, NUMPY_DTYPES)) for each in shapes]
    return arrays, [in_random_layout(rng, x, device) for x in arrays]


def test_where(device, rng):
    for _ in trials(device, 300):
        arrays, tensors = three_operands(rng, device)
        assert_equal(tc.where(*tensors), np.where(*arrays))
        for number in (1, 0.5):
            assert_equal(tc.where(*tensors[:2], number), np.where(*arrays[:2], number))


def test_the_clip_method_promotes_as_numpy(device, rng):
    for _ in trials(device, 300):
        (values, low, high), (x, *bounds) = three_operands(rng, device)
        assert_equal(x.clip(*bounds), values.clip(low, high))
        assert_equal(x.clip(bounds[0]), values.clip(low))
        assert_equal(x.clip(max=bounds[1]), values.clip(max=high))


def test_the_clip_function_keeps_the_dtype(device):
    x = tc.asarray([-5, 0.5, np.nan, 9], tc.float32, device)
    expected = np.array([0, 0.5, np.nan, 1], np.float32)
    assert_equal(tc.clip(x, tc.zeros(4, device=device), 1), expected)
    assert tc.isnan(tc.clip(x, np.nan, 1)).all()
    assert tc.clip(x).data_ptr != x.data_ptr
    assert tc.clip(x, 0, 1, out=x) is x
    assert_equal(x, expected)
    pixels = tc.asarray([0, 200], tc.uint8, device)
    assert_equal(tc.clip(pixels, -5, 300), np.array([0, 200], np.uint8))


@pytest.mark.parametrize("decimals", [0, 1, 3, -1, -2])
@pytest.mark.parametrize("dtype", ["int16", "uint32", "float32", "float64", "complex128"])
def test_round(dtype, decimals, device, rng):
    values = np.append(
        rng.uniform(0, 999, 5000 if device == "cpu" else 50), [0.5, 1.5, 2.5, 15, 25, 250]
    ).astype(dtype)
    x = to_tensor(values, device=device)
    assert_equal(tc.round(x, decimals), np.round(values, decimals))
    assert_equal(x[3].round(decimals), values[3].round(decimals))
    assert x.round(decimals, out=x) is x
    assert_equal(x, np.round(values, decimals))


def test_real_and_imag_are_views(device):
    z = tc.asarray([1 + 2j, 3 + 4j], tc.complex64, device)[::-1]
    assert_equal(tc.real(z), np.array([3, 1], np.float32))
    z.imag[0] = 9
    z.real = [5, 6]
    assert z.conj().tolist() == [5 - 9j, 6 - 2j]
    assert (z[0].real.item(), z[0].imag.item()) == (5, 9)
    assert_equal(z.real.imag, np.zeros(2, np.float32))
    with pytest.raises(TypeError):
        z.real.imag = 1


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_isclose(dtype, device):
    a, b = SPECIAL.astype(dtype)[:, None], SPECIAL.astype(dtype)
    x, y = to_tensor(a, device=device), to_tensor(b, device=device)
    for options in ({}, {"equal_nan": True}, {"rtol": 0.5, "atol": 0}, {"rtol": 0, "atol": 1}):
        assert_equal(tc.isclose(x, y, **options), np.isclose(a, b, **options))
        assert tc.allclose(y, y, **options) is np.allclose(b, b, **options)


def test_isclose_on_integers(device):
    x = tc.asarray([0, 255], tc.uint8, device)
    assert tc.isclose(x, x[::-1], atol=2).tolist() == [False, False]
    assert tc.isclose(x, 256, atol=1).tolist() == [False, True]


def test_array_equal(device, rng):
    values = random_array(rng, (9, 40), "float32")
    x = in_random_layout(rng, values, device)
    assert tc.array_equal(x, values.tolist()) is True
    assert tc.array_equal(x, x[:1]) is False
    for index in itertools.product([0, -1], repeat=2):
        y = x.copy()
        y[index] = np.nan
        assert not tc.array_equal(x, y, equal_nan=True)
        assert not tc.array_equal(y, y)
        assert tc.array_equal(y, y, equal_nan=True)
    assert tc.array_equal(x[:0], x[:0])
    assert tc.allclose(x[:0], 1)


def test_clip_takes_numpys_names_for_its_bounds():
    assert tc.clip([0, 2, 5], a_min=1, a_max=3).tolist() == [1, 2, 3]
    assert tc.clip([0, 2, 5], 1, a_max=None).tolist() == [1, 2, 5]
    with pytest.raises(TypeError, match="twice"):
        tc.clip([0], 1, a_min=1)
