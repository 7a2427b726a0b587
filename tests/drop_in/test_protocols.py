"""The calls that run in NumPy, operands from other libraries, and ndarray's other attributes."""

import collections
import math

import numpy as np
import pytest
import scipy.special

import tensorcore as tc
from support import assert_equal, run_python, to_tensor


def test_other_calls_run_in_numpy_and_give_tensors():
    values = np.array([3.0, 1.0, 2.0])
    x = tc.asarray(values)
    assert_equal(np.interp(x, [0, 4], [0, 8]), 2 * values)
    assert_equal(np.block([[x], [values]]), [values, values])
    assert_equal(scipy.special.gamma(x), [2.0, 1.0, 1.0])
    assert_equal(np.frexp(x)[1], np.frexp(values)[1])
    assert_equal(np.add.reduceat(x, [0, 2]), [4.0, 2.0])
    assert isinstance(np.fmax.reduce(x), tc.Scalar)
    assert np.where(x > 1, x, None).tolist() == [3, None, 2]
    assert np.array2string(x) == "[3. 1. 2.]"
    assert np.zeros_like(x, dtype=object).dtype == object
    assert_equal(np.median(x.copy(), overwrite_input=True), 2.0)
    assert_equal(np.convolve(collections.deque(x), x)[0], 9.0)


def test_out_comes_back_as_it_was_given():
    x = tc.asarray([-1.0, 2.0])
    for out in tc.zeros(2), np.zeros(2), tc.DynamicTensor(tc.zeros(0)):
        assert np.heaviside(x, 0, out=out) is out
        assert out.tolist() == [0, 1]
    out = np.zeros(2)
    assert np.nancumsum(x, 0, None, out) is out


def test_ufunc_at_writes_in_place():
    x = tc.zeros(3)
    np.maximum.at(x, tc.asarray([0, 0, 2]), [5, 3, 1])
    assert x.tolist() == [5, 0, 1]


@pytest.mark.parametrize(
    "write",
    """np.maximum.at(x, 0, 9); np.negative.at(x, 0); np.heaviside(x, 0, out=x); np.modf(x, x, x)
    np.put(x, 0, 9); np.place(x, x > 0, 9); np.putmask(x, x > 0, 9); np.copyto(x, 9)
    np.copyto(x, 9, where=x > 0); np.fill_diagonal(x, 9); np.fill_diagonal(x.T, [8, 9])
    np.nan_to_num(x, copy=False); np.nancumsum(x, 0, None, x); np.concatenate([x], out=x)
    np.add.reduce([x], out=x); x.put(0, 9); x.partition(1); x.byteswap(True); x.flat = 9
    x.flat[0] = 9; x.flat[::2] = 9; np.fft.irfft(x, out=x)""".replace("\n    ", "; ").split("; "),
)
def test_writes_to_a_read_only_tensor_are_refused(write):
    x = tc.read_only_tensor([[4.0, 3.0], [2.0, 1.0]])
    with pytest.raises(tc.ReadOnlyError):
        exec(write, {"np": np, "x": x})
    assert x.tolist() == [[4, 3], [2, 1]]


def test_views_from_numpy_stay_read_only():
    x = tc.read_only_tensor(np.eye(2))
    for view in np.rollaxis(x, 1), np.einsum("ii->i", x), np.real_if_close(x):
        assert isinstance(view, tc.ReadOnlyTensor)


@pytest.mark.cuda
def test_a_gpu_tensor_never_moves_to_numpy():
    x = tc.ones(3, device="cuda")
    for call in lambda: np.interp(x, x, x), lambda: np.frexp(x), lambda: x.argpartition(1):
        with pytest.raises(tc.DeviceError, match="to_device"):
            call()
    assert not hasattr(x, "__array_interface__")


class Overrides:
    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return inputs

    def __array_function__(self, function, types, args, options):
        return args


