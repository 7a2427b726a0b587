import copy
import itertools
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest
from scipy import stats

import tensorcore as tc
from support import (
    FLOATS,
    INTEGERS,
    LAYOUTS,
    assert_equal,
    run_python,
    threads,
    to_numpy,
    to_tensor,
)
from tensorcore._cpu.isa import SUPPORTED
from tensorcore.random import default_rng

# The "philox4x32 10" lines of Random123's tests/kat_vectors: counter, key, output.
KNOWN_ANSWERS = [
    ("00000000 " * 4, "00000000 " * 2, "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
    ("ffffffff " * 4, "ffffffff " * 2, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
    (
        "243f6a88 85a308d3 13198a2e 03707344",
        "a4093822 299f31d0",
        "d16cfe09 94fdcceb 5001e420 24126ea1",
    ),
]

DRAWS = [
    "random(n)",
    "random(n, 'float32')",
    "random(n, 'float16')",
    "uniform(-3.3, 7.1, n)",
    "uniform(-3.3, 7.1, n, dtype='bfloat16')",
    "normal(1.5, 0.3, n)",
    "normal(1.5, 0.3, n, dtype='float32')",
    "standard_normal(n, 'float16')",
    "integers(2, size=n, dtype='bool')",
    "integers(-100, 101, n, 'int8')",
    "integers(0, 60_000, n, 'uint16')",
    "integers(-5, 2**32 // 65, n, 'int32')",  # these two reject many words
    "integers(0, 2**63 + 1, n, 'uint64')",
    "integers(-10**9, 10**9, n, 'int32')",
    "integers(0, [7, 2**62 + 1], (n, 2))",
    "permutation(n)",
]


def drawn(call, n, device="cpu"):
    return to_numpy(eval(f"rng.{call}", {"rng": default_rng(2**70 + 5, device), "n": n}))


def joined(text):
    return sum(int(word, 16) << 32 * place for place, word in enumerate(text.split()))


def words(seed, n, dtype):
    return to_numpy(default_rng(seed).integers(0, np.iinfo(dtype).max, n, dtype, endpoint=True))


def assert_equally_likely(outcomes, n_possible):
    counts = list(Counter(outcomes).values())
    assert len(counts) == n_possible
    assert stats.chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize("blocks_before", [0, 1, 37, 200])
@pytest.mark.parametrize(("counter", "key", "output"), KNOWN_ANSWERS)
def test_published_vectors(device, counter, key, output, blocks_before):
    stream, block = divmod(joined(counter), 2**64)
    rng = default_rng(device=device)
    rng.state = joined(key), stream << 64 | (block - blocks_before) % 2**64
    result = rng.integers(0, 2**32, 4 * blocks_before + 4, tc.uint32)
    assert result[-4:].tolist() == [int(word, 16) for word in output.split()]


def test_floats_are_the_upper_bits_of_words():
    assert_equal(default_rng(3).random(1001), (words(3, 1001, np.uint64) >> 11) * 2.0**-53)
    expected = (words(3, 1001, np.uint32) >> 8).astype(np.float32) * 2.0**-24
    assert_equal(default_rng(3).random(1001, tc.float32), expected)


@pytest.mark.parametrize(("dtype", "word"), [(np.float32, np.uint32), (np.float64, np.uint64)])
def test_normals_match_box_muller_with_a_library_s_functions(dtype, word):
    def unit(bits):
        if dtype == np.float32:
            return ((bits.astype(dtype) + 0.5) * 2.0**-32).astype(np.float64)
        return ((bits >> 12) + 0.5) * 2.0**-52

    for_radius, for_angle = words(4, (100_000, 2), word).T
    radius = np.sqrt(-2 * np.log(unit(for_radius)))
    angle = (unit(for_angle | 3) - 0.5) * np.pi / 2
    along, across = np.cos(angle) * np.where(for_angle & 1, -1, 1), np.sin(angle)
    expected = radius * np.where(for_angle & 2, [across, along], [along, across])
    actual = to_numpy(default_rng(4).standard_normal((100_000, 2), dtype)).T
    np.testing.assert_allclose(actual, expected, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("call", DRAWS)
def test_the_same_on_every_device(device, call):
    for n in 1, 7, 1031:
        np.testing.assert_array_equal(drawn(call, n, device), drawn(call, n), strict=True)


@pytest.mark.parametrize("call", DRAWS)
def test_the_same_at_every_thread_count(call):
    with threads(1):
        expected = drawn(call, 400_003)
    for count in 2, 3, 8:
        with threads(count):
            assert drawn(call, 400_003).tobytes() == expected.tobytes()


@pytest.mark.parametrize("call", DRAWS[:-2])
def test_a_shorter_draw_is_the_start_of_a_longer_one(call):
    longest = drawn(call, 1100)
    for n in [*range(1, 70), 511, 512, 513]:
        assert drawn(call, n).tobytes() == longest[:n].tobytes()


@pytest.mark.parametrize("isa", SUPPORTED)
def test_the_same_on_every_instruction_set(isa):
    if not find_spec(f"tensorcore._cpu.kernels.draws_{isa}"):
        pytest.skip(f"this build has no {isa} kernels")
    code = f"""
        import tensorcore as tc
        for call in {DRAWS}:
            rng, n = tc.random.default_rng(2**70 + 5), 1031
            print(eval("rng." + call).tobytes().hex())
    """
    expected = [drawn(call, 1031).tobytes().hex() for call in DRAWS]
    assert run_python(code, TENSORCORE_ISA=isa).split() == expected


@pytest.mark.parametrize("dtype", [tc.float32, tc.float64])
def test_distributions(dtype):
    """Over many seeds, the p-values of a right distribution are themselves uniform."""
    for method, exact in ("uniform", stats.uniform(-2, 5)), ("normal", stats.norm(-2, 3)):
        draws = (getattr(default_rng(k), method)(-2, 3, 10_000, dtype=dtype) for k in range(100))
        p_values = [stats.kstest(np.sort(to_numpy(x)), exact.cdf).pvalue for x in draws]
        assert stats.kstest(p_values, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("dtype", [tc.float32, tc.float64])
def test_neighbours_are_uncorrelated(dtype):
    rng = default_rng(5)
    uniform = to_numpy(rng.random(300_000, dtype))
    normal = to_numpy(rng.standard_normal(300_000, dtype))
    for x in uniform, normal, normal**2:
        assert abs(np.corrcoef(x[::2], x[1::2])[0, 1]) < 0.012


@pytest.mark.parametrize("dtype", FLOATS)
def test_rounding_never_reaches_the_upper_bound(dtype):
    rng = default_rng(6)
    assert 0.99 < rng.random(100_000, dtype).max() < 1
    low = np.ones((), dtype)
    high = np.nextafter(low, low + low)
    assert_equal(rng.uniform(low, high, 100, dtype=dtype), np.ones(100, dtype))
    assert_equal(rng.uniform([float(low)], high, 100, dtype=dtype), np.ones(100, dtype))
    assert_equal(rng.uniform(1, 1, 3, dtype=dtype), np.ones(3, dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_reach_both_ends_of_a_dtype(dtype):
    rng, info = default_rng(7), np.iinfo(dtype)
    for low, high in (info.min, info.min + 2), (info.max - 2, info.max):
        for bound in low, np.full(3000, low, dtype):
            result = rng.integers(bound, high, 3000, dtype, endpoint=True)
            assert result.dtype == dtype
            assert set(result.tolist()) == {low, low + 1, high}
            assert_equally_likely(result.tolist(), 3)
    for bound in info.min, np.full(3000, info.min, dtype):
        result = rng.integers(bound, info.max + 1, 3000, dtype).tolist()
        assert_equally_likely([value >> info.bits - 3 for value in result], 8)


@pytest.mark.parametrize("high", [3 << 62, np.array([3 << 62], np.uint64)])
def test_wide_integers_are_unbiased(high):
    """Without rejection, one residue or one third of this range would come twice as often."""
    values = default_rng(8).integers(0, high, 30_000, tc.uint64).tolist()
    assert_equally_likely([(value % 3, value >> 62) for value in values], 9)


def test_narrow_integers_redraw_exactly_the_words_that_would_bias_them():
    count = 2**32 // 65 + 1
    products = words(9, 50_000, np.uint32).astype(np.uint64) * count
    rejected = products % 2**32 < 2**32 % count
    assert rejected.sum() > 100
    changed = to_numpy(default_rng(9).integers(count, size=50_000)) != products >> 32
    np.testing.assert_array_equal(changed, rejected)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("method", ["uniform", "normal"])
def test_parameters_broadcast(device, method, dtype):
    first, second = [[-1.1], [0.3]], [0.7, 2.0, 9.9]
    size = (4, 2, 3)
    result = getattr(default_rng(1, device), method)(first, second, size, dtype=dtype)
    for row, column in np.ndindex(2, 3):
        alone = getattr(default_rng(1), method)(first[row][0], second[column], size, dtype=dtype)
        assert_equal(result[:, row, column], to_numpy(alone)[:, row, column])
    assert getattr(default_rng(1, device), method)(first, second).shape == (2, 3)


def test_integer_bounds_broadcast(device):
    high = tc.asarray([3, 4], tc.uint8, device)
    result = to_numpy(default_rng(1, device).integers([[-1], [2]], high, (100, 2, 2)))
    assert result.min(0).tolist() == [[-1, -1], [2, 2]]
    assert result.max(0).tolist() == [[2, 3], [2, 3]]


def test_sizes_and_scalars(device):
    rng = default_rng(1, device)
    for draw in rng.random, rng.uniform, rng.normal, rng.standard_normal:
        assert isinstance(draw(), tc.Scalar) and draw().dtype == tc.float64
        for size in (), (0,), (2, 0, 3), (2, 3):
            result = draw(size=size)
            assert (type(result), result.shape, result.device) == (tc.Tensor, size, rng.device)
    assert isinstance(rng.integers(5), tc.Scalar) and rng.integers(5).dtype == tc.int64
    assert rng.integers(0, 0, 0).shape == rng.uniform([], 1).shape == (0,)
    assert rng.integers(np.int8(3), tc.asarray(4)) == rng.integers(3.5, 4.5) == 3


@pytest.mark.parametrize("layout", LAYOUTS)
def test_out_is_filled_in_row_major_order(device, layout):
    for call in "random(size=n, out=out)", "normal([1, 2, 3], size=n, dtype='float32', out=out)":
        out = to_tensor(np.zeros((2, 5, 3), np.float32), layout, device)
        assert eval(f"rng.{call}", {"rng": default_rng(1, device), "n": None, "out": out}) is out
        fresh = np.zeros((2, 5, 3), np.float32)
        eval(f"rng.{call}", {"rng": default_rng(1), "n": (2, 5, 3), "out": fresh})
        assert fresh.all()
        assert_equal(out, fresh)


def test_out_may_be_byte_swapped_or_a_parameter():
    out = np.zeros(9, ">i4")
    default_rng(1).integers(1000, out=out)
    assert out.tolist() == default_rng(1).integers(1000, size=9).tolist()
    loc = tc.arange(9.0)
    expected = default_rng(1).normal(loc)
    assert_equal(default_rng(1).normal(loc, out=loc), expected)


def test_seeds():
    seeds = [0, 1, 2**64, 2**200, [1, 2], [2, 1], None, None, np.random.default_rng(0)]
    assert len({default_rng(seed).random().item() for seed in seeds}) == len(seeds)
    for same in (7, np.int8(7), tc.asarray(7)), ([1, 2], np.arange(1, 3), tc.arange(1, 3)):
        assert len({default_rng(seed).random().item() for seed in same}) == 1
    assert default_rng(np.random.SeedSequence([1, 2])).state == default_rng([1, 2]).state
    rng = default_rng(0)
    assert default_rng(rng) is rng
    family = [rng, *rng.spawn(3), *rng.spawn(3)]
    assert len({member.random().item() for member in family}) == 7


def test_copies_go_on_from_the_same_place(device):
    rng = default_rng(2**100, device)
    rng.random(5)
    copies = [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), copy.copy(rng)]
    expected = to_numpy(rng.random(5))
    for other in copies:
        assert other.device == rng.device
        assert_equal(other.random(5), expected)


def test_threads_share_a_generator_without_repeats_or_gaps():
    rng = default_rng(1)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda _: to_numpy(rng.random(20_000)), range(40)))
    expected = np.sort(to_numpy(default_rng(1).random(800_000)))
    np.testing.assert_array_equal(np.sort(np.concatenate(parts)), expected)


def test_all_permutations_are_equally_likely():
    rng = default_rng(1)
    assert_equally_likely([tuple(rng.permutation(4).tolist()) for _ in range(12_000)], 24)
    for n in 0, 1, 513, 100_000:
        assert sorted(rng.permutation(n).tolist()) == list(range(n))
    assert abs(np.corrcoef(rng.permutation(100_000), np.arange(100_000))[0, 1]) < 0.012


@pytest.mark.parametrize(("layout", "axis"), list(itertools.product(LAYOUTS, [0, -1])))
@pytest.mark.parametrize("shape", [(23,), (9, 7), (3, 0)])
def test_shuffle_moves_whole_slices(device, shape, layout, axis):
    values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    expected = values.take(to_numpy(default_rng(1).permutation(shape[axis])), axis)
    x = to_tensor(values, layout, device)
    assert_equal(default_rng(1, device).permutation(x, axis), expected)
    assert_equal(x, values)
    assert default_rng(1, device).shuffle(x, axis) is None
    assert_equal(x, expected)


def test_shuffle_changes_arrays_and_lists():
    order = default_rng(1).permutation(20).tolist()
    for x in np.arange(20), np.arange(20, dtype=">i2"), bytearray(range(20)), list(range(20)):
        default_rng(1).shuffle(x)
        assert list(x) == order


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fill_random(device, layout):
    x = to_tensor(np.zeros((5, 7), np.float32), layout, device)
    rng, twin = default_rng(1), default_rng(1)
    for _ in range(2):
        x.fill_random(rng=rng)
        assert_equal(x, twin.uniform(-1, 1, (5, 7), dtype=tc.float32))
    x.fill_random(2, 3)
    assert 2 <= x.min() < x.max() < 3


def test_fill_random_of_integers_and_complex_numbers(device):
    x = tc.zeros(200, tc.int8, device=device)
    x.fill_random(-2.5, 1.5, rng=1)
    assert set(x.tolist()) == {-2, -1, 0, 1}
    z = tc.zeros(200, tc.complex64, device=device)
    z.fill_random(2, 3, rng=1)
    parts = to_numpy(z).view(np.float32)
    assert len(set(parts)) == 400 and 2 <= parts.min() < parts.max() < 3


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("rng.random(-1)", ValueError, "random: shape"),
        ("rng.random(2.5)", TypeError, "random: expected an integer"),
        ("rng.random((2**62, 4))", ValueError, "too large|too many"),
        ("rng.random(3, tc.int32)", TypeError, "random: .* int32"),
        ("rng.random(4, out=x)", ValueError, r"size is 4, but out has shape \(3,\)"),
        ("rng.random(dtype=tc.float32, out=x)", TypeError, "float32, but out has float64"),
        ("rng.random(out=[1.0])", TypeError, "out must be"),
        ("rng.random(out=fixed)", tc.ReadOnlyError, "random"),
        ("rng.uniform(2, 1, out=x)", ValueError, "low 2 is above high 1"),
        ("rng.uniform([0, 2], 1)", ValueError, "is above high 1"),
        ("rng.uniform(0, np.inf)", OverflowError, "not finite"),
        ("rng.uniform([0, np.nan], 1)", OverflowError, "not finite"),
        ("rng.uniform(-3e38, 3e38, dtype=tc.float32)", OverflowError, "not finite"),
        ("rng.uniform(-1e5, 0, dtype=tc.float16)", OverflowError, "not finite"),
        ("rng.uniform([0, 1], 2, 3)", ValueError, r"\(2,\) do not broadcast to size \(3,\)"),
        ("rng.uniform(1j)", TypeError, "real"),
        ("rng.normal(None)", TypeError, "normal"),
        ("rng.normal(0, -1)", ValueError, "negative"),
        ("rng.normal(0, [1, -1])", ValueError, "negative"),
        ("rng.normal([0, 1], [1, 2, 3])", ValueError, "broadcast"),
        ("rng.integers(0)", ValueError, "no integer"),
        ("rng.integers([1, 5], 5)", ValueError, "no integer"),
        ("rng.integers(257, dtype=tc.uint8)", ValueError, "256 is out of bounds for uint8"),
        ("rng.integers([-1], 5, dtype=tc.uint8)", ValueError, "-1 is out of bounds for uint8"),
        ("rng.integers(3, dtype=bool)", ValueError, "out of bounds for bool"),
        ("rng.integers(10**30)", ValueError, "out of bounds"),
        ("rng.integers(np.nan)", ValueError, "not finite"),
        ("rng.integers([1, np.inf])", ValueError, "not finite"),
        ("rng.integers(3, dtype=float)", TypeError, "float64"),
        ("rng.permutation(2.5)", np.exceptions.AxisError, "permutation"),
        ("rng.permutation(2**62)", ValueError, "too large"),
        ("rng.shuffle(x, 1)", np.exceptions.AxisError, "shuffle"),
        ("rng.shuffle((1, 2))", TypeError, "tuple"),
        ("rng.shuffle(fixed)", tc.ReadOnlyError, "shuffle"),
        ("rng.shuffle(b'ab')", tc.ReadOnlyError, "shuffle"),
        ("fixed.fill_random(rng=rng)", tc.ReadOnlyError, "fill_random"),
        ("x.fill_random(1, 0, rng=rng)", ValueError, "fill_random"),
        ("x.astype(tc.uint8).fill_random(rng=rng)", ValueError, "-1 is out of bounds for uint8"),
        ("setattr(rng, 'state', (2**64, 0))", ValueError, "64-bit key"),
        ("tc.random.default_rng(-1)", ValueError, "non-negative"),
        ("tc.random.default_rng(1.5)", TypeError, "non-negative"),
    ],
)
def test_bad_requests_change_nothing(call, error, message):
    rng, x = default_rng(1), tc.arange(3.0)
    with pytest.raises(error, match=message):
        eval(call, {"rng": rng, "x": x, "fixed": tc.broadcast_to(x, (2, 3)), "tc": tc, "np": np})
    assert rng.state == (1, 0)
    assert x.tolist() == [0, 1, 2]


@pytest.mark.cuda
def test_nothing_moves_between_devices_silently():
    rng = default_rng(1, "cuda")
    for call in lambda: rng.random(out=tc.zeros(3)), lambda: rng.normal(tc.zeros(3)):
        with pytest.raises(tc.DeviceError, match=r"cuda:0 .* cpu"):
            call()
    assert rng.state == (1, 0)


def test_a_dynamic_out_takes_the_size():
    out = tc.DynamicTensor(tc.empty(2))
    for size in (3, 4), None:
        assert default_rng(1).normal(size=size, out=out) is out
        assert_equal(out, default_rng(1).normal(size=(3, 4)))


def test_draws_inside_fuse():
    def step(x, rng):
        doubled = x * 2
        rng.random(out=x)
        shuffled = doubled + 1
        rng.shuffle(shuffled)
        return rng.normal(shuffled, x + 1) + doubled

    expected = step(tc.arange(50_000.0), default_rng(1))
    assert_equal(tc.fuse(step)(tc.arange(50_000.0), default_rng(1)), expected)
