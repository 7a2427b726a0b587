"""DLPack, with PyTorch, NumPy and hand-made structs on the other side."""

import ctypes
import threading
import weakref

import numpy as np
import pytest
import torch

import tensorcore as tc
from dlpack_structs import (
    NAME,
    USED_NAME,
    Deleter,
    Managed,
    Producer,
    get_pointer,
    int64s,
    set_name,
)
from support import DTYPES, LAYOUTS, assert_equal, random_array, to_tensor

READ_ONLY, COPIED = 1, 2


def describe(x, **options):
    capsule = x.__dlpack__(max_version=(1, 0), **options)
    managed = Managed.from_address(get_pointer(capsule, NAME))
    return managed.flags, managed.data == x.data_ptr


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_pytorch_both_ways(dtype, rng):
    values = random_array(rng, (3, 4), dtype)
    for layout in LAYOUTS:
        x = to_tensor(values, layout)
        theirs = torch.from_dlpack(x)
        assert (str(theirs.dtype), theirs.tolist()) == (f"torch.{dtype}", x.tolist())
        assert (theirs.data_ptr() == x.data_ptr) == (layout != "reversed")
        for back in (tc.from_dlpack(theirs), tc.asarray(theirs)):
            assert_equal(back, values)
            assert back.data_ptr == theirs.data_ptr()


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1, 1)], ids=str)
def test_odd_shapes(shape):
    assert torch.from_dlpack(tc.ones(shape)).shape == shape
    assert torch.from_dlpack(tc.flip(tc.ones(shape))).shape == shape
    assert_equal(tc.from_dlpack(torch.ones(shape)), np.ones(shape, np.float32))


def test_what_comes_from_pytorch():
    theirs = torch.zeros(4)
    tc.from_dlpack(theirs[1::2])[...] = 7
    tc.from_dlpack(theirs, copy=True)[...] = 9
    assert theirs.tolist() == [0, 7, 0, 7]
    assert type(tc.from_dlpack(theirs.expand(2, 4))) is tc.ReadOnlyTensor
    assert tc.add(theirs, 1).tolist() == [1, 8, 1, 8]
    with pytest.raises(TypeError, match="dtype"):
        tc.from_dlpack(theirs.to(torch.float8_e5m2))


def test_numpy_keeps_negative_strides_and_the_read_only_flag():
    values = np.arange(6).reshape(2, 3)[::-1, ::-1]
    values.flags.writeable = False
    x = tc.from_dlpack(values)
    assert (x.data_ptr, type(x)) == (values.ctypes.data, tc.ReadOnlyTensor)
    assert_equal(x, values)
    back = np.from_dlpack(x, copy=False)
    assert (back.ctypes.data, back.flags.writeable) == (x.data_ptr, False)


def test_flags_and_copies():
    x, constant = tc.arange(4), tc.asarray(b"abcd")
    assert describe(x) == describe(x, dl_device=(1, 0), copy=False) == (0, True)
    assert describe(x, copy=True) == describe(constant, copy=True) == (COPIED, False)
    assert describe(constant) == describe(constant, dl_device=[1, 1]) == (READ_ONLY, True)
    assert describe(x[::-1]) == (COPIED | READ_ONLY, False)
    assert describe(x[::-1], copy=False) == (0, True)
    assert describe(x.sum())[0] == READ_ONLY
    for device_type in (3, 99):
        with pytest.raises(BufferError):
            describe(constant, dl_device=(device_type, 0))


def test_partners_older_than_version_1():
    class Old:
        def __dlpack__(self, stream=None):
            return x.__dlpack__()

    x, constant = tc.arange(4), tc.asarray(b"abcd")
    assert (
        tc.from_dlpack(Old()).data_ptr == torch.from_dlpack(x.__dlpack__()).data_ptr() == x.data_ptr
    )
    torch.from_dlpack(constant.__dlpack__()).zero_()
    assert constant.tobytes() == b"abcd"
    with pytest.raises(BufferError):
        constant.__dlpack__(copy=False)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [[0, 1, 2], [3, 4, 5]]),
        ({"byte_offset": 8, "minor": 9}, [[2, 3, 4], [5, 6, 7]]),
        ({"byte_offset": 20, "strides": int64s(-1, -2)}, [[5, 3, 1], [4, 2, 0]]),
        ({"byte_offset": 3}, [[256, 512, 768], [1024, 1280, 1536]]),
        ({"ndim": 0, "shape": None, "byte_offset": 4}, 1),
    ],
)
def test_hand_made_structs_are_read_and_freed_once(fields, expected):
    producer = Producer(**fields)
    view = tc.from_dlpack(producer)[...]
    assert view.tolist() == expected
    assert len(producer.deletions) == (
        view.data_ptr != producer.memory.ctypes.data + producer.managed.byte_offset
    )
    del view
    assert producer.deletions == [ctypes.addressof(producer.managed)]


def test_a_struct_needs_no_deleter():
    producer = Producer(deleter=Deleter())
    assert tc.from_dlpack(producer).sum() == 15


def test_a_deleter_that_runs_python_while_an_error_is_on_its_way():
    producer = Producer()
    with pytest.raises(IndexError):
        tc.from_dlpack(producer)[9]
    assert len(producer.deletions) == 1


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"major": 2}, BufferError),
        ({"device_type": 7}, BufferError),
        ({"lanes": 4}, TypeError),
        ({"bits": 24}, TypeError),
        ({"ndim": -1}, ValueError),
        ({"ndim": 33}, ValueError),
        ({"shape": None}, ValueError),
        ({"data": None}, ValueError),
        ({"shape": int64s(2, -3)}, ValueError),
        ({"shape": int64s(2**62, 4)}, ValueError),
        ({"strides": int64s(2**62, 1)}, ValueError),
        ({"shape": int64s(2**61, 2), "strides": int64s(0, 0)}, ValueError),
    ],
)
def test_bad_structs(fields, error):
    producer = Producer(**fields)
    with pytest.raises(error):
        tc.from_dlpack(producer)
    assert len(producer.deletions) <= 1


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_a_capsule_that_is_never_consumed(version):
    owner = np.arange(3)
    alive = weakref.ref(owner)
    capsule = tc.asarray(owner).__dlpack__(max_version=version)
    del owner
    assert alive() is not None
    del capsule
    assert alive() is None


def test_our_deleter_on_another_thread_without_the_gil():
    owner = np.arange(3)
    alive = weakref.ref(owner)
    capsule = tc.asarray(owner).__dlpack__(max_version=(1, 0))
    address = get_pointer(capsule, NAME)
    set_name(capsule, USED_NAME)
    del owner, capsule
    assert alive() is not None
    thread = threading.Thread(target=Managed.from_address(address).deleter, args=[address])
    thread.start()
    thread.join()
    assert alive() is None
