"""Views and basic indexing: NumPy's values, and a view wherever NumPy gives one."""

import itertools

import numpy as np
import pytest

import tensorcore as tc
from reference import (
    SMALL_SHAPES,
    broadcastable_shape,
    in_random_layout,
    random_basic_index,
    random_shape_of_size,
    trials,
)
from support import DTYPES, LAYOUTS, NUMPY_DTYPES, assert_equal, pick, random_array, to_tensor


def random_view(rng, x):
    """A function of a library and an array, with arguments that suit x."""
    axes = rng.permutation(x.ndim).tolist()
    some = tuple(axis - x.ndim * (axis % 2) for axis in axes[: rng.integers(x.ndim + 1)])
    key, shape = random_basic_index(rng, x.shape), random_shape_of_size(rng, x.size)
    order, offset = pick(rng, "CFA"), int(rng.integers(-3, 4))
    choices = [
        lambda xp, a: a[key],
        lambda xp, a: a.T,
        lambda xp, a: a.transpose(axes),
        lambda xp, a: xp.permute_dims(a, axes),
        lambda xp, a: xp.moveaxis(a, some, sorted(axes[: len(some)])),
        lambda xp, a: xp.flip(a, some),
        lambda xp, a: xp.flip(a),
        lambda xp, a: a.squeeze(),
        lambda xp, a: xp.expand_dims(a, (0, -1)),
        lambda xp, a: xp.broadcast_to(a, (2, *a.shape)),
        lambda xp, a: a.reshape(*shape),
        lambda xp, a: xp.reshape(a, shape, order),
        lambda xp, a: a.ravel(order),
        lambda xp, a: a.ravel("C" if 0 in a.strides else "K"),  # a broadcast has no memory order
        lambda xp, a: a.flatten(order),
        lambda xp, a: a.real,
    ]
    if x.ndim > 1:
        choices += [
            lambda xp, a: a.mT,
            lambda xp, a: a.swapaxes(*axes[:2]),
            lambda xp, a: a.diagonal(offset, *axes[:2]),
        ]
    return pick(rng, choices)


def test_chains_of_views(rng):
    for _ in range(1500):
        x = in_random_layout(rng, random_array(rng, pick(rng, SMALL_SHAPES), pick(rng, DTYPES)))
        while x.ndim and rng.random() < 0.75:
            array, view = x.numpy(), random_view(rng, x)
            result, expected = view(tc, x), view(np, array)
            assert_equal(result, expected)
            assert isinstance(result, tc.Scalar) == isinstance(expected, np.generic)
            if isinstance(expected, np.ndarray) and expected.size:
                shares = np.may_share_memory(array, expected)
                assert (result.storage is x.storage) == shares
                assert result.flags.writeable == expected.flags.writeable
                assert (type(result) is tc.Tensor) == expected.flags.writeable
                assert result.flags.c_contiguous == expected.flags.c_contiguous
                assert not shares or result.data_ptr == expected.ctypes.data
            x = result


def test_reading_and_assigning(device, rng):
    for _ in trials(device, 500):
        values = random_array(rng, pick(rng, SMALL_SHAPES), pick(rng, DTYPES))
        x, key = in_random_layout(rng, values, device), random_basic_index(rng, values.shape)
        assert_equal(x[key], values[key])
        shape = broadcastable_shape(rng, np.shape(values[key]))
        source = random_array(rng, shape, pick(rng, [values.dtype, bool]))
        forms = [in_random_layout(rng, source, device)] + [source.tolist()] * (source.size > 0)
        x[key] = pick(rng, forms)
        values[key] = source
        assert_equal(x, values)


def test_assignment_converts_and_checks():
    x = tc.zeros((2, 3), tc.uint8)
    x[0] = [[[1.9, -4.0, 1e9]]]
    x[1, 0], x[1, 1], x[1, 2] = 2.9, np.float32(7), tc.asarray(300).sum()
    assert x.tolist() == [[1, 0, 255], [2, 7, 44]]
    cases = [(300, OverflowError), (1j, TypeError), (None, TypeError), ([1, 2], ValueError)]
    for key, (value, error) in itertools.product([0, (0, 0), ...], cases):
        with pytest.raises(error):
            x[key] = value
    with pytest.raises(OverflowError):
        x[0] = [5, 5, 300]
    assert x.tolist() == [[1, 0, 255], [2, 7, 44]]
    x[:, 1].fill(9)
    assert x.tolist() == [[1, 9, 255], [2, 9, 44]]


