"""matmul against NumPy: every dtype, layout and kind of shape, and the paths between them."""

import itertools
import math

import numpy as np
import pytest

import tensorcore as tc
from support import (
    BFLOAT16,
    BOOL,
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    NUMPY_DTYPES,
    assert_equal,
    pick,
    random_array,
    run_python,
    threads,
    to_numpy,
    to_tensor,
)

BYTES = [np.dtype("int8"), np.dtype("uint8")]
# Rows, depth and columns that need several blocks, panels or parts of the depth.
LARGE_SHAPES = [
    (150, 900, 400),
    (1, 700, 5000),
    (2, 1500, 300),
    (9, 300, 1100),
    (700, 5000, 1),
    (300, 1100, 3),
    (1, 70_001, 1),
    (3, 20_001, 5),
    (70, 9000, 70),
    (20_000, 3, 3),
    (3, 3, 20_000),
    (500, 1, 500),
    (5001, 6, 1),
]


def exact_array(rng, shape, dtype):
    """Values whose products add up exactly in any order. Booleans are sparse, and any byte."""
    dtype = np.dtype(dtype)
    if dtype == BOOL:
        is_true = rng.random(shape) < 1 / math.sqrt(max(1, *shape))
        return (is_true * rng.integers(1, 256, shape)).astype(np.uint8).view(bool)
    if dtype in INTEGERS:
        return random_array(rng, shape, dtype)
    values = rng.integers(-3, 4, shape)
    return (values + 1j * rng.integers(-3, 4, shape) if dtype in COMPLEXES else values).astype(
        dtype
    )


def product(left, right, dtype=None):
    """The exact product, rounded or wrapped once."""
    dtype = np.dtype(dtype or np.result_type(left, right))
    wide = np.complex128 if dtype in COMPLEXES else np.float64
    if dtype in INTEGERS:
        wide = np.float64 if max(left.itemsize, right.itemsize) <= 2 else dtype
    exact = np.asarray(left.astype(wide) @ right.astype(wide))
    return (exact.astype(np.int64) if dtype in INTEGERS else exact).astype(dtype)


def check(rng, left, right, device="cpu", dtype=None):
    """With each operand in a random layout, into new memory and into a view."""
    expected = product(left, right, dtype)
    first, second = (to_tensor(each, pick(rng, LAYOUTS), device) for each in (left, right))
    assert_equal(tc.matmul(first, second, dtype=dtype), expected)
    out = to_tensor(np.ones_like(expected), pick(rng, LAYOUTS), device)
    assert tc.matmul(first, second, out=out, dtype=dtype) is out
    assert_equal(out, expected)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_small_shapes(dtype, device, rng):
    for _ in range(150 if device == "cpu" else 4):
        rows, depth, columns = (int(2 ** rng.uniform(0, 6.7)) for _ in range(3))
        left = exact_array(rng, (rows, depth), dtype)
        check(rng, left, exact_array(rng, (depth, columns), dtype), device)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_large_shapes(dtype, rng):
    for rows, depth, columns in LARGE_SHAPES:
        if dtype in INTEGERS and dtype.itemsize > 2:  # NumPy is slow at these
            rows, columns = min(rows, 10**7 // depth // columns + 1), columns
        with threads(pick(rng, [1, 3])):
            left = exact_array(rng, (rows, depth), dtype)
            check(rng, left, exact_array(rng, (depth, columns), dtype))


@pytest.mark.parametrize("dtype", [BOOL, "int8", "uint16", "int64", *FLOATS, "complex64"], ids=str)
def test_batches_broadcast(dtype, device, rng):
    batches = [(), (1,), (5,), (2, 1), (2, 5), (1, 2, 5)]
    pairs = list(itertools.product(batches, batches))
    for left_batch, right_batch in pairs if device == "cpu" else pairs[5::9]:
        rows, depth, columns = (pick(rng, [1, 2, 3, 7, 20]) for _ in range(3))
        left = exact_array(rng, (*left_batch, rows, depth), dtype)
        check(rng, left, exact_array(rng, (*right_batch, depth, columns), dtype), device)


@pytest.mark.parametrize("dtype", [BOOL, "int8", "float16", "float32", "complex128"], ids=str)
@pytest.mark.parametrize(
    "shape", [(3000, 3, 3, 3), (3000, 4, 4, 1), (7, 40, 50, 70), (6, 1, 40_000, 1)]
)
def test_long_batches(dtype, shape, rng):
    count, rows, depth, columns = shape
    left = exact_array(rng, (count, rows, depth), dtype)
    for n_threads in (1, 3, 3):
        with threads(n_threads):
            check(rng, left, exact_array(rng, (count, depth, columns), dtype))


@pytest.mark.parametrize(
    "shapes", [((4,), (4,)), ((4,), (4, 3)), ((3, 4), (4,)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,))]
)
def test_vectors(shapes, device, rng):
    left, right = (exact_array(rng, shape, "float32") for shape in shapes)
    check(rng, left, right, device)
    result = to_tensor(left, device=device) @ to_tensor(right, device=device)
    assert isinstance(result, tc.Scalar) == (result.ndim == 0)


