"""The products other than matmul, and NumPy's names for all of them."""

import itertools

import numpy as np
import pytest

import tensorcore as tc
from support import LAYOUTS, assert_equal, pick, to_tensor

SHAPES = [(), (3,), (2, 3), (3, 3), (3, 2), (2, 3, 3), (4, 1, 3), (0, 3)]
DTYPES = ["bool", "int16", "float32", "complex128"]


def operand(rng, shape, dtype):
    values = rng.integers(-3, 4, shape) + 1j * rng.integers(-3, 4, shape)
    return np.asarray(values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def compare(rng, name, left, right, device="cpu", **options):
    """Our function and NumPy's on tensors give what NumPy gives on arrays, or fail as it does."""
    first, second = (to_tensor(each, pick(rng, LAYOUTS), device) for each in (left, right))
    try:
        expected = getattr(np, name)(left, right, **options)
    except ValueError:
        with pytest.raises(ValueError, match=name):
            getattr(tc, name)(first, second, **options)
        return
    for module in (tc, np):
        result = getattr(module, name)(first, second, **options)
        assert_equal(result, expected)
        assert isinstance(result, tc.Scalar) == isinstance(expected, np.generic)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "name", ["dot", "inner", "matmul", "matvec", "outer", "vdot", "vecdot", "vecmat"]
)
def test_as_numpy(name, dtype, device, rng):
    pairs = list(itertools.product(SHAPES, repeat=2))
    for shapes in pairs if device == "cpu" else pairs[::9]:
        compare(rng, name, *(operand(rng, shape, dtype) for shape in shapes), device)


@pytest.mark.parametrize("name", ["vdot", "vecdot", "vecmat"])
@pytest.mark.parametrize("dtypes", list(itertools.permutations(["f4", "c8", "c16"], 2)), ids=str)
def test_conjugates_before_promoting(name, dtypes, rng):
    compare(rng, name, *(operand(rng, (40, 40), dtype) for dtype in dtypes))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("axis", [0, 1, -1, -2])
@pytest.mark.parametrize("shape", [(3, 4), (3, 2000), (300, 200), (2, 40_000), (5, 6, 7)])
def test_vecdot_along_an_axis(dtype, axis, shape, rng):
    left = operand(rng, shape, dtype)
    compare(rng, "vecdot", left, operand(rng, shape, dtype), axis=axis)
    compare(rng, "vecdot", left, operand(rng, shape[axis], dtype), axis=axis if axis == 0 else -1)


@pytest.mark.parametrize(
    "axes", [0, 1, 2, (0, 2), ([1, 2], [0, 1]), ([-1, 0], [1, 2]), ((0, 1, 2), (2, 0, 1)), ((), ())]
)
def test_tensordot(axes, device, rng):
    compare(
        rng,
        "tensordot",
        operand(rng, (2, 3, 3), "f8"),
        operand(rng, (3, 3, 2), "i4"),
        device,
        axes=axes,
    )


@pytest.mark.parametrize(
    "axes", [-1, 3, 2**70, ([0], [0, 1]), ([0, 0], [0, 1]), (0, 5), (0, 1), (0,)]
)
def test_tensordot_refuses(axes):
    with pytest.raises(ValueError, match="tensordot"):
        tc.tensordot(tc.ones((2, 3)), tc.ones((2, 3)), axes=axes)


def test_too_many_axes():
    x = tc.ones((1,) * 20)
    with pytest.raises(ValueError, match=r"inner.*38 axes"):
        tc.inner(x, x)


def test_python_numbers_are_not_weak(device):
    x = to_tensor(np.ones(2, np.float32), device=device)
    assert_equal(tc.dot(x, 2.0), np.dot(np.ones(2, np.float32), 2.0))
    assert_equal(x.dot([1, 2]), np.float64(3))


@pytest.mark.parametrize("name", ["dot", "outer", "matvec", "vecdot", "vecmat"])
@pytest.mark.parametrize("shapes", [((3, 3), (3, 3)), ((3, 3), (2, 3, 3))])
def test_out(name, shapes, rng):
    left, right = (operand(rng, shape, "f8") for shape in shapes)
    if name != "dot" and right.ndim == 3:
        right = right[:, :1] if name in ("matvec", "vecdot") else right[:, None]
    expected = getattr(np, name)(left, right)
    out = tc.zeros(expected.shape)
    assert getattr(np, name)(tc.asarray(left), right, out=out) is out
    assert_equal(out, expected)
    with pytest.raises(ValueError, match=name):
        getattr(tc, name)(left, right, out=tc.zeros(7))


@pytest.mark.parametrize("name", ["matmul", "tensordot", "vecdot"])
def test_linalg_names(name, rng):
    x = operand(rng, (3, 3), "f8")
    for module in (tc.linalg, np.linalg):
        assert_equal(getattr(module, name)(tc.asarray(x), x), getattr(np.linalg, name)(x, x))


def test_options_that_only_numpy_has(rng):
    x = operand(rng, (3, 3), "f8")
    assert_equal(np.vecdot(tc.asarray(x), x, keepdims=True), np.vecdot(x, x, keepdims=True))
