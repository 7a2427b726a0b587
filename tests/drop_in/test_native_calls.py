"""Each `np.` call that reaches our own functions gives NumPy's answer, on every device.

A call that fell back to NumPy would raise DeviceError on the GPU.
"""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import tensorcore as tc
from support import assert_close, to_numpy, to_tensor

CALLS = """
np.concatenate([m, m]); np.concatenate((m, i), 1); np.concatenate([m, v], axis=None)
np.concatenate(c); np.concatenate([m.T, m.T]); np.concatenate([v, [1, 2]]); np.concatenate([e, m])
np.concatenate([f, 2.5], axis=None); np.concatenate([u, i.astype("int8"), f.astype("float16")])
np.concatenate([m, m], dtype="float32"); np.concatenate([i, i], out=np.zeros((6, 4), like=m))
np.concatenate([m], dtype=int, casting="unsafe"); np.concatenate([c, c], -1)
np.stack([m, i]); np.stack([m, m], -1); np.stack((v[0], v[1])); np.stack([b, b], axis=1)
np.vstack([v, m]); np.hstack([v, 1, v[0]]); np.hstack([m, f]); np.dstack([m, m]); np.dstack([v, v])
np.column_stack([v, m.T]); np.append(f, 1.0); np.append(m, [[1, 2, 3, 4]], axis=0)
np.atleast_1d(v[0]); np.atleast_2d(v, m); np.atleast_3d(v); np.atleast_3d(m)
np.unstack(v); np.unstack(c, axis=-2); np.split(m, 2, 1); np.split(v, [1, -1, 9])
np.array_split(v, 3); np.array_split(v, 6); np.hsplit(m, 2); np.hsplit(v, [1]); np.vsplit(m, 3)
np.roll(m, 5); np.roll(m, -1, 0); np.roll(c, (1, 2), (0, -1)); np.roll(c, 1, (0, 1)); np.roll(e, 1)
np.roll(m, (1, 2), 1); np.roll(v[0], 3); np.roll(v, 2**40 + 1)
np.tile(v, 2); np.tile(m, (2, 1, 3)); np.tile(c, 2); np.tile(m, 0); np.tile(v[0], 3); np.tile(m, ())
np.diff(m); np.diff(u, 2, 0); np.diff(b); np.diff(v, 9); np.diff(m, prepend=0, append=m[:, :2])
np.diff(i, axis=0, append=0.5); np.diff(v, 0)
sliding_window_view(v, 2); sliding_window_view(m, (2, 3)); sliding_window_view(c, (2, 2), (2, 2))
np.tril(m); np.tril(c, -1); np.triu(b, 1); np.triu(v); np.triu(i, -9); np.tril(e); np.tril(z, k=9)
np.diag(v); np.diag(v, 2); np.diag(v, -1); np.diag(m, 1); np.trace(m); np.trace(c, 1, 1, 2)
np.trace(u); m.trace(); np.meshgrid(v, i[0, :2]); np.meshgrid(v, v[:2], m, indexing="ij")
np.meshgrid(v, v, sparse=True); np.meshgrid(v); np.broadcast_arrays(m, v, c[:, :1])
np.pad(m, 1); np.pad(i, ((1, 0), (2, 3)), constant_values=((7, 8), (9, 10))); np.pad(e, 2)
np.pad(m, (2, 1), "edge"); np.pad(m, (1, 11), "reflect"); np.pad(m, (9, 2), mode="symmetric")
np.pad(c, 7, "wrap"); np.pad(m[:1], 2, "reflect"); np.pad(f, 1, constant_values=np.nan)
np.pad(u, 1, constant_values=-1); np.pad(u, (1, 0), constant_values=7); np.pad(f, 100)
np.fliplr(m); np.flipud(v); np.rot90(m); np.rot90(c, 2, (1, 2)); np.rot90(m, -1); np.rot90(m, 4)
np.transpose(c, (1, 0, 2)); np.reshape(m, (2, -1), order="F"); np.flip(m, 0); np.ravel(m, "F")
np.squeeze(m[:1]); np.expand_dims(v, (0, 2)); np.broadcast_to(v, (2, 4), subok=True)
np.shape(m); np.ndim(c); np.size(m); np.size(m, -1); np.iscomplexobj(z); np.isrealobj(z)
np.result_type(f, 1.0); np.result_type(u, "int8"); np.can_cast(f, "float64"); np.can_cast(m, "i8")
np.copyto(m, v), m; np.copyto(f, 2, where=b), f; np.copyto(m, i, where=b), m
np.fill_diagonal(m, 0), m; np.zeros_like(m, int); np.full_like(i, 2.5); np.copy(m, order="F")
np.clip(m, -1, 1); np.clip(i, a_min=0.5, a_max=None); np.clip(m, max=0); np.round(m, 1)
np.fabs(m); np.radians(m); np.deg2rad(f); np.degrees(f); np.rad2deg(m); np.divmod(i, 3)
np.angle(z); np.angle(z, deg=True); np.nan_to_num(n); np.nan_to_num(n / (m > 0), nan=1, posinf=9)
np.select([m > 1, m > 0], [m, 2], -1); np.select([b], [u]); np.polyval([1, 2, 3], f)
np.where(b, f, 0); np.where(b, 1, 2.0); np.isclose(m, m + 1e-9); np.allclose(m, m)
np.cross(c[..., :3], m[:, 1:]); np.cross(v[:3], v[1:]); np.kron(m, i)
np.count_nonzero(b); np.count_nonzero(i, 0); np.count_nonzero(z, axis=(0, 1), keepdims=True)
np.sum(m, 0); np.sum(u); np.sum(m, keepdims=np._NoValue); np.var(m, ddof=1); np.amax(m, 1)
np.nansum(n); np.nansum(u, 0); np.nanprod(n, 1); np.nanmean(n, 0); np.nanmean(i)
np.nanvar(n, 1, ddof=1); np.nanstd(n, keepdims=True); np.ptp(m); np.ptp(u, 0, keepdims=True)
np.average(m); np.average(m, 1, abs(v)); np.average(u, weights=u); np.average(f, 0, [1, 2, 3])
np.cov(m); np.cov(f, rowvar=False, bias=True); np.cov(v, v * v); np.cov(v); np.cov(z, ddof=0)
np.corrcoef(m); np.corrcoef(v, v * v); np.gradient(m); np.gradient(u, 0.5, axis=1)
np.gradient(f, 2, 3.0); np.trapezoid(m, axis=0, dx=0.1); np.trapezoid(m, v); np.trapezoid(i)
np.median(m); np.median(u, 0); np.median(n, 1, keepdims=True); np.median(c, (0, 2)); np.median(f)
np.percentile(m, 30); np.percentile(f, [0, 50, 100], axis=1); np.percentile(u, 62.5, 0)
np.quantile(f, 0.9); np.quantile(n, [0.2], axis=0, keepdims=True)
np.histogram(m); np.histogram(f, 3, (-1, 1)); np.histogram(u, [0, 50, 100, 255])
np.histogram(m, 4, density=True); np.histogram(m, 4, weights=m); np.histogram(n, 2, (-9, 9))
np.histogram(i, [-9, 0, int(i.max()), int(i.max())]); np.histogram(v * 0 + 1, 2)
np.histogram(f, 3, (f.min(), f.max())); np.digitize(m, [-1, 0, 1]); np.digitize(i, [0, 1], True)
np.nanmax(n); np.nanmin(n, 0); np.nanmax(u, 1, keepdims=True); np.nanmax(n * 0 - np.inf, 0)
np.nanargmax(n); np.nanargmin(n, 1); np.nanargmax(i, 0); np.nanmin(f, (0, 1)); np.nanmedian(n)
np.nanmedian(n, 0); np.nanmedian(f, 1, keepdims=True); np.nanmedian(i); np.nanpercentile(n, 30)
np.nanpercentile(n, [0, 40, 100], 1); np.nanquantile(f, 0.3, 0, keepdims=True)
np.nanquantile(u, [0.5]); np.nanpercentile(f, [10, 90]); np.quantile(f, np.linspace(0, 1, 20), 1)
np.percentile(n, range(0, 101, 10), 0, keepdims=True); np.percentile(u, range(7))
np.histogram2d(v, v * v); np.histogram2d(m[0], f[0], (2, [-9, 0, 9]), density=True)
np.histogramdd(m.T, 2, weights=v); np.histogramdd(i[:, :2], (2, 3), [(-3, 3), None])
np.convolve(v, [1, 2]); np.convolve(i[0, :2], u[0], "same"); np.correlate(z[0], z[1, :3], "full")
np.lexsort(i % 2); np.lexsort((m, b), 0); np.lexsort((z[0], b[0])); np.union1d(i, n)
np.intersect1d(i, [1, 2, 3.5]); np.intersect1d(v, v[::2], True); np.setdiff1d(i, i[0])
np.setdiff1d(v, v[1:2], assume_unique=True); np.isin(i, [1, 2], kind="table")
np.unique(i.reshape(6, 2) % 2, True, True, True, 0); np.unique(b, axis=-1, return_counts=True)
np.unique(c[:, :1] > 0, axis=2); np.unique(np.tile(n.T, (2, 1)), axis=0, return_index=True)
np.linspace(m.min(), m.max(), 5); np.linspace(0, u.max(), 4, False, retstep=True)
np.linspace(u.min(), f.max(), 3, retstep=True); np.quantile(u, 1); np.quantile(f, [1, 0], 0)
np.nanquantile(n, 0, 1, keepdims=True); np.quantile(m / (m > 0), 0); np.percentile(u, [0, 100])
np.setdiff1d(i, 1); np.intersect1d(range(3), i)
np.linspace(f.min(), 9, num=3); np.polyval([1, 2], v[0]); np.array_equal(m, [[1], [1, 2]])
m.var(0, mean=v); f.std(1, ddof=1, keepdims=True, mean=f[:, :1]); np.var(z, mean=1j, where=b)
f.var(mean=v[0]); f.std(mean=0.5); u.var(mean=f[0, 0] // 1)
u.var(mean=99.5); m == None; m != "auto"; v[0] == None; np.count_nonzero(v[0], 0); np.diff(v[0], 0)
np.add.reduce(m); np.add.reduce(u, None, "uint8"); np.multiply.reduce(m, 1, keepdims=True)
np.maximum.reduce(m, initial=0, where=b); np.minimum.reduce(c, (0, 1)); np.logical_or.reduce(b)
np.logical_and.reduce(i, axis=1); np.add.reduce(m, out=v); np.add.reduce(b)
np.subtract.outer(v, m); np.multiply.outer(f, 2.0); np.less.outer(v[0], v); np.add.outer(v, [1])
np.add(m, v, out=m); np.add(f, f, dtype="float64"); np.sqrt(m, where=m > 0, out=m); np.power(m, 2)
np.einsum("ij,kj", m, m); np.einsum("ij,ij->i", m, f); np.einsum("ij->", i); np.einsum("i,j", v, v)
np.einsum("...ij,j->...i", c, v); np.einsum("ij,jk,kl->li", m, m.T, i); np.einsum("ij,kj", b, b)
np.einsum("bij,bik->bjk", c, c, optimize=True); np.einsum("ij,ij", u, u); np.einsum("ji", m)
np.einsum("ij,kl->ik", m, m, optimize=True); np.einsum("i...,i", m, v[:3], optimize="greedy")
np.linalg.norm(m); np.linalg.norm(v, 1); np.linalg.norm(m, axis=1, keepdims=True)
np.linalg.norm(i); np.linalg.norm(z, "fro"); np.linalg.norm(m, 1); np.linalg.norm(m, -np.inf)
np.linalg.norm(c, np.inf, (2, 0), True); np.linalg.norm(f, 3, 0); np.linalg.matrix_norm(c, ord=-1)
np.linalg.matrix_power(i[:, :3], 5); np.linalg.matrix_power(c[..., :3], 0); np.linalg.trace(c)
np.linalg.diagonal(c, offset=1); np.linalg.outer(v, v); np.linalg.cross(m, i, axis=0)
np.fft.fftshift(m); np.fft.ifftshift(m, axes=0); np.fft.fftshift(c, (0, -1))
np.sum(a=m, axis=0); np.take(v, indices=[1]); np.searchsorted(a=np.sort(v), v=m, side="right")
np.median(m, axis=0, out=None, overwrite_input=False); np.moveaxis(a=c, destination=0, source=2)
np.zeros(3, like=m); np.ones((2, 2), int, like=m); np.full(2, 7, like=m); np.arange(1, 7, 2, like=m)
np.asarray([1, 2], like=m); np.array(m, "float32", like=m); np.asanyarray(m, like=m)
"""