@pytest.mark.parametrize(
    "key", [2, -3, (0, 3), (0, 0, 0), 2**63, -(2**70), 1.0, "a", (..., ...), (None,) * 31], ids=repr
)
def test_bad_indices(key):
    x = tc.ones((2, 3))
    with pytest.raises(IndexError):
        x[key]
    with pytest.raises(IndexError):
        x[key] = 0


def test_slices_with_huge_or_bad_parts():
    x = tc.arange(6)[::-2]
    assert x[-(2**70) : 2**70 : 2**70].tolist() == [5]
    assert x[:: -(2**63)].tolist() == [1]
    with pytest.raises(ValueError, match="zero"):
        x[::0]
    with pytest.raises(TypeError):
        x[0.5:]


@pytest.mark.parametrize("layout", ["c", "f", "offset", "reversed"])
def test_viewing_as_another_dtype(layout, rng):
    for source, target in itertools.product(NUMPY_DTYPES[1:], repeat=2):
        x = to_tensor(random_array(rng, (3, 16), source), layout)
        try:
            expected = x.numpy().view(target)
        except ValueError:
            expected = None
        if expected is None or not expected.flags.aligned:
            with pytest.raises(ValueError, match="view"):
                x.view(target)
        else:
            view = x.view(target)
            assert (view.data_ptr, view.strides) == (x.data_ptr, expected.strides)
            assert view.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: x.reshape(5),
        lambda xp, x: x.reshape(-1, -1),
        lambda xp, x: x[:0].reshape(0, -1),
        lambda xp, x: xp.reshape(x.T, 6, copy=False),
        lambda xp, x: x.transpose(0, 0),
        lambda xp, x: x.transpose(0),
        lambda xp, x: x.swapaxes(0, 2),
        lambda xp, x: x.squeeze(0),
        lambda xp, x: x[0].mT,
        lambda xp, x: x.diagonal(0, 1, 1),
        lambda xp, x: xp.flip(x, 2),
        lambda xp, x: xp.expand_dims(x, 3),
        lambda xp, x: xp.moveaxis(x, (0, 1), 0),
        lambda xp, x: xp.broadcast_to(x, (3,)),
        lambda xp, x: x.ravel("X"),
        lambda xp, x: x.item(),
        lambda xp, x: x.item(6),
        lambda xp, x: bool(x),
        lambda xp, x: bool(x[:0]),
        lambda xp, x: float(x),
        lambda xp, x: hash(x),
        lambda xp, x: len(x[0, 0, ...]),
        lambda xp, x: iter(x[0, 0, ...]),
        lambda xp, x: x.__delitem__(0),
    ],
)
def test_errors_have_numpys_class(call):
    with pytest.raises((ValueError, TypeError, IndexError)) as theirs:
        call(np, np.ones((2, 3)))
    with pytest.raises(theirs.type):
        call(tc, tc.ones((2, 3)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reading_elements_out(layout, device):
    values = np.arange(6, dtype=np.int16).reshape(2, 3)
    x = to_tensor(values, layout, device)
    assert x.tolist() == [row.tolist() for row in x] == values.tolist()
    assert [row.tolist() for row in reversed(x)] == values[::-1].tolist()
    assert (x.item(4), x.item(-1), x.item(1, 0), x[:1, :1].item()) == (4, 5, 3, 0)
    assert (len(x), 5 in x, 6 in x) == (2, True, False)
    assert (x.tobytes(), x.tobytes("F")) == (values.tobytes(), values.tobytes("F"))


def test_descriptions(device):
    x = tc.zeros((4, 6), tc.float32, device=device)
    view = x[1:, ::2]
    assert (view.strides, view.layout) == ((24, 8), tc.Layout((3, 3), (6, 2), offset=6))
    assert (view.storage is x.storage, x.storage.nbytes, view.data_ptr - x.data_ptr) == (1, 96, 24)
    assert (x.is_subtensor, x.T.is_subtensor, view.is_subtensor) == (False, False, True)
    assert (x.flags.owndata, view.flags.owndata, x.flags["C_CONTIGUOUS"]) == (True, False, True)
    for name in ("shape", "dtype", "strides", "layout", "storage"):
        with pytest.raises(AttributeError):
            setattr(x, name, getattr(x, name))
