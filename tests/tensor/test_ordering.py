"""Sorting, searching, distinct values and membership."""

import numpy as np
import pytest

import tensorcore as tc
from support import (
    BFLOAT16,
    COMPLEXES,
    DTYPES,
    FLOATS,
    LAYOUTS,
    NUMPY_DTYPES,
    assert_equal,
    pick,
    random_array,
    threads,
    to_numpy,
    to_tensor,
)


def with_ties(rng, shape, dtype):
    """Repeated values and, for floats, every special one."""
    pool = random_array(rng, pick(rng, [3, 40, 100_000]), dtype)
    array = np.asarray(pool[rng.integers(0, pool.size, shape)])
    if dtype in FLOATS + COMPLEXES and rng.random() < 0.7:
        for part in (array.real, array.imag) if dtype in COMPLEXES else (array,):
            special = rng.random(shape) < 0.3
            part[special] = rng.choice([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf], special.sum())
    return array


def stable_order(array, axis=-1, descending=False):
    keys = array.astype(np.float32) if array.dtype == BFLOAT16 else array
    if descending:
        keys = -keys if array.dtype in FLOATS + COMPLEXES else ~keys
    return np.argsort(keys, axis, kind="stable")


def check_sorts(tensor, array, axis, descending):
    order = stable_order(array, axis, descending)
    assert_equal(tc.argsort(tensor, axis=axis, descending=descending), order)
    ours, expected = (
        tc.sort(tensor, axis=axis, descending=descending),
        np.take_along_axis(array, order, axis),
    )
    assert_equal(ours, expected)
    assert to_numpy(ours).tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_sort_and_argsort(rng, dtype, device):
    for _ in range(60 if device == "cpu" else 4):
        shape = rng.integers(0 if rng.random() < 0.1 else 1, 4, rng.integers(1, 4))
        shape[rng.integers(len(shape))] = rng.integers(
            1, pick(rng, [9, 40, 700 if device == "cpu" else 70])
        )
        array = with_ties(rng, shape, dtype)
        axis = pick(rng, [None, *range(-array.ndim, array.ndim)])
        check_sorts(to_tensor(array, pick(rng, LAYOUTS), device), array, axis, rng.random() < 0.5)


@pytest.mark.parametrize("dtype", [d for d in DTYPES if d not in COMPLEXES], ids=str)
def test_rows_that_threads_share(rng, dtype):
    for count, shape in [(2, (150_001,)), (3, (2, 60_001)), (5, (140_003,)), (2, (3001, 37))]:
        array = with_ties(rng, shape, dtype)
        with threads(count):
            check_sorts(tc.asarray(array), array, -1, rng.random() < 0.5)


@pytest.mark.parametrize("size", [50, 100_003])
@pytest.mark.parametrize(
    "make",
    [
        lambda rng, n: np.append(1 + rng.integers(0, n, n) * 2.0**-52, [-1e300, 1e300]),
        lambda rng, n: np.append(rng.integers(0, 9, n), [-(2**63), 2**63 - 1]),
        lambda rng, n: rng.integers(-20, 20, n) * 1024,
        lambda rng, n: rng.integers(1, 5, n).astype(float),
        lambda rng, n: np.arange(n, 0, -1, dtype=np.float32),
        lambda rng, n: np.full(n, np.nan),
        lambda rng, n: np.full(n, 2**64 - 1, np.uint64),
    ],
)
def test_keys_that_differ_in_few_bits(rng, make, size):
    array = make(rng, size)
    with threads(3):
        check_sorts(tc.asarray(array), array, 0, False)
        check_sorts(tc.asarray(array), array, 0, True)


def test_numpy_spellings(rng, device):
    array = rng.random((4, 5))
    tensor = to_tensor(array, "stepped", device)
    assert_equal(np.sort(tensor, 0, kind="stable"), np.sort(array, 0))
    assert_equal(np.argsort(tensor), np.argsort(array))
    assert_equal(tensor.argsort(None), array.argsort(None))
    assert tensor.sort(0) is None
    assert_equal(tensor, np.sort(array, 0))
    with pytest.raises(tc.ReadOnlyError):
        tc.broadcast_to(tensor, (2, 4, 5)).sort()
    with pytest.raises(np.exceptions.AxisError):
        tc.sort(tensor[0, 0])
    with pytest.raises(ValueError, match="bubble"):
        tc.sort(tensor, kind="bubble")