def test_another_librarys_override_gets_the_tensor_itself(device):
    x, other = tc.ones(2, device=device), Overrides()
    assert np.add(x, other)[0] is x
    assert np.add(x, 1, out=other)[0] is x
    assert np.where(x, other, 0)[0] is x
    assert np.concatenate([x, other])[0][0] is x


def test_an_override_that_knows_only_arrays_gets_one():
    class KnowsArrays:
        def __array_ufunc__(self, ufunc, method, first, second):
            return "array" if type(first) is np.ndarray else NotImplemented

    assert np.add(tc.ones(2), KnowsArrays()) == "array"


def test_a_masked_array_keeps_its_mask():
    masked = np.ma.array([1.0, 2.0], mask=[False, True])
    for total in np.add(tc.ones(2), masked), tc.ones(2) + masked, masked + tc.ones(2):
        assert total.tolist() == [2, None]


def test_a_list_that_contains_itself_is_refused():
    nested = []
    nested += [nested, nested]
    for function in np.interp, np.polyfit:  # one of ours, and one that runs in NumPy
        with pytest.raises(ValueError, match="nested"):
            function(tc.ones(1), nested, nested)


def test_arrays_take_tensors_and_scalars():
    array, x = np.arange(4.0), tc.asarray([3, 1])
    assert array[x].tolist() == [3, 1]
    assert array[tc.asarray(array) > 1].tolist() == [2, 3]
    assert array[x[1] : x[0]].tolist() == [1, 2]
    array[x[0]] = x.mean()
    assert array[3] == 2
    np.testing.assert_array_equal(np.array([x[0], x[1]]), [3, 1], strict=True)
    np.testing.assert_array_equal(np.array([x, x]), [[3, 1]] * 2, strict=True)
    assert np.zeros(x).shape == np.zeros((x[0], x[1])).shape == (3, 1)
    assert np.float32(x.mean()) == math.sqrt(x.sum()) == 2


@pytest.mark.parametrize("layout", ["c", "f", "stepped"])
def test_flat(layout):
    values = np.arange(12).reshape(3, 4)
    x = to_tensor(values, layout)
    assert list(x.flat) == list(range(len(x.flat)))
    for flat in x.flat, x.copy().flat:
        assert [next(flat), next(iter(flat)), flat.index, *flat] == [0, 1, 2, *range(2, 12)]
    for key in 5, -1, slice(1, None, 5), [7, 2]:
        assert_equal(x.flat[key], values.flat[key])
        x.flat[key] = values.flat[key] = -3
        assert_equal(x, values)
    x.flat = values.flat = [1, 2, 3]
    assert_equal(x, values)
    assert np.asarray(x.flat).tolist() == values.ravel().tolist()
    with pytest.raises(IndexError):
        x.flat[12]


def test_methods_that_run_in_numpy(tmp_path):
    x = tc.asarray([3, 0, 2, 1])
    assert x.argpartition(0)[0] == 1
    assert_equal(x.choose([10, 11, 12, 13]), [13, 10, 12, 11])
    assert_equal(x.byteswap(), x.numpy().byteswap())
    x.put([0], [7])
    x.partition(3)
    assert x[3] == 7
    x.tofile(tmp_path / "x")
    assert (tmp_path / "x").read_bytes() == x.tobytes()
    assert x.ctypes.data == x.data_ptr
    assert x[3:].astype(str).tolist() == [x[3].astype(str)] == ["7"]
    assert x.base is None
    assert x[1:].base is x.storage


def test_numpys_names_in_our_namespace_take_lists():
    assert_equal(tc.median([3, 1, 2]), 2.0)
    assert_equal(tc.nanmax([1.0, math.nan]), 1.0)
    assert_equal(tc.power(tc.concatenate([[1], [2]]), 2), [1, 4])


def test_the_import_loads_no_other_library():
    code = "import sys, tensorcore; print({'dask', 'numpy.fft', 'pyarrow'} & set(sys.modules))"
    assert run_python(code) == "set()"