@pytest.mark.parametrize("size", [3, 70])
def test_broadcast_rows_and_columns(size, device, rng):
    row = exact_array(rng, (size,), "float32")
    rows = tc.broadcast_to(to_tensor(row, device=device), (size, size))
    same = np.broadcast_to(row, (size, size))
    assert_equal(rows @ rows, same @ same)
    assert_equal(rows.T @ rows, same.T @ same)
    assert_equal(rows @ rows.T, same @ same.T)


@pytest.mark.parametrize("shape", [(2, 3, 2), (20, 70, 30), (1, 70, 90), (90, 70, 1)])
def test_every_pair_of_dtypes(shape, rng):
    rows, depth, columns = shape
    for first, second in itertools.product(NUMPY_DTYPES, repeat=2):
        small = rng.integers(-5, 6, (rows + columns, depth))
        if np.result_type(first, second) not in INTEGERS:
            small = abs(small)  # so that unsigned integers stay small
        check(rng, small[:rows].astype(first), small[rows:].T.astype(second))


def test_dtype_argument(device):
    left = to_tensor(np.full((2, 3), 100, np.int8), device=device)
    assert_equal(tc.matmul(left, left.T, dtype=tc.float32), np.full((2, 2), 30000, np.float32))
    assert_equal(tc.matmul(left, left.T, dtype=tc.int64), np.full((2, 2), 30000))
    fine = to_tensor([[1 + 2.0**-30, -1]], device=device)
    assert_equal(tc.matmul(fine, [1.0, 1.0], dtype=tc.float32), np.zeros(1, np.float32))
    with pytest.raises(TypeError, match=r"matmul.*float64.*int32"):
        tc.matmul(fine, fine.T, dtype=tc.int32)
    assert tc.matmul(fine, fine.T, dtype=tc.int32, casting="unsafe").item() == 2


@pytest.mark.parametrize(("first", "second"), list(itertools.product(BYTES, BYTES)), ids=str)
class TestBytesIntoInt32:
    def test_random(self, first, second, device, rng):
        shapes = [(5, 7, 3), (17, 67, 33)] + (LARGE_SHAPES if device == "cpu" else [])
        for rows, depth, columns in shapes:
            left = random_array(rng, (rows, depth), first)
            check(rng, left, random_array(rng, (depth, columns), second), device, tc.int32)

    @pytest.mark.parametrize("shape", [(1, 4, 1), (20, 64, 20), (1, 64, 90), (90, 64, 1)])
    def test_extremes_do_not_saturate(self, first, second, shape, device):
        rows, depth, columns = shape
        ends = [(np.iinfo(dtype).min, np.iinfo(dtype).max) for dtype in (first, second)]
        for a, b in itertools.product(*ends):
            left = tc.full((rows, depth), a, first, device=device)
            right = tc.full((depth, columns), b, second, device=device)
            expected = np.full((rows, columns), a * b * depth, np.int32)
            assert_equal(tc.matmul(left, right, dtype=tc.int32), expected)


