"""Where the Array API standard asks for more than NumPy does, or for something else."""

import numpy as np
import pytest

import tensorcore as tc
from support import (
    BFLOAT16,
    DTYPES,
    NUMPY_DTYPES,
    assert_close,
    assert_equal,
    random_array,
    threads,
    to_tensor,
)


def test_namespace():
    x = tc.ones(2)
    assert x.__array_namespace__() is x[0].__array_namespace__(api_version="2023.12") is tc
    assert tc.__array_api_version__ == "2025.12"
    assert (tc.e, tc.pi, tc.inf, tc.newaxis) == (np.e, np.pi, np.inf, None)
    with pytest.raises(ValueError, match=r"2020\.01"):
        x.__array_namespace__(api_version="2020.01")


def test_inspection(device):
    info, theirs = tc.__array_namespace_info__(), np.__array_namespace_info__()
    assert info.capabilities() == theirs.capabilities() | {"max dimensions": 32}
    assert info.default_device() == tc.ones(1).device
    assert tc.ones(1, device=device).device in info.devices()
    assert info.default_dtypes(device=device) == theirs.default_dtypes()
    for kind in None, "bool", "integral", ("real floating", "unsigned integer"), "numeric":
        assert info.dtypes(kind=kind) == theirs.dtypes(kind=kind)


@pytest.mark.parametrize("first", NUMPY_DTYPES, ids=str)
def test_dtype_functions(first):
    for second in NUMPY_DTYPES:
        for rule in "no", "safe", "same_kind", "unsafe":
            assert tc.can_cast(tc.ones(1, first), second, rule) == np.can_cast(first, second, rule)
        for third in True, 1, 1.0, 1j, tc.float16:
            assert tc.result_type(first, second, third) == np.result_type(first, second, third)
    for kind in "bool", "signed integer", "integral", "complex floating", "numeric", tc.int8:
        assert tc.isdtype(first, kind) == np.isdtype(first, kind)


def test_limits_are_python_numbers():
    limits = tc.finfo(tc.ones(1, tc.complex64))
    assert (limits.dtype, limits.bits, limits.eps) == (tc.float32, 32, 2.0**-23)
    assert type(limits.max) is type(limits.smallest_normal) is float
    assert tc.finfo(BFLOAT16).eps == 2.0**-7
    assert tc.isdtype(BFLOAT16, "real floating")
    assert tc.iinfo(tc.ones(1, tc.int8)).min == -128
    for refused in lambda: tc.finfo(tc.int8), lambda: tc.isdtype(tc.int8, "whole"):
        with pytest.raises(ValueError):
            refused()


def test_broadcast_shapes():
    for shapes in [], [(2, 1), (3,), ()], [(0,), (4, 1)], [3, (1, 1)]:
        assert tc.broadcast_shapes(*shapes) == np.broadcast_shapes(*shapes)
    with pytest.raises(ValueError, match=r"\(2,\) and \(3,\)"):
        tc.broadcast_shapes((2,), (3,))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("shape", [(2, 3), (40, 3), (2, 9000)])
def test_rearranging_every_dtype(rng, dtype, shape):
    values = random_array(rng, shape, dtype)
    x = tc.asarray(values)
    for axis in 0, 1:
        assert_equal(tc.concat([x, x[::-1]], axis), np.concat([values, values[::-1]], axis))
        assert_equal(tc.stack([x, x], axis + 1), np.stack([values, values], axis + 1))
        assert_equal(tc.roll(x, 1, axis), np.roll(values, 1, axis))
    assert_equal(tc.tile(x, (2, 2)), np.tile(values, (2, 2)))
    assert_equal(tc.triu(x), np.triu(values))
    assert_equal(tc.pad(x, 1), np.pad(values, 1))


def test_sizes_that_overflow_are_refused():
    long = tc.broadcast_to(tc.ones(1, tc.int8), 2**62)
    for call in (
        lambda: tc.concat([long] * 4),
        lambda: tc.tile(long, 4),
        lambda: tc.pad(long, 2**62),
    ):
        with pytest.raises(ValueError, match="too l"):
            call()


@pytest.mark.cuda
def test_joining_moves_nothing_between_devices():
    with pytest.raises(tc.DeviceError, match="cpu and cuda:0"):
        tc.concat([tc.ones(2), tc.ones(2, device="cuda")])


