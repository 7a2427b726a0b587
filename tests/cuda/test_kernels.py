"""Runs every shipped kernel, and compares it with the CPU, which other tests compare with NumPy.

The cases follow from the catalog, and each test ends by checking that its kernels were reached.
"""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tensorcore as tc
from tensorcore._core.dtype_table import DTYPES, real_part
from tensorcore._core.reduction_table import REDUCERS
from tensorcore._cuda import catalog, modules
from tensorcore._cuda.backend import context_for
from tensorcore._tensor.elementwise import ElementwiseFunction

SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, np.inf, -np.inf, np.nan]


def sample(info, shape, seed=0, special=False):
    rng, dtype = np.random.default_rng(seed), getattr(tc, info.name)
    if info.kind == "b":
        return rng.integers(2, size=shape).astype(bool)
    if info.kind in "iu":
        values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
        return values >> rng.integers(8 * info.itemsize, size=shape).astype(dtype)
    values = rng.normal(0, 2, shape)
    if info.kind == "c":
        values = values + 1j * rng.normal(0, 2, shape)
    elif special:
        values = np.where(rng.random(shape) < 0.2, rng.choice(SPECIAL, shape), values)
    return values.astype(dtype)


def check(function, arrays, ulps=0, scale=0):
    """`scale` is the size of the terms, where they may cancel."""
    with np.errstate(all="ignore"):
        expected = function(*map(tc.asarray, arrays))
        actual = function(*[tc.asarray(array, device="cuda") for array in arrays])
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        actual, expected = actual.to_device("cpu").numpy(), expected.numpy()
        if expected.dtype.kind in "biu":
            return assert_array_equal(actual, expected)
        tolerance = ulps * (
            2.0**-7 if expected.dtype == tc.bfloat16 else np.finfo(actual.dtype).eps
        )
        actual, expected = actual.astype(complex), expected.astype(complex)
        return assert_allclose(
            actual, expected, rtol=float(tolerance), atol=float(tolerance) * scale
        )


def assert_ran(module, names=None):
    names = names or modules.split((catalog.PTX / f"{module}.ptx").read_bytes())[1]
    assert [name for name in names if (module, name) not in context_for("cuda").kernels] == []


@pytest.mark.parametrize("group", catalog.groups(), ids=lambda group: group.name)
def test_elementwise(group):
    for loop in group.loops:
        apply = ElementwiseFunction(loop.op.name)
        arrays = [sample(info, (35, 25), k, special=True) for k, info in enumerate(loop.inputs)]
        if loop.op.name == "pow" and loop.result.kind in "iu":
            arrays[1] &= 31
        is_complex = loop.inputs[-1].kind == "c"
        is_exact = not (loop.op.libm or loop.op.name == "logaddexp")
        is_exact &= not (is_complex and loop.op.borrows_complex)
        ulps = 0 if is_exact else 1 if loop.result.is_half else 32 if is_complex else 6
        scale = loop.op.name == "logaddexp"

        def packed(*operands, apply=apply):
            return apply(*[x.reshape(-1)[:203] for x in operands])

        def strided(*operands, apply=apply):
            return apply(*[x[::-2, 1::3] for x in operands])

        def tiled(*operands, apply=apply, dtype=loop.result.name):
            out = tc.empty((25, 35), dtype=dtype, device=operands[0].device)
            return apply(*[x.T for x in operands], out=out)

        forms = {"packed": packed, "strided": strided, "tiled": tiled}
        for form in group.forms:
            check(forms[form], arrays, ulps, scale)
    assert_ran(group.module, [f"{group.name}_{form}" for form in group.forms])


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("source", DTYPES, ids=lambda info: info.name)
def test_casts(source):
    values = sample(source, 203, special=True)
    for target, step in itertools.product(DTYPES, (1, -2)):
        check(lambda x, target=target, step=step: x[::step].astype(target.name), [values])


@pytest.mark.parametrize("narrow", DTYPES[:-1], ids=lambda info: info.name)
def test_operands_are_converted_on_load_and_store(narrow):
    for wide in DTYPES[narrow.code + 1 :]:
        arrays = [sample(narrow, (35, 25)), sample(wide, (35, 25), 1)]
        check(lambda a, b: a * b, arrays)
        check(lambda a, b: a[::3, ::-2] * b[1, ::2], arrays)
        check(lambda a, b: a.T.copy().T * b[:, :1] * b, arrays)
        check(lambda a, b: tc.multiply(a, a, out=b.astype(tc.complex128)), arrays)


