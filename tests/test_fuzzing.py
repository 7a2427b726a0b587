"""Seeded random input for everything that we parse: the right answer, or an ordinary error.

TENSORCORE_FUZZ_SECONDS=600 keeps each target going for that long. A failure names its seed.
"""

import ctypes
import itertools
import json
import math
import operator
import os
import pickle
import random
import struct
import time
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy

import tensorcore as tc
from dlpack_structs import Producer, int64s
from support import NUMPY_DTYPES, assert_equal

SECONDS = float(os.environ.get("TENSORCORE_FUZZ_SECONDS", "0"))
HUGE = [2**31, 2**32, 2**62, 2**63 - 1, -(2**31), -(2**62), -(2**63)]
JUNK = [None, True, 1.5, math.nan, "", "x", [], [1], {}, -1, 0, 1, 2**64, *HUGE]
CODES = "?bBhHiIlLqQnNefdcsPx"
REFUSALS = (ValueError, TypeError, IndexError, OverflowError, BufferError)


def integer(rng, low, high):
    return rng.choice(HUGE) if rng.random() < 0.05 else rng.randint(low, high)


def outcome(function, *arguments, errors=REFUSALS):
    """The result, or None if the call was refused."""
    with suppress(*errors):
        return function(*arguments)


def offsets_of(shape, strides, offset):
    indices = itertools.product(*map(range, shape)) if math.prod(shape) else ()
    return [offset + sum(map(operator.mul, index, strides)) for index in indices]


def index_part(rng):
    shape = [rng.randint(0, 3) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
    positions = np.reshape([rng.randint(-3, 3) for _ in range(math.prod(shape))], shape)
    bounds = [rng.choice([None, integer(rng, -4, 4), 2**70]) for _ in range(3)]
    arrays = [positions.astype(rng.choice(["i1", "i4", "i8", "u1", ">i2", "?"])), positions > 0]
    parts = [integer(rng, -3, 3), slice(*bounds), slice(None), None, ..., positions.tolist()]
    return rng.choice([*parts, *parts, *arrays, rng.choice([True, False, 1.5, "x", [0.5], {}])])


def indices(rng, _):
    shape = [rng.choice([0, 1, 2, 3, 3, 3]) for _ in range(rng.randint(0, 4))]
    array = np.arange(math.prod(shape)).reshape(shape)
    x, key = tc.array(array), tuple(index_part(rng) for _ in range(rng.randint(0, 4)))
    try:
        expected = outcome(array.__getitem__, key)
    except DeprecationWarning:  # older NumPy lets a bad index pass when the result is empty
        return False
    actual = outcome(x.__getitem__, key)
    assert (actual is None) == (expected is None), (shape, key)
    if expected is None:
        with pytest.raises(REFUSALS):
            x[key] = -1
    else:
        assert_equal(actual, expected)
        x[key] = array[key] = -1
    assert_equal(x, array)
    return expected is not None


def layouts(rng, _):
    shape = [integer(rng, -rng.randint(0, 1), 4) for _ in range(rng.randint(0, 4))]
    strides = [integer(rng, -5, 9) for _ in range(len(shape) + (rng.random() < 0.05))]
    offset, memory = integer(rng, -1, 20), tc.arange(40)
    layout = outcome(lambda: tc.Layout(shape, strides, offset=offset))
    x = None if layout is None else outcome(tc.from_layout, memory, layout)
    if len(shape) != len(strides) or min(shape, default=0) < 0:
        assert layout is None
    elif math.prod(shape) == 0:
        assert x is None or (x.shape, x.size) == (tuple(shape), 0)
    elif math.prod(shape) < 1000:
        offsets = offsets_of(shape, strides, offset)
        if min(offsets) < 0 or max(offsets) >= 40:
            assert x is None
        elif max(map(abs, strides), default=0) < 2**31 or x is not None:
            assert x.ravel().tolist() == offsets
            assert len(set(offsets)) == len(offsets) or not x.flags.writeable
    elif x is not None:
        assert not x.flags.writeable
        assert x[(-1,) * x.ndim] == offset + sum(
            (length - 1) * stride for length, stride in zip(shape, strides, strict=True)
        )
    return x is not None


class Buffer(ctypes.Structure):
    """Py_buffer."""

    _fields_ = (
        *[("buf", ctypes.c_void_p), ("obj", ctypes.c_void_p), ("len", ctypes.c_ssize_t)],
        *[("itemsize", ctypes.c_ssize_t), ("readonly", ctypes.c_int), ("ndim", ctypes.c_int)],
        *[("format", ctypes.c_char_p), ("shape", ctypes.c_void_p), ("strides", ctypes.c_void_p)],
        *[("suboffsets", ctypes.c_void_p), ("internal", ctypes.c_void_p)],
    )


new_memoryview = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.POINTER(Buffer))(
    ("PyMemoryView_FromBuffer", ctypes.pythonapi)
)


