"""take, nonzero, compress, repeat, bincount and their relatives."""

import numpy as np
import pytest

import tensorcore as tc
from support import (
    DTYPES,
    LAYOUTS,
    assert_close,
    assert_equal,
    pick,
    random_array,
    threads,
    to_numpy,
    to_tensor,
)


def samples(rng, device, shortest=1):
    for _ in range(300 if device == "cpu" else 30):
        array = random_array(rng, rng.integers(shortest, 6, rng.integers(1, 4)), pick(rng, DTYPES))
        array[rng.random(array.shape) < 0.4] = 0
        axis = pick(rng, [None, *range(-array.ndim, array.ndim)])
        length = array.size if axis is None else array.shape[axis]
        yield array, to_tensor(array, pick(rng, LAYOUTS), device), axis, length


def test_take(rng, device):
    for array, tensor, axis, length in samples(rng, device):
        mode = pick(rng, ["raise", "wrap", "clip"])
        reach = length if mode == "raise" else 3 * length
        indices = np.asarray(rng.integers(-reach, reach, rng.integers(0, 4, rng.integers(3))))
        ours = to_tensor(indices, pick(rng, LAYOUTS), device)
        take = pick(rng, [tc.take, np.take, tc.Tensor.take])
        assert_equal(take(tensor, ours, axis=axis, mode=mode), array.take(indices, axis, mode=mode))


def test_take_with_one_index_or_into_out(device):
    tensor, out = tc.arange(5, device=device), tc.empty(2, tc.int64, device=device)
    assert isinstance(tensor.take(-1), tc.Scalar)
    assert tensor.take(-1) == 4
    assert tc.take(tensor, [4, 1], out=out) is out
    with pytest.raises(IndexError):
        tc.take(tensor, [0, 5], out=out)
    assert out.tolist() == [4, 1]


def test_take_and_put_along_axis(rng, device):
    for array, tensor, axis, length in samples(rng, device):
        shape = [1] if axis is None else [pick(rng, [n, n, 1]) for n in array.shape]
        shape[axis or 0] = rng.integers(7)
        indices = rng.integers(-length, length, shape)
        ours = to_tensor(indices, pick(rng, LAYOUTS), device)
        expected = np.take_along_axis(array, indices, axis)
        assert_equal(np.take_along_axis(tensor, ours, axis), expected)
        values = random_array(rng, expected.shape, array.dtype)
        np.put_along_axis(array.reshape(-1) if axis is None else array, indices, values, axis or 0)
        np.put_along_axis(tensor, ours, to_tensor(values, "c", device), axis)
        assert_equal(tensor, array)


def test_nonzero(rng, device):
    for array, tensor, _, _ in samples(rng, device, shortest=0):
        for found in (tc.nonzero(tensor), tensor.nonzero(), np.where(tensor), tc.where(tensor)):
            for ours, expected in zip(found, array.nonzero(), strict=True):
                assert_equal(ours, expected)
        assert_equal(np.flatnonzero(tensor), np.flatnonzero(array))
        assert_equal(np.argwhere(tensor), np.argwhere(array))
    assert tc.argwhere(tc.asarray(3, device=device)).shape == (1, 0)


def test_nonzero_of_a_large_tensor(rng):
    mask = rng.random((49, 103, 107)) < 0.7
    assert_equal(tc.argwhere(mask), np.argwhere(mask))


