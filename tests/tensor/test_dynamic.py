import threading

import numpy as np
import pytest

import tensorcore as tc
from support import DTYPES, assert_equal, to_numpy


def counting(count, device="cpu", dtype=tc.int64):
    return tc.DynamicTensor(tc.arange(1, count + 1, dtype=dtype, device=device))


def test_starts_on_the_given_memory(device):
    base = tc.zeros((2, 3), device=device)
    dynamic = tc.DynamicTensor(base)
    assert (dynamic.data_ptr, dynamic.shape, dynamic.capacity) == (base.data_ptr, (2, 3), 6)
    assert dynamic.is_dynamic
    dynamic.resize(3, 2)
    assert (base.is_dynamic, base.shape) == (False, (2, 3))
    assert not hasattr(base, "resize")


def test_refuses_memory_that_it_cannot_use():
    with pytest.raises(tc.ReadOnlyError, match="DynamicTensor"):
        tc.DynamicTensor(tc.read_only_tensor([1]))
    with pytest.raises(ValueError, match="C-contiguous"):
        tc.DynamicTensor(tc.zeros((2, 3)).T)
    with pytest.raises(TypeError):
        tc.DynamicTensor(None)
    with pytest.raises(TypeError):
        tc.DynamicTensor.__new__(tc.DynamicTensor)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_resize_keeps_the_leading_elements_and_zeroes_the_rest(dtype, device):
    expected = np.arange(1, 7).astype(dtype)
    dynamic = tc.DynamicTensor(tc.array(expected, device=device))
    for shape in [(2, 2), (5,), (3, 4), (), (2, 1, 2), (0, 3), (20,)]:
        dynamic.resize(shape)
        old, expected = expected.ravel(), np.zeros(shape, dtype)
        expected.reshape(-1)[: old.size] = old[: expected.size]
        assert_equal(dynamic, expected)


def test_allocates_only_past_its_capacity(device):
    whole = tc.ones(10, device=device)
    dynamic = tc.DynamicTensor(whole[2:6])
    address = dynamic.data_ptr
    dynamic.resize(1)
    dynamic.resize(2, 2)
    assert (dynamic.data_ptr, dynamic.capacity) == (address, 4)
    dynamic.resize(5)
    assert dynamic.data_ptr != address
    assert whole.tolist() == [1, 1, 1, 0, 0, 0, 1, 1, 1, 1]


def test_appending_allocates_rarely():
    dynamic, capacities = counting(0), set()
    for count in range(1, 3000):
        dynamic.resize(count)
        dynamic[-1] = count
        capacities.add(dynamic.capacity)
    assert len(capacities) < 30
    assert_equal(dynamic, np.arange(1, 3000))


def test_growth_fits_into_a_tight_arena():
    dynamic = counting(100)
    with tc.use_allocator(tc.Arena(101 * 8)):
        dynamic.resize(101)
    assert dynamic.capacity == 101


@pytest.mark.parametrize(
    ("shape", "error"),
    [
        ((2**62, 4), ValueError),
        (2**62, ValueError),
        (2**55, MemoryError),
        (10**30, ValueError),
        (-1, ValueError),
        ((1,) * 33, ValueError),
        (1.5, TypeError),
        (None, TypeError),
    ],
)
def test_a_failed_resize_changes_nothing(shape, error, device):
    dynamic = counting(3, device)
    with pytest.raises(error):
        dynamic.resize(shape)
    assert (dynamic.tolist(), dynamic.capacity) == ([1, 2, 3], 3)


def test_release(device):
    before = tc.memory_stats(device)["in_use"]
    dynamic = counting(1000, device)
    dynamic.release()
    assert (dynamic.shape, dynamic.capacity, dynamic.device) == ((0,), 0, tc.Device(device))
    assert tc.memory_stats(device)["in_use"] - before <= 512
    dynamic.resize(2)
    assert dynamic.tolist() == [0, 0]


def test_views_and_exports_outlive_a_resize():
    dynamic = counting(1000)
    earlier = [dynamic[:], dynamic.numpy(), memoryview(dynamic), np.from_dlpack(dynamic)]
    rows = iter(dynamic)
    dynamic.resize(5000)
    dynamic.release()
    tc.full(1000, -1)  # would take the freed memory
    for view in [*earlier, [int(row) for row in rows]]:
        np.testing.assert_array_equal(view, np.arange(1, 1001))


