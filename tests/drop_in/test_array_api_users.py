"""Libraries that are written against the Array API take tensors and give tensors back."""

import einops.array_api as einops
import numpy as np
import pytest
import xarray as xr

import tensorcore as tc
from support import assert_close, assert_equal, run_python, to_tensor

# SciPy reads SCIPY_ARRAY_API when it is imported, so these run in an interpreter of their own.
PRELUDE = """
import warnings
import numpy as np
import tensorcore as tc

warnings.simplefilter("error")
rng = np.random.default_rng(0)
X = rng.normal(size=(60, 5))
y = X @ rng.normal(size=5) + rng.normal(size=60)
labels = np.digitize(y, [-1, 1])
guesses = np.digitize(y + rng.normal(size=60), [-1, 1])
arrays = {"X": X, "y": y, "labels": labels, "guesses": guesses}
tensors = {name: tc.array(array) for name, array in arrays.items()}

def check(calls):
    for call in calls.strip().splitlines():
        found, expected = eval(call, globals() | tensors), eval(call, globals() | arrays)
        assert isinstance(found, float if type(expected) is float else tc.Tensor), call
        np.testing.assert_allclose(np.asarray(found), expected, 1e-7, 1e-10, err_msg=call)
    print("checked")
"""

SCIKIT_LEARN = '''
import sklearn
from sklearn import metrics, preprocessing
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

sklearn.set_config(array_api_dispatch=True)
check("""
PCA(2, svd_solver="full").fit_transform(X)
PCA(3, svd_solver="covariance_eigh").fit(X).components_
PCA(2, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0).fit_transform(X)
Ridge(solver="svd").fit(X, y).predict(X)
LinearDiscriminantAnalysis().fit(X, labels).predict(X)
LinearDiscriminantAnalysis().fit(X, labels).predict_proba(X)
LogisticRegression().fit(X, labels).predict(X)
make_pipeline(preprocessing.StandardScaler(), Ridge(solver="svd")).fit(X, y).score(X, y)
preprocessing.StandardScaler().fit_transform(X)
preprocessing.MinMaxScaler().fit_transform(X)
preprocessing.MaxAbsScaler().fit_transform(X)
preprocessing.Normalizer().fit_transform(X)
preprocessing.LabelEncoder().fit_transform(labels * 7)
train_test_split(X, random_state=0)[1]
metrics.accuracy_score(labels, guesses)
metrics.f1_score(labels, guesses, average=None)
metrics.confusion_matrix(labels, guesses)
metrics.r2_score(y, X[:, 0])
metrics.mean_squared_error(X, X**2, multioutput="raw_values")
metrics.pairwise.rbf_kernel(X)
metrics.pairwise.cosine_similarity(X)
""")
'''

SCIPY = '''
from scipy import fft, special, stats

check("""
special.erf(X)
special.gammaln(abs(X))
special.expit(X)
special.xlogy(y, abs(y))
special.logsumexp(X, axis=1)
special.softmax(X, axis=0)
stats.zscore(X)
stats.skew(X)
stats.describe(X).kurtosis
stats.gmean(abs(X))
stats.sem(X)
stats.entropy(abs(y))
stats.ttest_ind(X[:, 0], y).pvalue
stats.pearsonr(X[:, 0], y).statistic
stats.rankdata(labels)
stats.false_discovery_control(special.expit(y))
fft.fft(y)
fft.irfft(fft.rfft(X, axis=0), axis=0)
fft.fftn(X)
fft.fftshift(X)
fft.dct(y)
""")
'''


@pytest.mark.parametrize("checks", [SCIKIT_LEARN, SCIPY], ids=["scikit-learn", "SciPy"])
def test_library_with_array_api_dispatch(checks):
    assert run_python(PRELUDE + checks, SCIPY_ARRAY_API="1") == "checked"


XARRAY_CALLS = [
    "a + a.mean('time')",
    "a.sum('place', skipna=False)",
    "a.std('time')",
    "a.max('place')",
    "a.median('time')",
    "a.argmax('time')",
    "a.cumsum('time')",
    "a.isel(time=[3, 1], place=slice(1, None))",
    "a.sel(time=4)",
    "a.where(a > 0)",
    "a.fillna(0).dot(a.fillna(1), dim='time')",
    "np.exp(a).T",
    "a.shift(time=2)",
    "a.diff('time')",
    "a.pad(place=1)",
    "a.rolling(time=3).mean()",
    "a.rolling(time=4, center=True, min_periods=1).max()",
    "a.rolling(time=2).construct('window')",
    "a.coarsen(time=2).sum()",
    "a.groupby(a.time % 3).mean()",
    "a.weighted(abs(a).fillna(0)).mean('time')",
    "a.stack(both=['time', 'place'])",
    "xr.concat([a, a], 'run')",
]


@pytest.mark.parametrize("call", XARRAY_CALLS)
def test_xarray(call, rng):
    values = rng.normal(size=(8, 3))
    values[2, 1] = np.nan

    def result(data):
        a = xr.DataArray(data, dims=["time", "place"], coords={"time": np.arange(8)})
        return eval(call, {"a": a, "np": np, "xr": xr})

    found, expected = result(tc.asarray(values)), result(values)
    assert found.dims == expected.dims
    assert_close(found.data, expected.data, ulps=64, atol=1e-14)


def test_einops(rng, device):
    values = rng.integers(0, 9, (2, 6, 4)).astype("float32")
    x = to_tensor(values, device=device)
    for function, arguments, lengths in [
        (einops.rearrange, ["b (h p) w -> h (b w) p"], {"p": 2}),
        (einops.reduce, ["b (h 2) w -> b h", "max"], {}),
        (einops.repeat, ["b h w -> b h (w r)"], {"r": 3}),
    ]:
        assert_equal(function(x, *arguments, **lengths), function(values, *arguments, **lengths))
    packed, shapes = einops.pack([x, x[:, 0]], "b * w")
    assert_equal(packed, np.concatenate([values, values[:, :1]], 1))
    assert_equal(einops.unpack(packed, shapes, "b * w")[1], values[:, 0])