# LAPACK and the FFT
HOST_CALLS = """
np.linalg.inv(s); np.linalg.det(s); np.linalg.slogdet(s); np.linalg.cholesky(s, upper=True)
np.linalg.solve(s, v[:3]); np.linalg.solve(s, m); np.linalg.qr(m); np.linalg.qr(c, "r")
np.linalg.svd(m, full_matrices=False); np.linalg.svd(c, compute_uv=False); np.linalg.svdvals(f)
np.linalg.eigh(s, "U"); np.linalg.eigvalsh(s); np.linalg.eig(s); np.linalg.eigvals(s)
np.linalg.norm(m, 2); np.linalg.norm(c, "nuc", (2, 0), True); np.linalg.matrix_norm(c, ord=-2)
np.interp(m, np.sort(v), v); np.interp(0.1, [0, 1], f[0, :2]); np.interp(n, [0, 1], [2, 3], 7, 8)
np.interp(m, v, v); np.linalg.pinv(m); np.linalg.pinv(s, 0.5, True)
np.linalg.matrix_power(s, -2); np.linalg.det(i[:, :3])
np.fft.fft(v); np.fft.ifft(z, 6, 0, "ortho"); np.fft.rfft(f); np.fft.irfft(z, n=5); np.fft.fft(i)
np.fft.hfft(z, norm="forward"); np.fft.ihfft(m); np.fft.fft2(c); np.fft.ifft2(z); np.fft.fftn(c)
np.fft.ifftn(c, (5, -1), (0, 2)); np.fft.rfftn(c, axes=(2, 0)); np.fft.irfftn(z); np.fft.rfft2(m)
np.fft.irfft2(z, (3, 7)); np.fft.fft(z, out=z); np.fft.fftn(z, axes=(0, 0))
np.fft.rfftn(m, axes=(1, 1)); np.fft.irfftn(z, axes=(1, 1))
"""