def buffer_formats(rng, _):
    order = rng.choice(["", "", *"@=<>!"])
    sizes = {code: outcome(struct.calcsize, order + code, errors=[struct.error]) for code in CODES}
    sizes |= {"Zf": 8, "Zd": 16, "2h": 4, "T{i:a:}": 4, "T{i": 4, "(2)b": 2, "ii": 8, "y": 1}
    code = rng.choice(list(sizes))
    text, itemsize, length = (order + code).encode(), sizes[code] or 8, rng.randint(0, 3)
    memory = np.frombuffer(bytearray(rng.randbytes(256)), np.uint8) & 1  # valid as booleans too
    shape, strides = int64s(length), int64s(rng.choice([itemsize, rng.randint(-20, 20)]))
    start, read_only = memory.ctypes.data + rng.choice([128, 129]), rng.random() < 0.5
    addresses = map(ctypes.addressof, (shape, strides))
    view = new_memoryview(
        Buffer(start, None, length * itemsize, itemsize, read_only, 1, text, *addresses)
    )
    expected, x = outcome(np.asarray, view), outcome(tc.asarray, view)
    if expected is None or expected.dtype.newbyteorder("=") not in NUMPY_DTYPES:
        assert x is None, text
        return False
    assert_equal(x, expected.astype(expected.dtype.newbyteorder("=")))
    assert not (read_only and x.flags.writeable and np.shares_memory(x.numpy(), memory))
    return True


def dlpack_structs(rng, _):
    """A consumer cannot know how much memory there is, so only true extents are read."""
    shape = [integer(rng, 0, 3) for _ in range(rng.randint(0, 3))]
    strides = [integer(rng, -3, 3) for _ in shape]
    dtype = np.dtype(rng.choice(["i1", "u2", "i4", "u8"]))
    memory, start = np.frombuffer(bytearray(rng.randbytes(512)), np.uint8), rng.choice([256, 257])
    fields = {"ndim": len(shape), "shape": int64s(*shape), "strides": int64s(*strides)}
    fields |= {"code": dtype.kind == "u", "bits": 8 * dtype.itemsize, "flags": rng.randint(0, 3)}
    fields |= {"data": memory.ctypes.data, "byte_offset": start}
    is_huge = max(map(abs, shape + strides), default=0) > 3
    if is_huge:
        fields["byte_offset"] = 256  # misaligned memory would be read, to copy it
    damage = {"major": [0, 2], "ndim": [-1, 33, 2**31 - 1], "code": [3, 7, 255], "bits": [0, 7, 24]}
    damage |= {"lanes": [0, 2], "device_type": [0, -1, 4, 99]}
    damaged = rng.choice(list(damage)) if rng.random() < 0.3 else None
    if damaged:
        fields[damaged] = rng.choice(damage[damaged])
    producer = Producer(**fields)
    x = outcome(tc.from_dlpack, producer, errors=(*REFUSALS, tc.DeviceError))
    if damaged or min(shape, default=0) < 0:
        assert x is None, fields
    elif not is_huge:
        in_bytes = [stride * dtype.itemsize for stride in strides]
        assert_equal(x, np.ndarray(shape, dtype, memory, start, in_bytes))
    elif x is not None:
        assert x.shape == tuple(shape)
    accepted, is_empty = x is not None, 0 in shape
    del x
    assert len(producer.deletions) in ((0, 1) if is_empty else (accepted,))
    return accepted


