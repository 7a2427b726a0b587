"""Hard conditions end in the right answer or a clear error, with nothing lost."""

import gc
import itertools
import multiprocessing
import os
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import tensorcore as tc
from support import assert_equal, run_python, threads
from tensorcore._cpu import memory

# `x` is a square of floats, `order` a permutation of its rows, and `dynamic` a DynamicTensor.
CALLS = [
    "tc.add(x, x.T, out=x)",
    "tc.matmul(x, x, out=x)",
    "tc.cumsum(x[::-1], 0, out=x)",
    "x.__setitem__(order, x[::-1])",
    "x.__setitem__(x > 5, 0)",
    "x.sort(0)",
    "np.add.at(x, order, x)",
    "dynamic.resize(x.shape)",
    "tc.multiply(x, x.T, out=dynamic)",
    "x[order, order]",
    "x[x > 5]",
    "x.std(0)",
    "tc.argsort(x * 1j)",
    "tc.unique_all(x).inverse_indices",
    "tc.concat([x, x.T.astype('i2')])",
    "tc.pad(x, 1)",
    "np.median(x, 1)",
    "tc.quantize(x, axis=0) @ tc.quantize(x)",
    "tc.fuse(lambda: (x * x + 1)[::-1] - x.mean(0))()",
    "tc.random.default_rng(0).permutation(x)",
]


def operands(side):
    x = tc.arange(side * side).reshape(side, side) * 7 % 11.0
    order, dynamic = tc.arange(side)[::-1], tc.DynamicTensor(tc.ones(3))
    return {"tc": tc, "np": np, "x": x, "order": order, "dynamic": dynamic}


def contents(*tensors):
    return [None if each is None else (each.shape, each.tobytes()) for each in tensors]


class Rationed:
    """An allocator that serves this many requests, and no more."""

    def __init__(self, count):
        self.count, self.arena = count, tc.Arena(1 << 22)

    def allocate(self, nbytes, alignment):
        self.count -= 1
        if self.count < 0:
            raise MemoryError("the ration is used up")
        return self.arena.allocate(nbytes, alignment)


@pytest.mark.parametrize("call", CALLS)
def test_each_allocation_may_fail(call):
    names = operands(70)
    expected = contents(eval(call, names), names["x"], names["dynamic"])
    names = operands(70)
    before = contents(names["x"], names["dynamic"])
    for count in itertools.count():
        with suppress(MemoryError), tc.use_allocator(Rationed(count)) as allocator:
            result = eval(call, names)
            break
        assert contents(names["x"], names["dynamic"]) == before
        assert allocator.arena.in_use == 0
    assert contents(result, names["x"], names["dynamic"]) == expected


@pytest.mark.unsanitized
def test_under_a_memory_cap():
    """The cap rises until the call fits, so the kernels' scratch memory runs out too."""
    code = """
        import resource
        from test_faults import CALLS, contents, operands, tc

        unlimited = resource.getrlimit(resource.RLIMIT_AS)
        for call in CALLS:
            names = operands(400)
            expected = contents(eval(call, names), names["x"], names["dynamic"])
            names = operands(400)
            before = contents(names["x"], names["dynamic"])
            for room in range(0, 1 << 30, 1 << 19):
                tc.empty_cache()
                used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + room, unlimited[1]))
                try:
                    result = eval(call, names)
                    break
                except MemoryError:
                    print("refused")
                finally:
                    resource.setrlimit(resource.RLIMIT_AS, unlimited)
                assert contents(names["x"], names["dynamic"]) == before, call
            assert contents(result, names["x"], names["dynamic"]) == expected, call
    """
    path = os.pathsep.join([os.path.dirname(__file__), *sys.path])
    # The fixed threshold makes malloc give freed memory back, so that the cap bites.
    output = run_python(code, PYTHONPATH=path, MALLOC_MMAP_THRESHOLD_="16384")
    assert output.count("refused") > len(CALLS)


def test_a_thread_with_a_small_stack():
    code = """
        import threading
        from test_faults import CALLS, operands

        threading.stack_size(128 << 10)
        names = operands(400)
        thread = threading.Thread(target=lambda: print(len([eval(call, names) for call in CALLS])))
        thread.start()
    """
    path = os.pathsep.join([os.path.dirname(__file__), *sys.path])
    assert int(run_python(code, PYTHONPATH=path)) == len(CALLS)