REFUSED = """
np.concatenate([m, v]); np.concatenate([m, m.T]); np.concatenate([v[0]]); np.concatenate([m], 2)
np.concatenate([m], dtype=int); np.concatenate([m], out=v); np.concatenate([m], out=m, dtype=float)
np.stack([m, v]); np.stack([m], 3); np.unstack(v[0]); np.split(v, 3); np.array_split(v, 0)
np.roll(m, (1, 2, 3), (0, 1)); np.roll(m, 1, 2); np.tile(v, -1); np.diff(v, -1); np.diff(v[0])
sliding_window_view(v, 5); sliding_window_view(m, 2); np.diag(c); np.meshgrid(v, indexing="yx")
np.broadcast_arrays(m, m.T); np.pad(m, -1); np.pad(m, 1.5); np.pad(e, 1, "edge")
np.pad(m, (1, 2, 3))
np.pad(m, 1, "nope"); np.copyto(i, m); np.copyto(i, 0.5); np.copyto(v, m); np.copyto(u, 300)
np.clip(m, 0); np.average(v, weights=v * 0); np.einsum("ij,jk", m, m, optimize=True); np.fliplr(v)
np.rot90(m, axes=(0, 0)); np.percentile(m, 101); np.histogram(n); np.histogram(m, [2, 1])
np.linalg.inv(m); np.linalg.inv(s * 0); np.linalg.norm(c, 1); np.linalg.norm(v, "fro")
np.linalg.norm(m, 3); np.linalg.matrix_power(m, 2); np.linalg.outer(m, v); np.linalg.cross(v, v)
np.fft.fft(v, 0); np.fft.fft(v, norm="x"); np.fft.rfft(z); np.fft.fftn(m, (2,), (0, 1))
np.maximum.reduce(e); np.nanargmax(m * np.nan); np.nanmax(e); np.isin(i, i, kind="x")
np.unique(m, axis=2); np.lexsort((m, v)); np.interp(v, v, m); np.convolve(v, [])
"""


