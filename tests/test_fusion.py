import gc
import inspect
import pickle
import threading

import numpy as np
import pytest

import tensorcore as tc
from support import (
    LAYOUTS,
    assert_close,
    assert_equal,
    needs_recent_numpy,
    pick,
    random_array,
    run_python,
    threads,
    to_numpy,
    to_tensor,
)

SHAPE = (72, 64)  # large enough to be deferred
ADDS_IN_PLACE = "reads 2, writes 1: multiply, add, then add"


@pytest.fixture
def x(rng, device):
    return to_tensor(random_array(rng, SHAPE, "float32"), device=device)


@pytest.fixture
def host_x(rng):
    return to_tensor(random_array(rng, SHAPE, "float32"))


def assert_same_as_plain(function, *inputs):
    expected = function(*[x.clone() for x in inputs])
    actual = tc.fuse(function)(*[x.clone() for x in inputs])
    for got, wanted in zip(actual, expected, strict=True):
        assert type(got) is type(wanted)
        assert got.strides == wanted.strides
        assert_equal(got, to_numpy(wanted), signed_zeros=True)


UNARY = [
    lambda a: a + a,
    lambda a: a * 3,
    lambda a: 2 - a,
    lambda a: a**2,
    lambda a: a // 3,
    lambda a: tc.tanh(a),
    lambda a: np.sqrt(abs(a)),
    lambda a: a.astype("int16"),
    lambda a: a.astype("float16"),
    lambda a: a.astype("float64"),
    lambda a: a.clip(0, 2),
    lambda a: a[::-1],
    lambda a: a[:, ::-1],
    lambda a: a.T.copy().T,
    lambda a: a.reshape(SHAPE[::-1]).T,
    lambda a: a.ravel()[::-1].reshape(SHAPE),
    lambda a: a.reshape(8, 9, 64).transpose(1, 0, 2).reshape(SHAPE),
    lambda a: a - (a.max(axis=0) + 0),  # which of two equal zeros wins is not defined
    lambda a: a * a[5],
    lambda a: a + a.argmin(axis=1, keepdims=True),
    lambda a: a + 1 if a[3, 4] > 0 else a - 1,
]
BINARY = [
    lambda a, b: a + b,
    lambda a, b: a * b,
    lambda a, b: np.maximum(a, b),
    lambda a, b: tc.where(a > b, a, b),
    lambda a, b: (a[:, None, :4] - b[None, :, :4]).min(axis=1)[:, :1] + 0 + a,
]


def write_box(a, b):
    a[1:-1, 2:] = (b * 2)[2:, :-2]


def write_all(a, b):
    a[::-1] = tc.maximum(b, 1) * 2


def write_element(a, b):
    a[7, 8] = 5


def add_in_place(a, b):
    a += (b > 0).astype(a.dtype)


WRITES = [write_box, write_all, write_element, add_in_place]


def random_program(rng, n_inputs):
    steps, count = [], n_inputs
    for _ in range(rng.integers(3, 40)):
        table = pick(rng, [UNARY] * 3 + [BINARY] * 3 + [WRITES])
        recent = range(max(0, count - 4), count)
        sources = [pick(rng, recent), int(rng.integers(count))][: 1 if table is UNARY else 2]
        steps.append((pick(rng, table), sources))
        count += table is UNARY or table is BINARY
    kept = [*range(n_inputs), count - 1, *rng.integers(count, size=3)]

    def program(*inputs):
        values = list(inputs)
        for step, sources in steps:
            result = step(*[values[source] for source in sources])
            values += [] if result is None else [result]
        return [values[position] for position in kept]

    return program


def test_random_programs_give_the_same_bits(rng, device):
    for _ in range(200 if device == "cpu" else 3):
        dtypes = [pick(rng, ["float32", "float64", "int32", "uint8"]) for _ in range(2)]
        inputs = [
            to_tensor(random_array(rng, SHAPE, d), pick(rng, LAYOUTS), device) for d in dtypes
        ]
        assert_same_as_plain(random_program(rng, 2), *inputs)


@pytest.mark.parametrize("name", ["sum", "mean", "max", "argmin", "std", "any", "prod"])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_reduction_closes_the_pass(host_x, name, axis):
    def function(x):
        return getattr(abs(x.T * 0.001) + 1, name)(axis=axis)

    assert_close(tc.fuse(function)(host_x), to_numpy(function(host_x)), ulps=64)
    assert tc.fused_passes(function, host_x) == [
        f"(64, 72): reads 1, writes 1: multiply, abs, add, then {name}"
    ]