@pytest.mark.parametrize(
    "dtype", [BOOL, "int8", "int32", BFLOAT16, "float64", "complex64"], ids=str
)
@pytest.mark.parametrize("shape", [(70, 40), (333, 500), (90, 9000), (3, 130, 50)])
@pytest.mark.parametrize("layout", ["c", "f"])
def test_matrix_times_its_transpose(dtype, shape, layout, rng):
    values = exact_array(rng, shape, dtype)
    x, expected = to_tensor(values, layout), product(values, values.mT)
    for n_threads in (1, 3):
        with threads(n_threads):
            assert_equal(x @ x.mT, expected)


@pytest.mark.parametrize("dtype", ["float32", "float64", *COMPLEXES], ids=str)
def test_products_large_enough_for_blas(dtype, rng):
    left, right = exact_array(rng, (700, 650), dtype), exact_array(rng, (650, 671), dtype)
    expected = left @ right
    for first, second in (("c", "c"), ("f", "padded"), ("padded", "f")):
        assert_equal(to_tensor(left, first) @ to_tensor(right, second), expected)


def test_blas_leaves_no_trace_and_survives_fork():
    code = """
        import ctypes, os, sys
        import tensorcore as tc
        getenv = ctypes.CDLL(None).getenv
        getenv.restype = ctypes.c_char_p
        x, y = tc.ones((2, 1024, 1024), tc.float32)
        n_threads = len(os.listdir("/proc/self/task"))
        assert (x @ y)[0, 0] == 1024
        assert len(os.listdir("/proc/self/task")) < n_threads + tc.get_num_threads()
        assert "scipy_openblas32/lib" in open("/proc/self/maps").read()
        assert "scipy_openblas32" not in sys.modules
        if os.fork() == 0:
            os._exit(int((x @ y)[5, 5] != 1024))
        print(os.wait()[1], getenv(b"OPENBLAS_NUM_THREADS"))
    """
    assert run_python(code, OPENBLAS_NUM_THREADS=None) == "0 None"
    assert run_python(code, OPENBLAS_NUM_THREADS="2") == "0 b'2'"


@pytest.mark.parametrize("dtype", [BFLOAT16, "float32", "complex128"], ids=str)
def test_same_bits_at_any_thread_count(dtype, rng):
    for rows, depth, columns in LARGE_SHAPES:
        left = to_tensor(random_array(rng, (rows, depth), dtype), pick(rng, ["c", "f"]))
        right = to_tensor(random_array(rng, (depth, columns), dtype), pick(rng, ["c", "f"]))
        results = set()
        for n_threads in (1, 2, 3, 8):
            with threads(n_threads):
                results.add((left @ right).tobytes())
        assert len(results) == 1


@pytest.mark.parametrize("shape", [(1, 10**7, 1), (1, 10**6, 3), (3, 10**6, 3), (1, 10**5, 100)])
def test_long_sums_are_accurate(shape):
    rows, depth, columns = shape
    result = tc.full((rows, depth), 0.1, tc.float32) @ tc.ones((depth, columns), tc.float32)
    np.testing.assert_allclose(to_numpy(result), depth * float(np.float32(0.1)), rtol=2e-6)


@pytest.mark.parametrize("dtype", ["float16", BFLOAT16], ids=str)
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 40), (40, 1), (40, 40)])
def test_half_precision_rounds_once(dtype, rows, columns, device):
    ones = tc.ones((max(rows, columns), 3072), dtype, device=device)
    assert_equal(ones[:rows] @ ones[:columns].T.copy(), np.full((rows, columns), 3072, dtype))


@pytest.mark.parametrize(("a", "b"), [(2.0**-130, 2.0**100), (2.0**-66, 2.0**-66)])
def test_bfloat16_keeps_subnormal_numbers(a, b):
    left, right = tc.full((64, 64), a, BFLOAT16), tc.full((64, 64), b, BFLOAT16)
    assert_equal(left @ right, np.full((64, 64), 64 * a * b).astype(BFLOAT16))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("shape", [(3, 5, 3), (35, 37, 39), (1, 37, 39), (35, 37, 1)])