def listed(calls):
    return calls.strip().replace("\n", "; ").split("; ")


def make_arrays():
    rng = np.random.default_rng(0)
    m = rng.normal(size=(3, 4))
    return {
        "v": rng.normal(size=4),
        "m": m,
        "c": rng.normal(size=(2, 3, 4)),
        "s": m @ m.T + np.eye(3),
        "n": np.where(np.eye(3, 4, 2), np.nan, m),
        "f": rng.normal(size=(3, 4)).astype("float32"),
        "z": m + 1j * rng.normal(size=(3, 4)),
        "i": rng.integers(-5, 6, (3, 4)),
        "u": rng.integers(0, 256, (3, 4), "uint8"),
        "b": rng.random((3, 4)) < 0.5,
        "e": np.zeros((0, 4)),
    }


def evaluate(call, operands):
    with np.errstate(all="ignore"):
        return eval(call, {"np": np, "sliding_window_view": sliding_window_view, **operands})


def assert_same(found, expected, device):
    if isinstance(expected, (list, tuple)):
        assert type(found) is type(expected)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, device)
    elif isinstance(expected, (np.ndarray, np.generic)):
        assert isinstance(found, tc.Scalar) == isinstance(expected, np.generic)
        assert found.device.type == device
        assert_close(found, expected, ulps=64, atol=1e-14)
    else:
        assert (found.item() if isinstance(found, tc.Scalar) else found) == expected


