"""Every row of the op table against NumPy, over dtypes, shapes and layouts."""

import itertools
import operator

import numpy as np
import pytest

import tensorcore as tc
from reference import (
    LARGE_SHAPES,
    OP_NAMED,
    PUBLIC_OPS,
    SMALL_SHAPES,
    assert_as_numpy,
    expected_of,
    in_random_layout,
    kind_of,
    loop_dtypes,
    name_of,
    operand_values,
    random_operands,
    trials,
)
from support import (
    DTYPES,
    LAYOUTS,
    NUMPY_DTYPES,
    assert_close,
    assert_equal,
    needs_recent_numpy,
    pick,
    random_array,
    threads,
    to_numpy,
    to_tensor,
)

each_op = pytest.mark.parametrize("op", PUBLIC_OPS, ids=name_of)
each_binary_op = pytest.mark.parametrize("op", [o for o in PUBLIC_OPS if o.arity == 2], ids=name_of)


def native_dtypes(op):
    return [dtype for dtype in DTYPES if kind_of(dtype) in op.kinds]


def check(op, arrays, tensors):
    try:
        loop_dtypes(op, *arrays)
    except TypeError:
        with pytest.raises(TypeError, match=op.name):
            getattr(tc, op.name)(*tensors)
        return
    result = getattr(tc, op.name)(*tensors)
    assert_as_numpy(op, result, *arrays)
    assert isinstance(result, tc.Scalar) == (result.ndim == 0)


@each_op
def test_each_dtype(op, device, rng):
    for dtype in DTYPES:
        arrays = random_operands(rng, op, (131,), [dtype] * op.arity)
        check(op, arrays, [to_tensor(x, device=device) for x in arrays])


@each_op
def test_fused_with_its_neighbours(op, device, rng):
    def program(*operands):
        return getattr(tc, op.name)(*[tc.maximum(x, x) for x in operands])

    dtype = pick(rng, [dtype for dtype in native_dtypes(op) if dtype.kind != "c"])
    arrays = [operand_values(rng, op, position, (4099,), dtype) for position in range(op.arity)]
    tensors = [to_tensor(x, device=device) for x in arrays]
    assert_as_numpy(op, tc.fuse(program)(*tensors), *arrays)


@each_binary_op
def test_each_pair_of_dtypes(op, rng):
    for dtypes in itertools.permutations(DTYPES, 2):
        arrays = random_operands(rng, op, (5,), dtypes)
        check(op, arrays, [tc.asarray(x) for x in arrays])


@each_op
def test_random_dtypes_shapes_and_layouts(op, device, rng):
    for _ in trials(device, 30):
        dtypes = [pick(rng, DTYPES) for _ in range(op.arity)]
        arrays = random_operands(rng, op, pick(rng, SMALL_SHAPES), dtypes)
        check(op, arrays, [in_random_layout(rng, x, device) for x in arrays])


@pytest.mark.parametrize("count", [1, 3])
@each_op
def test_across_tiles_and_threads(op, count, rng):
    with threads(count):
        for _ in range(2):
            dtypes = [pick(rng, native_dtypes(op))] * op.arity
            dtypes[-1] = pick(rng, [dtypes[0], pick(rng, native_dtypes(op))])
            arrays = random_operands(rng, op, pick(rng, LARGE_SHAPES), dtypes)
            check(op, arrays, [in_random_layout(rng, x) for x in arrays])


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("shape", LARGE_SHAPES, ids=str)
def test_the_engine_on_any_mixture_of_layouts(shape, count, rng):
    op = OP_NAMED["add"]
    with threads(count):
        for _ in range(8):
            arrays = random_operands(rng, op, shape, [pick(rng, NUMPY_DTYPES) for _ in range(2)])
            expected = np.broadcast_to(expected_of(op, *arrays), shape)
            out = in_random_layout(rng, np.zeros(shape, expected.dtype))
            tc.add(*[in_random_layout(rng, x) for x in arrays], out=out)
            assert_equal(out, expected)


@pytest.mark.large
@pytest.mark.parametrize("count", [1, 3])
def test_results_too_big_for_the_processor_cache(count, device):
    values = np.resize(np.arange(1009, dtype=np.float32), 4999 * 2003).reshape(4999, 2003)
    x = tc.asarray(values, device=device)
    out = tc.zeros((4999, 2005), tc.float32, device=device)
    with threads(count):
        assert np.array_equal(to_numpy(x + x[::-1]), values + values[::-1])
        assert np.array_equal(to_numpy(x.T.copy()), values.T)
        tc.multiply(x, x[0], out=out[:, 1:-1])
    assert np.array_equal(to_numpy(out), np.pad(values * values[0], [(0, 0), (1, 1)]))


