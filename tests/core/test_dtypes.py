"""Names of dtypes and devices."""

import pickle

import numpy as np
import pytest

import tensorcore as tc
from support import DTYPES


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_spelling(dtype):
    assert getattr(tc, dtype.name) == dtype
    for spelling in (dtype, dtype.name, dtype.type):
        x = tc.zeros(2, spelling)
        assert (x.dtype, x.itemsize, x.nbytes) == (dtype, dtype.itemsize, 2 * dtype.itemsize)


@pytest.mark.parametrize("spelling", [bool, int, float, complex, "q", "Q", ">i4", "f2", np.intc])
def test_aliases(spelling):
    assert tc.zeros(1, spelling).dtype == np.dtype(spelling).newbyteorder("=")


@pytest.mark.parametrize("dtype", ["O", "U3", "S1", "M8[s]", "m8[s]", "i4,f4", "V2", "g", "(2,)f4"])
def test_other_dtypes_are_refused(dtype):
    with pytest.raises(TypeError, match="dtype"):
        tc.zeros(1, dtype)


def test_devices():
    assert tc.ones(1).device == tc.Device("cpu") == "cpu"
    assert str(tc.Device("cuda")) == "cuda:0"
    assert len({tc.Device("cuda"), tc.Device("cuda:0"), tc.Device("cuda:1")}) == 2
    assert pickle.loads(pickle.dumps(tc.Device("cuda:1"))) == tc.Device("cuda:1")
    for name in ("gpu", "cuda:", "cuda:-1", "cuda:x", ""):
        with pytest.raises(ValueError, match="device"):
            tc.Device(name)


@pytest.mark.parametrize("spec", ["3,,)", b"3,,)", "(2,f4", "float33"])
def test_text_that_names_no_dtype(spec):
    with pytest.raises((TypeError, ValueError), match=r"not (understood|recognized)"):
        tc.zeros(1, spec)
