"""Casts between all dtypes, and copies between all layouts."""

import itertools
import math

import numpy as np
import pytest

import tensorcore as tc
from reference import LARGE_SHAPES, in_random_layout, kind_of
from support import (
    BFLOAT16,
    BOOL,
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    NUMPY_DTYPES,
    assert_equal,
    random_array,
    threads,
    to_tensor,
)

discards_imaginary = pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")


def saturated(number, dtype):
    info = np.iinfo(dtype)
    return 0 if math.isnan(number) else int(min(max(number, info.min), info.max))


def cast(values, dtype):
    if values.dtype == BFLOAT16:
        values = values.astype(np.float32)
    if kind_of(values.dtype) in "fc" and dtype in INTEGERS:
        return np.array([saturated(x, dtype) for x in values.real.tolist()], dtype)
    with np.errstate(all="ignore"):
        return (values.real if dtype in FLOATS else values).astype(dtype)


def awkward_values(rng, dtype):
    values = random_array(rng, 70, dtype)
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        return np.append(values, np.array([0, 1, info.min, info.max], dtype))
    if dtype == BOOL:
        return values
    edges = [
        2.0**bits + step for bits in (7, 8, 15, 16, 31, 32, 63, 64) for step in (-1, -0.5, 0, 1)
    ]
    edges += [0.0, 0.5, 0.99, 1e-7, 1e-40, 65504, 65519.9, 65520, 1e30, 1e300, math.inf, math.nan]
    with np.errstate(all="ignore"):
        values = np.concatenate([values, np.array([*edges, *[-x for x in edges]]).astype(dtype)])
    return np.append(values, np.array([1j], dtype)) if dtype in COMPLEXES else values


@discards_imaginary
@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_every_cast(source, device, rng):
    values = awkward_values(rng, source)
    for target, layout in itertools.product(DTYPES, ["c", "stepped"]):
        result = to_tensor(values, layout, device).astype(target)
        assert_equal(result, cast(values, target), signed_zeros=True)


@pytest.mark.parametrize("target", DTYPES, ids=str)
def test_python_floats_convert_as_casts_do(target, rng):
    values = awkward_values(rng, np.dtype("float64"))
    assert_equal(tc.asarray(values.tolist(), target), cast(values, target), signed_zeros=True)


def test_casts_out_of_range(device):
    x = tc.asarray([-3, 300, 1e10, math.nan, math.inf], device=device)
    assert x.astype(tc.uint8).tolist() == [0, 255, 255, 0, 255]


@pytest.mark.parametrize("half", [np.dtype("float16"), BFLOAT16], ids=str)
def test_every_half_precision_value_and_tie(half):
    values = np.arange(2**16, dtype=np.uint16).view(half)
    wide = cast(values, np.dtype("float32"))
    assert_equal(tc.astype(values, tc.float32), wide, signed_zeros=True)
    finite = np.unique(wide[np.isfinite(wide)]).astype(np.float64)
    ties = ((finite[1:] + finite[:-1]) / 2).astype(np.float32)
    for near in (ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)):
        assert_equal(tc.astype(near, half), near.astype(half), signed_zeros=True)


def test_float64_rounds_to_float16_once(device):
    just_past_a_tie = np.full(20, 1 + 2.0**-11 + 2.0**-40)
    result = to_tensor(just_past_a_tie, device=device).astype(tc.float16)
    assert_equal(result, np.full(20, 1 + 2.0**-10, np.float16))


def test_dropping_imaginary_parts_warns():
    with pytest.warns(np.exceptions.ComplexWarning):
        assert tc.asarray([1 + 2j]).astype(tc.float32).tolist() == [1]
    with pytest.warns(np.exceptions.ComplexWarning):
        tc.add([1j], 1, out=tc.zeros(1), casting="unsafe")


@discards_imaginary
@pytest.mark.parametrize("casting", ["no", "equiv", "safe", "same_kind", "unsafe"])
def test_casting_rules(casting):
    for source, target in itertools.product(NUMPY_DTYPES, NUMPY_DTYPES):
        if np.can_cast(source, target, casting):
            assert tc.ones(1, source).astype(target, casting=casting).dtype == target
        else:
            with pytest.raises(TypeError, match=f"{source} to {target}"):
                tc.ones(1, source).astype(target, casting=casting)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
def test_copies_between_any_two_layouts(dtype, device, rng):
    shapes = [(35, 19), (3, 17, 4)] + [(64, 64), (33, 2), (2, 70), (18, 5, 34)] * (device == "cpu")
    for shape in shapes:
        values = random_array(rng, shape, dtype)
        for source, target in itertools.product(LAYOUTS, LAYOUTS if device == "cpu" else ["c"]):
            out = to_tensor(np.zeros_like(values), target, device)
            out[...] = to_tensor(values, source, device)
            assert_equal(out, values)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
def test_large_copies_touch_nothing_else(dtype, count, rng):
    for shape in LARGE_SHAPES:
        values = random_array(rng, shape, dtype)
        inner = (..., slice(1, -1))
        expected = np.zeros((*shape[:-1], shape[-1] + 2), dtype)
        out = in_random_layout(rng, expected)
        with threads(count):
            out[inner] = in_random_layout(rng, values)
        expected[inner] = values
        assert_equal(out, expected)
