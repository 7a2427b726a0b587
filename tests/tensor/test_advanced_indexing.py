"""Indexing and assignment with integer tensors and masks."""

import numpy as np
import pytest

import tensorcore as tc
from support import (
    DTYPES,
    INTEGERS,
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


def random_key(rng, shape):
    """Arrays, masks, integers, slices, new axes and an ellipsis, in any valid mixture."""
    common = tuple(rng.integers(0 if rng.random() < 0.1 else 1, 5, rng.integers(0, 3)))
    key, axis, has_ellipsis = [], 0, False
    while axis < len(shape) and (has_ellipsis or rng.random() < 0.9):
        length = shape[axis]
        kind = pick(rng, ["array", "array", "mask", "int", "slice", "slice", "new", "...", "flag"])
        if kind == "array" and length:
            own = [pick(rng, [n, n, 1]) for n in common][rng.integers(2) :]
            dtype = pick(rng, [np.int64, np.int64, *INTEGERS])
            low = -length if np.dtype(dtype).kind == "i" else 0
            key.append(np.asarray(rng.integers(low, length, own), dtype))
            axis += 1
        elif kind == "mask":
            count = rng.integers(1, len(shape) - axis + 1)
            key.append(rng.random(shape[axis : axis + count]) < rng.random())
            axis += count
        elif kind == "int" and length:
            key.append(int(rng.integers(-length, length)))
            axis += 1
        elif kind == "slice":
            key.append(slice(pick(rng, [None, 1]), None, pick(rng, [1, 1, -1, 2])))
            axis += 1
        elif kind == "..." and not has_ellipsis:
            key.append(...)
            axis += rng.integers(len(shape) - axis + 1)
            has_ellipsis = True
        elif kind in ("new", "flag"):
            key.append(None if kind == "new" else bool(rng.random() < 0.8))
    return tuple(key)


def on_device(rng, key, device):
    def convert(item):
        if not isinstance(item, np.ndarray):
            return item
        if item.size and rng.random() < 0.2:
            return item.tolist()
        if device == "cpu" and rng.random() < 0.2:
            return item
        return to_tensor(item, pick(rng, LAYOUTS), device)

    return tuple(convert(item) for item in key)


def random_cases(rng, device, dtypes):
    for _ in range(1500 if device == "cpu" else 120):
        shape = tuple(rng.integers(0 if rng.random() < 0.1 else 1, 6, rng.integers(0, 5)))
        array = random_array(rng, shape, pick(rng, dtypes))
        key = random_key(rng, shape)
        yield array, key, to_tensor(array, pick(rng, LAYOUTS), device), on_device(rng, key, device)


def test_reading(rng, device):
    for array, key, tensor, our_key in random_cases(rng, device, DTYPES):
        try:
            expected = array[key]
        except IndexError:
            with pytest.raises(IndexError):
                tensor[our_key]
        else:
            assert_equal(tensor[our_key], expected)
            assert isinstance(tensor[our_key], tc.Scalar) == isinstance(expected, np.generic)


def values_for(rng, array, key):
    shape = [pick(rng, [n, n, n, 1]) for n in array[key].shape][pick(rng, [0, 0, 1, 9]) :]
    return random_array(rng, shape, array.dtype)


def places_of(array, key):
    return np.arange(array.size).reshape(array.shape)[key]


def test_writing_lets_the_last_value_win(rng, device):
    for array, key, tensor, our_key in random_cases(rng, device, DTYPES):
        try:
            values = values_for(rng, array, key)
        except IndexError:
            with pytest.raises(IndexError):
                tensor[our_key] = 1
        else:
            places = places_of(array, key)
            spread = np.broadcast_to(values, places.shape)
            for place, value in zip(places.flat, spread.flat, strict=True):
                array.flat[place] = value
            tensor[our_key] = to_tensor(values, pick(rng, LAYOUTS), device)
        assert_equal(tensor, array)


def test_add_at(rng, device):
    for array, key, tensor, our_key in random_cases(rng, device, NUMPY_DTYPES):
        try:
            values = values_for(rng, array, key)
        except IndexError:
            continue
        places = places_of(array, key)
        np.add.at(array.reshape(-1), places.ravel(), np.broadcast_to(values, places.shape).ravel())
        np.add.at(tensor, our_key, to_tensor(values, pick(rng, LAYOUTS), device))
        if device == "cpu":
            assert_equal(tensor, array)
        else:  # in another order
            assert_close(tensor, array, ulps=16, atol=0.2 if array.itemsize == 2 else 1e-4)


def test_add_at_with_other_dtypes():
    cases = [("uint8", np.int64(-1)), ("float32", 0.5), ("int32", 1.5), ("float32", 2), ("?", 1)]
    for dtype, value in cases:
        array = np.arange(4).astype(dtype)
        tensor = tc.array(array)
        np.add.at(array, [0, 0, 3], value)
        np.add.at(tensor, [0, 0, 3], value)
        assert_equal(tensor, array)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("shape", [(400_000,), (30_000, 3), (3000, 70), (9000, 16), (5, 40_000)])
def test_large_selections_on_any_thread_count(rng, shape, count):
    array = rng.random(shape)
    with threads(count):
        for axis, length in enumerate(shape):
            key = (slice(None),) * axis + (rng.integers(-length, length, 2 * length + 1),)
            tensor, expected = tc.array(array), array.copy()
            assert_equal(tensor[key], array[key])
            values = rng.random(array[key].shape)
            tensor[key] = expected[key] = values
            np.add.at(tensor, key, values)
            np.add.at(expected, key, values)
            assert_equal(tensor, expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64", "complex128"])
@pytest.mark.parametrize("density", [0, 0.02, 0.5, 0.99, 1])
def test_long_masks(rng, dtype, density):
    for size in (63, 64, 200, 700_001):
        array, mask = random_array(rng, size, dtype), rng.random(size) < density
        odd_bytes = tc.asarray(mask * rng.integers(1, 256, size, np.uint8)).view(bool)
        tensor = tc.array(array)
        with threads(3):
            assert_equal(tensor[odd_bytes], array[mask])
            assert_equal(tc.flatnonzero(odd_bytes), np.flatnonzero(mask))
            tensor[odd_bytes] = array[mask] = 7
        assert_equal(tensor, array)


@pytest.mark.parametrize(
    "key",
    [
        [0, 1, 3],
        [-4],
        ([0, 1], [0, 4]),
        (slice(None), [4]),
        ([0, 1], [0, 1, 2]),
        ([0], [0], [0]),
        ([0], 4),
        [True, False],
        [[True] * 3] * 3,
        [0.0],
        1.0,
        "a",
        b"\x01",
        [2**63 - 1],
        [-(2**63)],
        ([-(2**63)], [0]),
        [2**70],
        (..., [0], ...),
        ([3], slice(0)),
    ],
    ids=repr,
)
def test_a_bad_key_changes_nothing(key, device):
    tensor = tc.zeros((3, 4), device=device)
    with pytest.raises(IndexError):
        tensor[key]
    with pytest.raises(IndexError):
        tensor[key] = 1
    with pytest.raises(IndexError):
        np.add.at(tensor, key if isinstance(key, tuple) else (key,), 1)
    assert not to_numpy(tensor).any()


def test_errors_name_the_values(device):
    tensor = tc.zeros((3, 4), device=device)
    with pytest.raises(IndexError, match="index 9 is out of bounds for axis 1 with size 4"):
        tensor[[0, 1], [1, 9]]
    with pytest.raises(ValueError, match=r"\(3,\) do not broadcast .* \(2, 4\)"):
        tensor[[0, 1]] = [1, 2, 3]
    with pytest.raises(IndexError, match="size 0"):
        tensor[:0][[0]]


def test_a_late_bad_index_changes_nothing():
    tensor, indices = tc.zeros(500_000), np.arange(500_000)
    indices[-1] += 1
    with pytest.raises(IndexError, match="500000"):
        tensor[indices]
    with pytest.raises(IndexError, match="500000"):
        tensor[indices] = 1
    assert not tensor.any()


def test_overlap_is_as_if_copied(device):
    tensor = tc.asarray([1, 2, 3, 0], device=device)
    tensor[[3, 2, 1, 0]] = tensor
    assert tensor.tolist() == [0, 3, 2, 1]
    tensor[tensor] = [9, 8, 7, 6]
    assert tensor.tolist() == [9, 6, 7, 8]
    flags = tc.asarray([True, False, False, False], device=device)
    flags[1:][flags[:-1]] = True
    assert flags.tolist() == [True, True, False, False]


def test_read_only_tensors_refuse(device):
    tensor = tc.broadcast_to(tc.zeros(3, device=device), (2, 3))
    for key in ([0], tensor == 0, []):
        with pytest.raises(tc.ReadOnlyError):
            tensor[key] = 1
        with pytest.raises(tc.ReadOnlyError):
            np.add.at(tensor, key, 1)
    assert tensor[[0]].flags.writeable


def test_an_empty_list_selects_nothing(device):
    tensor = tc.ones((3, 4), device=device)
    assert tensor[[]].shape == (0, 4)
    assert tensor[[], [9]].shape == (0,)


@pytest.mark.cuda
def test_indices_do_not_move_between_devices():
    with pytest.raises(tc.DeviceError):
        tc.ones(3, device="cuda")[tc.asarray([0])]
    with pytest.raises(tc.DeviceError):
        tc.ones(3)[tc.asarray([True, False, True], device="cuda")]


@pytest.mark.parametrize("width", [2, 3, 5])
def test_narrow_selections_keep_their_order(rng, width):
    array = rng.random((700, width))
    rows, columns = rng.integers(0, 700, 900), rng.integers(0, width, width)
    for key in [(rows,), (slice(None), columns), (rows[:, None], columns)]:
        tensor, expected = tc.array(array), array.copy()
        assert_equal(tensor[key], array[key])
        values = rng.random(array[key].shape)
        tensor[key] = expected[key] = values
        np.add.at(tensor, key, values)
        np.add.at(expected, key, values)
        assert_equal(tensor, expected)


@pytest.mark.parametrize("step", [1, -1, 2])
@pytest.mark.parametrize("value", [1, np.arange(200)[::2], np.arange(700).reshape(7, 100)[:, ::-1]])
def test_long_rows_take_values_of_any_layout(rng, device, step, value):
    expected, rows = np.zeros((9, 200), np.int64), rng.integers(-9, 9, 7)
    x = tc.array(expected, device=device)
    expected[:, ::step][:, :100][rows] = value
    x[:, ::step][:, :100][tc.asarray(rows, device=device)] = tc.asarray(value, device=device)
    assert_equal(x, expected)
