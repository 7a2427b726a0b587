"""out=, where=, dtype= and casting=, and outputs that overlap their inputs."""

import itertools

import numpy as np
import pytest

import tensorcore as tc
from reference import in_random_layout, trials
from support import NUMPY_DTYPES, assert_close, assert_equal, pick, random_array, to_tensor

pytestmark = pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")


def assert_same_outcome(ours, theirs):
    try:
        with np.errstate(all="ignore"):
            expected = theirs()
    except TypeError:
        with pytest.raises(TypeError):
            ours()
    else:
        assert_close(ours(), expected)


@pytest.mark.parametrize("name", ["add", "divide", "sqrt", "abs", "less", "isnan", "logical_or"])
def test_dtype_chooses_the_loop(name):
    ours, theirs = getattr(tc, name), getattr(np, name)
    for source, dtype in itertools.product(NUMPY_DTYPES, NUMPY_DTYPES):
        operands = [np.array([1, 4, 100]).astype(source)] * theirs.nin
        assert_same_outcome(
            lambda: ours(*operands, dtype=dtype),  # noqa: B023
            lambda: theirs(*operands, dtype=dtype),  # noqa: B023
        )


@pytest.mark.parametrize("casting", ["no", "equiv", "safe", "same_kind", "unsafe"])
def test_casting_into_out(casting):
    for source, target in itertools.product(NUMPY_DTYPES, NUMPY_DTYPES):
        x = np.array([1, 0, 3]).astype(source)
        assert_same_outcome(
            lambda: tc.multiply(x, x, out=tc.zeros(3, target), casting=casting),  # noqa: B023
            lambda: np.multiply(x, x, out=np.zeros(3, target), casting=casting),  # noqa: B023
        )


def test_in_place_operators_do_not_change_kind(device):
    x = tc.ones(3, tc.int32, device=device)
    with pytest.raises(TypeError, match="float64 to int32"):
        x += 0.5
    assert x.tolist() == [1, 1, 1]


def test_where_keeps_the_other_elements(device, rng):
    for _ in trials(device, 40):
        dtype = pick(rng, NUMPY_DTYPES)
        a, b = (random_array(rng, (4, 37), dtype) for _ in range(2))
        expected = random_array(rng, (4, 37), pick(rng, [dtype, np.complex128]))
        mask = random_array(rng, pick(rng, [(4, 37), (37,), (4, 1), ()]), bool)
        x, y, out, chosen = (in_random_layout(rng, v, device) for v in (a, b, expected, mask))
        assert tc.add(x, y, out=out, where=chosen) is out
        assert_equal(out, np.add(a, b, out=expected, where=mask))


@pytest.mark.parametrize("shape", [(9, 9), (300, 300)], ids=str)
def test_where_in_place_and_with_overlap(shape, rng):
    values, mask = random_array(rng, shape, "float32"), random_array(rng, shape, bool)
    x = in_random_layout(rng, values)
    for other in (lambda a: a, lambda a: a.T, lambda a: a[0], lambda a: 2):
        tc.multiply(x, other(x), out=x, where=mask)
        values = np.where(mask, values * other(values), values)
        assert_equal(x, values)
    flags = tc.array(mask)
    tc.logical_not(flags, out=flags, where=flags.T)
    assert_equal(flags, mask ^ mask.T)
    with pytest.raises(ValueError, match="broadcast"):
        tc.negative(x, out=x, where=mask[:, :2])


def test_where_hides_only_the_errors_that_it_masks():
    x = tc.asarray([4, 0, 2])
    assert tc.floor_divide(8, x, out=tc.full(3, -1), where=x != 0).tolist() == [2, -1, 4]
    assert tc.pow(2, x - 1, out=tc.full(3, -1), where=x > 0).tolist() == [8, -1, 2]
    with np.errstate(all="raise"):
        assert tc.divide(8, x, out=tc.zeros(3), where=x != 0).tolist() == [2, 0, 4]
        with pytest.raises(FloatingPointError):
            tc.divide(8, x, out=tc.zeros(3), where=x < 4)
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        tc.floor_divide(8, x, out=tc.full(3, -1), where=x < 4)
    with pytest.raises(ValueError, match="negative"):
        tc.pow(2, x - 1, out=tc.full(3, -1), where=x < 4)


