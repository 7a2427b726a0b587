import gc
import mmap
import threading
import weakref

import numpy as np
import pytest

import tensorcore as tc
from support import assert_equal


class Pages:
    """Dirty pages, which `spoil` may change."""

    def __init__(self, spoil=lambda pages: pages):
        self.spoil, self.requests, self.given = spoil, [], weakref.WeakSet()

    def allocate(self, nbytes, alignment):
        self.requests.append((nbytes, alignment))
        pages = mmap.mmap(-1, nbytes)
        pages.write(b"\xff" * nbytes)
        self.given.add(pages)
        return self.spoil(pages)


def test_new_tensors_use_the_allocator_inside_the_block():
    outside = tc.ones(5)
    with tc.use_allocator(Pages()) as pages:
        made = [tc.zeros(5), outside + 1, outside.copy(), tc.asarray([1.0] * 5), tc.arange(5.0)]
    assert pages.requests == [(40, 64)] * 5
    assert all(tensor.storage.allocator is pages for tensor in made)
    assert [tensor.sum() for tensor in made] == [0, 10, 5, 5, 10]
    assert outside.storage.allocator is tc.ones(5).storage.allocator is None


def test_large_zeros_are_cleared():
    with tc.use_allocator(Pages()):
        assert not tc.zeros(33 << 20, tc.uint8).any()


def test_the_storage_keeps_the_buffer_alive_and_open():
    with tc.use_allocator(Pages()) as pages:
        view = tc.ones(5)[1:]
    with pytest.raises(BufferError):
        next(iter(pages.given)).close()
    assert view.sum() == 4
    del view
    assert not pages.given


def test_scratch_memory_is_the_librarys_own():
    a, out = tc.ones((300, 300), tc.float16), tc.empty((300, 300), tc.float16)
    with tc.use_allocator(Pages()) as pages:
        a -= a.T
        tc.matmul(a, a.T, out=out)
        assert a.T[::2].sum() == 0
        a.T.copy_to(out[::-1])
        assert tc.read_only_tensor(a).storage.allocator is None
    assert pages.requests == []


def test_blocks_nest_and_end_on_an_exception():
    with tc.use_allocator(Pages()) as outer:
        with pytest.raises(KeyError), tc.use_allocator(Pages()) as inner:
            assert tc.ones(1).storage.allocator is inner
            raise KeyError
        with tc.use_allocator(None):
            assert tc.ones(1).storage.allocator is None
        assert tc.ones(1).storage.allocator is outer


def test_blocks_may_end_in_any_order():
    first, second = tc.use_allocator(Pages()), tc.use_allocator(Pages())
    first.__enter__()
    with second as pages:
        first.__exit__(None, None, None)
        assert tc.ones(1).storage.allocator is pages
    assert tc.ones(1).storage.allocator is None
    with pytest.raises(RuntimeError, match="not entered"):
        first.__exit__(None, None, None)


def test_fused_results_use_the_allocator_of_their_own_block():
    @tc.fuse
    def compute(x):
        before = x + 1
        with tc.use_allocator(pages):
            inside = x + 2
            assert before[0] == 2
        return before, inside

    pages = Pages()
    before, inside = compute(tc.ones(100_000))
    assert (before.storage.allocator, inside.storage.allocator, inside[-1]) == (None, pages, 3)


def test_other_threads_are_not_affected():
    made = []
    with tc.use_allocator(Pages()):
        thread = threading.Thread(target=lambda: made.append(tc.ones(3)))
        thread.start()
        thread.join()
    assert made[0].storage.allocator is None


def test_gpu_tensors_and_empty_ones_ask_for_nothing(device):
    with tc.use_allocator(Pages()) as pages:
        tc.zeros(0 if device == "cpu" else 3, device=device)
    assert pages.requests == []


def test_an_allocator_may_use_tensors_itself():
    class Tensors:
        def allocate(self, nbytes, alignment):
            return tc.empty(nbytes, tc.uint8)

    with tc.use_allocator(Tensors()):
        assert_equal(tc.arange(3) * 2, [0, 2, 4])


@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (lambda pages: memoryview(pages)[:-1], ValueError, "only 79 bytes"),
        (lambda pages: memoryview(mmap.mmap(-1, 99))[1:], ValueError, "misaligned"),
        (lambda pages: memoryview(pages).toreadonly(), ValueError, "read-only"),
        (lambda pages: memoryview(mmap.mmap(-1, 999))[::2], ValueError, "not contiguous"),
        (lambda pages: np.empty(99, object), ValueError, "Python objects"),
        (lambda pages: None, TypeError, "NoneType, not a buffer"),
    ],
)
def test_unusable_memory_is_refused(spoil, error, message):
    with tc.use_allocator(Pages(spoil)), pytest.raises(error, match=f"Pages.allocate.*{message}"):
        tc.empty(10)


def test_an_allocator_needs_its_method():
    with pytest.raises(TypeError, match="int has no method allocate"):
        tc.use_allocator(3)


def test_a_full_arena_raises_and_gets_its_space_back():
    with tc.use_allocator(tc.Arena(1000)) as arena:
        view = tc.ones(1000, tc.uint8)[:1]
        with pytest.raises(MemoryError, match="no room for 8 bytes; 1000 of 1000"):
            tc.ones(1)
        del view
        assert arena.in_use == 0
        assert tc.ones(125).sum() == 125


def test_arena_parts_never_overlap_and_gaps_merge(rng):
    arena, live = tc.Arena(1 << 16), {}
    with tc.use_allocator(arena):
        for mark in range(2000):
            if len(live) > 20:
                oldest = int(rng.choice(list(live)))
                assert (live.pop(oldest).numpy() == oldest).all()
            live[mark] = tc.full(int(rng.integers(1, 300)), mark, tc.int32)
        live.clear()
        assert tc.empty(1 << 16, tc.uint8).storage.allocator is arena


def test_arena_honours_any_alignment():
    arena = tc.Arena(20_000)
    parts = [(arena.allocate(10, step), step) for step in (1, 4096, 64, 4096, 256)]
    assert [tc.asarray(part).data_ptr % step for part, step in parts] == [0] * 5
    assert len(arena.allocate(0, 64)) == 0
    del parts
    assert len(arena.allocate(20_000, 64)) == 20_000


def test_tensors_outlive_their_arena():
    with tc.use_allocator(tc.Arena(800)):
        tensor = tc.arange(100)
    gc.collect()
    tc.full(100, -1)  # would take the freed memory
    assert_equal(tensor, np.arange(100))


def test_arena_arguments():
    for call in (lambda: tc.Arena(-1), lambda: tc.Arena(8).allocate(1, 3), lambda: tc.Arena(9**99)):
        with pytest.raises(ValueError, match="Arena"):
            call()
    for call in (lambda: tc.Arena(2**63 - 1), lambda: tc.Arena(8).allocate(2**63 - 1, 2**62)):
        with pytest.raises(MemoryError):
            call()


@pytest.mark.unsanitized
def test_memory_stats_and_empty_cache(device):
    gc.collect()
    before = tc.memory_stats(device)
    assert before.keys() == {"in_use", "cached"}
    tensor = tc.empty(1 << 20, tc.uint8, device=device)
    assert tc.memory_stats(device)["in_use"] == before["in_use"] + (1 << 20)
    del tensor
    after = tc.memory_stats(device)
    assert after["in_use"] == before["in_use"]
    assert after["cached"] >= 1 << 20
    tc.empty_cache()
    assert tc.memory_stats(device)["cached"] < after["cached"]
    assert tc.memory_stats()["cached"] == 0