def test_eigenvalues_are_always_complex():
    x = tc.asarray([[2, 0], [0, 1]], tc.float32)
    assert_equal(tc.linalg.eigvals(x), np.complex64([2, 1]))
    assert_equal(tc.linalg.eig(x).eigenvectors, np.eye(2, dtype="complex64"))


def test_rank_and_pseudo_inverse_cut_by_the_dtypes_precision():
    x = tc.diag(tc.asarray([1, 1e-9], tc.float32))
    assert_equal(tc.linalg.pinv(x), np.diag(np.float32([1, 0])))
    assert_equal(tc.linalg.matrix_rank(x), 1)
    assert_equal(tc.linalg.matrix_rank(x, rtol=tc.asarray(1e-12)), 2)
    assert_equal(tc.linalg.lstsq(tc.eye(2), [1, 2])[0], [1.0, 2.0])


@pytest.mark.parametrize(
    "name", ["cholesky", "det", "eig", "eigh", "inv", "qr", "slogdet", "solve", "svd"]
)
def test_a_batch_of_matrices_on_several_threads(rng, name):
    values = rng.normal(size=(1501, 2, 4, 4))
    values = values @ values.mT + np.eye(4)
    for others in [[values], [values[0]], [values[0, 0, 0]]] if name == "solve" else [[]]:
        with threads(3):
            found = getattr(np.linalg, name)(tc.asarray(values), *others)
        expected = getattr(np.linalg, name)(values, *others)
        if not isinstance(expected, tuple):
            found, expected = [found], [expected]
        assert type(found) is type(expected)
        for pair in zip(found, expected, strict=True):
            assert_close(*pair, atol=1e-12)


def test_an_error_on_another_thread_reaches_the_caller():
    x = tc.tile(tc.eye(4), (20_000, 1, 1))
    x[-1] = 0
    with threads(3), pytest.raises(tc.linalg.LinAlgError, match="Singular"):
        tc.linalg.inv(x)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "hfft", "fftn", "rfftn", "irfftn"])
@pytest.mark.parametrize("layout", ["c", "permuted"])
def test_large_transforms_on_several_threads(rng, name, layout):
    dtype = "float32" if name.startswith("r") else "complex64"
    values = random_array(rng, (3, 70, 130), dtype)
    x = to_tensor(values, layout)
    for arguments in [(), ((50, 140), (1, 2))] if name.endswith("n") else [(), (90, 1)]:
        with threads(3):
            found = getattr(tc.fft, name)(x, *arguments)
        assert_close(found, getattr(np.fft, name)(values, *arguments), atol=1e-3)
    assert_equal(x, values)


def test_frequencies(device):
    found = tc.fft.fftfreq(5, d=0.5, dtype=tc.float32, device=device)
    assert found.device.type == device
    assert_equal(found, np.fft.fftfreq(5, 0.5).astype("float32"))
    assert_equal(tc.fft.rfftfreq(4), [0, 0.25, 0.5])


def test_a_scalar_accepts_a_write_only_under_a_false_mask():
    s = tc.ones(2).sum()
    s[s < 0] = 7
    with pytest.raises(tc.ReadOnlyError):
        s[s > 0] = 7
    assert s == 2


@pytest.mark.parametrize("dtype", [tc.complex64, tc.complex128], ids=str)
def test_complex_expm1_at_zero_infinity_and_nan(dtype, device):
    inf, nan = np.inf, np.nan
    given = [(inf, 0), (-inf, inf), (inf, inf), (-inf, nan), (inf, nan), (nan, 0)]
    expected = [(inf, 0), (-1, 0), (inf, nan), (-1, 0), (inf, nan), (nan, 0)]
    x, expected = (np.array([complex(*z) for z in each], dtype) for each in (given, expected))
    assert_equal(tc.expm1(to_tensor(x, device=device)), expected)
    zero = to_tensor(np.array([complex(-0.0, 0.0)], dtype), device=device)
    assert_equal(tc.expm1(zero), np.zeros(1, dtype), signed_zeros=True)


def test_an_empty_spectrum_gives_a_silent_signal():
    assert_equal(tc.fft.irfft(tc.zeros((2, 0), tc.complex64), 4), np.zeros((2, 4), "float32"))


@pytest.mark.parametrize("k", [2**63, -(2**70)])
def test_eye_with_a_diagonal_far_outside(k):
    assert_equal(tc.eye(2, 3, k=k), np.zeros((2, 3)))
