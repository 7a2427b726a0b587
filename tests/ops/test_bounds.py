"""Vector code stays inside its operands: the pages on either side of them are protected."""

import ctypes
import math
import mmap

import numpy as np
import pytest

import tensorcore as tc
from support import DTYPES, assert_close, assert_equal, pick

ROOM = 64 * mmap.PAGESIZE


def fenced_memory():
    memory = np.frombuffer(mmap.mmap(-1, ROOM + 2 * mmap.PAGESIZE), np.uint8)
    for fence in (memory, memory[-mmap.PAGESIZE :]):
        start = ctypes.c_void_p(fence.ctypes.data)
        assert ctypes.CDLL(None).mprotect(start, mmap.PAGESIZE, 0) == 0
    return memory[mmap.PAGESIZE : -mmap.PAGESIZE]


def at_a_fence(rng, memory, shape, dtype):
    """A view whose lowest or highest element lies right beside a protected page."""
    order, steps = rng.permutation(2), [pick(rng, [1, 1, 1, 2, 3, 4, -1]) for _ in shape]
    whole = [(shape[axis] - 1) * abs(steps[axis]) + 1 for axis in order]
    elements, size = memory.view(dtype), math.prod(whole)
    block = pick(rng, [elements[:size], elements[-size:]]).reshape(whole).transpose(order)
    view = block[:: steps[0], :: steps[1]]
    view[...] = rng.integers(0, 3, shape)
    return view


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_nothing_outside_an_operand_is_touched(dtype, rng):
    first, second = fenced_memory(), fenced_memory()
    for _ in range(100):
        shape = rng.permutation([pick(rng, [1, 2, 3, 4, 5, 9]), rng.integers(1, 100)])
        shape = tuple(pick(rng, [shape, shape, rng.integers(1, 30, 2)]))
        x, out = (at_a_fence(rng, memory, shape, dtype) for memory in (first, second))
        tc.asarray(out)[...] = x
        assert_equal(tc.asarray(out), x)
        assert_equal(tc.asarray(tc.maximum(x, x[:1], out=out)), np.maximum(x, x[:1]))
        assert_equal(tc.astype(x, tc.complex64, "C"), x.astype(np.complex64))
        assert_equal(tc.exp(x), tc.exp(x.copy()).numpy())
        axis = pick(rng, [None, 0, 1])
        for reduce in (tc.sum, tc.max, tc.argmin, tc.any, tc.var, tc.linalg.vector_norm):
            assert_close(reduce(x, axis=axis), reduce(x.copy(), axis=axis).numpy(), ulps=16)
