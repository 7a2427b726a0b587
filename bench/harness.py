"""Runs cases, each library in a process of its own."""

import argparse
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from bench import worker
from bench.answers import Digest
from bench.case import DISPATCH, OURS, Case, Spelling

SETTLE_SECONDS = 0.15  # for the previous library's threads to stop spinning
AVX2_ONLY = {
    "TENSORCORE_ISA": "avx2",
    "NPY_ENABLE_CPU_FEATURES": "X86_V3",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


@dataclass
class Result:
    group: str
    case: Case
    seconds: dict[str, float] = field(default_factory=dict)  # the best so far, by label
    errors: dict[str, str] = field(default_factory=dict)
    expected: list[Digest] | None = None

    @property
    def peers(self) -> dict[str, float]:
        return {label: t for label, t in self.seconds.items() if label not in (OURS, DISPATCH)}

    @property
    def ours(self) -> float:
        gross = self.seconds[OURS]
        # The floor keeps noise in a difference of near equals from making a huge ratio.
        return max(gross - self.seconds.get(DISPATCH, 0), gross / 5)

    @property
    def is_complete(self) -> bool:
        return OURS in self.seconds and bool(self.peers)

    @property
    def ratio(self) -> float:
        """How many times as fast as the fastest peer we are."""
        return min(self.peers.values()) / self.ours


def add_options(
    parser: argparse.ArgumentParser, groups: list[str], rounds: int, milliseconds: float
) -> None:
    def group(name: str) -> str:
        if name not in groups:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(groups)}")
        return name

    parser.add_argument("groups", nargs="*", type=group, help=f"(default: {', '.join(groups)})")
    parser.add_argument("-k", default="", metavar="REGEX", help="only cases whose name matches")
    parser.add_argument("--chart", type=Path, help="draw the results into this .svg or .png")
    parser.add_argument("--rounds", type=int, default=rounds, help="(default: %(default)s)")
    parser.add_argument(
        "--ms", type=float, default=milliseconds, help="per measurement (default: %(default)s)"
    )
    parser.add_argument("--threads", type=int, help="for every library (default: all cores)")
    parser.add_argument("--avx2", action="store_true", help="hold every library to AVX2")
    parser.add_argument("--without", action="append", default=[], metavar="PEER", help="skip it")


def set_environment(threads: int | None = None, avx2: bool = False) -> None:
    """For the processes that start from now on."""
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would hold NumPy's BLAS back
        os.environ.pop(name, None)
    if threads:
        os.environ["OMP_NUM_THREADS"] = str(threads)
    if avx2:
        os.environ.update(AVX2_ONLY)


class Harness:
    def __init__(self, options: argparse.Namespace) -> None:
        set_environment(options.threads, options.avx2)
        self.options = options
        self.processes: dict[str, ProcessPoolExecutor] = {}

    def __enter__(self) -> "Harness":
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self.processes.values():
            process.shutdown()

    def run(self, results: list[Result], rounds: int) -> None:
        """The libraries take turns, group by group, and each keeps its best time of all rounds."""
        turns: dict[tuple[str, str], list[tuple[Result, Spelling]]] = {}
        for result in results:
            for label, spelling in result.case.spellings().items():
                if label not in self.options.without:
                    turns.setdefault((result.group, label), []).append((result, spelling))
        total = rounds * sum(map(len, turns.values()))
        with tqdm(total=total, leave=False, disable=None, smoothing=0) as progress:
            for round_number in range(1, rounds + 1):
                for (group, label), jobs in turns.items():
                    progress.set_description(f"round {round_number}, {group}, {label}")
                    time.sleep(SETTLE_SECONDS)
                    for result, spelling in jobs:
                        if label not in result.errors:
                            self._measure(result, label, spelling)
                        progress.update()

    def _measure(self, result: Result, label: str, spelling: Spelling) -> None:
        case = result.case
        first_peer, reference = next(iter(case.spellings().items()))
        if case.reference:
            reference = Spelling("numpy", case.reference)
        is_checked = label in result.seconds or label in (first_peer, DISPATCH)
        try:
            if result.expected is None:
                result.expected = self._call(worker.answer, case, reference)
            expected = None if is_checked else result.expected
            seconds = self._call(worker.measure, case, spelling, expected, self.options.ms / 1e3)
        except Exception as error:
            result.errors[label] = f"{type(error).__name__}: {error}".splitlines()[0]
            result.seconds.pop(label, None)
        else:
            result.seconds[label] = min(seconds, result.seconds.get(label, seconds))

    def _call(self, function: Callable[..., Any], case: Case, way: Spelling, *args: Any) -> Any:
        if way.library not in self.processes:
            spawn = multiprocessing.get_context("spawn")
            self.processes[way.library] = ProcessPoolExecutor(1, spawn)
        try:
            return self.processes[way.library].submit(function, case, way, *args).result()
        except BrokenExecutor:
            del self.processes[way.library]
            raise