def check(call, device, layout):
    arrays = make_arrays()
    tensors = {name: to_tensor(array, layout, device) for name, array in arrays.items()}
    assert_same(evaluate(call, tensors), evaluate(call, arrays), device)
    for name, array in arrays.items():
        np.testing.assert_allclose(to_numpy(tensors[name]), array, rtol=1e-12, err_msg=name)


@pytest.mark.parametrize("call", listed(CALLS))
def test_call_on_every_device(call, device):
    for layout in ("c", "f", "reversed", "stepped") if device == "cpu" else ("c",):
        check(call, device, layout)


@pytest.mark.parametrize("call", listed(HOST_CALLS))
def test_call_on_the_host(call):
    for layout in ("c", "f", "reversed"):
        check(call, "cpu", layout)


@pytest.mark.cuda
@pytest.mark.parametrize("call", listed(HOST_CALLS))
def test_host_call_refuses_a_gpu_tensor(call):
    with pytest.raises(tc.DeviceError, match="to_device"):
        check(call, "cuda", "c")


@pytest.mark.parametrize("call", listed(REFUSED))
def test_refusal_is_of_numpys_class(call):
    arrays = make_arrays()
    with pytest.raises((ValueError, TypeError, ArithmeticError)) as refusal:
        evaluate(call, arrays)
    with pytest.raises(refusal.type):
        evaluate(call, {name: tc.asarray(array) for name, array in arrays.items()})


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "float64"])
@pytest.mark.parametrize("bins", [1, 7, 100, [0, 1, 5, 90], [10.0, 20.5, 30.0]], ids=str)
def test_large_histogram_with_values_on_its_edges(rng, dtype, bins):
    for limits in None, (10, 80.1):
        edges = np.histogram_bin_edges(np.array([0, 100], dtype), bins, limits)
        around = [np.nextafter(edges, side).clip(0) for side in (-np.inf, np.inf)]
        odd = [np.nan, np.inf, -np.inf] if limits and dtype[0] == "f" else []
        values = np.concatenate([rng.uniform(0, 100, 5000), edges, *around, odd]).astype(dtype)
        found = np.histogram(tc.asarray(values), bins, limits)
        assert_same(found, np.histogram(values, bins, limits), "cpu")


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_large_histograms_of_several_axes(rng, dtype):
    points = rng.uniform(0, 100, (5000, 3)).round(1).astype(dtype)
    for call in listed("""
        np.histogram2d(p[:, 0], p[:, 1]); np.histogram2d(p[:, 0], p[:, 1] * 0.5, [0, 5, 50])
        np.histogram2d(p[:, 0], p[:, 2], (7, 20), [(10, 80), (0, 50)], weights=p[:, 1])
        np.histogramdd(p, (3, [0.5, 1, 9], 50), density=True)"""):
        assert_same(evaluate(call, {"p": tc.asarray(points)}), evaluate(call, {"p": points}), "cpu")


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "float64", "complex128"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_long_convolutions(rng, dtype, mode):
    def signal(length):
        parts = rng.integers(-2, 3, (2, length))
        return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)

    a = signal(600)
    for v in map(signal, [1, 2, 5, 54, 600, 601, 700]):
        for function in np.convolve, np.correlate:
            assert_same(function(tc.asarray(a), v, mode), function(a, v, mode), "cpu")


