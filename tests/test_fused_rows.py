"""Large reductions along rows are deferred too, and run with their users, a few rows at once."""

import numpy as np
import pytest

import tensorcore as tc
from support import assert_equal, pick, threads, to_numpy, to_tensor
from tensorcore._cpu import machine

SIZE = machine.L2_BYTES // 2 + 5000  # float32 elements that are worth the stages


def softmax(x):
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    return (e / e.sum(axis=-1, keepdims=True),)


def softmax_and_its_parts(x):
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    total = e.sum(axis=-1)
    return e, total, e / total[..., None]


def layer_norm(x):
    mean, variance = x.mean(axis=-1, keepdims=True), x.var(axis=-1, keepdims=True)
    return (x - mean) / np.sqrt(variance + 1) * x[0], mean, variance


def log_sum_exp(x):
    top = x.max(axis=-1)
    return (top + np.log(np.exp(x - top[..., None]).sum(axis=-1)),)


def flags(x):
    return (np.where((x > 2).any(axis=-1, keepdims=True), x, (x < 0).sum(axis=-1, keepdims=True)),)


def other_rows(x):
    top = np.tanh(x).max(axis=-1, keepdims=True)
    return x - top[::-1], x[1:] - top[:-1], x[::2] * top[::2], x + top[0]


def both_axes(x):
    y = x - x.min(axis=-1, keepdims=True)
    return (y / (y.max(axis=0) + 1),)


def part_of_a_costly_value(x):
    e = np.exp(x)
    return (e[..., ::-1] / e[..., 1:].sum(axis=-1, keepdims=True),)


def write_in_between(x):
    top = x.max(axis=-1, keepdims=True)
    x[3:] = 0
    low = x.min(axis=-1, keepdims=True)
    x -= low
    return top * 2 - x, low


def many_rounds(x):
    for _ in range(9):
        x = np.tanh(x - x.mean(axis=-1, keepdims=True)) * 2
    return (x,)


@pytest.mark.parametrize(
    "function",
    [
        softmax,
        softmax_and_its_parts,
        layer_norm,
        log_sum_exp,
        flags,
        other_rows,
        both_axes,
        part_of_a_costly_value,
        write_in_between,
        many_rounds,
    ],
)
@pytest.mark.parametrize("tail", [(3,), (100,), (1001,), (7, 33)])
def test_the_results_are_numpys(rng, function, tail):
    array = rng.standard_normal((SIZE // np.prod(tail), *tail), "float32")
    expected = function(array.astype("float64"))
    for x in (tc.array(array), to_tensor(array, pick(rng, ["F", "stepped", "reversed"]))):
        for got, wanted in zip(tc.fuse(function)(x), expected, strict=True):
            np.testing.assert_allclose(to_numpy(got), wanted, rtol=2e-4, atol=2e-4)


def test_a_softmax_takes_one_exponential_of_each_element():
    passes = tc.fused_passes(softmax, tc.ones((SIZE // 100, 100), "float32"))
    assert [line.split(": ", 2)[2] for line in passes] == [
        "max (stage 1 of 4)",
        "subtract, exp (stage 2 of 4)",
        "sum (stage 3 of 4)",
        "divide (stage 4 of 4)",
    ]


def test_the_bits_do_not_depend_on_the_threads(rng):
    x = tc.array(rng.standard_normal((SIZE // 300, 300), "float32"))
    with threads(1):
        expected = to_numpy(tc.fuse(softmax)(x)[0])
    with threads(3):
        assert_equal(tc.fuse(softmax)(x)[0], expected)


def test_waiting_reductions_keep_few_inputs_alive():
    @tc.fuse
    def row_sums():
        sums = [tc.full((SIZE // 100, 100), k, "float32").sum(axis=1) for k in range(30)]
        return sums, tc.memory_stats()["in_use"]

    before = tc.memory_stats()["in_use"]
    sums, during = row_sums()
    assert during - before < 6 * 4 * SIZE
    assert [total[-1] for total in sums] == [100 * k for k in range(30)]