@pytest.mark.parametrize(
    ("function", "passes"),
    [
        (lambda x: tc.exp(x) * tc.exp(x), ["reads 1, writes 1: exp, multiply"]),
        (lambda x: np.add(np.sin(x), 1), ["reads 1, writes 1: sin, add"]),
        (lambda x: (x + 1, x * 2), ["reads 1, writes 2: add, multiply"]),
        (lambda x: (x + 1)[::-1].T.astype(int), ["reads 1, writes 1: add, copy"]),
        (lambda x: x[1:] - x[:-1] / 2, ["reads 2, writes 1: divide, subtract"]),
        (lambda x: tc.ones_like(x).__iadd__(x * 2), [ADDS_IN_PLACE]),
        (lambda x: (y := x * 2)[1:] - y[:-1], ["reads 2, writes 1: multiply, multiply, subtract"]),
        (
            lambda x: (y := tc.exp(x))[1:] - y[:-1],
            ["reads 1, writes 1: exp", "reads 2, writes 1: subtract"],
        ),
        (lambda x: [x + 1, None][1], []),
        (lambda x: tc.fuse(lambda y: y + 1)(x) * 2, ["reads 1, writes 1: add, multiply"]),
        (
            lambda x: tc.exp(x) + tc.ones((3, 1, 1), x.dtype),
            ["reads 1, writes 1: exp", "reads 2, writes 1: add"],
        ),
    ],
)
def test_passes(host_x, function, passes):
    assert [line.split(": ", 1)[1] for line in tc.fused_passes(function, host_x)] == passes


def test_passes_can_be_listed_inside_a_fused_call(host_x):
    passes = tc.fuse(lambda x: tc.fused_passes(lambda y: abs(y) + 1, x * 2))(host_x)
    assert passes == ["(72, 64): reads 1, writes 1: abs, add"]


def test_long_and_wide_programs(x):
    def function(x):
        total = x
        for k in range(150):
            total = total * 0.5 + x[::-1] * (k + 0.25)
        return [total, *[x + k for k in range(300)]]

    assert_same_as_plain(function, x)


def test_nothing_stays_pending_after_a_return_or_an_exception(host_x):
    memory, before, kept = host_x.numpy(), to_numpy(host_x), []

    @tc.fuse
    def store(fails):
        kept.append(host_x * 2)
        if fails:
            raise KeyError

    store(False)
    with pytest.raises(KeyError):
        store(True)
    memory[...] = 0
    for tensor in kept:
        assert_equal(tensor, before * 2)


@pytest.mark.parametrize("export", [np.asarray, tc.Tensor.numpy, np.from_dlpack])
@pytest.mark.parametrize("export_first", [False, True])
@needs_recent_numpy
def test_a_write_through_an_export_comes_after_earlier_reads(host_x, export, export_first):
    before, twin = to_numpy(host_x), tc.asarray(host_x.numpy())

    @tc.fuse
    def function():
        array = export(host_x) if export_first else None
        result = twin + 1
        (array if export_first else export(host_x))[...] = 0
        return result

    assert_equal(function(), before + 1)


def test_a_plain_array_may_change(host_x):
    array = np.ones(SHAPE, np.float32)

    @tc.fuse
    def function():
        result = (host_x * 2 + array) * 3
        array[...] = 7
        return result

    assert_equal(function(), (to_numpy(host_x) * 2 + 1) * 3)


def test_a_write_reaches_readers_of_another_tensor_on_the_same_memory(host_x):
    before, twin = to_numpy(host_x), tc.asarray(host_x.numpy()[::-1])

    @tc.fuse
    def function():
        result = host_x + 1
        twin[...] = 0
        return result

    assert_equal(function(), before + 1)