def pickle_state(rng, _):
    source = tc.arange(6).astype(rng.choice(NUMPY_DTYPES)).reshape(2, 3)
    kinds = [source, source.T, source[0, 1], source[:0], tc.DynamicTensor(source)]
    kinds += [tc.read_only_tensor(source), tc.broadcast_to(source, (2, 2, 3)), source.layout]
    kinds += [tc.quantize(tc.ones((2, 3)), axis=0), tc.random.default_rng(1)]
    rebuild, arguments, *state = rng.choice(kinds).__reduce_ex__(rng.randint(2, 5))
    values = [*arguments, *state[:1]]
    shape = tuple(integer(rng, -1, 6) for _ in range(rng.randint(0, 3)))
    plausible = [shape, shape, rng.randbytes(rng.choice([0, 6, 24, 48])), "F", "int8", "object"]
    plausible += ["scalar", "dynamic", "read-only", source]
    position, replacement = rng.randrange(len(values)), rng.choice(rng.choice([JUNK, plausible]))
    if isinstance(values[position], dict) and rng.random() < 0.8:
        replacement = values[position] | {rng.choice(list(values[position])): replacement}
    values[position] = replacement

    def load():
        result = rebuild(*values[: len(arguments)])
        for each in values[len(arguments) :]:
            result.__setstate__(each)
        return result

    result = outcome(load, errors=(*REFUSALS, tc.DeviceError))
    if result is not None and getattr(result, "size", 0) < 1000:
        again = pickle.loads(pickle.dumps(result))
        assert type(again) is type(result)
        if isinstance(result, tc.Tensor):
            assert again.shape == result.shape
            # Flat, because NumPy cannot describe an empty array with enormous axes.
            assert again.ravel().tobytes() == result.ravel().tobytes()
    return result is not None


def quantization_metadata(rng, folder):
    entries = {"w": np.arange(6, dtype=np.int8).reshape(2, 3), "s": np.float32([0.5, 2])}
    entries["z"] = np.int32([0, 1])
    fields = {"scale": "s", "zero_point": "z", "axis": 0}
    description = {"version": 1, "tensors": {"w": fields}}
    owner = rng.choice([entries, fields, description, description["tensors"]])
    name = rng.choice(list(owner))
    if rng.random() < 0.1:
        del owner[name]
    elif owner is entries:
        values = np.full(rng.choice([(), (2,), (2,), (3,), (2, 3)]), rng.choice([0, 1, -1, 1000]))
        entries[name] = values.astype(rng.choice(["f4", "f8", "i1", "i4", "i8", "?"]))
    else:
        owner[name] = rng.choice([*JUNK, -2, "w", "s", "z"])
    text = json.dumps(description)
    text = text[: rng.randrange(len(text))] if rng.random() < 0.05 else text
    path = folder / "fuzzed.safetensors"
    safetensors.numpy.save_file(entries, path, {"tensorcore.quantization": text})
    loaded = outcome(tc.load, path, errors=[ValueError])
    if loaded is not None and isinstance(loaded.get("w"), tc.QuantizedTensor):
        shape = [-1 if axis == loaded["w"].axis else 1 for axis in range(entries["w"].ndim)]
        scale, zero_point = (entries[fields[key]].reshape(shape) for key in ("scale", "zero_point"))
        expected = (entries["w"].astype(float) - zero_point) * scale
        assert_equal(loaded["w"].dequantize(), np.float32(expected))
    return loaded is not None


TARGETS = [indices, layouts, buffer_formats, dlpack_structs, pickle_state, quantization_metadata]


@pytest.mark.parametrize("target", TARGETS)
def test_fuzzing(target, tmp_path):
    deadline, accepted = time.monotonic() + SECONDS, set()
    for seed in itertools.count():
        if seed >= 1500 and time.monotonic() > deadline:
            break
        try:
            accepted.add(target(random.Random(seed), tmp_path))
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
    assert accepted == {True, False}