def test_eight_threads_on_shared_tensors():
    values = np.arange(200 * 200).reshape(200, 200) % 7
    shared, totals = tc.array(values), tc.zeros((8, 200), tc.int64)
    dynamic = tc.DynamicTensor(tc.ones(1, tc.int64))
    squares = tc.fuse(lambda x: (x * x).sum(0))

    def work(number):
        for length in np.random.default_rng(number).integers(1, 200, 10).tolist():
            totals[number] += squares(shared)
            assert_equal(shared[:length] @ shared[0], values[:length] @ values[0])
            assert_equal(tc.sort(shared[:length]), np.sort(values[:length]))
            dynamic.resize(length, 200)
            exported = np.from_dlpack(dynamic)
            tc.add(shared[:length], 1, out=dynamic)
            dynamic.release()
            assert exported.min(initial=0) == 0 and exported.max(initial=0) <= 7

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with threads(2), ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
    finally:
        sys.setswitchinterval(interval)
    assert totals.tolist() == [(10 * (values * values).sum(0)).tolist()] * 8


def test_tensors_go_to_a_spawned_process_and_back():
    x = tc.arange(10**6).reshape(1000, 1000).T
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_equal(pool.submit(np.sum, x, 0).result(timeout=120), x.numpy().sum(0))


def test_the_interpreter_exits_with_live_exports():
    code = """
        import atexit, builtins, os, sys, threading
        import numpy as np
        import tensorcore as tc

        def exports():
            with tc.use_allocator(tc.Arena(1024)):
                in_arena = tc.ones(3)
            sources = tc.ones(3), in_arena, tc.asarray(bytearray(8)), tc.from_dlpack(np.ones(3))
            ways = memoryview, np.asarray, np.from_dlpack, tc.from_dlpack, tc.Tensor.__dlpack__
            return [way(source) for source in sources for way in ways]

        def compute():
            while True:
                started.set()
                (tc.ones(10**6) * 2).sum()

        os.dup2(1, 2)
        builtins.kept, sys.kept, cycle = exports(), exports(), exports()
        cycle.append(cycle)
        started = threading.Event()
        threading.Thread(target=compute, daemon=True).start()
        started.wait()
        atexit.register(lambda: print(sys.kept[1].sum()))
    """
    assert run_python(code, OMP_NUM_THREADS="2") == "3.0"


@pytest.mark.unsanitized
def test_past_2_to_the_32_elements():
    length = 2**32 + 6
    x = tc.zeros(length, tc.uint8)  # untouched pages take no memory
    x[[5, length - 2]] = [1, 7]
    x[2**32 :] += 1
    assert x[-6:].tolist() == [1, 1, 1, 1, 8, 1]
    assert (x.sum().item(), x.argmax().item()) == (14, length - 2)
    assert tc.nonzero(x.view(bool))[0].tolist() == [5, *range(2**32, length)]
    assert (x[5 :: 2**32 - 1] * 2).tolist() == [2, 16]
    assert x.reshape(-1, 2)[[2, -1]].tolist() == [[0, 1], [8, 1]]
    assert (x @ x, tc.count_nonzero(x), x.mean()) == (70, 7, 14 / length)
    assert x[x.view(bool)].tolist() == [1, 1, 1, 1, 1, 8, 1]
    assert tc.searchsorted(x[6:-1], np.uint8(3)) == length - 8
    assert tc.fuse(lambda: (x * 2 + 1).sum())() == length + 28
    assert np.asarray(memoryview(x))[-2] == np.from_dlpack(x)[-2] == 8


@pytest.mark.unsanitized
def test_a_million_mixed_operations_leak_nothing():
    x, array, dynamic = tc.ones((4, 4)), np.ones(4), tc.DynamicTensor(tc.ones(1))
    names, rare = operands(4), [compile(call, call, "eval") for call in CALLS]
    clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache

    def twenty_operations(turn):
        y = (x[1:].T * 2).astype(tc.float32)
        tc.add(x @ x, array, out=dynamic).resize(turn % 50)
        memoryview(y).release()
        tc.from_dlpack(y[y > 0]).sum().item()
        tc.concat([np.exp(y), y]).numpy()
        tc.asarray([turn, 2]).tolist()
        with suppress(ValueError):
            x + y

    def usage(turns):
        for turn in range(turns):
            twenty_operations(turn)
            if turn % 25 == 0:
                names.update(operands(4))
                pickle.loads(pickle.dumps(eval(rare[turn // 25 % len(rare)], names)))
        gc.collect()
        clear_caches()
        held = [sys.getrefcount(each) for each in (x, x.storage, x.layout, array)]
        return sys.getallocatedblocks(), (memory.stats()["in_use"], held)

    (blocks, held), (later_blocks, later_held) = usage(2000), usage(50_000)
    assert later_held == held
    assert later_blocks - blocks < 100  # each of the rare calls ran 100 times
