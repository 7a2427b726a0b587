"""How time and peak memory grow for ten times the data, once it is past the caches."""

import argparse
import re
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import tensorcore as tc
from bench import report
from bench.inputs import Inputs

FACTOR = 10
# `a` has n float32 elements, `square` and `rows` are views of it, and `keys` are integers below n.
KINDS = {
    "element-wise": "tc.exp(a)",
    "strided": "square.T + square",
    "unfused chain": "tc.sqrt(a * a + 1) * 0.5",
    "fused chain": "tc.fuse(lambda x: tc.sqrt(x * x + 1) * 0.5)(a)",
    "reduction": "square.var(0)",
    "scan": "a.cumsum()",
    "mask": "a[a > 1.5]",
    "gather": "a[keys]",
    "scatter": "tc.bincount(keys)",
    "sort": "tc.sort(a)",
    "argsort": "tc.argsort(a)",
    "distinct values": "tc.unique_counts(keys)",
    "median": "tc.median(a)",
    "histogram": "tc.histogram(a, 100)",
    "joining": "tc.concat([square, square], 1)",
    "skinny product": "rows @ rows[:64]",
    "batched inverse": "tc.linalg.inv(rows.reshape(-1, 8, 8) + 9 * tc.eye(8, dtype='f'))",
    "batched FFT": "tc.fft.rfft(rows)",
    "random numbers": "tc.random.default_rng(0).random(a.size)",
    "quantization": "tc.quantize(a).dequantize()",
}


def resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def measure(code: str, nbytes: float) -> tuple[float, int]:
    """The best of three times, and the memory that the first call adds to its inputs."""
    side, inputs = int((nbytes / 4) ** 0.5) // 8 * 8, Inputs()
    a = tc.asarray(inputs.rand(side * side))
    names = {"tc": tc, "a": a, "square": a.reshape(side, side), "rows": a.reshape(-1, 64)}
    if "keys" in code:
        names["keys"] = tc.asarray(inputs.rand(a.size // 2, "int64", 0, a.size))
    timer = timeit.Timer(code, globals=names)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_bytes("VmRSS")
    first = timer.timeit(1)
    peak = resident_bytes("VmHWM") - before
    return min(first, *timer.repeat(2, 1)), peak


def row_for(kind: str, nbytes: float) -> list[str]:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # a fresh process for each size
        found = pool.map(measure, [KINDS[kind]] * 2, [nbytes, nbytes * FACTOR])
        times, peaks = zip(*found, strict=True)
    is_scratch = peaks[1] < nbytes / 2
    return [
        kind,
        *map(report.duration, times),
        f"{times[1] / times[0]:.1f}x",
        *(f"{peak / 1e6:.0f} MB" for peak in peaks),
        "" if is_scratch else f"{peaks[1] / max(peaks[0], 1):.1f}x",
    ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.scaling", description=__doc__)
    parser.add_argument("-k", default="", metavar="REGEX", help="only kinds whose name matches")
    parser.add_argument("--mb", type=float, default=64, help="of the smaller input (default: 64)")
    options = parser.parse_args()
    sizes = [f"{options.mb * factor:g} MB" for factor in (1, FACTOR)]
    times, peaks = ([f"{what}, {size}" for size in sizes] for what in ("time", "peak"))
    rows = [row_for(kind, options.mb * 1e6) for kind in KINDS if re.search(options.k, kind)]
    report.print_table(["work", *times, "growth", *peaks, "growth"], rows)


if __name__ == "__main__":
    main()
