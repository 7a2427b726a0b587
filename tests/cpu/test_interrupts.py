"""Ctrl-C stops long work, and never leaves a tensor half updated."""

import signal

import numpy as np
import pytest

import tensorcore as tc
from support import threads

pytestmark = pytest.mark.unsanitized
LONG_ROW = 2**26 + 1000  # is sorted in parts, even by one thread


def is_interrupted(function, *arguments):
    """Whether the call handles a signal with enough work left to be sent a second one."""
    handled = []

    def handler(*_):
        handled.append(True)
        if len(handled) == 2:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_PROF, 0.01)

    previous = signal.signal(signal.SIGPROF, handler)
    try:
        with threads(1):
            signal.setitimer(signal.ITIMER_PROF, 0.01)
            function(*arguments)
    except KeyboardInterrupt:
        return True
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
        tc.empty_cache()
    return False


def repeated(value, *shape):
    return tc.broadcast_to(tc.full(shape[-1], value), shape)


def noise(dtype, *shape):
    return tc.random.default_rng(0).integers(tc.iinfo(dtype).max, size=shape, dtype=dtype)


CALLS = {
    "sum": lambda: (tc.sum, repeated(1.0, 10**6, 10**6)),
    "deep product": lambda: (tc.matmul, repeated(1, 1000, 10**7), repeated(1, 1000, 10**7).T),
    "tall product": lambda: (tc.matmul, repeated(1, 10**5, 10**6), repeated(1, 10**6, 64)),
    "BLAS product": lambda: (tc.matmul, tc.zeros((6000, 6000)), tc.zeros((6000, 6000))),
    "element-wise": lambda: (tc.exp, repeated(np.complex64(0), 10**4, 10**4)),
    "rows sorted": lambda: (tc.sort, noise(tc.int8, 10**4, 4 * 10**4)),
    "one row sorted": lambda: (tc.sort, noise(tc.int32, LONG_ROW)),
    "search": lambda: (tc.searchsorted, tc.arange(10**6), tc.zeros(10**8, int)),
    "permutation": lambda: (tc.random.default_rng(0).permutation, 10**8),
}


@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_ends_a_long_operation(name):
    assert is_interrupted(*CALLS[name]())
    assert tc.ones(10**6).sum() == 10**6


def test_an_update_in_place_finishes_first():
    x = tc.full(4 * 10**7, 0.5, tc.complex64)
    assert not is_interrupted(tc.exp, x, x)
    assert (x == x[0]).all() and x[0] != 0.5


def test_an_interrupted_fused_call_leaves_no_value_to_go_stale():
    x, kept = repeated(np.complex64(0), 10**4, 10**4), []
    assert is_interrupted(tc.fuse(lambda: kept.append(tc.exp(x) + 1)))
    with pytest.raises(MemoryError, match="has no values"):
        kept[0][0, 0].item()


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_a_row_that_is_sorted_in_parts(dtype):
    period = np.random.default_rng(0).permutation(2**16).astype(np.int16).astype(dtype)
    values = np.resize(period, LONG_ROW)
    counts = 2**10 + (np.argsort(period) < 1000)
    with threads(1):
        assert np.array_equal(tc.sort(values), np.repeat(np.sort(period), counts))