def test_where_as_python_data(device):
    x = tc.ones(2, device=device)
    for mask, expected in [([1, 0], [2, 0]), (False, [0, 0]), (np.True_, [2, 2])]:
        assert tc.add(x, 1, out=tc.zeros_like(x), where=mask).tolist() == expected


def test_where_must_be_boolean():
    with pytest.raises(TypeError, match="bool"):
        tc.add(tc.ones(2), 1, out=tc.ones(2), where=tc.ones(2))


def awkward_arrays():
    yield np.zeros(4, ">f8")
    yield np.zeros(4, [("tag", "u1"), ("value", "f8")])["value"]
    yield np.zeros(33, np.uint8)[1:].view(np.float64)


@pytest.mark.parametrize("out", list(awkward_arrays()), ids=["swapped", "packed", "misaligned"])
def test_destinations_that_we_cannot_view_are_written_back(out):
    x = tc.arange(4.0)
    assert tc.add(x, 1, out=out) is out
    assert out.tolist() == [1, 2, 3, 4]
    out += x
    assert out.tolist() == [1, 3, 5, 7]
    tc.negative(x, out=out, where=x > 1)
    assert out.tolist() == [1, 3, -2, -3]
    assert tc.sum(tc.ones((3, 4)), 0, out=out) is out
    assert out.tolist() == [3] * 4


def test_out_may_be_an_array_a_buffer_or_a_tuple():
    array, memory = np.zeros(2), bytearray(2)
    assert tc.add([1, 2], 1, array) is array
    assert tc.add(array, 1, out=(array,)) is array
    tc.add(tc.ones(2, tc.uint8), 6, out=memory)
    assert (array.tolist(), memory) == ([3, 4], b"\7\7")
    with pytest.raises(TypeError, match="out"):
        tc.add(array, 1, out=[0, 0])


def random_window(rng, shape, size):
    key = []
    for length in shape:
        step = pick(rng, [1, 1, 2])
        start = rng.integers(min(3, size - (length - 1) * step))
        key.append(slice(start, start + (length - 1) * step + 1, step))
    flips = tuple(slice(None, None, pick(rng, [1, 1, -1])) for _ in shape)
    transposed = rng.random() < 0.3
    return lambda x: (x.T if transposed else x)[tuple(key)][flips]


@pytest.mark.parametrize("size", [12, 150])
def test_overlap_gives_what_copies_would(size, device, rng):
    for _ in trials(device, 60 if size < 100 else 10):
        values = random_array(rng, (size, size), pick(rng, ["int8", "int32", "float64"]))
        x = to_tensor(values, device=device)
        shape = rng.integers(1, size // 2, 2)
        out, left = (random_window(rng, shape, size) for _ in range(2))
        right = random_window(rng, pick(rng, [shape, (1, shape[1]), (1, 1)]), size)
        tc.subtract(left(x), right(x), out=out(x))
        out(values)[...] = left(values) - right(values)
        assert_equal(x, values)
        out(x)[...] = left(x)
        out(values)[...] = left(values).copy()
        assert_equal(x, values)


def test_classic_overlaps(device):
    a = tc.arange(1, 9, device=device)
    a[2::2] += a[:-2:2]
    assert a.tolist() == [1, 2, 4, 4, 8, 6, 12, 8]
    values = np.arange(1.0, 26).reshape(5, 5)
    a = to_tensor(values, device=device)
    a -= a.T
    assert_equal(a, values - values.T)
    a = to_tensor(values, device=device)
    a /= a[:1]
    assert_equal(a, values / values[:1])
    a = to_tensor(values, device=device)
    assert_equal(tc.sum(a, 1, out=a[0]), values.sum(1))


def test_overlap_between_separate_imports_and_dtypes():
    values = np.arange(5000)
    tc.add(values[:-1], 0, out=tc.asarray(values[1:]))
    assert values.tolist() == [0, *range(4999)]
    narrow = tc.asarray(values).view(tc.int16)[:5000]
    expected = narrow.numpy().astype(np.int64)
    tc.asarray(values)[...] = narrow
    np.testing.assert_array_equal(values, expected)


def test_writing_through_a_broadcast(device):
    x = tc.ones(3, device=device)
    with pytest.raises(tc.ReadOnlyError):
        tc.broadcast_to(x, (4, 3))[...] += 1
    assert x.tolist() == [1, 1, 1]
