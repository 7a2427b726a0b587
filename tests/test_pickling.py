import copy
import pickle

import numpy as np
import pytest

import tensorcore as tc
from support import DTYPES, LAYOUTS, assert_equal, random_array, to_tensor

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
KINDS = [tc.asarray, tc.as_read_only_tensor, tc.read_only_tensor, tc.DynamicTensor]


def round_trip(value, protocol=5):
    return pickle.loads(pickle.dumps(value, protocol))


def out_of_band(value):
    buffers = []
    return pickle.dumps(value, 5, buffer_callback=buffers.append), buffers


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_and_shape(rng, dtype, device):
    for shape in [(), (0,), (3, 0, 2), (1,), (2, 3)]:
        values = random_array(rng, shape, dtype)
        for protocol in (2, 5):
            back = round_trip(to_tensor(values, device=device), protocol)
            assert_equal(back, values)
            assert type(back) is tc.Tensor
            assert back.device == tc.Device(device)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(rng, layout, device):
    values = random_array(rng, (2, 3, 4), "int16")
    back = round_trip(to_tensor(values, layout, device))
    assert_equal(back, values)
    assert back.flags.f_contiguous if layout == "f" else back.flags.c_contiguous


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_class_is_kept_and_no_memory_is_shared(kind, protocol, device):
    tensor = kind(tc.asarray([[1, 2], [3, 4]], device=device))
    for back in (round_trip(tensor, protocol), copy.copy(tensor), copy.deepcopy(tensor)):
        assert type(back) is type(tensor)
        assert back.is_constant or not tensor.is_constant
        if tensor.flags.writeable:
            back += 1
            back -= 1
            back[0, 0] = 1
        assert back.data_ptr != tensor.data_ptr
        assert_equal(back, [[1, 2], [3, 4]])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_scalars(dtype, device):
    scalar = tc.ones(2, dtype, device=device)[0]
    back = round_trip(scalar)
    assert type(back) is type(scalar)
    assert (back.dtype, back.device, back.item()) == (dtype, scalar.device, 1)


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_view_pickles_only_its_own_elements(protocol):
    view = tc.zeros(10**7)[5 : 10**7 : 10**6]
    assert len(pickle.dumps(view, protocol)) < 400
    repeated = tc.broadcast_to(tc.arange(3), (10**9, 3))
    assert len(pickle.dumps(repeated, protocol)) < 400
    back = round_trip(repeated, protocol)
    assert (type(back), back.shape) == (tc.ReadOnlyTensor, (10**9, 3))
    assert back[-1].tolist() == [0, 1, 2]


@pytest.mark.parametrize("kind", KINDS)
def test_out_of_band_buffers_are_shared(kind):
    tensor = kind(tc.arange(1000.0))
    text, buffers = out_of_band(tensor)
    assert len(text) < 300
    assert [buffer.raw().readonly for buffer in buffers] == [not tensor.flags.writeable]
    back = pickle.loads(text, buffers=buffers)
    assert (type(back), back.data_ptr) == (type(tensor), tensor.data_ptr)


def test_a_writable_tensor_comes_back_writable_from_read_only_buffers():
    text, buffers = out_of_band(tc.arange(3))
    received = bytes(buffers[0])
    back = pickle.loads(text, buffers=[received])
    back += 1
    assert back.tolist() == [1, 2, 3]
    assert received == np.arange(3).tobytes()


def test_misaligned_buffers_are_copied():
    text, buffers = out_of_band(tc.arange(3))
    shifted = memoryview(bytearray(b"\0" + bytes(buffers[0])))[1:]
    assert pickle.loads(text, buffers=[shifted]).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("position", "damaged"),
    [
        (0, "other"),
        (0, "scalar"),
        (1, "object"),
        (1, "int8"),
        (2, (4,)),
        (2, (-3,)),
        (2, (2**62, 2**62)),
        (2, None),
        (3, "K"),
        (4, "tpu"),
        (5, b"short"),
        (5, None),
    ],
)
def test_damaged_state_is_refused(position, damaged):
    rebuild, state = tc.arange(3).__reduce_ex__(4)
    with pytest.raises((TypeError, ValueError)):
        rebuild(*state[:position], damaged, *state[position + 1 :])
