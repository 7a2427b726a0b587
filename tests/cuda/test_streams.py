"""Streams, events, transfers and memory. The simulated driver runs work as late as it may, so a
missing wait shows there as a wrong value."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tensorcore as tc
from support import to_numpy


def in_use():
    gc.collect()
    tc.cuda.synchronize()
    return tc.memory_stats("cuda")["in_use"]


def test_stream_is_current_inside_its_block_and_in_its_thread_alone():
    default, outer, inner = tc.cuda.current_stream(), tc.cuda.Stream(), tc.cuda.Stream()
    assert default.handle == 0 and outer != inner and str(outer.device) == "cuda:0"
    with outer:
        with inner, ThreadPoolExecutor(1) as pool:
            assert tc.cuda.current_stream() is inner
            assert pool.submit(tc.cuda.current_stream).result() == default
        assert tc.cuda.current_stream() is outer
    assert tc.cuda.current_stream() == default


def test_streams_keep_their_order_with_the_default_stream():
    x = tc.ones(1000, device="cuda") * 2
    with tc.cuda.Stream():
        y = x + 1
    assert_array_equal(to_numpy(y * 2), 6)


@pytest.mark.parametrize("on_event", [False, True])
def test_one_stream_waits_for_another(on_event):
    first, second = tc.cuda.Stream(), tc.cuda.Stream()
    with first:
        x = tc.ones(1000, device="cuda") * 2
    second.wait(tc.cuda.Event(first) if on_event else first)
    with second:
        assert_array_equal(to_numpy(x + 1), 3)


@pytest.mark.parametrize("size", [1000, 5_000_000])
def test_memory_used_on_another_stream_is_not_reused_early(size):
    home, visitor = tc.cuda.Stream(), tc.cuda.Stream()
    with home:
        x = tc.empty(size, device="cuda")[:1000]
        x.fill(1)
    visitor.wait(home)
    with visitor:
        y = x + 1
    del x
    with home:
        tc.empty(size, device="cuda")[:1000].fill(-5)
    home.synchronize()
    with visitor:
        assert_array_equal(to_numpy(y), 2)


def test_events_finish_and_measure_time():
    start = tc.cuda.Event()
    tc.ones(1000, device="cuda").sum()
    end = tc.cuda.Event()
    assert end.seconds_since(start) > 0
    assert start.done and end.done and tc.cuda.current_stream().done


def test_misused_streams_and_events_raise():
    with pytest.raises(TypeError, match="expected a Stream"):
        tc.cuda.Event(0)
    with pytest.raises(TypeError, match="expected an Event or a Stream"):
        tc.cuda.Stream().wait(None)
    with pytest.raises(ValueError, match="such as 'cuda:0'"):
        tc.cuda.Stream("cpu")
    with pytest.raises(RuntimeError, match="reverse order"):
        tc.cuda.Stream().__exit__(None, None, None)
    with pytest.raises(ValueError, match="recorded"):
        tc.cuda.Event.__new__(tc.cuda.Event).seconds_since(tc.cuda.Event())


def test_pinned_transfers_do_not_block_and_keep_both_sides():
    with tc.use_allocator(tc.cuda.PinnedAllocator()):
        source, target = tc.empty(1000), tc.zeros(1000)
    source[...] = np.arange(1000)
    x = tc.empty(1000, device="cuda")
    with tc.cuda.Stream():
        upload = x.copy_from(source, blocking=False)
        del source
        with tc.use_allocator(tc.cuda.PinnedAllocator()):
            tc.empty(1000).fill(-1)  # would take the same memory, had it been freed
        download = (x * 2).copy_to(target, blocking=False)
    assert isinstance(download, tc.cuda.Event)
    download.wait()
    assert upload.done and download.done
    assert_array_equal(target.numpy(), 2 * np.arange(1000))


def test_finished_transfer_lets_go_of_its_source():
    source = np.ones(1000)
    alive = weakref.ref(source)
    tc.empty(1000, device="cuda").copy_from(source, blocking=False)
    del source
    tc.cuda.synchronize()
    assert alive() is None


def test_pinned_memory_is_aligned_and_writable():
    buffer = np.frombuffer(tc.cuda.PinnedAllocator().allocate(100, 4096), np.uint8)
    assert buffer.size == 100 and buffer.ctypes.data % 4096 == 0 and buffer.flags.writeable
    with pytest.raises(ValueError, match="cannot give -1 bytes"):
        tc.cuda.PinnedAllocator().allocate(-1, 64)


def test_memory_is_counted_cached_and_given_back():
    before = in_use()
    x = tc.empty(1 << 20, dtype=tc.uint8, device="cuda")
    address = x.data_ptr
    assert in_use() == before + (1 << 20)
    del x
    assert in_use() == before
    assert tc.empty(1 << 20, dtype=tc.uint8, device="cuda").data_ptr == address
    tc.empty(1 << 28, dtype=tc.uint8, device="cuda")
    cached = tc.memory_stats("cuda")["cached"]
    tc.empty_cache()
    assert tc.memory_stats("cuda")["cached"] <= cached - (1 << 27)


def test_running_out_of_memory_says_so_and_changes_nothing():
    x = tc.ones(10, device="cuda")
    before = in_use()
    with pytest.raises(MemoryError, match=r"cuda:0: cannot allocate 8,796,093,022,208 bytes"):
        tc.empty(1 << 40, device="cuda")
    assert in_use() == before and x.sum() == 10


def test_threads_work_at_once_on_their_own_streams():
    shared, together = tc.arange(300, device="cuda"), threading.Barrier(4)

    def work(number):
        together.wait()
        with tc.cuda.Stream():
            return [int((shared * number + step).sum()) for step in range(20)]

    with ThreadPoolExecutor(4) as pool:
        for number, sums in enumerate(pool.map(work, range(4))):
            assert sums == [44850 * number + 300 * step for step in range(20)]


def test_several_gpus():
    if tc.cuda.device_count() < 2:
        pytest.skip("there is one GPU")
    first = tc.arange(600.0, device="cuda:0").reshape(20, 30) + 1
    with tc.cuda.Stream("cuda:1"):
        second = first.T.to_device("cuda:1") * 2
        first.fill(0)  # must wait for the copy
        assert_array_equal(to_numpy(first), 0)
    assert str(second.device) == "cuda:1"
    assert_array_equal(to_numpy(second), 2 * np.arange(1, 601).reshape(20, 30).T)
    with pytest.raises(tc.DeviceError, match="cuda:0 and cuda:1"):
        first.T + second
