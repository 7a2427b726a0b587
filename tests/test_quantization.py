import copy
import itertools
import pickle

import numpy as np
import pytest

import tensorcore as tc
from support import (
    FLOATS,
    LAYOUTS,
    assert_close,
    assert_equal,
    pick,
    random_array,
    to_numpy,
    to_tensor,
)

CODES = [tc.int8, tc.uint8, tc.int16, tc.int32]


def along(parameter, axis, ndim):
    parameter = to_numpy(parameter) if isinstance(parameter, tc.Tensor) else np.asarray(parameter)
    return parameter if axis is None else parameter.reshape(-1, *[1] * (ndim - 1 - axis))


def centred(q):
    return to_numpy(q.values).astype(np.int64) - along(q.zero_point, q.axis, q.ndim)


def meaning(q):
    return centred(q) * along(q.scale, q.axis, q.ndim).astype(np.float64)


def random_quantized(rng, shape, dtype=tc.int8, axis=None, device="cpu", layout="c"):
    channels = () if axis is None else shape[axis]
    values = to_tensor(random_array(rng, shape, dtype), layout, device)
    scale, zero_point = rng.uniform(0.1, 2, channels), random_array(rng, channels, dtype)
    return tc.QuantizedTensor(values, scale, zero_point, axis)


def test_ties_go_to_even(device):
    x = tc.asarray([0.25, 0.75, 1.25, -0.25, -0.75], tc.float32, device)
    assert tc.quantize(x, scale=0.5, zero_point=3).values.tolist() == [3, 5, 5, 3, 1]


@pytest.mark.parametrize("source", FLOATS)
@pytest.mark.parametrize("dtype", CODES)
@pytest.mark.parametrize("axis", [None, 0, 2])
def test_quantize_divides_rounds_adds_and_saturates(rng, device, source, dtype, axis):
    x, info = random_array(rng, (3, 4, 37), source), np.iinfo(dtype)
    channels = () if axis is None else x.shape[axis]
    scale = (rng.uniform(2, 9, channels) / info.max).astype(np.float32)
    zero_point = random_array(rng, channels, dtype)
    given = to_tensor(x, pick(rng, LAYOUTS), device)
    q = tc.quantize(given, dtype, scale=scale, zero_point=zero_point, axis=axis)
    wide = x.astype(np.float64 if source == np.float64 else np.float32)
    codes = np.rint(wide / along(scale, axis, 3)).astype(np.int64) + along(zero_point, axis, 3)
    assert_equal(q.values, codes.clip(info.min, info.max).astype(dtype))


@pytest.mark.parametrize("dtype", CODES)
def test_special_values(device, dtype):
    x = tc.asarray([np.inf, -np.inf, 3e38, -3e38, np.nan] * 30, tc.float32, device)
    info = np.iinfo(dtype)
    codes = tc.quantize(x, dtype, scale=1e-3, zero_point=7).values.tolist()
    assert codes == [info.max, info.min, info.max, info.min, 0] * 30


@pytest.mark.parametrize("dtype", CODES[:3])
def test_the_packed_casts_agree_with_the_formula(rng, dtype):
    bits = rng.integers(0, 2**32, 10_000, np.uint32)
    x = np.concatenate([bits.view(np.float32), np.arange(-70_000, 70_000, 0.75, np.float32)])
    info = np.iinfo(dtype)
    with np.errstate(invalid="ignore"):
        expected = np.where(np.isnan(x), 0, x).clip(info.min, info.max).astype(dtype)
    assert_equal(tc.asarray(x).astype(dtype), expected)


@pytest.mark.parametrize("result", FLOATS)
@pytest.mark.parametrize("dtype", CODES)
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_dequantize(rng, device, result, dtype, axis):
    q = random_quantized(rng, (5, 37), dtype, axis, device, pick(rng, LAYOUTS))
    with np.errstate(over="ignore"):
        expected = meaning(q) if result == np.float64 else meaning(q).astype(np.float32)
        assert_close(q.dequantize(result), expected.astype(result), ulps=dtype == tc.int32)


def test_large_int32_codes_keep_their_last_digit(device):
    q = tc.quantize(
        tc.asarray([1, -2], tc.float32, device), tc.int32, scale=1, zero_point=2**30 + 1
    )
    assert q.values.tolist() == [2**30 + 2, 2**30 - 1]
    assert q.dequantize().tolist() == [1, -2]