def test_compress(rng, device):
    for array, tensor, axis, length in samples(rng, device, shortest=0):
        condition = rng.integers(0, 3, pick(rng, [length, length, length // 2]))
        ours = to_tensor(condition, pick(rng, LAYOUTS), device)
        assert_equal(np.compress(ours, tensor, axis), np.compress(condition, array, axis))
        assert_equal(tensor.compress(ours, axis), array.compress(condition, axis))


def test_repeat(rng, device):
    for array, tensor, axis, length in samples(rng, device, shortest=0):
        counts = rng.integers(0, pick(rng, [2, 4, 20]), pick(rng, [length, length, 1]))
        assert_equal(
            np.repeat(tensor, to_tensor(counts, "c", device), axis), array.repeat(counts, axis)
        )
        count = int(rng.integers(4))
        assert_equal(tensor.repeat(count, axis), array.repeat(count, axis))


@pytest.mark.parametrize("count", [1, 3])
def test_repeat_of_a_large_tensor(rng, count):
    array, counts = rng.random(200_001), rng.integers(0, 12, 200_001)
    with threads(count):
        assert_equal(tc.repeat(array, counts), array.repeat(counts))


def test_bincount(rng, device):
    for size in (0, 1, 50, 33_001):
        bins, weights = rng.integers(0, 40, size, np.uint8), rng.random(size, np.float32)
        ours = to_tensor(bins, pick(rng, LAYOUTS), device)
        assert_equal(np.bincount(ours), np.bincount(bins))
        assert_equal(tc.bincount(ours, minlength=60), np.bincount(bins, minlength=60))
        if size:
            sums = np.bincount(ours, to_tensor(weights, "stepped", device))
            assert_close(sums, np.bincount(bins, weights), ulps=50)


def test_bincount_is_repeatable(rng):
    bins, weights = rng.integers(0, 100, 1_000_003), rng.normal(size=1_000_003)
    with threads(1):
        expected = tc.bincount(bins, weights).numpy()
    with threads(3):
        assert_equal(tc.bincount(bins, weights), expected)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (IndexError, lambda x: tc.take(x, [6])),
        (IndexError, lambda x: tc.take(x[:0], [0], mode="wrap")),
        (TypeError, lambda x: tc.take(x, x * 0.5)),
        (ValueError, lambda x: tc.take(x, [0], mode="other")),
        (np.exceptions.AxisError, lambda x: tc.take(x, [0], axis=2)),
        (ValueError, lambda x: tc.take_along_axis(x, [0], axis=1)),
        (IndexError, lambda x: tc.take_along_axis(x, [[3]], axis=1)),
        (IndexError, lambda x: tc.take_along_axis(x, [[0]] * 3, axis=1)),
        (IndexError, lambda x: tc.put_along_axis(x, [[0], [3]], 1, axis=1)),
        (ValueError, lambda x: tc.nonzero(x[0, 0])),
        (IndexError, lambda x: tc.compress([0, 0, 1], x, axis=0)),
        (ValueError, lambda x: tc.compress([[1]], x)),
        (ValueError, lambda x: tc.repeat(x, -1)),
        (ValueError, lambda x: tc.repeat(x, 2**62)),
        (ValueError, lambda x: tc.repeat(x, [3, -1], axis=0)),
        (ValueError, lambda x: tc.repeat(x, [2**63 - 1, 2**63 - 1, 4], axis=1)),
        (ValueError, lambda x: tc.repeat(x, [1, 2], axis=1)),
        (ValueError, lambda x: tc.bincount(x)),
        (ValueError, lambda x: tc.bincount(x[0] - 1)),
        (ValueError, lambda x: tc.bincount(x[0] + (2**63 - 3))),
        (TypeError, lambda x: tc.bincount(x[0] * 0.5)),
        (ValueError, lambda x: tc.bincount(x[0], [1.0])),
        (ValueError, lambda x: tc.bincount(x[0], minlength=-1)),
    ],
)
def test_bad_input(error, call, device):
    tensor = tc.arange(6, device=device).reshape(2, 3)
    with pytest.raises(error):
        call(tensor)
    assert tensor.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_pending_values_are_computed_first(rng, device):
    def program(x, indices):
        rows, columns = indices // 3 + 0, indices[:, None] % 3
        doubled = x * 2
        picked = doubled[rows, columns, columns + 1] + doubled.ravel()[indices + 1]
        doubled[doubled > 1] = 0
        before = doubled + 1
        doubled[rows] = x[:1] * 3
        np.add.at(doubled.ravel(), indices + 1, indices * 0.5)
        ordered = tc.sort(before.ravel() * 2)
        return [
            picked,
            doubled,
            tc.cumsum(before + 1, 1),
            tc.searchsorted(ordered + 0, x + 2),
            tc.bincount(indices + 1, indices * 0.5),
            tc.repeat(indices * 2, indices + 1),
            tc.argwhere(x > 0.5),
            tc.unique_inverse(indices % 5).inverse_indices,
            tc.isin(indices + 1, indices * 2),
        ]

    size = 20_000 if device == "cpu" else 5
    x = to_tensor(rng.random((4, 3, size)), "c", device)
    indices = to_tensor(rng.integers(0, 12, 300 if device == "cpu" else 9), "c", device)
    for fused, plain in zip(tc.fuse(program)(x, indices), program(x, indices), strict=True):
        assert_equal(fused, to_numpy(plain))


def test_put_along_axis_writes_back_to_a_foreign_layout():
    array = np.zeros((2, 2), ">i4")
    tc.put_along_axis(array, [[1], [0]], 7, 1)
    assert array.tolist() == [[0, 7], [7, 0]]
    with pytest.raises(TypeError):
        tc.put_along_axis([1, 2], [0], 7, 0)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64, np.complex128])
def test_repeat_with_short_and_long_counts(dtype, rng):
    values = rng.integers(0, 200, 9000).astype(dtype)
    for most in (2, 150):
        counts = rng.integers(0, most, 4500)
        assert_equal(tc.repeat(values[::-2], counts), np.repeat(values[::-2], counts))