REDUCTIONS = {
    "SUM": tc.sum,
    "MEAN": tc.mean,
    "PRODUCT": tc.prod,
    "MINIMUM": tc.min,
    "MAXIMUM": tc.max,
    "ARGMIN": tc.argmin,
    "ARGMAX": tc.argmax,
    "ANY": tc.any,
    "ALL": tc.all,
    "VARIANCE": tc.var,
    "DEVIATION": tc.std,
    "NORM": lambda x, axis: tc.linalg.vector_norm(x, axis=axis),
}
# A shape and an axis that lead to each form.
FORMS = {
    "packed": [((3, 48), 1), ((203,), 0)],
    "strided": [((7, 37), 0), ((9, 45), 1)],
    "columns": [((21, 12), 0)],
    "short": [((1027, 3), 1)],
}


@pytest.mark.parametrize("reducer", REDUCERS, ids=lambda reducer: reducer.name)
def test_reductions(reducer):
    reduce = REDUCTIONS[reducer.kind]
    for (kind, dtype, stored), fold in catalog.folds().items():
        if (kind, dtype) != (reducer.kind, reducer.dtype.code):
            continue
        is_exact = kind not in ("SUM", "MEAN", "PRODUCT", "VARIANCE", "DEVIATION", "NORM")
        cases = [case for form in fold.forms for case in FORMS[form]] + [((9001, 2), 0)]
        for shape, axis in cases:
            values = sample(DTYPES[stored], shape, special=is_exact and axis == 1)
            if kind == "PRODUCT" and reducer.dtype.kind != "i":
                values = (1 + values / 1000).astype(values.dtype)
            scale = float(np.abs(values.astype(complex)).sum(axis).max()) * (kind in "SUM MEAN")
            scale /= shape[axis] if kind == "MEAN" else 1
            ulps = 0 if is_exact else 1 if DTYPES[stored].is_half else 8 + 500 * (kind == "PRODUCT")
            check(lambda x, axis=axis: reduce(x, axis=axis), [values], ulps, scale)
        assert_ran(fold.module, [fold.merger, *(f"{fold.name}_{form}" for form in fold.forms)])


