"""Times tensorcore beside PyTorch and CuPy on a GPU: python -m bench.gpu [WORD ...]

Only cases whose group or name contains one of the words are run. All three libraries work on the
same memory, and our answer is checked against float64 before it is timed. A time is the wall-clock
time per call of many calls in a row, including the wait for the last, at best of several rounds.
"""

import math
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import cupy
import torch

import tensorcore as tc

ROUNDS = 5
ROUND_SECONDS = 0.01


class Case(NamedTuple):
    group: str
    name: str
    operands: str  # dtype and shape of a, b, c: "float32 8x8, float32 8"
    code: str  # with `xp` as the library
    torch_code: str = ""  # where PyTorch spells it otherwise


def _cases(group: str, *rows: tuple[str, ...]) -> list[Case]:
    return [Case(group, *row) for row in rows]


LONG, SQUARE, IMAGE = "134217728", "8192x16384", "4096x4096x3"
CASES = [
    *_cases(
        "large element-wise",
        ("add float32", f"float32 {LONG}, float32 {LONG}", "a + b"),
        ("add float64", f"float64 {LONG}, float64 {LONG}", "a + b"),
        ("add float16", "float16 268435456, float16 268435456", "a + b"),
        ("add uint8", "uint8 536870912, uint8 536870912", "a + b"),
        ("times a scalar", f"float32 {LONG}", "a * 2.5"),
        ("divide", f"float32 {LONG}, float32 {LONG}", "a / b"),
        ("exp", f"float32 {LONG}", "xp.exp(a)"),
        ("tanh", f"float32 {LONG}", "xp.tanh(a)"),
        ("compare", f"float32 {LONG}, float32 {LONG}", "a < b"),
        ("where", f"bool {LONG}, float32 {LONG}, float32 {LONG}", "xp.where(a, b, c)"),
        ("float32 + float16", f"float32 {LONG}, float16 {LONG}", "a + b"),
        ("uint8 to float32", f"uint8 {LONG}", "a.astype(xp.float32)", "a.float()"),
        ("float32 to float16", f"float32 {LONG}", "a.astype(xp.float16)", "a.half()"),
        ("add a row", f"float32 {SQUARE}, float32 16384", "a + b"),
    ),
    *_cases(
        "large reductions",
        ("sum float32", f"float32 {LONG}", "a.sum()"),
        ("sum float64", f"float64 {LONG}", "a.sum()"),
        ("mean float16", "float16 268435456", "a.mean()"),
        ("sum uint8", "uint8 536870912", "a.sum()"),
        ("max", f"float32 {LONG}", "a.max()"),
        ("argmax", f"float32 {LONG}", "a.argmax()"),
        ("var", f"float32 {LONG}", "a.var()", "a.var(correction=0)"),
        ("row sums", f"float32 {SQUARE}", "a.sum(1)"),
        ("row sums, odd width", "float32 16384x8191", "a.sum(1)"),
        ("column sums", f"float32 {SQUARE}", "a.sum(0)"),
        ("column max", f"float32 {SQUARE}", "a.max(0)", "a.amax(0)"),
        ("column std", f"float32 {SQUARE}", "a.std(0)", "a.std(0, correction=0)"),
    ),
    *_cases(
        "small",
        ("add, 100", "float32 100, float32 100", "a + b"),
        ("times a scalar, 1000", "float32 1000", "a * 2.5"),
        ("exp, 10000", "float32 10000", "xp.exp(a)"),
        ("add a row, 64x64", "float32 64x64, float32 64", "a + b"),
        ("cast, 1000", "float32 1000", "a.astype(xp.float64)", "a.double()"),
        ("a * b + a, 1000", "float32 1000, float32 1000", "a * b + a"),
        ("sum, 1000", "float32 1000", "a.sum()"),
        ("row max, 64x64", "float32 64x64", "a.max(1)", "a.amax(1)"),
        ("matmul, 16x16", "float32 16x16, float32 16x16", "a @ b"),
    ),
    *_cases(
        "strided and short rows",
        ("transpose", "float32 8192x8192", "xp.ascontiguousarray(a.T)", "a.T.contiguous()"),
        ("transpose uint8", "uint8 8192x8192", "xp.ascontiguousarray(a.T)", "a.T.contiguous()"),
        ("a + b.T", "float32 8192x8192, float32 8192x8192", "a + b.T"),
        (
            "HWC to CHW",
            f"float32 {IMAGE}",
            "xp.ascontiguousarray(a.transpose(2, 0, 1))",
            "a.permute(2, 0, 1).contiguous()",
        ),
        (
            "NCHW to NHWC, float16",
            "float16 64x64x128x128",
            "xp.ascontiguousarray(a.transpose(0, 2, 3, 1))",
            "a.permute(0, 2, 3, 1).contiguous()",
        ),
        ("image minus a 3-vector", f"float32 {IMAGE}, float32 3", "a - b"),
        ("uint8 image times a 3-vector", f"uint8 {IMAGE}, float32 3", "a * b"),
        ("every other column", "float32 8192x8192", "a[:, ::2] * 2"),
        ("row sums, width 3", "float32 16777216x3", "a.sum(1)"),
        ("row max, width 10", "float32 4194304x10", "a.max(1)", "a.amax(1)"),
        ("row argmax, width 10", "float32 4194304x10", "a.argmax(1)"),
        ("row sums, width 32", "float32 2097152x32", "a.sum(1)"),
        ("channel means", f"float32 {IMAGE}", "a.mean((0, 1))"),
        ("middle axis sums", "float32 4096x16x1024", "a.sum(1)"),
    ),
    *_cases(
        "indexing, scans and sorting",
        ("take rows", "float32 100x256, int64 262144", "a[b]"),
        ("take elements", "float32 100, int64 33554432", "a[b]"),
        ("cumsum", "float32 33554432", "a.cumsum(0)"),
        ("cumsum of columns", "float32 4096x8192", "a.cumsum(0)"),
        ("sort", "float32 16777216", "xp.sort(a)", "a.sort().values"),
        ("sort rows", "float32 16384x1024", "xp.sort(a)", "a.sort().values"),
        ("argsort", "float32 16777216", "xp.argsort(a)", "a.argsort(stable=True)"),
    ),
    *_cases(
        "matmul",
        ("float32, 4096", "float32 4096x4096, float32 4096x4096", "a @ b"),
        ("float16, 4096", "float16 4096x4096, float16 4096x4096", "a @ b"),
        ("batch of 64x64", "float32 4096x64x64, float32 4096x64x64", "a @ b"),
        ("batch of 4x4", "float32 1000000x4x4, float32 1000000x4x4", "a @ b"),
        ("matrix times vector", "float32 8192x8192, float32 8192", "a @ b"),
        ("pixels times 3x3", "float32 4194304x3, float32 3x3", "a @ b"),
    ),
]


