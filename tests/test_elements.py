import numpy as np
import pytest

import tensorcore as tc
from support import LAYOUTS, assert_equal, to_tensor


def test_get(device):
    tensor = tc.arange(6.0, device=device).reshape(2, 3)
    for index in [(1, 2), [-1, -1], np.array([1, 2]), (np.int8(1), tc.asarray(2))]:
        assert type(tensor.get(index)) is float
        assert tensor.get(index) == 5
    for index in [(2, 0), (0, -4), (10**30, 0)]:
        assert tensor.get(index) is None
        assert tensor.get(index, "outside") == "outside"
    assert (tensor[0].get(1), tensor.sum().get(()), tensor[0, :0].get(0)) == (1, 15, None)


def test_get_refuses_what_is_no_index():
    with pytest.raises(IndexError, match=r"get: index \(0,\) does not fit shape \(2, 3\)"):
        tc.ones((2, 3)).get(0)
    for index in (0.5, slice(1), None, "a"):
        with pytest.raises(TypeError, match="get: expected one integer per axis"):
            tc.ones(3).get(index)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_access_reads_and_writes(layout, device):
    values = np.arange(24).reshape(2, 3, 4)
    tensor = to_tensor(values, layout, device)
    with tensor.access() as host:
        assert type(host) is np.ndarray
        host *= 2
    assert_equal(tensor, 2 * values)
    with tensor.access("r") as host:
        np.testing.assert_array_equal(host, 2 * values)
        with pytest.raises(ValueError, match="read-only"):
            host += 1
        with pytest.raises(ValueError, match="WRITEABLE"):
            host.flags.writeable = True


def test_access_copies_back_only_on_success(device):
    tensor = tc.zeros((), device=device)
    with pytest.raises(KeyError), tensor.access() as host:
        host[()] = 1
        raise KeyError
    assert tensor.item() == (device == "cpu")


def test_access_modes():
    with pytest.raises(ValueError, match="access: mode must be 'r' or 'rw', not 'w'"):
        tc.ones(1).access("w")
    with pytest.raises(tc.ReadOnlyError):
        tc.ones(2).sum().access()
    with tc.ones(2).sum().access("r") as host:
        assert host == 2