def test_special_values_stay_in_their_row_and_column(dtype, shape, device):
    rows, depth, columns = shape
    left, right = np.ones((rows, depth), dtype), np.ones((depth, columns), dtype)
    left[-1, 0], right[-1, -1] = np.inf, np.nan
    expected = np.full((rows, columns), depth, dtype)
    expected[-1], expected[:, -1] = np.inf, np.nan
    assert_equal(to_tensor(left, device=device) @ to_tensor(right, device=device), expected)


def test_padding_in_scratch_memory_is_not_multiplied():
    nans, ones = tc.full((64, 64), math.nan, BFLOAT16), tc.ones((64, 64), BFLOAT16)
    assert tc.isnan(nans.T @ ones).all()
    assert (ones.T[:, :63] @ ones[:63] == 63).all()


def test_stays_inside_its_operands():
    code = """
        import ctypes, itertools, mmap
        import numpy as np, tensorcore as tc

        def before_a_guard_page():
            memory = np.frombuffer(mmap.mmap(-1, 17 << 16), np.uint8)
            end = ctypes.c_void_p(memory.ctypes.data + (16 << 16))
            assert ctypes.CDLL(None).mprotect(end, 1 << 16, 0) == 0
            return memory[: 16 << 16]

        memories = [before_a_guard_page() for _ in range(3)]
        for dtype in ["?", "i1", "i2", "i4", "f2", tc.bfloat16, "f4", "f8", "c8"]:
            for m, k, n in itertools.product([1, 3, 37, 131], repeat=3):
                for turn in itertools.product([False, True], repeat=2):
                    a, b, out = (
                        memory.view(dtype)[-rows * columns :].reshape(rows, columns, order=order)
                        for memory, (rows, columns), order in zip(
                            memories, [(m, k), (k, n), (m, n)], ["CF"[t] for t in turn] + ["C"]
                        )
                    )
                    assert not tc.matmul(a, b, out=out).any()
    """
    run_python(code)


def test_errstate():
    huge, out = tc.full((3, 3), 1e30, tc.float32), tc.zeros((3, 3), tc.float32)
    assert (huge @ huge)[0, 0] == math.inf
    with np.errstate(all="raise"):
        assert (tc.full((3, 3), math.inf) @ tc.ones((3, 3)))[0, 0] == math.inf
        for function in (tc.matmul, tc.vecdot, tc.matvec, tc.vecmat, tc.tensordot):
            with pytest.raises(FloatingPointError, match="overflow"):
                function(huge, huge)
        with pytest.raises(FloatingPointError, match="overflow"):
            tc.matmul(huge, huge, out=out)
    assert not out.any()


@pytest.mark.parametrize("n_true", [0, 1, 256, 65536])
def test_booleans_do_not_wrap(n_true):
    row = np.arange(70_000)[::-1] < n_true
    for count in (1, 20):
        x = to_tensor(np.tile(row, (count, 1)))
        assert_equal(x @ x.T.copy(), np.full((count, count), n_true > 0))


@pytest.mark.parametrize("late", [None, 100, 9999])
def test_booleans_that_are_mostly_true(late):
    left, right = np.ones((3, 10_000), bool), np.ones(10_000, bool)
    left[1] = np.arange(10_000) == late
    assert_equal(tc.matmul(left, right), [True, late is not None, True])
    assert_equal(tc.matmul(right, left[::2].T), [True, True])


@pytest.mark.parametrize(
    "shapes",
    [((2, 0), (0, 3)), ((0, 2), (2, 3)), ((2, 3), (3, 0)), ((0,), (0,)), ((0, 2, 2), (1, 2, 2))],
)
def test_empty(shapes, device, rng):
    check(rng, *(np.ones(shape) for shape in shapes), device)


