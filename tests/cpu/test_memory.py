"""The cache of freed buffers, temporaries, and leaks."""

import gc
import sys
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

import tensorcore as tc
from support import run_python, threads
from tensorcore._cpu import memory

MIB = 1 << 20


@pytest.mark.unsanitized
@pytest.mark.parametrize("nbytes", [1, 1000, 100_000, 5 * MIB])
def test_freed_buffers_are_reused(nbytes):
    gc.collect()
    before = memory.stats()["in_use"]
    x = tc.empty(nbytes, tc.uint8)
    address = x.data_ptr
    assert address % 64 == 0
    assert nbytes <= memory.stats()["in_use"] - before <= nbytes * 9 // 8 + 64
    del x
    assert memory.stats()["in_use"] == before
    assert tc.empty(nbytes, tc.uint8).data_ptr == address


@pytest.mark.unsanitized
def test_the_cache_is_bounded():
    for count in range(10, 20):
        tc.empty(memory.CACHE_LIMIT // 30 * count, tc.uint8)
        assert memory.stats()["cached"] <= memory.CACHE_LIMIT
    tc.empty(memory.CACHE_LIMIT + 1, tc.uint8)
    assert 0 < memory.stats()["cached"] <= memory.CACHE_LIMIT
    memory.empty_cache()
    assert memory.stats()["cached"] == 0


@pytest.mark.unsanitized
def test_the_cache_gives_way_before_a_memory_error():
    run_python("""
        import resource
        import tensorcore as tc
        from tensorcore._cpu import memory

        tc.empty(100 << 20, tc.uint8)
        assert memory.stats()["cached"] >= 100 << 20
        pages = int(open("/proc/self/statm").read().split()[0])
        limit = pages * resource.getpagesize() + (50 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        tc.empty(120 << 20, tc.uint8)
    """)


# Operands have 2**20 elements. `x` is float32 and `pixels` is uint8.
LEAN_CALLS = [
    "x + pixels.T",
    "tc.add(x, pixels[::-1], out=x)",
    "tc.exp(pixels, out=x.T)",
    "x.__imul__(x)",
    "tc.add(x[:, ::2], 1, out=x[:, 1::2])",
    "x.__setitem__(..., pixels)",
    "tc.where(mask, pixels, x[0])",
    "tc.clip(x, 0, 1)",
    "tc.clip(x, tc.zeros(1), 1)",
    "tc.round(x, 2)",
    "tc.round(pixels, -1)",
    "tc.divide(pixels, x, out=x, where=mask.T)",
    "x.sum(where=mask)",
    "x.max(0, where=mask[0], initial=0)",
    "pixels.mean(where=mask)",
    "tc.linalg.vector_norm(x, ord=3)",
    "tc.isclose(x, pixels)",
    "tc.allclose(x, pixels)",
    "tc.array_equal(x, x.T)",
    "pixels.T.sum(0)",
    "pixels.mean()",
    "pixels.std(1)",
    "x.T.argmax()",
    "x.any()",
    "tc.linalg.vector_norm(pixels, ord=1)",
    "tc.arange(2**20)",
    "tc.linspace(0, 1, 2**20, dtype=tc.float32)",
]


@pytest.mark.parametrize("call", LEAN_CALLS)
def test_no_full_size_temporaries(call):
    """A temporary of ours would be left in the cache, and one of NumPy's would be traced."""
    x, pixels = tc.ones((1024, 1024), tc.float32), tc.ones((1024, 1024), tc.uint8)
    names = {"tc": tc, "x": x, "pixels": pixels, "mask": x > 0}
    with threads(2):
        memory.empty_cache()
        tracemalloc.start()
        result = eval(call, names)
        traced = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert memory.stats()["cached"] + traced < MIB, result


def test_nothing_leaks():
    values = np.ones((2, 1, 1, 1, 1, 3))
    x = tc.asarray(values)

    def work():
        for use in (repr, memoryview, np.asarray, np.from_dlpack, tc.Tensor.tolist, tc.std, list):
            use((x + values)[::-1].T)
        tc.from_dlpack(values).__dlpack__()
        tc.asarray([x.sum(), 1.5])
        for failure in (lambda: x + tc.ones(2), lambda: x[9], lambda: tc.asarray([1, 300], "u1")):
            with suppress(ValueError, IndexError, OverflowError):
                failure()

    def usage():
        for _ in range(300):
            work()
        gc.collect()
        counts = [sys.getrefcount(each) for each in (x, values, x.storage, x.layout)]
        return sys.getallocatedblocks(), (memory.stats()["in_use"], counts)

    (blocks, held), (later_blocks, later_held) = usage(), usage()
    assert later_held == held
    assert later_blocks - blocks < 100