def test_any_byte_is_true(device):
    flags = tc.asarray([255, 0, 2, 1, 0], tc.uint8, device=device).view(bool)
    assert tc.argsort(flags).tolist() == [1, 4, 0, 2, 3]
    assert tc.unique_counts(flags).counts.tolist() == [2, 3]


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(rng, dtype, side, device):
    for _ in range(30 if device == "cpu" else 2):
        pool = with_ties(rng, 60, dtype)
        table = rng.choice(pool, rng.integers(pick(rng, [3, 90])))
        values = np.asarray(rng.choice(pool, rng.integers(0, 9, rng.integers(3))))
        if rng.random() < 0.3:
            values = random_array(rng, values.shape, pick(rng, NUMPY_DTYPES))
            table = table.real
        order = np.argsort(table)
        expected = np.searchsorted(table[order], values, side)
        ours = to_tensor(values, pick(rng, LAYOUTS), device)
        assert_equal(
            to_tensor(table[order], pick(rng, LAYOUTS), device).searchsorted(ours, side), expected
        )
        sorter = to_tensor(order, "c", device)
        assert_equal(np.searchsorted(to_tensor(table, "c", device), ours, side, sorter), expected)


def test_searchsorted_with_numbers(device):
    table = tc.asarray([1, 2, 200], tc.uint8, device=device)
    assert [int(tc.searchsorted(table, x)) for x in (-1, 2, 2.5, 300)] == [0, 1, 2, 3]
    assert isinstance(tc.searchsorted(table, 2), tc.Scalar)
    assert tc.searchsorted(table.astype(BFLOAT16), [2, 3]).tolist() == [1, 2]
    for options in ({"side": "up"}, {"sorter": [0, 1]}, {"sorter": [0, 1, 3]}):
        with pytest.raises(ValueError, match="searchsorted"):
            tc.searchsorted(table, 1, **options)


def test_searchsorted_in_a_long_table(rng):
    table = np.sort(rng.random(200_001, np.float32))
    for values in (rng.random(3), rng.random(100_001), 0.5):
        assert_equal(tc.searchsorted(table, values), np.searchsorted(table, values))


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_unique(rng, dtype, device):
    for _ in range(15 if device == "cpu" else 1):
        array = with_ties(rng, rng.integers(0, 9, rng.integers(3)), dtype)
        tensor = to_tensor(array, pick(rng, LAYOUTS), device)
        values, indices, inverse, counts = np.unique(array, True, True, True, equal_nan=False)
        inverse = inverse.reshape(array.shape)
        for found, expected in [
            (tc.unique_all(tensor), (values, indices, inverse, counts)),
            (tc.unique_counts(tensor), (values, counts)),
            (tc.unique_inverse(tensor), (values, inverse)),
            ([tc.unique_values(tensor)], [values]),
            (np.unique(tensor, True, False, True), np.unique(array, True, False, True)),
        ]:
            for ours, theirs in zip(found, expected, strict=True):
                assert_equal(ours, theirs)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_isin(rng, dtype, device):
    for _ in range(20 if device == "cpu" else 2):
        pool = with_ties(rng, 40, dtype) if rng.random() < 0.5 else np.arange(-9, 30).astype(dtype)
        array = np.asarray(rng.choice(pool, rng.integers(0, 9, rng.integers(3))))
        candidates, invert = rng.choice(pool[5:-5], rng.integers(25)), rng.random() < 0.5
        expected = np.asarray((array[..., None] == candidates).any(-1) != invert)
        ours = to_tensor(array, pick(rng, LAYOUTS), device), to_tensor(candidates, "c", device)
        assert_equal(pick(rng, [tc.isin, np.isin])(*ours, invert=invert), expected)


def test_isin_compares_integers_exactly(device):
    large = tc.asarray([2**62, 2**62 + 1, 2**64 - 1], tc.uint64, device=device)
    assert tc.isin(large, [2**62 + 1, -1, *range(9)]).tolist() == [False, True, False]
    ends = tc.asarray([-(2**63), 2**63 - 1, 3], device=device)
    assert tc.isin(ends, list(range(-9, 9))).tolist() == [False, False, True]
    assert tc.isin(3, ends)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "float64"])
def test_many_short_rows(rng, dtype):
    for length in range(1, 35):
        array = with_ties(rng, (rng.integers(1, 400), length), np.dtype(dtype))
        check_sorts(tc.asarray(array), array, -1, rng.random() < 0.5)


def test_searchsorted_for_runs_of_equal_values(rng):
    table = np.append(np.arange(-20.0, 20.0).repeat(2), np.nan)
    values = np.append(rng.integers(-25, 25, 3000), [np.nan, -0.0, 0.0]).repeat(17)
    for side in ("left", "right"):
        assert_equal(tc.searchsorted(table, values, side), np.searchsorted(table, values, side))