@pytest.mark.parametrize("seed", range(40))
def test_reductions_over_random_layouts(seed):
    rng = np.random.default_rng(seed)
    ndim = rng.choice([1, 2, 2, 3, 3, 4, 11])
    shape = rng.choice([2, 3] if ndim > 4 else [1, 3, 4, 16, 65, 200][: 8 - ndim], ndim)
    shape = np.minimum(shape, max(2, 40_000 // int(np.prod(shape[1:])))) if ndim < 5 else shape
    key = tuple(slice(None, None, rng.choice([1, 1, -1])) for _ in shape)
    order, axes = rng.permutation(ndim), tuple(np.flatnonzero(rng.random(ndim) < 0.6).tolist())
    values = rng.integers(-99, 99, shape).astype(np.float32)
    for reduce, axis in [(tc.sum, axes), (tc.var, axes), (tc.argmax, axes[0] if axes else None)]:
        check(
            lambda x, reduce=reduce, axis=axis: reduce(x[key].transpose(order), axis=axis),
            [values],
            4 * (reduce is tc.var),
        )


@pytest.mark.parametrize("product", catalog.products().values(), ids=lambda product: product.name)
def test_matmul(product):
    def multiply(a, b):
        return tc.matmul(a, b, dtype=product.out.name) if product.left != product.right else a @ b

    shapes = [((2, 70, 19), (19, 21)), ((3, 48), (48,)), ((21,), (21, 12)), ((7, 5), (5, 3))]
    shapes += [((1027, 3), (3,)), ((9001,), (9001,))]
    for left, right in shapes:
        arrays = [sample(product.left, left), sample(product.right, right, 1)]
        ulps = 1 if real_part(product.out).is_half else 8
        check(multiply, arrays, ulps, 4 * left[-1] ** 0.5)
    if 128 in product.tile_sides:  # reversed, so that cuBLAS cannot take it
        arrays = [sample(product.left, (128, 65, 5)), sample(product.right, (128, 5, 65), 1)]
        check(lambda a, b: a[..., ::-1] @ b, arrays, ulps, 8)
    assert_ran("matmul", [f"matmul_{product.name}_{side}" for side in product.tile_sides])
    assert_ran("dot", [f"{product.fold.name}_{form}" for form in product.fold.forms])


def test_gather_and_scatter():
    rng = np.random.default_rng(0)

    def written(x, rows, values):
        x = x.copy()
        x[rows] = values
        return x

    for info, width in itertools.product(DTYPES, (1, 4, 7)):
        table, rows = sample(info, (50, width)), rng.integers(-50, 50, 300)
        check(lambda x, rows: x[rows], [table, rows])
        check(lambda x, rows: x[::-1].T[:, rows], [table, rows])
        check(written, [table, rows, sample(info, (300, width), 1)])
    check(tc.bincount, [rng.integers(40, size=3000)])
    deep = np.arange(2**11).reshape((2,) * 11)
    check(lambda x, rows: tc.take(x.T[::-1], rows, axis=4), [deep, np.array([1, 0, 1])])
    assert_ran("indexing")


def test_scans():
    scans = [tc.cumsum, tc.cumprod, np.minimum.accumulate, np.maximum.accumulate]
    shapes = [((2, 2100), 1), ((9, 5), 1), ((3, 70, 33), 1), ((600, 3), 0)]
    for scan, info in itertools.product(scans, [*DTYPES[7:9], *DTYPES[11:]]):
        for shape, axis in shapes:
            values = sample(info, shape, special=scan not in scans[:2] and shape[0] == 9)
            if scan is tc.cumprod and info.kind in "fc":
                values = 1 + values / 1000
            ulps, scale = {tc.cumsum: (2, 300), tc.cumprod: (200, 0)}.get(scan, (0, 0))
            check(lambda x, scan=scan, axis=axis: scan(x, axis=axis), [values], ulps, scale)
    check(lambda x: x.cumsum(0), [sample(DTYPES[7], (4200, 32))])  # totals of totals
    assert_ran("scan")


def test_running_product_stays_zero_where_a_later_part_would_overflow():
    assert not tc.cumprod(tc.arange(5000.0, device="cuda")).any()


@pytest.mark.parametrize("info", DTYPES[:-2], ids=lambda info: info.name)
def test_sort(info):
    shapes = [(300, 3), (5, 200), (2, 2049), (1, 4100)] + [(1, 8300)] * (info.itemsize == 4)
    for shape, descending in zip(shapes, itertools.cycle([False, True])):
        values = sample(info, shape, special=True)
        for sort in (tc.sort, tc.argsort):
            check(lambda x, sort=sort, down=descending: sort(x, descending=down), [values])
    assert_ran("sort", [f"sort_{info.itemsize}", f"merge_{info.itemsize}"])


def test_random_numbers_are_the_cpus():
    def draws(device):
        rng = tc.random.default_rng(1, device=device)
        for info in DTYPES[9:13]:
            yield rng.random(1031, dtype=info.name)
            yield rng.standard_normal(1031, dtype=info.name)
        for info in DTYPES[1:9]:
            yield rng.integers(3, 100, 1031, dtype=info.name)
            yield rng.integers(0, 3 << 8 * info.itemsize - 3, 1031, dtype=info.name)

    for actual, expected in zip(draws("cuda"), draws("cpu"), strict=True):
        assert actual.tobytes() == expected.tobytes()
    assert_ran("random")


@pytest.mark.large
@pytest.mark.parametrize("shape", [(30_000_001,), (5003, 4096), (3_000_000, 7), (257, 129, 1001)])
def test_large_work_is_right_and_repeats(shape):
    values = np.random.default_rng(0).normal(100, 1, shape).astype(np.float32)
    x = tc.asarray(values, device="cuda")
    functions = [tc.sum, tc.std, tc.argmin, tc.cumsum, tc.sort, tc.argsort]
    for function, axis in itertools.product(functions, range(len(shape))):
        ulps = 0 if function is tc.sort else 8
        check(lambda x, function=function, axis=axis: function(x, axis=axis), [values], ulps)
        assert tc.array_equal(function(x, axis=axis), function(x, axis=axis))
    check(lambda x: x.T.copy() + x[::-1].T, [values])


@pytest.mark.large
@pytest.mark.parametrize("info", DTYPES[9:], ids=lambda info: info.name)
def test_large_products_in_every_layout(info):
    arrays = [sample(info, (3, 301, 517)), sample(info, (3, 517, 260), 1)]
    # Rounding errors grow with the terms' magnitudes. Half precision adds up in float32.
    magnitudes = np.matmul(*[np.abs(array.astype(complex)) for array in arrays]).max()
    ulps, scale = (1, 1) if info.is_half else (4, magnitudes)
    for multiply in [
        lambda a, b: a @ b,
        lambda a, b: b.mT @ a.mT,
        lambda a, b: a @ b[0],
        lambda a, b: a[1, 1:, 3:] @ b[:, 3:, ::2],
        lambda a, b: tc.matmul(a, b, out=tc.empty_like(a, shape=(3, 260, 301)).mT),
    ]:
        check(multiply, arrays, ulps, scale)


def test_offsets_past_32_bits():
    memory = tc.empty((5, 1 << 30), dtype=tc.uint8, device="cuda")
    ends = memory[:, -300:]
    ends[...] = tc.asarray(np.arange(1500).reshape(5, 300) % 251, device="cuda")
    expected = np.arange(1500).reshape(5, 300).astype(np.int64) % 251
    assert (ends[::-1] + 1).tolist() == (expected[::-1] + 1).tolist()
    assert ends.sum(0).tolist() == expected.sum(0).tolist()
    assert ends.argmax() == 250


def test_more_axes_than_a_kernel_has():
    values = np.arange(2.0**11).reshape((2,) * 11)
    check(lambda x: x.transpose(np.random.default_rng(0).permutation(11)) + x, [values])
