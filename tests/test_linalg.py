"""Decompositions and transforms against NumPy's, and what is handed over to it."""

import subprocess
import sys

import numpy as np
import pytest

import tensorcore as tc
from support import assert_close, assert_equal, threads, to_tensor

DTYPES = ["float32", "float64", "complex64", "complex128"]
SIDES = [1, 2, 3, 4, 5, 8, 9, 17, 33]


def matrices(rng, shape, dtype):
    values = rng.normal(size=shape)
    return (values + 1j * rng.normal(size=shape) if "complex" in dtype else values).astype(dtype)


def check(name, *arrays, layout="c", **options):
    function = getattr(np.linalg, name)
    found = function(*[to_tensor(array, layout) for array in arrays], **options)
    expected = function(*arrays, **options)
    if not isinstance(expected, tuple):
        found, expected = [found], [expected]
    assert type(found) is type(expected)
    for ours, theirs in zip(found, expected, strict=True):
        assert isinstance(ours, tc.Scalar) == isinstance(theirs, np.generic)
        tolerance = 1e-11 if theirs.real.dtype == "float64" else 1e-5
        scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        np.testing.assert_allclose(np.asarray(ours), theirs, 0, tolerance * scale, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", SIDES)
def test_square_matrices(rng, dtype, n):
    for stack, layout in [((), "c"), ((3,), "reversed"), ((2, 1, 2), "f")]:
        x = matrices(rng, (*stack, n, n), dtype) / n**0.5
        for name in "det", "slogdet", "inv", "qr", "svdvals", "pinv", "eigvals":
            check(name, x, layout=layout)
        for shape in (n,), (n, 1), (n, 3), (*stack, n, 9), (2, *[1] * len(stack), n, 70):
            check("solve", x, matrices(rng, shape, dtype), layout=layout)
        definite = x @ x.mT.conj() + np.eye(n, dtype=dtype)
        for upper, triangle in (False, np.tril(definite)), (True, np.triu(definite)):
            check("cholesky", triangle, layout=layout, upper=upper)
            check("eigh", triangle, layout=layout, UPLO="LU"[upper])
            check("eigvalsh", triangle, layout=layout, UPLO="LU"[upper])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1, 7), (7, 1), (3, 4), (4, 3), (5, 64), (64, 9), (70, 2)])
def test_oblong_matrices(rng, dtype, shape):
    x = matrices(rng, (3, *shape), dtype)
    for mode in "reduced", "r", "complete":
        check("qr", x, mode=mode)
    for full in False, True:
        check("svd", x, full_matrices=full)
    check("pinv", x)
    check("pinv", x, rcond=np.array([0.1, 0.5, 0.9]))


@pytest.mark.parametrize("n", [64, 65])
def test_the_largest_small_matrix_and_the_next(rng, n):
    x = matrices(rng, (n, n), "complex128") / n**0.5
    for name in "det", "inv", "qr":
        check(name, x)
    check("cholesky", x @ x.T.conj())


def test_mixed_dtypes_and_shared_matrices(rng):
    x = np.broadcast_to(rng.integers(-9, 9, (6, 6)), (40, 6, 6))
    for dtype in DTYPES:
        check("solve", x[0], matrices(rng, (40, 6, 2), dtype))
    assert_close(tc.linalg.inv(x), np.linalg.inv(x), atol=1e-12)
    check("qr", np.eye(5, 3, dtype=bool))
    check("qr", np.zeros((4, 6)))


@pytest.mark.parametrize("n", [3, 7])
@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e-100, 1e-30, 1e30, 1e100, 1e160, 1e300])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_extreme_magnitudes(rng, dtype, scale, n):
    x = matrices(rng, (n, n), dtype)
    with np.errstate(all="ignore"):
        for name in "slogdet", "inv", "qr":
            check(name, x * scale)
        check("cholesky", x @ x.T.conj() * scale)
        if dtype == "float64":
            check("det", x * scale)


