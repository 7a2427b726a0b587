"""Making tensors from nothing and from Python's data."""

import itertools

import numpy as np
import pytest

import tensorcore as tc
from support import DTYPES, LAYOUTS, NUMPY_DTYPES, assert_close, assert_equal, to_tensor


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_filled(dtype, device):
    for shape, order in itertools.product([(), 5, (2, 3), [3, 0], np.array([2, 2])], "CF"):
        for name, value in [("zeros", ()), ("ones", ()), ("full", (3,))]:
            x = getattr(tc, name)(shape, *value, dtype, order, device=device)
            expected = getattr(np, name)(shape, *value, dtype, order)
            assert_equal(x, expected)
            assert type(x) is tc.Tensor
            assert x.device == tc.Device(device)
            assert x.size == 0 or x.strides == expected.strides


@pytest.mark.parametrize("size", [100, 10**5, 5 * 10**6])
def test_zeros_in_reused_memory(size):
    tc.ones(size)
    assert not tc.zeros(size).any()


@pytest.mark.parametrize(
    "value", [True, 2, 2**63, 0.5, 1j, np.float32(2), [1, 2], np.ones(2, "u1")], ids=repr
)
def test_full_takes_the_dtype_of_its_value(value):
    assert_equal(tc.full((3, 2), value), np.full((3, 2), value))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_like(layout):
    model = to_tensor(np.ones((2, 3, 4), np.int16), layout)
    for order, shape in itertools.product("CFAK", [None, (4, 5, 6), (4, 5)]):
        for name, value in [("zeros_like", ()), ("ones_like", ()), ("full_like", (2.5,))]:
            x = getattr(tc, name)(model, *value, order=order, shape=shape)
            expected = getattr(np, name)(model.numpy(), *value, order=order, shape=shape)
            assert_equal(x, expected)
            assert x.strides == expected.strides
    assert tc.empty_like(model, tc.bool).dtype == tc.bool


def test_eye(device):
    for rows, columns, k in itertools.product([0, 1, 3], [None, 2, 5], [0, 1, -2, 9]):
        assert_equal(tc.eye(rows, columns, k=k, device=device), np.eye(rows, columns, k))
    assert_equal(tc.eye(2, dtype=tc.bool, device=device), np.eye(2, dtype=bool))
    assert_equal(tc.eye(2, M=3, k=1, device=device), np.eye(2, M=3, k=1))
    with pytest.raises(TypeError, match="twice"):
        tc.eye(2, 3, M=3)


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("dtype", [None, "float32", "int16"])
def test_linspace_between_tensors(axis, dtype, device):
    arguments = [[0, -7], [3, 4]], [1, 9.5], 5, True, True, dtype, axis
    pairs = zip(tc.linspace(*arguments, device=device), np.linspace(*arguments), strict=True)
    for actual, expected in pairs:
        assert_equal(actual, expected)
        assert actual.device == tc.Device(device)


def test_linspace_checks_its_axis_and_saturates():
    assert tc.linspace(0, 1, 2, axis=-1).tolist() == [0, 1]
    for stop in (1, [1, 2]):
        with pytest.raises(np.exceptions.AxisError):
            tc.linspace(0, stop, axis=2)
    assert tc.linspace(-5, 1e3, 2, dtype=tc.uint8).tolist() == [0, 255]
    assert tc.linspace(-5, [1e3], 2, dtype=tc.uint8).tolist() == [[0], [255]]


@pytest.mark.parametrize(
    "bounds",
    [(5,), (0,), (-3,), (2, 9), (9, 2, -3), (2, 9, -1), (4500,), (0, 1, 0.1), (0.5, 5),
     (1, 1.3, 0.1), (5.0,), (-1, 1, 1e-3), (2**62, 2**62 + 3), (np.int8(3),), (True,),
     (0, 1e-300, 1e300)],
    ids=str,
)  # fmt: skip
def test_arange(bounds, device):
    assert_equal(tc.arange(*bounds, device=device), np.arange(*bounds))


@pytest.mark.parametrize("dtype", NUMPY_DTYPES[1:], ids=str)
def test_arange_in_a_dtype(dtype, device):
    for bounds in [(100,), (90, 3, -7), (0.5, 9, 1.5), (0, 3, 0.1), (5000,)]:
        assert_equal(
            tc.arange(*bounds, dtype=dtype, device=device), np.arange(*bounds, dtype=dtype)
        )


def test_bounds_by_keyword():
    assert tc.arange(stop=3).tolist() == tc.linspace(start=0, stop=2, num=3).tolist() == [0, 1, 2]
    assert tc.arange(start=1, stop=6, step=2).tolist() == [1, 3, 5]
    with pytest.raises(TypeError, match="arange"):
        tc.arange()


def test_arange_at_the_ends_of_the_integers():
    assert tc.arange(2**64 - 3, 2**64, dtype=tc.uint64).tolist() == list(range(2**64 - 3, 2**64))
    bounds = (-(2**63), 2**63 - 1, 2**63 + 5)
    assert tc.arange(*bounds).tolist() == list(range(*bounds))
    for bounds in [(np.inf,), (np.nan,), (2**70,), (0, 1, 1e-300)]:
        with pytest.raises(ValueError, match="arange"):
            tc.arange(*bounds)
    with pytest.raises(ZeroDivisionError):
        tc.arange(0, 1, 0)