def test_errors_come_where_they_would(host_x):
    zeros = tc.zeros(SHAPE, int)
    with pytest.raises(ValueError, match="broadcast"):
        tc.fuse(lambda: host_x + tc.ones(5))()
    with pytest.raises(FloatingPointError), np.errstate(divide="raise"):
        tc.fuse(lambda: [(host_x + 1) / 0, None][1])()
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        tc.fuse(lambda: (zeros + 1) // zeros)()
    tc.fuse(lambda: (host_x / 0).astype(int) // (zeros + 1))()  # no warning
    with pytest.raises(TypeError, match="fuse"):
        tc.fuse(None)


def test_other_threads_neither_defer_nor_see_a_difference(host_x):
    before, seen = to_numpy(host_x), []

    def other(pending):
        seen.append(tc.fused_passes(lambda: pending + 1))
        host_x[...] = 0

    @tc.fuse
    def function():
        doubled, tripled = host_x * 2, host_x * 3
        thread = threading.Thread(target=other, args=(doubled,))
        thread.start()
        thread.join()
        return doubled + tripled

    assert_equal(function(), before * 2 + before * 3)
    assert seen == [["(72, 64): reads 1, writes 1: multiply, add"]]


def largest_by_reduction(values, total):
    return values.max()


def largest_by_adding_in_place(values, total):
    total += values
    return total.max()


@pytest.mark.parametrize("largest", [largest_by_reduction, largest_by_adding_in_place])
def test_another_thread_may_write_to_the_input_of_a_running_pass(largest):
    def overwrite(x, deferred):
        deferred.wait()
        x[-1] = 2

    @tc.fuse
    def function(x, total, deferred):
        values = tc.exp(tc.sin(tc.sin(x)))
        deferred.set()
        return largest(values, total)

    for _ in range(40):
        x, deferred = tc.zeros(1 << 19), threading.Event()
        writer = threading.Thread(target=overwrite, args=(x, deferred))
        writer.start()
        with threads(1):
            result = function(x, tc.zeros_like(x), deferred)
        writer.join()
        assert result == 1


def test_a_value_without_memory_leaves_nothing_pending(host_x):
    memory, before, kept = host_x.numpy(), to_numpy(host_x), []

    @tc.fuse
    def function():
        kept.append(host_x * 2)
        with tc.use_allocator(tc.Arena(64)):
            kept.append(host_x * 3)

    with pytest.raises(MemoryError):
        function()
    memory[...] = 0
    host_x[0] = 1
    assert_equal(kept[0], before * 2)
    for use in (tc.Tensor.tolist, tc.sum, tc.fuse(lambda lost: (lost + 1).sum())):
        with pytest.raises(MemoryError, match="fused call failed"):
            use(kept[1])


def test_a_forked_child_does_not_inherit_the_calls_of_other_threads():
    run_python("""
        import os, threading
        import tensorcore as tc

        entered, forked, seen = threading.Event(), threading.Event(), []
        threading.Thread(target=tc.fuse(lambda: (entered.set(), forked.wait()))).start()
        entered.wait()
        if os.fork() == 0:
            x = tc.ones(50_000)
            thread = threading.Thread(target=lambda: seen.extend(tc.fused_passes(abs, x)))
            thread.start()
            thread.join()
            os._exit(len(seen) != 1)
        forked.set()
        assert os.wait()[1] == 0
    """)


def bytes_taken(function):
    """The most that was allocated at once, since freed buffers stay in the emptied cache."""
    gc.collect()
    tc.empty_cache()
    before = sum(tc.memory_stats().values())
    result = function()
    return sum(tc.memory_stats().values()) - before, result


def test_pairwise_distances_need_memory_for_the_result_only(rng):
    a, b = rng.random((300, 64)), rng.random((200, 64))
    tensors = tc.asarray(a), tc.asarray(b)

    def distances(a, b):
        return ((a[:, None] - b[None]) ** 2).sum(axis=-1)

    taken, result = bytes_taken(lambda: tc.fuse(distances)(*tensors))
    assert_close(result, distances(a, b), ulps=16)
    assert taken < 2 * result.nbytes


def test_a_long_loop_stays_within_bounded_memory():
    @tc.fuse
    def function():
        total = tc.zeros(10_000)
        for k in range(2000):
            total = total + tc.full(10_000, k)
        return total

    taken, result = bytes_taken(function)
    assert_equal(result, np.full(10_000, 1999 * 1000.0))
    assert taken < 20 * result.nbytes


@tc.fuse
def scaled(x, *, factor=2):
    """Its own docstring."""
    return x * factor


def test_a_fused_function_acts_as_the_plain_one(host_x):
    class Model:
        @tc.fuse
        def forward(self, x):
            return self, x + 1

    model = Model()
    assert model.forward(host_x)[0] is model
    assert scaled.__doc__ == "Its own docstring."
    assert str(inspect.signature(scaled)) == "(x, *, factor=2)"
    assert pickle.loads(pickle.dumps(scaled)) is scaled
    assert_equal(scaled(x=host_x, factor=3), to_numpy(host_x) * 3)
    assert_equal(pickle.loads(pickle.dumps(tc.fuse(abs)))(host_x), abs(to_numpy(host_x)))