@pytest.mark.parametrize("dtype", CODES)
@pytest.mark.parametrize("axis", [None, 1])
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1, 50), (1, -50), (1e-20, 0), (2e37, 0)])
def test_calibration_covers_the_range_and_zero(rng, device, dtype, axis, symmetric, factor, shift):
    x = ((random_array(rng, (30, 4), np.float32) + shift) * factor).astype(np.float32)
    q = tc.quantize(to_tensor(x, "c", device), dtype, axis=axis, symmetric=symmetric)
    info, others = np.iinfo(dtype), None if axis is None else 0
    low, high = x.min(others, initial=0).astype(float), x.max(others, initial=0).astype(float)
    step = (high - low) / (info.max - info.min)
    if symmetric:
        middle = 128 if dtype == tc.uint8 else 0
        step = np.maximum(high, -low) / (info.max - middle)
        assert (q.zero_point == middle).all()
    assert_equal(q.scale, step.astype(np.float32))
    assert (abs(meaning(q) - x) <= step * 0.5 + 4e-7 * (high - low)).all()


@pytest.mark.parametrize("symmetric", [False, True])
def test_calibration_on_zeros_and_on_nothing(device, symmetric):
    x = tc.asarray([[0, 0], [-1, 3], [0, 1e-44]], tc.float32, device)
    q = tc.quantize(x, axis=0, symmetric=symmetric)
    assert (tc.isfinite(q.scale) & (q.scale > 0)).all()
    assert q.dequantize()[0].tolist() == [0, 0]
    for shape, axis in itertools.product([(0, 3), (3, 0)], [None, 0]):
        q = tc.quantize(tc.zeros(shape, device=device), axis=axis, symmetric=symmetric)
        assert q.dequantize().shape == shape


@pytest.mark.parametrize("dtype", CODES)
@pytest.mark.parametrize("symmetric", [False, True])
def test_the_largest_floats_come_back_finite(dtype, symmetric):
    x = np.float32([[-1, 1], [-1, 0], [0, 1], [-1, 0.3]]) * np.finfo(np.float32).max
    back = to_numpy(tc.quantize(x, dtype, axis=0, symmetric=symmetric).dequantize())
    np.testing.assert_allclose(back, x, atol=0.01 * x.max())


def test_numbers_lists_and_integers_are_quantized():
    assert tc.quantize(3.0, scale=0.5).dequantize() == 3
    assert tc.quantize([0, 510], tc.uint8).values.tolist() == [0, 255]
    assert tc.quantize([1.0], tc.uint8, scale=1, symmetric=True).values.tolist() == [129]


@pytest.mark.parametrize("axis", [None, -1])
def test_parameters_are_constant_copies(device, axis):
    values = tc.ones((2, 3), tc.int8, device=device)
    scale = np.full(() if axis is None else 3, 0.5, np.float32)
    q = tc.QuantizedTensor(values, scale, axis=axis)
    scale[...] = 0
    assert not isinstance(q, tc.Tensor) and q.values is values
    assert (q.shape, q.dtype, q.device) == ((2, 3), tc.int8, values.device)
    assert q.axis == (axis and 1)
    assert_equal(q.scale, np.full(scale.shape, 0.5, np.float32))
    assert_equal(q.zero_point, np.zeros(scale.shape, np.int32))
    for parameter in q.scale, q.zero_point:
        assert parameter.is_constant and parameter.device == q.device
        with pytest.raises(tc.ReadOnlyError):
            parameter[...] = 1
    with pytest.raises(AttributeError):
        q.scale = 1


def random_key(rng, shape):
    """Any valid kind of index, and some invalid ones."""
    key = []
    for length in shape[: rng.integers(len(shape) + 1)]:
        positions = rng.integers(-length, length, pick(rng, [(2,), (1,), (2, 1), (1, 2), ()]))
        mask = rng.permutation(length) < 2
        step = slice(pick(rng, [None, 1]), pick(rng, [None, 2]), pick(rng, [1, -1, 2]))
        key.append(
            pick(rng, [step, step, int(positions.flat[0]), positions, positions.tolist(), mask])
        )
    for extra in None, Ellipsis, True:
        if rng.random() < 0.25:
            key.insert(rng.integers(len(key) + 1), extra)
    return tuple(key)


def test_indexing_commutes_with_dequantizing(rng):
    n_checked = 0
    for _ in range(3000):
        q = random_quantized(rng, (3, 3, 3, 3), axis=pick(rng, [None, 0, 1, 2, 3]))
        key = random_key(rng, q.shape)
        try:
            expected = to_numpy(q.dequantize())[key]
        except IndexError:
            continue
        assert_equal(q[key].dequantize(), expected)
        n_checked += 1
    assert n_checked > 2500


@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_views_commute_with_dequantizing(rng, device, axis):
    q = random_quantized(rng, (4, 3, 2), axis=axis, device=device)
    views = ["x.T", "x.transpose(1, -1, 0)", "x.transpose([2, 0, 1])", "x.transpose(None)"]
    views += ["x[::-1, ::-1, ::-1]", "x[1:3, :1]", "x[-1]", "x[1, 2, 0]", "x[:0]", "x[[3, 0, 3]]"]
    views += ["x.reshape(1, 4, 3, 1, -1)", "list(x)[2]"]
    for view in views:
        part = eval(view, {"x": q})
        assert_equal(part.dequantize(), eval(view, {"x": to_numpy(q.dequantize())}))
        assert part.scale.is_constant and part.scale.ndim == (part.axis is not None)
    assert q.T.values.storage is q[1:].values.storage is q.values.storage


