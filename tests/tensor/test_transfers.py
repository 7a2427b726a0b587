import array
import weakref

import numpy as np
import pytest

import tensorcore as tc
from support import DTYPES, LAYOUTS, assert_equal, random_array, to_tensor


def finish(event, blocking):
    if blocking:
        assert event is None
    else:
        event.wait()
        assert event.done


@pytest.mark.parametrize("blocking", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_elements_move_in_row_major_order(rng, layout, blocking, device):
    values = random_array(rng, (4, 6), "int32")
    for other_layout in ("c", "f", "stepped"):
        for other_device in {"cpu", device}:
            tensor = to_tensor(np.zeros((2, 3, 4), "int32"), layout, device)
            source = to_tensor(values, other_layout, other_device)
            finish(tensor.copy_from(source, blocking=blocking), blocking)
            assert_equal(tensor, values.reshape(2, 3, 4))
            target = to_tensor(np.zeros((8, 3), "int32"), other_layout, other_device)
            finish(tensor.copy_to(target, blocking=blocking), blocking)
            assert_equal(target, values.reshape(8, 3))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("shape", [(), (0, 2), (5,)])
def test_every_dtype(rng, dtype, shape, device):
    values = random_array(rng, shape, dtype)
    tensor, back = tc.empty(shape, dtype, device=device), np.empty(values.size, dtype)
    tensor.copy_from(values, blocking=False).wait()
    tensor.copy_to(back)
    assert back.tobytes() == values.tobytes()


def test_buffers_lists_and_scalars(device):
    tensor, back = tc.empty((1, 2), tc.float32, device=device), array.array("f", [0, 0])
    tensor.copy_from(array.array("f", [1, 2]))
    tensor[:, 1:].copy_from(np.float32(7))
    tensor.copy_to(back)
    assert back.tolist() == [1, 7]
    tensor.copy_from([3, 4])
    tensor.sum().copy_to(memoryview(back)[:1])
    assert back.tolist() == [7, 7]


@pytest.mark.parametrize("blocking", [True, False])
def test_memory_that_no_layout_describes(blocking, device):
    tensor = tc.empty((2, 2), tc.int32, device=device)
    finish(tensor.copy_from(np.array([1, 256, -2, 4], ">i4"), blocking=blocking), blocking)
    for target in (np.zeros(4, ">i4"), np.zeros(4, "u1,i4")["f1"]):
        finish(tensor.copy_to(target, blocking=blocking), blocking)
        assert target.tolist() == [1, 256, -2, 4]


def test_overlap_acts_as_a_copy(device):
    tensor = tc.arange(6, device=device).reshape(2, 3)
    tensor.copy_from(tensor.T)
    assert tensor.tolist() == [[0, 3, 1], [4, 2, 5]]


def test_mismatches_change_nothing(device):
    tensor, host = tc.ones(3, device=device), np.zeros(4)
    with pytest.raises(ValueError, match="copy_from: the source has 4 elements and the dest"):
        tensor.copy_from(host)
    with pytest.raises(ValueError, match="copy_to"):
        tensor.copy_to(tc.DynamicTensor(host))
    with pytest.raises(TypeError, match="copy_from: the source has dtype float32"):
        tensor.copy_from(np.zeros(3, "f4"))
    with pytest.raises(TypeError, match="copy_to"):
        tensor.copy_to([0.0, 0.0, 0.0])
    with pytest.raises(TypeError, match="copy_from"):
        tensor.copy_from(None)
    with pytest.raises(tc.ReadOnlyError, match="copy_to"):
        tensor.copy_to(memoryview(bytes(24)).cast("d"))
    assert (tensor.tolist(), host.tolist()) == ([1] * 3, [0] * 4)


def test_the_source_lives_until_the_copy_is_done(device):
    tensor, source = tc.empty(1000, tc.int64, device=device), np.arange(1000)
    watch = weakref.ref(source)
    event = tensor.copy_from(source, blocking=False)
    del source
    assert watch() is not None or event.done
    event.wait()
    assert watch() is None
    assert_equal(tensor, np.arange(1000))
