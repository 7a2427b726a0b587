"""Fixtures for all tests. Plain helpers are in support.py."""

import zlib

import numpy as np
import pytest

from tensorcore._ops.pending import defer_from

defer_from(4096)  # as on a GPU, so that small tensors show what fusion does


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    """Each device in turn. Tests that take it keep to small sizes, unless marked `large`."""
    return request.param


@pytest.fixture
def rng(request):
    """A generator seeded by the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