def test_reshaping_keeps_the_channel_axis_whole(rng):
    q = random_quantized(rng, (2, 3, 6, 4), axis=2)
    for shape, axis in ((6, 6, 4), 1), ((3, 2, 6, 2, 2), 2):
        assert q.reshape(shape).axis == axis
        assert_equal(q.reshape(shape).dequantize(), q.dequantize().reshape(shape))
    assert_equal(q[:, :, :1].reshape(-1).dequantize(), q.dequantize()[:, :, :1].reshape(-1))
    for shape in (-1,), (6, 24), (6, 2, 3, 4), (4, 6, 6):
        with pytest.raises(ValueError, match="would mix the channels"):
            q.reshape(shape)
    for key in (0, 0, [[0, 1], [2, 3]]), q.values > 0:
        with pytest.raises(ValueError, match="would mix the channels"):
            q[key]


@pytest.mark.parametrize(("left", "right"), list(itertools.product(CODES[:3], CODES[:3])))
@pytest.mark.parametrize(
    ("a_shape", "a_axis", "b_shape", "b_axis"),
    [
        ((5, 70), None, (70, 9), None),
        ((5, 70), 0, (70, 9), 1),
        ((2, 1, 5, 7), 0, (3, 7, 4), 0),
        ((7,), None, (2, 7, 4), 2),
        ((2, 5, 7), 1, (7,), None),
        ((7,), None, (7,), None),
        ((3, 0), 0, (0, 2), 1),
    ],
)
def test_products_are_exact_before_scaling(
    rng, device, left, right, a_shape, a_axis, b_shape, b_axis
):
    a = random_quantized(rng, a_shape, left, a_axis, device, pick(rng, LAYOUTS))
    b = random_quantized(rng, b_shape, right, b_axis, device, pick(rng, LAYOUTS))
    assert_close(a @ b, (meaning(a) @ meaning(b)).astype(np.float32), ulps=1)


@pytest.mark.parametrize(
    ("dtype", "a_axis", "b_axis"), [(tc.int32, None, 1), (tc.int8, 1, None), (tc.uint8, 0, 0)]
)
def test_products_that_dequantize_first(rng, device, dtype, a_axis, b_axis):
    a = random_quantized(rng, (5, 7), dtype, a_axis, device)
    b = random_quantized(rng, (7, 3), dtype, b_axis, device)
    expected = meaning(a) @ meaning(b)
    assert_close(a @ b, expected.astype(np.float32), atol=1e-6 * abs(expected).max())


def test_eight_bit_products_do_not_saturate(device):
    a = tc.QuantizedTensor(tc.full(4, 255, tc.uint8, device=device), 1)
    assert a @ tc.QuantizedTensor(tc.full(4, 127, tc.int8, device=device), 1) == 129540


@pytest.mark.large
@pytest.mark.parametrize("dtype", CODES[:3])
@pytest.mark.parametrize("length", [2**15, 2**15 + 1, 2**21 + 3])
def test_long_products_do_not_overflow(device, dtype, length):
    info = np.iinfo(dtype)
    a = tc.QuantizedTensor(tc.full((1, length), info.max, dtype, device=device), 1, info.min)
    b = tc.QuantizedTensor(tc.full((length, 2), info.min, dtype, device=device), 1, info.max)
    assert_equal(a @ b, np.full((1, 2), -length * (info.max - info.min) ** 2, np.float32))


def test_products_of_extreme_scales():
    codes = tc.full(1000, 100, tc.int8)
    for first, second in (2.0**-75, 2.0**-75), (2.0**120, 2.0**-120):
        product = tc.QuantizedTensor(codes, first) @ tc.QuantizedTensor(codes, second)
        assert product.item() == 1e7 * first * second


@pytest.mark.parametrize("axis", [None, 1])
def test_moving_and_pickling(rng, device, axis):
    q = random_quantized(rng, (4, 3), axis=axis, layout="f")
    moved = q.to_device(device)
    assert moved.to_device(device) is moved
    for same in moved, copy.deepcopy(moved), pickle.loads(pickle.dumps(moved, 5)):
        assert same.device == same.scale.device == tc.Device(device) and same.axis == axis
        assert_equal(same.to_device("cpu").dequantize(), q.dequantize())