@pytest.mark.parametrize("dtype", [None, "float32", "int32", "complex128"])
def test_linspace(dtype, device):
    bounds = [(0, 1), (5, -5.5), (2, 2), (np.int8(1), 3), ([0, 1], 4)]
    for (start, stop), count, endpoint in itertools.product(bounds, [0, 1, 2, 9], [True, False]):
        x, step = tc.linspace(start, stop, count, endpoint, True, dtype, device=device)
        expected, expected_step = np.linspace(start, stop, count, endpoint, True, dtype)
        assert_close(x, expected)
        np.testing.assert_allclose(step.tolist(), expected_step, 1e-6)
    assert_equal(tc.linspace(0.1, 0.7, 5000, device=device), np.linspace(0.1, 0.7, 5000))
    assert_close(tc.linspace(np.float32(1), 3, device=device), np.linspace(np.float32(1), 3))
    assert_close(tc.linspace(0, 1j, 4, device=device), np.linspace(0, 1j, 4))


@pytest.mark.parametrize(
    "data",
    [True, 3, 2**63, 0.5, 1j, [], [[]], [[], []], [True, False], [True, 2], [1, 2.5], [1, 1j],
     ((1, 2), [3, 4]), [2**63], [2**63, -1], range(3), [range(2), range(2)], np.int8(3),
     [np.float32(1), np.float32(2)], [np.float32(1), 2], [np.ones(2, "i2"), np.ones(2, "f2")]],
    ids=repr,
)  # fmt: skip
def test_python_data(data, device):
    x = tc.asarray(data, device=device)
    assert_equal(x, np.asarray(data))
    assert type(x) is tc.Tensor
    assert x.tolist() == np.asarray(data).tolist()
    assert_equal(tc.array(data, tc.complex64, device=device), np.array(data, np.complex64))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_lists_of_tensors_and_scalars(dtype):
    x = tc.ones((2, 3), dtype)
    assert_equal(tc.asarray(list(x)), x.numpy())
    assert_equal(tc.asarray([list(row) for row in x]), x.numpy())
    assert_equal(tc.asarray([x[0, 0, ...], x[0, 0, ...]]), x.numpy()[:, 0])


def test_mixed_lists_convert_each_element_exactly():
    assert tc.asarray([np.int64(1), 2**63 + 1], tc.uint64).tolist() == [1, 2**63 + 1]
    assert tc.asarray([np.float32(1), 2**70], tc.float64).tolist() == [1, 2**70]
    assert tc.asarray([np.int64(200), np.int64(-300), tc.ones(2, int).sum()], "i1").tolist() == [
        -56,
        -44,
        2,
    ]


def test_data_that_no_tensor_holds():
    for data in ["text", None, [1, None], {1: 2}, {1}, object(), np.array(["a"]), [2**70]]:
        with pytest.raises(TypeError, match="asarray"):
            tc.asarray(data)
    with pytest.raises(TypeError, match="masked"):
        tc.sum(np.ma.array([1, 2], mask=[0, 1]))
    endless = []
    endless.append(endless)
    for data in [[[1, 2], [3]], [1, [2]], endless, np.ones((1,) * 33)]:
        with pytest.raises(ValueError, match="asarray"):
            tc.asarray(data)
    for data in (300, [300], [np.array(1), 300], range(299, 301)):
        with pytest.raises(OverflowError):
            tc.asarray(data, tc.uint8)


def test_when_copies_are_made():
    x = tc.ones((2, 3))
    assert tc.asarray(x) is tc.asarray(x, x.dtype, "cpu", False) is tc.ascontiguousarray(x) is x
    assert x.astype(x.dtype, copy=False) is x.to_device("cpu") is x
    for source in (x, x.numpy(), x.data):
        assert tc.asarray(source).data_ptr == x.data_ptr
        for copy in (tc.array(source), tc.asarray(source, copy=True), tc.astype(source, x.dtype)):
            assert copy.data_ptr != x.data_ptr
            assert copy.flags.owndata
    for data, dtype in [(x, tc.float32), ([1], None), (1, None)]:
        with pytest.raises(ValueError, match="copy"):
            tc.asarray(data, dtype, copy=False)
    assert tc.asfortranarray(x).flags.f_contiguous
    assert tc.array(x, ndmin=4).shape == (1, 1, 2, 3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_order_of_copies(layout):
    x = to_tensor(np.arange(24).reshape(2, 3, 4), layout)
    for order in "CFAK":
        assert x.copy(order).strides == x.numpy().copy(order).strides
        assert x.astype("f4", order).strides == x.numpy().astype("f4", order).strides
    assert x.clone().strides == x.numpy().copy("K").strides


def test_from_layout(device):
    data = tc.arange(20, device=device)[4:16]
    x = tc.from_layout(data, tc.Layout((2, 3), (-4, 1), offset=5))
    assert x.tolist() == [[9, 10, 11], [5, 6, 7]]
    x[0, 0] = -1
    assert data[5].item() == -1
    assert type(tc.from_layout(data, tc.Layout((3, 3), (1, 1)))) is tc.ReadOnlyTensor
    assert tc.from_layout(b"abcd", tc.Layout((2, 2), order="F")).tolist() == [[97, 99], [98, 100]]
    for layout in (tc.Layout(13), tc.Layout(2, (-1,)), tc.Layout((), offset=12)):
        with pytest.raises(ValueError, match="outside"):
            tc.from_layout(data, layout)
    with pytest.raises(ValueError, match="contiguous"):
        tc.from_layout(data[::2], tc.Layout(2))


def test_sizes_that_overflow():
    for shape in [(2**62, 4), 2**61, 2**64, (0, 2**62, 4), -1]:
        with pytest.raises(ValueError):
            tc.empty(shape)
    for shape in [(2**32, 2**32), (2**32, 2**32, 0)]:
        with pytest.raises(ValueError):
            tc.empty(0).reshape(shape)
    with pytest.raises(ValueError):
        tc.broadcast_to(1.0, 2**61)
    with pytest.raises(MemoryError):
        tc.empty(2**58)