def test_a_determinant_whose_partial_products_underflow():
    x = np.diag([1e-5] * 63 + [1e5]) * 1.7
    assert_close(tc.linalg.slogdet(x)[1], np.log(np.diag(x)).sum(), ulps=16)
    assert_close(tc.linalg.det(x), np.prod(np.diag(x)[::-1]), ulps=64)


def test_numpy_decides_what_is_singular(rng):
    for _ in range(200):
        x = rng.integers(-3, 4, (5, 4)) @ rng.integers(-3, 4, (4, 5))
        assert_equal(tc.linalg.det(x), np.linalg.det(x))
        for name, given in ("inv", x), ("cholesky", x @ x.T):
            try:
                expected = getattr(np.linalg, name)(given)
            except np.linalg.LinAlgError:
                with pytest.raises(tc.linalg.LinAlgError):
                    getattr(tc.linalg, name)(given)
            else:
                assert_equal(getattr(tc.linalg, name)(given), expected)


@pytest.mark.parametrize("name", ["det", "inv", "cholesky", "qr", "eigh", "svdvals", "eig"])
@pytest.mark.parametrize("odd", [np.nan, np.inf])
@pytest.mark.parametrize("n", [2, 6])
def test_elements_that_are_not_finite(name, odd, n):
    for place in np.ndindex(n, n):
        x = np.eye(n) + 0.1
        x[place] = odd
        with np.errstate(all="ignore"):
            try:
                getattr(np.linalg, name)(x)
            except np.linalg.LinAlgError:
                with pytest.raises(tc.linalg.LinAlgError):
                    getattr(tc.linalg, name)(x)
            else:
                check(name, x)


def test_threads_do_not_change_the_bits(rng):
    x = tc.asarray(rng.normal(size=(7, 301, 5, 5)))[:, ::2]
    with threads(1):
        expected = tc.linalg.inv(x)
    with threads(3):
        assert_equal(tc.linalg.inv(x), expected.numpy())


@pytest.mark.parametrize("name", ["fft", "ifft", "fftn", "ifftn"])
@pytest.mark.parametrize("shape", [(9001,), (95, 96), (3, 2, 1500), (21, 1, 22, 23)])
@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
def test_the_whole_spectrum_of_a_real_signal(rng, name, shape, norm):
    x = rng.normal(size=shape)
    crops = [((7,), (0,)), ((2, 9), (-1, 0))] if name.endswith("n") else [(1, 0), (2, 0), (30, -1)]
    for arguments in [(), *crops]:
        found = getattr(tc.fft, name)(x, *arguments, norm=norm)
        assert_close(found, getattr(np.fft, name)(x, *arguments, norm=norm), atol=1e-11)


@pytest.mark.parametrize("name", ["fft", "ifft", "fft2", "ifft2"])
def test_a_negative_mean_has_the_angle_pi(rng, name):
    spectrum = getattr(tc.fft, name)(rng.normal(-5, size=(3, 5000)))
    assert np.angle(spectrum[0, 0]) == np.pi


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", *DTYPES])
def test_dtypes_of_transforms(dtype):
    x = np.arange(10).reshape(2, 5).astype(dtype)
    for name in ["fft", "ifft", "irfft", "hfft"] + ["rfft", "ihfft"] * ("complex" not in dtype):
        assert_close(getattr(tc.fft, name)(x), getattr(np.fft, name)(x), atol=1e-2)


def test_a_transform_honours_errstate():
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError):
        tc.fft.fft([np.inf, np.inf])


SHORT_OF_MEMORY = """
import resource, tensorcore as tc
tc._cpu.threads.always_share_work(True)
x = tc.ones((2, 1_000_003), tc.complex128)  # a prime length needs much more scratch than result
tc.fft.fft(x[:, :4096]), x + x
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + x.nbytes, -1))
try:
    tc.fft.fft(x)
except MemoryError:
    print("refused")
"""


@pytest.mark.unsanitized
def test_a_transform_without_scratch_memory_raises():
    output = subprocess.check_output([sys.executable, "-c", SHORT_OF_MEMORY], text=True)
    assert output == "refused\n"
