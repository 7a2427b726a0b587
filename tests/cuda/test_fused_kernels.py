"""`tc.fuse` on a GPU: what is compiled, and in which stream it runs."""

import threading

import numpy as np
import pytest

import tensorcore as tc
from support import assert_close, assert_equal, random_array, run_python, to_numpy, to_tensor
from tensorcore._cuda import fusing, programs

SHAPE = (72, 64)  # large enough to be deferred


@pytest.fixture
def x(rng):
    return to_tensor(rng.standard_normal(SHAPE, np.float32), device="cuda")


@pytest.fixture
def compiled(monkeypatch):
    """The form of each kernel that is compiled, starting from an empty cache."""
    forms, source_of = [], programs.source_of
    monkeypatch.setattr(
        programs, "source_of", lambda recipe, form: forms.append(form) or source_of(recipe, form)
    )
    fusing.functor_of.cache_clear()
    return forms


def test_a_program_is_compiled_once_for_each_form(x, compiled):
    def function(a, b, factor):
        return a * factor + b

    wide = tc.concat([x, x], axis=1)
    for a in (x, wide[:, :64], wide[:, ::2], x.T.copy().T):
        for factor in (0.1, 3.0):
            assert_equal(tc.fuse(function)(x + 1, a, factor), to_numpy(function(x + 1, a, factor)))
    assert compiled == ["packed", "strided", "tiled"]


@pytest.mark.parametrize("dtype", ["float16", "complex64", "int8"])
def test_each_step_rounds_as_it_does_alone(rng, dtype):
    def function(a):
        square = a * a
        return square - a * 3, tc.exp(square) / 7, abs(square) > 2

    a = to_tensor(random_array(rng, (4099,), dtype), device="cuda")
    assert len(tc.fused_passes(function, a)) == 1
    for got, wanted in zip(tc.fuse(function)(a), function(a), strict=True):
        assert_equal(got, to_numpy(wanted), signed_zeros=True)


@pytest.mark.parametrize(
    ("name", "shape", "axis", "form"),
    [
        ("sum", (40_001,), None, "packed"),
        ("argmax", (72, 64), 0, "columns"),
        ("std", (67, 63), 1, "strided"),
        ("max", (1500, 3), 1, "short"),
    ],
)
def test_a_reduction_closes_the_kernel(rng, compiled, name, shape, axis, form):
    def function(a):
        return getattr(abs(a) * a + a * a, name)(axis=axis)

    a = to_tensor(rng.standard_normal(shape, np.float32), device="cuda")
    result = tc.fuse(function)(a)
    assert_close(result, to_numpy(function(a)), ulps=2)
    assert_equal(tc.fuse(function)(a), to_numpy(result))
    assert compiled == [form]


def test_only_long_programs_of_a_users_call_are_compiled(x, compiled):
    for twin in tc.fuse(lambda: (x + 1, x + 1))():
        assert_equal(twin, to_numpy(x) + 1)
    x.round(2), x.sum(where=x > 0), x.var(where=x > 0), tc.linalg.vector_norm(x, ord=3)
    tc.add(x, 1, out=x, where=x > 0)
    assert compiled == []


def test_nothing_is_deferred_without_nvrtc():
    run_python("""
        from cuda import pathfinder
        import tensorcore as tc

        def find_nothing(name):
            raise pathfinder.DynamicLibNotFoundError(name)

        x = tc.ones(5000, device="cuda")
        pathfinder.load_nvidia_dynamic_lib = find_nothing
        assert tc.fused_passes(lambda: x * 2 + 1) == []
        assert tc.fuse(lambda: (x * 2 + 1).sum())().item() == 15000
    """)


def test_a_kernel_that_leaves_the_cache_is_unloaded_after_its_last_launch(x, compiled):
    first = tc.fuse(lambda: x * 2 + 1)()
    fusing.functor_of.cache_clear()
    assert programs._retired
    second = tc.fuse(lambda: x * 2 + 1)()
    assert not programs._retired and len(compiled) == 2
    assert_equal(first, to_numpy(x) * 2 + 1)
    assert_equal(second, to_numpy(first))


@pytest.mark.parametrize(
    "use", [tc.sort, tc.from_dlpack, lambda y: y @ y.T, lambda y: y.cumsum(0), lambda y: y[[3, 1]]]
)
def test_other_verbs_take_a_pending_value(x, use):
    assert_equal(tc.fuse(lambda: use(x * 2 + 1))(), to_numpy(use(x * 2 + 1)))


def test_work_stays_in_the_stream_where_it_was_deferred(x):
    before, y, outer, inner = to_numpy(x), x.clone(), tc.cuda.Stream(), tc.cuda.Stream()

    @tc.fuse
    def function():
        with inner:
            y[...] += 2
            of_inner = y * 3 + 1
        x[...] += 1
        return x * 2 + 1, of_inner

    with outer:
        of_outer, of_inner = function()
        with inner:
            assert_equal(of_inner, (before + 2) * 3 + 1)
        assert_equal(of_outer, (before + 1) * 2 + 1)


@pytest.mark.parametrize(
    "mark",
    [
        tc.cuda.Event,
        tc.cuda.synchronize,
        lambda: tc.cuda.current_stream().synchronize(),
        lambda: tc.cuda.current_stream().done,
        lambda: tc.cuda.Stream().wait(tc.cuda.current_stream()),
    ],
)
def test_a_point_in_a_stream_comes_after_deferred_work(x, mark):
    def function():
        result = x * 2 + 1
        mark()
        return result * 3 + 1

    assert tc.fused_passes(function) == ["(72, 64): reads 1, writes 1: multiply, add"] * 2


def test_a_thread_that_computes_the_work_of_another_keeps_its_order(x):
    before, own, other = to_numpy(x), tc.cuda.Stream(), tc.cuda.Stream()

    def mark_elsewhere():
        with other:
            tc.cuda.Event()

    @tc.fuse
    def function():
        x[...] += 1
        result = x * 2 + 1
        thread = threading.Thread(target=mark_elsewhere)
        thread.start()
        thread.join()
        x[...] = 0
        return result

    with own:
        assert_equal(function(), (before + 1) * 2 + 1)
