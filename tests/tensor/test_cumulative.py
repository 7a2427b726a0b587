"""Running sums, products and extremes."""

import numpy as np
import pytest

import tensorcore as tc
from support import (
    BFLOAT16,
    COMPLEXES,
    DTYPES,
    FLOATS,
    LAYOUTS,
    assert_close,
    assert_equal,
    pick,
    random_array,
    threads,
    to_numpy,
    to_tensor,
)


def samples(rng, dtype, device, longest=300):
    for _ in range(40 if device == "cpu" else 4):
        shape = rng.integers(0 if rng.random() < 0.1 else 1, 5, rng.integers(1, 4))
        shape[rng.integers(len(shape))] = rng.integers(1, pick(rng, [min(9, longest), longest]))
        yield random_array(rng, shape, dtype), int(rng.integers(-len(shape), len(shape)))


def exactly(function, array, **options):
    """Floats in double precision, rounded once."""
    if array.dtype not in FLOATS + COMPLEXES:
        return function(array, **options)
    wide = array.astype(complex if array.dtype in COMPLEXES else float)
    return function(wide, **options).astype(array.dtype)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_sums(rng, dtype, device):
    for array, axis in samples(rng, dtype, device):
        if dtype in FLOATS + COMPLEXES:
            array = np.round(array * 8).astype(dtype)  # so that the sums are exact
        tensor, initial = to_tensor(array, pick(rng, LAYOUTS), device), rng.random() < 0.3
        assert_equal(
            tc.cumulative_sum(tensor, axis=axis, include_initial=initial),
            exactly(np.cumulative_sum, array, axis=axis, include_initial=initial),
        )
        assert_equal(np.add.accumulate(tensor, axis), exactly(np.cumsum, array, axis=axis))
        assert_equal(tensor.cumsum(), exactly(np.cumsum, array))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_products(rng, dtype, device):
    for array, axis in samples(rng, dtype, device, longest=5):
        tensor, initial = to_tensor(array, pick(rng, LAYOUTS), device), rng.random() < 0.3
        assert_close(
            tc.cumulative_prod(tensor, axis=axis, include_initial=initial),
            exactly(np.cumulative_prod, array, axis=axis, include_initial=initial),
        )
        assert_close(np.cumprod(tensor, axis), exactly(np.cumprod, array, axis=axis))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("ufunc", [np.minimum, np.maximum])
def test_extremes(rng, dtype, ufunc, device):
    for array, axis in samples(rng, dtype, device):
        if dtype in FLOATS + COMPLEXES:
            array[rng.random(array.shape) < 0.01] = np.nan
        tensor = to_tensor(array, pick(rng, LAYOUTS), device)
        with np.errstate(invalid="ignore"):
            expected = exactly(ufunc.accumulate, array, axis=axis)
        assert_equal(ufunc.accumulate(tensor, axis), expected)


def test_dtype_and_out(device):
    array = np.array([100.7, 100.7, 20.5])
    tensor = to_tensor(array, "c", device)
    for dtype in ("int8", "bool", "uint64", "float32", "complex128"):
        assert_close(tc.cumsum(tensor, dtype=dtype), np.cumsum(array, dtype=dtype))
    backwards = tensor[::-1]
    assert np.cumsum(tensor, out=backwards) is backwards
    assert_close(backwards, np.cumsum(array))
    assert tc.cumulative_sum(tensor[0]).shape == (1,)
    with pytest.raises(ValueError, match=r"\(3, 1\)"):
        tc.cumulative_sum(tensor[:, None])


def test_out_widens_the_sum_as_in_numpy():
    for dtype, out_dtype in [
        ("uint8", "uint8"),
        ("bool", "bool"),
        ("bool", "float32"),
        ("int8", "f8"),
    ]:
        array = np.full(3, 100).astype(dtype)
        out = tc.empty(3, out_dtype)
        assert_equal(tc.cumsum(array, out=out), np.cumsum(array, out=np.empty(3, out_dtype)))


@pytest.mark.parametrize("shape", [(1_000_003,), (500_001, 2), (2, 300_001)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-7), ("float64", 1e-14)])
def test_long_sums_are_accurate(shape, dtype, tolerance):
    axis, tenth = int(np.argmax(shape)), np.array(0.1, dtype)
    sums = np.moveaxis(tc.cumsum(tc.full(shape, tenth, dtype), axis).numpy(), axis, -1)
    exact = np.arange(1, shape[axis] + 1) * float(tenth)
    assert np.abs(sums / exact - 1).max() < tolerance


def test_half_precision_rounds_once(device):
    assert tc.cumsum(tc.ones(1000, BFLOAT16, device=device))[-1] == 1000
    assert tc.cumsum(tc.ones((5000, 2), tc.float16, device=device), 0)[-1].tolist() == [5000] * 2


@pytest.mark.parametrize("shape", [(1_000_003,), (2, 300_001), (3001, 301), (7, 11, 5003)])
@pytest.mark.parametrize("dtype", ["int64", "float32", "float64"])
def test_threads_do_not_change_the_bits(rng, shape, dtype):
    tensor = tc.asarray(random_array(rng, shape, dtype))
    for axis in range(len(shape)):
        with threads(1):
            expected = to_numpy(tc.cumsum(tensor, axis))
        for count in (2, 3, 8):
            with threads(count):
                assert_equal(tc.cumsum(tensor, axis), expected)
        with threads(4):
            ours = np.maximum.accumulate(tensor, axis)
        assert_equal(ours, np.maximum.accumulate(tensor.numpy(), axis))


@pytest.mark.parametrize("shape", [(300_001,), (100_001, 3)])
def test_sums_of_weights_never_fall(rng, shape):
    """So that they can be searched, and a weight of zero is never drawn."""
    weights = rng.random(shape) ** 20 * (rng.random(shape) < 0.5)
    steps = np.diff(tc.cumsum(weights, 0).numpy(), axis=0)
    assert steps.min() >= 0
    assert not steps[weights[1:] == 0].any()


@pytest.mark.parametrize("shape", [(700,), (700, 2)])
def test_special_values(shape, device):
    array = np.full(shape, -0.0)
    array[300], array[600] = np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        expected = np.cumsum(array, 0)
    assert_equal(tc.cumsum(to_tensor(array, "c", device), 0), expected, signed_zeros=True)


def test_errstate_is_honoured():
    large = tc.full(300, 1e308)
    with np.errstate(all="raise"):
        assert tc.cumsum(tc.asarray([np.inf] * 300))[-1] == np.inf
        for call in (tc.cumsum, tc.cumprod, lambda x: np.add.at(x, [0], 1e308)):
            with pytest.raises(FloatingPointError):
                call(large)