def test_convolution_with_an_infinite_weight():
    a, v = np.ones(600), [1, np.inf, 1]
    assert_same(np.convolve(tc.asarray(a), v), np.convolve(a, v), "cpu")


@pytest.mark.parametrize("knots", [2, 3, 40, 5000])
def test_interpolation_in_any_order(rng, knots):
    xs, ys = np.sort(rng.normal(size=knots).round(2)), rng.normal(size=knots)
    ys[rng.random(knots) < 0.1] = np.inf
    points = np.concatenate([xs, rng.normal(size=3000) * 2, [np.nan, np.inf, -np.inf] * 9])
    for x in points, np.sort(points), np.sort(points)[::-1], rng.permutation(points):
        assert_same(np.interp(tc.asarray(x), xs, ys), np.interp(x, xs, ys), "cpu")


def test_slices_that_hold_only_nan():
    x = tc.asarray([[np.nan, np.nan], [1, np.nan]])
    for found in np.nanmax(x, 1), np.nanmin(x, 1), np.nanmedian(x, 1), np.nanquantile(x, 0.3, 1):
        assert_same(found, np.array([np.nan, 1]), "cpu")


def test_a_middle_value_is_not_added_to_itself():
    assert np.nanmedian(tc.asarray([1.7e308, np.nan])) == 1.7e308


def test_the_intersection_of_signed_and_unsigned_integers():
    signed, unsigned = np.array([3, 2**60]), np.array([3, 2**60 + 1], "uint64")
    found = np.intersect1d(tc.asarray(signed), unsigned)
    assert_same(found, np.intersect1d(signed, unsigned), "cpu")


def test_tensors_are_added_into_an_array():
    total = np.zeros((2, 2))
    np.add.at(total, tc.asarray([1, 1]), tc.asarray([[1.0, 2.0], [3.0, 4.0]]))
    assert total.tolist() == [[0, 0], [4, 6]]


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64"])
def test_quantiles_of_a_long_line(rng, dtype):
    noise = rng.uniform(0, 250, 30_000)
    misleading = np.where(np.arange(30_001) % 31, rng.uniform(9, 250, 30_001), 1)
    spoiled = [np.append(noise, np.nan)] if "float" in dtype else []
    for values in [noise, np.sort(noise), noise * 0, misleading, *spoiled]:
        x = values.astype(dtype)
        for call in "np.median(x)", "np.percentile(x, [20, 77.7])", "np.quantile(x, 0.9999)":
            assert_same(evaluate(call, {"x": tc.asarray(x)}), evaluate(call, {"x": x}), "cpu")


def test_a_histogram_of_several_blocks(rng):
    x = rng.random(1_100_000)
    for call in "np.histogram(x, 5)", "np.histogram2d(x, x[::-1], 3, weights=x.round())":
        assert_same(evaluate(call, {"x": tc.asarray(x)}), evaluate(call, {"x": x}), "cpu")
