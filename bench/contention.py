"""What our threads cost when the cores are shared, and what importing tensorcore costs."""

import argparse
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import numpy as np

from bench import report
from bench.harness import set_environment

SIZES = (30_000, 300_000, 3_000_000)
MATRIX_SIZES = (128, 512)
TIME_IMPORT = """
import time, numpy
start = time.perf_counter()
import tensorcore
print(time.perf_counter() - start)
"""


def mean_seconds(size: int, matrix_size: int, threads: int | None, seconds: float) -> float:
    """Per step, and the mean rather than the best, since stalls are what this looks for."""
    import tensorcore as tc

    if threads:
        tc.set_num_threads(threads)
    x = tc.asarray(np.linspace(0, 1, size, dtype="float32"))
    matrix = np.ones((matrix_size, matrix_size))
    for duration in (seconds / 5, seconds):  # the first warms up
        steps, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < duration:
            (tc.exp(x) + x).sum()
            if matrix_size:
                matrix @ matrix
            steps += 1
    return elapsed / steps


def compare(name: str, size: int, matrix_size: int, options: argparse.Namespace) -> list[str]:
    times: dict[int | None, list[float]] = {None: [], 1: []}
    for _ in range(options.rounds):
        for threads, found in times.items():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                job = process.submit(mean_seconds, size, matrix_size, threads, options.ms / 1e3)
                found.append(job.result())
    threaded, serial = map(min, times.values())
    return [
        name,
        f"{size:,}",
        *map(report.duration, (threaded, serial)),
        f"{threaded / serial:.2f}",
    ]


@contextmanager
def busy_process() -> Iterator[None]:
    code = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        try:
            yield
        finally:
            process.kill()


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.contention", description=__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="(default: %(default)s)")
    parser.add_argument("--ms", type=float, default=600, help="per measurement (default: 600)")
    options = parser.parse_args()
    set_environment()
    rows = [compare("alone", size, 0, options) for size in SIZES]
    rows += [
        compare(f"alternating with NumPy's {n}x{n} matmul", size, n, options)
        for n in MATRIX_SIZES
        for size in SIZES
    ]
    with busy_process():
        rows += [compare("beside a busy process", size, 0, options) for size in SIZES]
    report.print_table(["(exp(x) + x).sum()", "elements", "all threads", "one", "time ratio"], rows)
    command = [sys.executable, "-c", TIME_IMPORT]
    seconds = min(float(subprocess.check_output(command)) for _ in range(5 * options.rounds))
    print(f"\nImporting tensorcore adds {report.duration(seconds)} to importing NumPy.")


if __name__ == "__main__":
    main()