def test_values_may_be_read_only():
    q = tc.QuantizedTensor(tc.broadcast_to(tc.asarray([1, 2], tc.int8), (2, 2)), [1, 3], 0, 0)
    assert q.dequantize().tolist() == [[1, 2], [3, 6]]
    assert (q @ q.T).tolist() == [[5, 15], [15, 45]]


def test_values_may_be_dynamic():
    values = tc.DynamicTensor(tc.ones((2, 1), tc.int8))
    q = tc.QuantizedTensor(values, [0.5], axis=1)
    values.resize((3, 1))
    assert q.shape == (3, 1) and q.dequantize().tolist() == [[0.5], [0.5], [0]]
    for shape in (2, 3), (4,):
        values.resize(shape)
        for use in q.dequantize, q.transpose, lambda: q[0], lambda: q.reshape(-1):
            with pytest.raises(ValueError, match="1 channels along axis 1"):
                use()


def test_repr():
    q = tc.QuantizedTensor(tc.asarray([1, 2], tc.int8), 0.1, 3)
    assert repr(q) == "QuantizedTensor(Tensor([1, 2], dtype=int8), scale=0.1, zero_point=3)"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        *[
            (f"tc.quantize(x, scale={scale}, axis={axis})", ValueError, "finite and positive")
            for bad in ("0", "-1.0", "np.nan", "np.inf", "1e-60", "1e60")
            for scale, axis in [(bad, None), (f"[1, {bad}]", 0)]
        ],
        ("tc.quantize([1, np.nan])", ValueError, "cannot calibrate"),
        ("tc.quantize([[1], [-np.inf]], axis=0)", ValueError, "cannot calibrate"),
        ("tc.quantize([1e300, -1e300])", ValueError, "no float32 scale"),
        ("tc.quantize(x, scale=[1, 2])", ValueError, "needs an axis"),
        ("tc.quantize(x, scale=[1, 2], axis=1)", ValueError, "each channel"),
        ("tc.quantize(x, scale=1j)", TypeError, "real"),
        ("tc.quantize(x, axis=2)", np.exceptions.AxisError, "quantize"),
        ("tc.quantize(x, tc.int64)", TypeError, "not int64"),
        ("tc.quantize(x * 1j)", TypeError, "complex"),
        ("tc.quantize(x * 1j, scale=1)", TypeError, "complex"),
        ("tc.quantize(x, zero_point=1)", ValueError, "needs a scale"),
        ("tc.quantize(x, scale=1, zero_point=0.5)", TypeError, "integer"),
        ("tc.quantize(x, scale=1, zero_point=128)", ValueError, "128 is no int8 code"),
        ("tc.quantize(x, scale=1, zero_point=[0, 2**32], axis=0)", ValueError, "no int8 code"),
        ("tc.quantize(x, scale=1, zero_point=1, symmetric=True)", ValueError, "symmetric"),
        ("tc.QuantizedTensor(x, 1)", TypeError, "not float64"),
        ("tc.QuantizedTensor(q.values, None)", TypeError, "QuantizedTensor"),
        ("q.dequantize(tc.int32)", TypeError, "floating"),
        ("q @ q", ValueError, "matmul"),
        ("q[0, 0] @ q", ValueError, "matmul"),
        ("q @ x.T", TypeError, "@|matmul|not a tensor"),
        ("x + q", TypeError, "operand"),
        ("tc.sum(q)", TypeError, "dequantize"),
        ("np.sum(q)", TypeError, "QuantizedTensor"),
        ("list(q[0, 0])", TypeError, "no axes"),
    ],
)
def test_bad_input(call, error, message):
    x = tc.ones((2, 3))
    with pytest.raises(error, match=message):
        eval(call, {"x": x, "q": tc.quantize(x), "tc": tc, "np": np})


@pytest.mark.parametrize("axis", [None, 0])
def test_inside_fuse(rng, axis):
    def layer(x):
        q = tc.quantize(x * 2 + 1, axis=axis)
        return (q @ q.T) * 0.5 + q.dequantize()

    x = tc.asarray(random_array(rng, (200, 200), np.float32))
    assert_equal(tc.fuse(layer)(x), layer(x))


def test_quotients_next_to_a_tie_round_as_a_division_would(rng):
    ties = np.arange(-32768, 32768, 7) + 0.5
    scales = [*2.0 ** rng.uniform(-60, 60, 100), *np.nextafter(np.float32([1, 2, 0.25]), 0)]
    for scale in np.float32(scales):
        near = (ties * scale).astype(np.float32).view(np.int32) + np.int32([[-1], [0], [1]])
        values = np.append(near.view(np.float32), np.float32([np.inf, -np.inf, 3e38, 1e-45]))
        with np.errstate(all="ignore"):
            expected = np.clip(np.rint(values / scale) + 3, -32768, 32767).astype(np.int16)
        assert_equal(tc.quantize(values, tc.int16, scale=scale, zero_point=3).values, expected)
