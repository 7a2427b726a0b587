"""Tensors as the chunks of Dask arrays."""

import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof
from dask.tokenize import tokenize
from distributed import Client, LocalCluster
from distributed.protocol import deserialize, serialize

import tensorcore as tc
from support import assert_close, assert_equal, run_python

CALLS = [
    "(x * 2 + np.sin(x)).T",
    "x - x.mean(axis=0)",
    "x.std(axis=1)",
    "x.sum()",
    "np.nanmax(x, axis=0)",
    "x.cumsum(axis=0)",
    "x.T @ x",
    "x + plain",
    "plain - x",
    "x[::-2, [5, 0, 3]]",
    "x[x > 0]",
    "np.where(x > 0, x, 0)",
    "np.concatenate([x, x], axis=1).rechunk(7)",
    "x.reshape(5, 4, 6)",
    "x.map_overlap(lambda c: np.roll(c, 1, 0), depth=1, boundary='reflect')",
    "da.linalg.svd(x.rechunk((10, 6)))[1]",
]


def result(call, data):
    return eval(call, {"x": da.from_array(data, (8, 4)), "plain": data, "np": np, "da": da})


@pytest.mark.parametrize("call", CALLS)
def test_chunks_stay_tensors(call, rng):
    values = rng.normal(size=(20, 6))
    found = result(call, tc.asarray(values)).compute(scheduler="threads")
    assert_close(found, result(call, values).compute(scheduler="sync"), ulps=64, atol=1e-13)


@pytest.mark.parametrize("first", ["tensorcore", "dask.array"])
def test_tensor_is_a_chunk_type_whichever_is_imported_first(first):
    code = f"""
        import sys
        import {first}
        assert ("dask" in sys.modules) == {first != "tensorcore"}
        import tensorcore, dask.array
        print(dask.array.chunk_types.is_valid_chunk_type(tensorcore.ReadOnlyTensor))
    """
    assert run_python(code) == "True"


def test_token_follows_the_contents(device):
    x = tc.arange(6, device=device)
    assert tokenize(x) == tokenize(x.copy())
    others = [x + 1, x.reshape(2, 3), x.view("uint64"), x[::-1], np.arange(6)]
    assert len({tokenize(each) for each in [x, *others]}) == 6


def test_size_counts_each_element_once():
    x = tc.zeros(100_000)
    assert 0 < sizeof(x) - x.nbytes < 500
    assert 0 < sizeof(x[::2]) - x.nbytes // 2 < 500
    assert sizeof(tc.broadcast_to(x, (1000, x.size))) == sizeof(x)


def test_sending_copies_nothing():
    x = tc.arange(100_000.0)
    header, frames = serialize(x)
    received = deserialize(header, frames)
    assert_equal(received, x.numpy())
    assert received.data_ptr == x.data_ptr
    assert received.flags.writeable


def test_two_workers(rng, monkeypatch):
    # Dask sets these in this process, for its workers to inherit.
    for name in "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS":
        monkeypatch.setenv(name, "1")
    values = rng.normal(size=(20, 6))
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # 8787 may be taken
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        for call in "x - x.mean(axis=0)", "x.T @ x":
            found = result(call, tc.asarray(values)).compute()
            assert_close(found, eval(call, {"x": values}), ulps=64, atol=1e-13)
        first, second = client.nthreads()
        made = client.submit(tc.arange, 100_000, workers=[first])
        doubled = client.submit(tc.add, made, made, made, workers=[second])
        assert_equal(doubled.result(), 2 * np.arange(100_000))
        assert client.nbytes(summary=False)[made.key] >= 800_000
        assert set(client.run(tc.get_num_threads).values()) == {1}