def make_operand(description: str) -> torch.Tensor:
    name, lengths = description.split()
    dtype, shape = getattr(torch, name), [int(length) for length in lengths.split("x")]
    if dtype.is_floating_point:
        return torch.rand(shape, dtype=dtype, device="cuda") + 0.5
    return torch.randint(2 if dtype == torch.bool else 100, shape, device="cuda", dtype=dtype)


def seconds_per_call(call: Callable[[], object]) -> float:
    def run(count: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            call()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    call()  # may compile
    count = math.ceil(ROUND_SECONDS / run(2))
    return min(run(count) for _ in range(1 if count == 1 else ROUNDS))


def bind(code: str, library: Any, operands: list[torch.Tensor]) -> Callable[[], Any]:
    shared = [library.from_dlpack(operand) for operand in operands]
    call: Callable[[], Any] = eval(
        f"lambda: {code}", dict(zip("abc", shared, strict=False), xp=library)
    )
    return call


def measure(case: Case) -> tuple[list[float], int]:
    """The times of tensorcore, PyTorch and CuPy, and the bytes of operands and result."""
    operands = [make_operand(description) for description in case.operands.split(", ")]
    calls = [
        bind(case.code, tc, operands),
        bind(case.torch_code or case.code, torch, operands),
        bind(case.code, cupy, operands),
    ]
    ours = torch.from_dlpack(tc.asarray(calls[0]()))
    doubles = [x.double() if x.is_floating_point() else x for x in operands]
    expected = bind(case.torch_code or case.code, torch, doubles)()
    tolerance = 2e-3 if ours.dtype == torch.float16 else 1e-4 if ours.is_floating_point() else 0
    torch.testing.assert_close(ours.double(), expected.double(), rtol=tolerance, atol=0)
    del doubles, expected
    return list(map(seconds_per_call, calls)), sum(x.nbytes for x in (*operands, ours))


def copy_bandwidth() -> float:
    source = torch.rand(1 << 28, device="cuda")
    target = torch.empty_like(source)
    return 2 * source.nbytes / seconds_per_call(lambda: target.copy_(source))


def main(words: list[str]) -> None:
    tc.zeros(1, device="cuda")  # without a GPU, this raises and says what is missing
    torch.manual_seed(0)
    ceiling = copy_bandwidth()
    print(f"{tc.cuda.device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}")
    print(f"A copy moves {ceiling / 1e12:.2f} TB/s. Times are in microseconds.\n")
    print("| Group | Case | tensorcore | PyTorch | CuPy | Speed-up | Of copy bandwidth |")
    print("|---|---|--:|--:|--:|--:|--:|")
    speedups = defaultdict(list)
    for case in CASES:
        if words and not any(word in case.group or word in case.name for word in words):
            continue
        times, nbytes = measure(case)
        speedups[case.group].append(min(times[1:]) / times[0])
        share = f"{nbytes / times[0] / ceiling:.0%}" if case.group.startswith("large") else ""
        cells = [f"{seconds * 1e6:.1f}" for seconds in times]
        cells = [case.group, case.name, *cells, f"{speedups[case.group][-1]:.2f}", share]
        print("|", " | ".join(cells), "|", flush=True)
    print("\nSpeed-up over the faster of PyTorch and CuPy:")
    for group, ratios in speedups.items():
        mean = statistics.geometric_mean(ratios)
        print(f"- {group}: geometric mean {mean:.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
