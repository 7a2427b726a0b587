"""repr and str."""

import numpy as np
import pytest

import tensorcore as tc
from support import NUMPY_DTYPES, random_array, to_tensor


@pytest.mark.parametrize(
    "shape", [(), (0,), (2, 0), (4,), (2, 3, 2), (1500,), (7, 200), (11, 2, 60)]
)
def test_str_is_numpys(shape, device, rng):
    for dtype in NUMPY_DTYPES if device == "cpu" else ["float32"]:
        values = random_array(rng, shape, dtype)
        assert str(to_tensor(values, "reversed", device)) == str(values)


@pytest.mark.parametrize(
    "options",
    [{"precision": 2}, {"threshold": 5, "edgeitems": 1}, {"threshold": 5, "edgeitems": 4}],
)
def test_print_options(options, rng):
    values = rng.normal(size=(9, 10))
    with np.printoptions(**options):
        assert str(tc.asarray(values)) == str(values)


def test_repr():
    assert repr(tc.arange(4).reshape(2, 2)) == "Tensor([[0, 1],\n        [2, 3]])"
    assert repr(tc.full(2, 1.5, tc.bfloat16)) == "Tensor([1.5, 1.5], dtype=bfloat16)"
    assert repr(tc.zeros((0, 3))) == "Tensor([], shape=(0, 3), dtype=float64)"
    assert repr(tc.asarray(b"a")) == "ReadOnlyTensor([97], dtype=uint8)"
    assert repr(tc.ones(2, tc.float32).sum()) == "Scalar(2., dtype=float32)"


def test_a_huge_tensor_is_summarised_without_being_read():
    huge = tc.broadcast_to(1, 10**15)
    assert repr(huge) == f"ReadOnlyTensor([1, 1, 1, ..., 1, 1, 1], shape=({10**15},))"
