"""Sharing memory through the buffer protocol and with NumPy."""

import array
import ctypes
import gc
import hashlib
import io
import itertools
import mmap
import weakref

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import tensorcore as tc
from support import DTYPES, LAYOUTS, NUMPY_DTYPES, assert_equal, random_array, to_tensor

WRITABLE, FORMAT, ND, STRIDES = 0x1, 0x4, 0x8, 0x18
C_CONTIGUOUS, F_CONTIGUOUS, ANY_CONTIGUOUS, INDIRECT = 0x38, 0x58, 0x98, 0x118


class Buffer(ctypes.Structure):
    _fields_ = (
        ("buf", ctypes.c_void_p),
        ("obj", ctypes.c_void_p),
        ("len", ctypes.c_ssize_t),
        ("itemsize", ctypes.c_ssize_t),
        ("readonly", ctypes.c_int),
        ("ndim", ctypes.c_int),
        ("format", ctypes.c_char_p),
        ("shape", ctypes.POINTER(ctypes.c_ssize_t)),
        ("strides", ctypes.POINTER(ctypes.c_ssize_t)),
        ("suboffsets", ctypes.c_void_p),
        ("internal", ctypes.c_void_p),
    )


def request(exporter, flags):
    """What a consumer in C sees, or None if the exporter refuses."""
    view = Buffer()
    try:
        ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(exporter), ctypes.byref(view), flags)
    except (BufferError, ValueError) as error:
        assert isinstance(error, BufferError) or isinstance(exporter, np.ndarray)
        return None
    axes = [part[: view.ndim] if part else None for part in (view.shape, view.strides)]
    seen = (view.buf, view.len, view.itemsize, view.readonly, view.format, view.suboffsets, axes)
    ctypes.pythonapi.PyBuffer_Release(ctypes.byref(view))
    return seen


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(), (4,), (2, 3), (3, 1), (1, 3), (2, 3, 4)], ids=str)
def test_every_request_is_answered_as_numpy_answers(shape, layout):
    writable = to_tensor(np.ones(shape, np.float32), layout)
    structures = [0, ND, STRIDES, C_CONTIGUOUS, F_CONTIGUOUS, ANY_CONTIGUOUS, INDIRECT]
    for x in (writable, tc.broadcast_to(writable, shape)):
        for flags in map(sum, itertools.product(structures, [0, WRITABLE], [0, FORMAT])):
            assert request(x, flags) == request(x.numpy(), flags), hex(flags)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_formats(dtype, rng):
    values = random_array(rng, (2, 3), dtype)
    assert tc.array(values).data.format == values.data.format
    assert_equal(tc.asarray(values.data), values)


def test_bfloat16_has_no_format():
    with pytest.raises(BufferError, match="bfloat16"):
        memoryview(tc.ones(2, tc.bfloat16))


def test_the_standard_library_reads_and_writes_tensors():
    x = tc.zeros((2, 2), tc.uint8)
    io.BytesIO(b"abcd").readinto(x)
    assert hashlib.sha256(x[0]).digest() == hashlib.sha256(b"ab").digest()
    assert bytes(x.T) == b"acbd"
    assert memoryview(x[:0]).tolist() == []


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_numpy_both_ways_without_a_copy(dtype, layout, rng):
    values = random_array(rng, (3, 4), dtype)
    x = to_tensor(values, layout)
    for shared in (np.asarray(x), np.asarray(x, copy=False), x.numpy()):
        assert (shared.ctypes.data, shared.strides, shared.dtype) == (x.data_ptr, x.strides, dtype)
        assert shared.flags.writeable
        back = tc.asarray(shared, copy=False)
        assert (back.data_ptr, back.strides, type(back)) == (x.data_ptr, x.strides, tc.Tensor)
        assert_equal(back, values)
    assert np.array(x).ctypes.data != x.data_ptr


def test_other_exporters():
    numbers = array.array("h", [1, 2, 3])
    tc.asarray(memoryview(numbers)[::-2])[...] *= 10
    assert numbers.tolist() == [10, 2, 30]
    grid = (ctypes.c_double * 2 * 3)()
    tc.asarray(grid)[2, 1] = 5
    assert grid[2][1] == 5


def test_any_stride_on_an_axis_of_length_one():
    x = tc.asarray(as_strided(np.arange(4), (1, 4), (999, 8)), copy=False)
    assert x.flags.c_contiguous
    assert x.tolist() == [[0, 1, 2, 3]]


def test_memory_that_we_cannot_hold_is_copied():
    records = np.array([(1, 1.5), (2, 2.5)], [("tag", "u1"), ("value", "f4")])
    swapped = np.array([1, 256, -2], ">i4")
    misaligned = np.frombuffer(b"-" + np.arange(3.0).tobytes(), offset=1)
    for source in (records["value"], swapped, misaligned):
        for data in (source, memoryview(source)):
            assert tc.asarray(data).tolist() == source.tolist()
            with pytest.raises(ValueError, match="copy=False"):
                tc.asarray(data, copy=False)
    assert tc.sum(swapped) == 255


def test_memory_that_must_not_be_written(tmp_path):
    (tmp_path / "data").write_bytes(b"abcd")
    with open(tmp_path / "data", "rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    windows = sliding_window_view(np.arange(4), 2, writeable=True)
    for source in (mapped, b"abcd", np.frombuffer(b"abcd", "u1"), windows):
        x = tc.asarray(source)
        assert type(x) is tc.ReadOnlyTensor
        with pytest.raises(tc.ReadOnlyError):
            x[0] = 1
        with pytest.raises(tc.ReadOnlyError):
            tc.add(x, 1, out=source)


@pytest.mark.parametrize("kind", ["mmap", "bytearray"])
def test_an_owner_cannot_go_away_under_a_tensor(kind):
    owner = mmap.mmap(-1, 8) if kind == "mmap" else bytearray(8)
    end = owner.close if kind == "mmap" else owner.clear
    view = tc.asarray(owner)[2:]
    with pytest.raises(BufferError):
        end()
    assert view.tolist() == [0] * 6
    del view
    end()


@pytest.mark.parametrize("export", [memoryview, np.asarray, tc.Tensor.numpy, np.from_dlpack])
def test_memory_lives_exactly_as_long_as_its_last_user(export):
    owner = np.arange(5)
    alive = weakref.ref(owner)
    exported = export(tc.asarray(owner)[1:])
    del owner
    gc.collect(0)
    assert alive() is not None
    assert exported.tolist() == [1, 2, 3, 4]
    del exported
    assert alive() is None