@each_binary_op
def test_python_numbers_are_weak(op, device, rng):
    for dtype in DTYPES if device == "cpu" else [pick(rng, DTYPES)]:
        for number, place in itertools.product([True, 3, 2.5, 1.5 - 2j], range(2)):
            values = operand_values(rng, op, 1 - place, (9,), dtype, small=True)
            arrays, tensors = [values] * 2, [to_tensor(values, device=device)] * 2
            arrays[place] = tensors[place] = number
            check(op, arrays, tensors)


@each_op
def test_a_result_depends_on_neither_position_nor_layout(op, rng):
    function = getattr(tc, op.name)
    for dtype in [d for d in native_dtypes(op) if kind_of(d) in "fc"] or native_dtypes(op)[-1:]:
        arrays = [operand_values(rng, op, k, (6, 23), dtype) for k in range(op.arity)]
        whole = to_numpy(function(*arrays))
        for layout in LAYOUTS[1:]:
            result = function(*[to_tensor(x, layout) for x in arrays])
            assert_equal(result, whole, signed_zeros=True)
        for start, stop in [(0, 1), (1, 4), (3, 20), (7, 138)]:
            result = function(*[x.ravel()[start:stop] for x in arrays])
            assert_equal(result, whole.ravel()[start:stop], signed_zeros=True)
        for place in range(2 * (op.arity == 2)):
            repeated = [np.full_like(x, x[0, 0]) if k == place else x for k, x in enumerate(arrays)]
            single = [x[:1, :1] if k == place else x for k, x in enumerate(arrays)]
            assert_equal(function(*single), to_numpy(function(*repeated)), signed_zeros=True)


@each_op
def test_out_in_any_layout_and_in_place(op, device, rng):
    function = getattr(tc, op.name)
    for _ in trials(device, 10):
        shape, dtype = pick(rng, SMALL_SHAPES), pick(rng, native_dtypes(op))
        arrays = [operand_values(rng, op, k, shape, dtype) for k in range(op.arity)]
        tensors = [in_random_layout(rng, x, device) for x in arrays]
        expected = to_numpy(function(*tensors))
        wider = np.complex128 if rng.random() < 0.3 else expected.dtype
        out = in_random_layout(rng, np.zeros((2, *shape), wider), device)
        assert function(*tensors, out=out) is out
        assert_equal(out, np.stack([expected, expected]).astype(wider))
        if expected.dtype == dtype:
            assert_equal(function(*tensors, out=pick(rng, tensors)), expected)


OPERATORS = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift".split()  # noqa: SIM905


@pytest.mark.parametrize("name", [*OPERATORS, "lt", "le", "eq", "ne", "gt", "ge"])
@needs_recent_numpy
def test_operators_with_any_partner(name, device):
    function = getattr(operator, name)
    left, right = np.array([[1, 5, 3], [4, 2, 6]], np.int32), np.array([3, 2, 1], np.int16)
    x = to_tensor(left, device=device)
    partners = [2, np.int64(2), right.tolist(), tuple(right.tolist())]
    for partner in partners + [right] * (device == "cpu"):
        assert_close(function(x, partner), function(left, partner))
        assert_close(function(partner, x), function(partner, left))


@pytest.mark.parametrize("name", OPERATORS)
def test_in_place_operators_write_through(name, device):
    function = getattr(operator, "i" + name.rstrip("_"))
    values = np.arange(1, 13, dtype=np.float32 if name == "truediv" else np.int16).reshape(3, 4)
    x = to_tensor(values, device=device)
    view = x[:, ::2]
    assert function(view, tc.asarray([2, 3], tc.int64, device)) is view
    function(values[:, ::2], np.array([2, 3]))
    assert_equal(x, values)


def test_unary_operators_and_divmod(device):
    values = np.array([-7, 0, 9], np.int8)
    x = to_tensor(values, device=device)
    for function in (operator.neg, operator.pos, operator.abs, operator.invert):
        assert_equal(function(x), function(values))
    for ours, theirs in zip(
        divmod(x, 4) + divmod(9, x | 1), divmod(values, 4) + divmod(9, values | 1), strict=True
    ):
        assert_equal(ours, theirs)


def test_operators_leave_unknown_types_to_their_own_methods():
    class Other:
        def __radd__(self, left):
            return "theirs"

    x = tc.ones(2)
    assert x + Other() == "theirs"
    assert x.__mul__("text") is NotImplemented
    assert operator.iadd(x, Other()) == "theirs"


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, 5, -1, -2, 0.5, 2.0, 1.5])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_powers_with_shortcuts(exponent, dtype, device, rng):
    values = np.append(random_array(rng, 40, dtype), np.array([0, -0.0, np.inf, -np.inf], dtype))
    with np.errstate(all="ignore"):
        expected = np.power(values.astype(np.float64), np.full(44, exponent)).astype(dtype)
    assert_close(to_tensor(values, device=device) ** exponent, expected)


