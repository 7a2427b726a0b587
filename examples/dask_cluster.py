"""Finds the principal axes of a data set whose chunks are tensors on a local Dask cluster."""

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import tensorcore as tc

N_CHUNKS, ROWS_PER_CHUNK = 8, 50_000
SPREADS = (4.0, 2.0, 1.0)


def make_chunk(block_id: tuple[int, int]) -> tc.Tensor:
    """Runs on a worker, so the data set is never in one process."""
    rng = tc.random.default_rng(block_id[0])
    return rng.standard_normal((ROWS_PER_CHUNK, len(SPREADS))) * SPREADS


def main() -> None:
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
        chunks = ((ROWS_PER_CHUNK,) * N_CHUNKS, (len(SPREADS),))
        points = da.map_blocks(make_chunk, chunks=chunks, meta=tc.empty((0, 0)))
        centred = points - points.mean(axis=0)
        covariance = (centred.T @ centred / len(points)).compute()
    spreads = np.sqrt(np.linalg.eigvalsh(covariance))[::-1]
    print(f"spreads along the principal axes: {spreads.round(1)!r}")


if __name__ == "__main__":
    main()
