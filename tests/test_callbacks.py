import math
import operator

import numpy as np
import pytest

import tensorcore as tc
from support import LAYOUTS, assert_equal, to_tensor


@pytest.mark.parametrize("layout", LAYOUTS)
def test_map_calls_once_per_broadcast_element_in_row_major_order(layout, device):
    values, calls = np.arange(6, dtype="int16").reshape(2, 3), []

    def record(*numbers):
        calls.append(numbers)
        return sum(numbers)

    result = tc.map(record, to_tensor(values, layout, device), [[0.5], [1.5]], True)
    assert calls == [(k, 0.5 + k // 3, True) for k in range(6)]
    assert [type(number) for number in calls[0]] == [int, float, bool]
    assert_equal(result, values + np.array([[1.5], [2.5]]))
    assert result.device == tc.Device(device)


def test_map_dtypes():
    small = tc.asarray([1, 4], tc.int8)
    assert_equal(tc.map(operator.add, small, 1), np.array([2, 5], "int8"))
    assert_equal(tc.map(math.sqrt, small, dtype=tc.float32), np.array([1, 2], "float32"))
    assert tc.map(operator.mul, small.astype(tc.bfloat16), 0.5).dtype == tc.bfloat16
    with pytest.raises(OverflowError):
        tc.map(operator.mul, small, 100)


def test_map_sizes():
    assert_equal(tc.map(abs, -tc.arange(20_000)), np.arange(20_000))
    assert_equal(tc.map(abs, tc.zeros((0, 2))), np.zeros((0, 2)))
    assert_equal(tc.map(abs, -2), 2)


def test_map_errors():
    with pytest.raises(StopIteration):
        tc.map(lambda x: next(iter(())), tc.ones(2))
    with pytest.raises(ValueError, match=r"map: the function must return numbers, not shape \(2,"):
        tc.map(lambda x: (x, x), tc.ones(2))
    with pytest.raises(TypeError, match="map: the function must return numbers"):
        tc.map(lambda x: None, tc.ones(2))
    with pytest.raises(ValueError, match="broadcast"):
        tc.map(max, tc.ones(2), tc.ones(3))
    with pytest.raises(TypeError, match="map: expected a function and"):
        tc.map(abs)


@pytest.mark.cuda
def test_map_moves_nothing_silently():
    with pytest.raises(tc.DeviceError, match="map: operands are on cpu and cuda:0"):
        tc.map(max, tc.ones(2), tc.ones(2, device="cuda"))


def test_from_shape_fn(device):
    calls = []
    result = tc.from_shape_fn((2, 3), lambda i: calls.append(i) or 3 * i[0] + i[1], device=device)
    assert calls == list(np.ndindex(2, 3))
    assert_equal(result, np.arange(6).reshape(2, 3))
    assert result.device == tc.Device(device)
    assert_equal(tc.from_shape_fn(2, lambda index: index[0] and 0.5), [0, 0.5])
    assert_equal(tc.from_shape_fn((), len, tc.uint8), np.uint8(0))
    assert_equal(tc.from_shape_fn((2**40, 0), len), np.zeros((2**40, 0)))
    with pytest.raises(MemoryError):
        tc.from_shape_fn(2**55, len)


@pytest.mark.parametrize("shape", [(3,), (2, 3, 4), (0, 2)])
@pytest.mark.parametrize("dtype", [float, "int8"])
def test_fromfunction(shape, dtype, device):
    def mix(*grids, base):
        first = grids[0]
        first += 1
        return sum(grid * base**axis for axis, grid in enumerate(grids))

    result = tc.fromfunction(mix, shape, dtype=dtype, device=device, base=4)
    assert_equal(result, np.fromfunction(mix, shape, dtype=dtype, base=4))