@pytest.mark.parametrize("exponent", [2, 3, 2.0, np.int64(2)], ids=repr)
@needs_recent_numpy
def test_powers_of_booleans(exponent, device):
    values = np.array([True, False])
    x = to_tensor(values, device=device)
    assert_equal(x**exponent, values**exponent)
    assert_equal(x[0] ** exponent, values[0] ** exponent)
    assert_equal(np.power(x, exponent), np.power(values, exponent))


def test_integers_refuse_negative_powers(device):
    x = tc.asarray([1, 2], device=device)
    for exponent in (-1, tc.asarray([1, -2], device=device)):
        with pytest.raises(ValueError, match="negative"):
            x **= exponent
    assert x.tolist() == [1, 2]


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (2, 0, 1)], ids=str)
def test_empty_operands_beside_single_values(shape, device):
    x = tc.ones(shape, device=device)
    for result in (x + 1, 1 + x, x * tc.ones((), device=device), tc.where(x > 0, x, 0)):
        assert result.shape == shape


def test_results_keep_the_operands_memory_order():
    values = np.zeros((3, 4, 5))
    for axes in itertools.permutations(range(3)):
        view = values.transpose(axes)
        assert (tc.asarray(view) + 1).strides == (view + 1).strides
        assert tc.sqrt(view[::2]).strides == np.sqrt(view[::2]).strides
        for order in "CF":
            assert tc.add(view, 1, order=order).strides == np.add(view, 1, order=order).strides


def test_a_python_integer_must_fit():
    x = tc.ones(3, tc.uint8)
    for number in (256, -1, 2**70):
        with pytest.raises(OverflowError, match="uint8"):
            x + number


def test_shapes_that_do_not_broadcast(device):
    x = tc.ones((2, 3), device=device)
    with pytest.raises(ValueError, match=r"add: shapes \(2, 3\) and \(4,\) do not broadcast"):
        x + tc.ones(4, device=device)
    with pytest.raises(ValueError, match="add"):
        x[0] += x
    assert_equal(x, np.ones((2, 3)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["sinh", "acosh"])
def test_accuracy_over_every_magnitude(name, dtype, rng):
    info = np.finfo(dtype)
    sizes = 2.0 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 1, 20_000)
    overflow = np.log(info.max) + rng.uniform(-1, 1, 1000)
    near_one = 1 + 2.0 ** rng.uniform(-info.nmant, 30, 20_000)
    values = np.concat([sizes, -sizes, overflow, near_one, rng.uniform(0, 9, 20_000)]).astype(dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(values.astype(np.longdouble)).astype(dtype)
    assert_close(getattr(tc, name)(values), expected, ulps=3)


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.int64, np.uint64])
def test_integer_powers_and_quotients_of_any_size(dtype, rng):
    for high in (100, np.iinfo(dtype).max):
        a, b = rng.integers(1, high, (2, 1030), dtype)
        for function in (np.power, np.floor_divide, np.remainder, np.fmod):
            assert_equal(function(tc.asarray(a), b), function(a, b))
            assert_equal(function(tc.asarray(-a), 7), function(-a, 7))
            target = tc.array(a)[::-1]
            assert_equal(function(target, b, out=target), function(a[::-1], b))


@pytest.mark.parametrize("exponent", [1, 2, 3, 4, 0.5, -1])
def test_a_common_power_has_the_same_bits_however_it_is_asked_for(exponent, rng):
    x = tc.asarray(rng.uniform(1, 2, 100_000))
    whole = to_numpy(x**exponent)
    assert_equal(x[:50] ** exponent, whole[:50])
    assert_equal(x[:50] ** np.float32(exponent), whole[:50])
    assert_equal(x[::-1] ** exponent, whole[::-1])
    with np.errstate(all="raise"):
        assert_equal(x[:50] ** exponent, whole[:50])


@pytest.mark.parametrize("name", ["less", "greater_equal", "not_equal", "maximum", "bitwise_xor"])
@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.uint64])
def test_long_vectors_that_start_anywhere_in_a_cache_line(name, dtype, rng):
    a, b = rng.integers(0, 9, (2, 3072), dtype)
    ours, theirs = getattr(tc, name), getattr(np, name)
    for start in range(0, 64, 7):
        x, y = a[start:], b[start:]
        for pair in [(x, y), (x, 4), (4, x), (np.int64(4), x)]:
            if name != "bitwise_xor" or type(pair[0]) is not np.int64:
                assert_equal(ours(*pair), theirs(*pair))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16])
def test_shifts_of_narrow_integers_by_every_count(dtype):
    values = np.arange(-32768, 32768, 251).astype(dtype)
    counts = np.arange(-128, 128).astype(dtype)
    for shift in (np.left_shift, np.right_shift):
        column = counts[:, None]
        assert_equal(shift(tc.asarray(values), column), shift(values, column))
        assert_equal(shift(tc.asarray(values)[:, None], counts), shift(values[:, None], counts))