def test_views_and_results_are_ordinary_tensors(device):
    x = counting(4, device)
    for result in (x[:], x.T, x.reshape(2, 2), x + 1, -x, x.copy(), x.clone(), x.view(), x.ravel()):
        assert type(result) is tc.Tensor
        assert not result.is_dynamic


CALLS = {
    "add": lambda xp, a, **out: xp.add(a, a[0], **out),
    "numbers": lambda xp, a, **out: xp.add(1.0, 2.0, **out),
    "clip": lambda xp, a, **out: xp.clip(a, 1, 4, **out),
    "round": lambda xp, a, **out: xp.round(a, 1, **out),
    "sum": lambda xp, a, **out: xp.sum(a, axis=0, **out),
    "total": lambda xp, a, **out: xp.sum(a, **out),
    "matmul": lambda xp, a, **out: xp.matmul(a.T, a, **out),
    "dot": lambda xp, a, **out: xp.dot(a, a.T, **out),
    "outer": lambda xp, a, **out: xp.outer(a, a, **out),
}


@pytest.mark.parametrize("start", [0, 100])
@pytest.mark.parametrize("name", CALLS)
def test_as_out_it_takes_the_shape_of_the_result(name, start, device):
    values = np.arange(6.0).reshape(2, 3)
    for xp in (tc,) if name == "numbers" else (tc, np):
        out = counting(start, device, tc.float64)
        assert CALLS[name](xp, tc.asarray(values, device=device), out=out) is out
        assert_equal(out, CALLS[name](np, values))


@pytest.mark.parametrize(
    "call",
    [
        lambda a, **out: np.median(a, axis=0, **out),
        lambda a, **out: np.einsum("ij->ji", a, **out),
        lambda a, **out: np.add.outer(a, a, **out),
        lambda a, **out: np.spacing(a, **out),
    ],
)
def test_as_out_of_a_call_that_runs_in_numpy(call):
    values, out = np.arange(6.0).reshape(2, 3), counting(1, dtype=tc.float64)
    assert call(tc.asarray(values), out=out) is out
    assert_equal(out, call(values))


def test_as_out_with_a_mask(device):
    out = counting(2, device)
    tc.negative(tc.ones(3, tc.int64, device=device), out=out, where=[False, True, False])
    assert out.tolist() == [1, -1, 0]


@pytest.mark.parametrize("room", [3, 50])
def test_as_out_and_input_at_once(room, device):
    dynamic = counting(room, device)
    dynamic.resize(3)
    tc.add(dynamic, dynamic[::-1, None], out=dynamic)
    assert dynamic.tolist() == [[4, 5, 6], [3, 4, 5], [2, 3, 4]]


def test_an_elementwise_result_needs_no_other_memory():
    a, out = tc.ones(64), counting(100, dtype=tc.float64)
    with tc.use_allocator(tc.Arena(0)):
        tc.add(a, a, out=out)
    assert_equal(out, np.full(64, 2.0))


def test_a_failed_operation_changes_nothing(device):
    out, a = counting(2, device), tc.ones((3, 3), device=device)
    with pytest.raises(TypeError, match="cannot cast"):
        tc.add(a, a, out=out)
    with pytest.raises(TypeError, match="cannot cast"):
        tc.matmul(a, a, out=out)
    with pytest.raises(ValueError, match="broadcast"):
        tc.add(a, a[:2], out=out)
    with pytest.raises(ValueError, match="broadcast"):
        out += tc.ones((2, 2), tc.int64, device=device)
    assert (out.tolist(), out.capacity) == ([1, 2], 2)


def test_threads_may_resize_and_use_it_at_once():
    dynamic, ones, seen = tc.DynamicTensor(tc.ones(1)), tc.ones(100_000), set()

    def work(seed):
        for count in np.random.default_rng(seed).integers(1, 100_000, 100).tolist():
            dynamic.resize(count)
            tc.positive(ones[:count], out=dynamic)
            seen.update(np.unique(to_numpy(dynamic * 1)).tolist())
            dynamic.release()
        seen.add(f"finished {seed}")

    workers = [threading.Thread(target=work, args=(seed,)) for seed in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert seen - {0.0, 1.0} == {"finished 0", "finished 1", "finished 2"}
