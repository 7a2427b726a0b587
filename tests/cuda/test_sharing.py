"""DLPack and the CUDA array interface, with ourselves and, on a real GPU, PyTorch and CuPy."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tensorcore as tc
from support import to_numpy

VALUES = np.arange(24, dtype=np.float32).reshape(4, 6)


class Interface:
    """Another library's array, which keeps a tensor's memory alive."""

    def __init__(self, tensor, **changes):
        self.tensor = tensor
        self.__cuda_array_interface__ = tensor.__cuda_array_interface__ | changes


class Producer:
    """A DLPack producer whose work is in a stream of its own."""

    def __init__(self, tensor, own_stream):
        self.tensor, self.own_stream = tensor, own_stream

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, **options):
        with self.own_stream:
            return self.tensor.__dlpack__(**options)


def test_interface_counts_bytes_and_names_the_producers_stream():
    x = tc.asarray(VALUES, device="cuda")
    assert x.__cuda_array_interface__ == {
        "version": 3,
        "shape": (4, 6),
        "typestr": "<f4",
        "data": (x.data_ptr, False),
        "strides": None,
        "stream": 1,
    }
    with tc.cuda.Stream() as stream:
        described = tc.as_read_only_tensor(x.T[::2]).__cuda_array_interface__
    assert described["strides"] == (8, 24) and described["data"] == (x.data_ptr, True)
    assert described["stream"] == stream.handle
    assert x[:0].__cuda_array_interface__["data"][0] == 0
    assert not hasattr(tc.asarray(VALUES), "__cuda_array_interface__")


def test_interface_import_shares_memory_and_keeps_its_owner():
    x = tc.asarray(VALUES, device="cuda")
    producer = Interface(x[::-1, 1::2])
    alive, y = weakref.ref(producer), tc.asarray(producer)
    del producer
    y += 100
    expected = VALUES.copy()
    expected[:, 1::2] += 100
    assert alive() is not None
    assert_array_equal(to_numpy(x), expected)
    del y
    tc.cuda.synchronize()
    gc.collect()
    assert alive() is None
    assert isinstance(tc.asarray(Interface(tc.as_read_only_tensor(x))), tc.ReadOnlyTensor)
    assert tc.asarray(Interface(x[:0])).shape == (0, 6)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"typestr": "|O8"}, TypeError),
        ({"typestr": ">f4"}, ValueError),
        ({"strides": (24, 3)}, ValueError),
        ({"strides": (24,)}, ValueError),
        ({"shape": (4, -6)}, ValueError),
        ({"data": (VALUES.ctypes.data, False)}, ValueError),
        ({"stream": 0}, ValueError),
        ({"mask": VALUES}, TypeError),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_interface_that_we_cannot_hold_raises(changes, error):
    with pytest.raises(error):
        tc.asarray(Interface(tc.asarray(VALUES, device="cuda"), **changes))


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_consumer_waits_for_the_producers_stream(protocol):
    with tc.cuda.Stream() as producing:
        x = tc.asarray(VALUES, device="cuda") * 2
        producer = Producer(x, producing) if protocol == "dlpack" else Interface(x)
    with tc.cuda.Stream():
        y = tc.asarray(producer)
        assert y.data_ptr == x.data_ptr and y.device == x.device
        assert_array_equal(to_numpy(y), VALUES * 2)


def test_borrowed_memory_is_kept_until_our_work_on_it_is_done():
    with tc.cuda.Stream() as producing:
        producer = Producer(tc.asarray(VALUES, device="cuda"), producing)
    with tc.cuda.Stream() as consuming:
        doubled = tc.from_dlpack(producer) * 2
    del producer
    with producing:
        tc.full((4, 6), -1, dtype=tc.float32, device="cuda").tolist()
    with consuming:
        assert_array_equal(to_numpy(doubled), VALUES * 2)


def test_dlpack_streams_and_devices():
    x = tc.asarray(VALUES, device="cuda")
    assert x.__dlpack_device__() == (2, 0)
    for stream in (None, -1, 1, 2):
        assert "dltensor" in repr(x.__dlpack__(stream=stream))
    for stream, error in [(0, ValueError), (-2, ValueError), ("1", TypeError)]:
        with pytest.raises(error, match="stream"):
            x.__dlpack__(stream=stream)
    assert_array_equal(np.from_dlpack(x, device="cpu"), VALUES)
    with pytest.raises(BufferError):
        x.__dlpack__(dl_device=(1, 0), copy=False)
    assert_array_equal(to_numpy(tc.from_dlpack(VALUES, device="cuda")), VALUES)


@pytest.fixture(params=["torch", "cupy"])
def library(request):
    if not request.config.option.gpu:
        pytest.skip("needs a real GPU")
    return pytest.importorskip(request.param)


@pytest.mark.parametrize("way", ["from_dlpack", "asarray"])
def test_other_libraries_share_both_ways(library, way):
    x = tc.asarray(VALUES, device="cuda")
    is_torch = library.__name__ == "torch"
    take = library.as_tensor if is_torch and way == "asarray" else getattr(library, way)
    theirs = take(Interface(x.T) if way == "asarray" else x.T)
    theirs += 1
    assert_array_equal(to_numpy(x), VALUES + 1)
    doubled = theirs * 2
    ours = getattr(tc, way)(doubled[1:])
    ours -= 2
    assert_array_equal(doubled[1:].tolist(), VALUES.T[1:] * 2)


def test_other_libraries_streams_are_ordered_with_ours(library):
    is_torch = library.__name__ == "torch"
    stream = library.cuda.Stream() if is_torch else library.cuda.Stream(non_blocking=True)
    x = tc.zeros(1 << 26, dtype=tc.float32, device="cuda")
    with library.cuda.stream(stream) if is_torch else stream:
        for round_number in range(1, 4):
            for _ in range(20):
                x += 1
            theirs = library.from_dlpack(x)
            for _ in range(20):
                theirs += 1
            back = tc.from_dlpack(theirs)
            assert back.min() == back.max() == 40 * round_number
