"""Layout and the strided iterator, against NumPy views of an array that holds its own offsets."""

import copy
import math
import pickle

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import tensorcore as tc
from reference import random_basic_index, random_shape_of_size
from support import pick
from tensorcore._core.iteration import StridedIterator


def random_layout(rng, shape=None):
    """With any strides at all: negative, zero and interleaving too."""
    if shape is None:
        shape = rng.integers(rng.random() > 0.1, 5, rng.integers(5)).tolist()
    return tc.Layout(shape, rng.integers(-7, 13, len(shape)).tolist(), offset=150)


def offsets_of(layout):
    strides = [8 * stride for stride in layout.strides]
    return as_strided(np.arange(1000)[layout.offset :], layout.shape, strides)


def assert_describes(layout, offsets):
    assert (layout.shape, layout.ndim, layout.size) == (offsets.shape, offsets.ndim, offsets.size)
    assert list(layout.offsets()) == offsets.ravel().tolist()


def test_dense_layouts():
    assert tc.Layout((2, 3, 4)).strides == (12, 4, 1)
    assert tc.Layout((2, 3, 4), order="F").strides == (1, 2, 6)
    assert tc.Layout(5).shape == (5,)
    assert tc.Layout(()).span == 1
    assert tc.Layout((1, 4), (999, 1)).is_c_contiguous


def test_properties(rng):
    for _ in range(500):
        layout = random_layout(rng)
        offsets = offsets_of(layout)
        used = np.unique(offsets)
        assert_describes(layout, offsets)
        assert layout.is_c_contiguous == offsets.flags.c_contiguous
        assert layout.is_f_contiguous == offsets.flags.f_contiguous
        assert layout.is_contiguous == offsets.flags.forc
        assert layout.span == used.max(initial=-1) + 1
        assert layout.has_padding == (np.diff(used) > 1).any()


def test_offsets_both_ways(rng):
    for _ in range(100):
        layout = random_layout(rng)
        offsets = offsets_of(layout)
        for index in np.ndindex(layout.shape):
            assert layout.offset_of(index) == offsets[index]
        for offset in range(130, 190):
            if offset in offsets:
                assert offsets[layout.index_of(offset)] == offset
            else:
                with pytest.raises(IndexError):
                    layout.index_of(offset)


@pytest.mark.parametrize("index", [(2, 0), (0, 3), (-1, 0), (0,), (0, 0, 0), (2**70, 0)])
def test_an_index_outside(index):
    with pytest.raises(IndexError):
        tc.Layout((2, 3)).offset_of(index)


def test_derived_layouts(rng):
    for _ in range(500):
        layout = random_layout(rng)
        offsets = offsets_of(layout)
        key, axes = random_basic_index(rng, layout.shape), rng.permutation(layout.ndim).tolist()
        assert_describes(layout[key], np.asarray(offsets[key]))
        assert_describes(layout.permute(axes), offsets.transpose(axes))
        shape = (2, *[3 if length == 1 else length for length in layout.shape])
        assert_describes(layout.broadcast_to(shape), np.broadcast_to(offsets, shape))


def test_reshape_succeeds_whenever_numpy_needs_no_copy(rng):
    for _ in range(1000):
        dense = tc.Layout(rng.choice([1, 2, 3, 4, 6], 3).tolist(), order=pick(rng, "CF"))
        layout = pick(rng, [dense[random_basic_index(rng, dense.shape)], random_layout(rng)])
        shape = random_shape_of_size(rng, layout.size)
        try:
            expected = np.reshape(offsets_of(layout), shape, copy=False)
        except ValueError:
            with pytest.raises(ValueError, match="copy"):
                layout.reshape(shape)
        else:
            assert_describes(layout.reshape(shape), expected)


def test_padded():
    layout = tc.Layout.padded((2, 3, 5), 4)
    assert (layout.shape, layout.strides, layout.span) == ((2, 3, 5), (24, 8, 1), 45)
    assert layout.has_padding
    assert tc.Layout.padded((3, 8), 4) == tc.Layout((3, 8))
    with pytest.raises(ValueError, match="positive"):
        tc.Layout.padded((3, 8), 0)


def test_a_layout_is_an_immutable_value():
    layout = tc.Layout((2, 3), (-3, 1), offset=4)
    twins = [copy.copy(layout), pickle.loads(pickle.dumps(layout)), eval(f"tc.{layout!r}")]
    assert {layout, *twins} == {layout}
    assert layout != tc.Layout((2, 3), (-3, 1), offset=5)
    layout.__init__((9,))
    assert layout.shape == (2, 3)
    with pytest.raises(AttributeError):
        layout.offset = 0


@pytest.mark.parametrize(
    ("shape", "strides", "offset"),
    [
        ((2**62, 4), None, 0),
        ((2**32, 2**32, 0), None, 0),
        ((3,), (2**62,), 0),
        ((2,), (-(2**63),), 0),
        ((2, 2), (2**62, -(2**62)), 0),
        ((2,), None, 2**63 - 1),
        ((2**64,), None, 0),
        ((-1,), None, 0),
        ((1,) * 33, None, 0),
        ((2, 2), (1,), 0),
    ],
)
def test_impossible_layouts(shape, strides, offset):
    with pytest.raises(ValueError):
        tc.Layout(shape, strides, offset=offset)


def test_the_iterator_pairs_every_element_once(rng):
    for _ in range(300):
        first = random_layout(rng)
        layouts = [first, random_layout(rng, first.shape[1:]), tc.Layout(first.shape)]
        iterator = StridedIterator(*layouts)
        visited = [
            tuple(start + k * step for start, step in zip(run, iterator.run_strides, strict=True))
            for run in iterator
            for k in range(iterator.run_length)
        ]
        expected = np.broadcast(*[offsets_of(each) - each.offset for each in layouts])
        assert sorted(visited) == sorted(expected)


def test_the_iterator_merges_axes():
    layout = tc.Layout((2, 3, 4)).permute((2, 0, 1))
    iterator = StridedIterator(layout, layout)
    assert (iterator.n_runs, iterator.run_length) == (1, math.prod(layout.shape))
    with pytest.raises(ValueError, match="broadcast"):
        StridedIterator(layout, tc.Layout(2))