class TestOutput:
    @pytest.mark.parametrize("size", [3, 80])
    def test_overlap(self, size, device, rng):
        values = exact_array(rng, (size, size), "float64")
        x = to_tensor(values, device=device)
        tc.matmul(x, x, out=x)
        assert_equal(x, values @ values)
        x = to_tensor(values, device=device)
        tc.matmul(x, x[0], out=x[:, 1])
        assert_equal(x[:, 1], values @ values[0])

    def test_touches_nothing_else(self, device):
        whole = tc.zeros((9, 40), tc.float32, device=device)
        ones = tc.ones((35, 35), tc.float32, device=device)
        tc.matmul(ones[:7], ones, out=whole[1:8, 2:37])
        assert_equal(whole, np.pad(np.full((7, 35), 35, np.float32), ((1, 1), (2, 3))))

    def test_casts_and_broadcasts(self, device):
        x = to_tensor(np.full((2, 2), 100, np.int8), device=device)
        out = tc.zeros((3, 2, 2), device=device)
        assert_equal(tc.matmul(x, x, out=out), np.full((3, 2, 2), 32.0))

    @pytest.mark.parametrize("dtype", ["<f8", ">f8"])
    def test_array(self, dtype):
        out = np.zeros((2, 2), dtype)
        assert np.matmul(tc.eye(2), tc.ones((2, 2)), out=out) is out
        assert (out == 1).all()

    def test_refusals(self):
        x = tc.ones((2, 2))
        for shape in [(2,), (2, 3), (1, 2), ()]:
            with pytest.raises(ValueError, match=r"matmul.*\(2, 2\)"):
                tc.matmul(x, x, out=tc.zeros(shape))
        with pytest.raises(ValueError, match="matmul"):
            tc.matmul(x[:1], x, out=tc.zeros((2, 2)))
        with pytest.raises(TypeError, match=r"matmul.*int64"):
            tc.matmul(x, x, out=tc.zeros((2, 2), tc.int64))
        with pytest.raises(tc.ReadOnlyError):
            tc.matmul(x, x, out=tc.broadcast_to(x[0], (2, 2)))


class TestOperators:
    def test_with_arrays_and_lists(self):
        values = np.arange(4.0).reshape(2, 2)
        x = tc.asarray(values)
        for result in (x @ values, values @ x, x @ values.tolist(), values.tolist() @ x):
            assert_equal(result, values @ values)

    def test_in_place(self, device):
        values = np.arange(4.0).reshape(2, 2)
        x = same = to_tensor(values, device=device)
        x @= x
        assert x is same
        assert_equal(x, values @ values)
        for shape in [(2,), (2, 3), (2, 2, 2)]:
            with pytest.raises(ValueError, match="matmul"):
                x @= tc.ones(shape, device=device)
        assert_equal(x, values @ values)

    def test_into_an_array(self):
        values = same = np.ones((2, 2))
        values @= tc.ones((2, 2))
        assert values is same
        assert (values == 2).all()

    def test_other_types_get_their_turn(self):
        class Other:
            def __rmatmul__(self, left):
                return "mine"

        assert tc.ones(2) @ Other() == "mine"
        with pytest.raises(TypeError):
            None @ tc.ones(2)


@pytest.mark.parametrize(
    ("first", "second", "problem"),
    [
        ((2, 3), (4, 2), "3 is not 4"),
        ((3,), (1,), "3 is not 1"),
        ((), (3,), "too few axes"),
        ((3, 3), (), "too few axes"),
        ((2, 3, 3), (4, 3, 3), "do not broadcast"),
    ],
)
def test_shapes_that_do_not_fit(first, second, problem):
    with pytest.raises(ValueError, match=f"matmul: .*{problem}"):
        tc.ones(first) @ tc.ones(second)


def test_limits():
    assert (tc.ones((1,) * 31 + (2,)) @ tc.ones(2)).shape == (1,) * 31
    with pytest.raises(ValueError, match="matmul"):
        tc.ones(2) @ 2
    column = tc.broadcast_to(tc.ones(1), (2**40, 1))
    with pytest.raises(ValueError, match="too large"):
        column @ column.T


@pytest.mark.parametrize("dtypes", [("i1", "i1"), ("u1", "i1"), ("u2", "u2"), ("?", "i2")])
def test_a_column_of_narrow_integers_times_a_long_row(dtypes, device, rng):
    left = rng.integers(-999, 999, (3, 1, 5, 1)).astype(dtypes[0])
    right = rng.integers(-999, 999, (2, 1, 300)).astype(dtypes[1])
    product = tc.asarray(left, device=device) @ tc.asarray(right, device=device)
    assert_equal(product, left @ right)
