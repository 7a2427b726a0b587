"""How many threads run, and living beside forks, Python's threads and other pools."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import threadpoolctl

import tensorcore as tc
from support import run_python, threads
from tensorcore._cpu import machine
from tensorcore._cpu.threads import OPENMP

pytestmark = pytest.mark.skipif(not OPENMP, reason="built for one thread")
PRINT_COUNT = "import tensorcore as tc; print(tc.get_num_threads())"


def test_setting_the_count():
    with threads(5):
        for count, error in [(0, ValueError), (2**70, ValueError), (1.5, TypeError)]:
            with pytest.raises(error):
                tc.set_num_threads(count)
        assert tc.get_num_threads() == 5


def test_the_environment_sets_the_count_and_that_many_threads_run():
    code = """
        import os
        import tensorcore as tc

        before = len(os.listdir("/proc/self/task"))
        tc.ones(100).sum()
        assert len(os.listdir("/proc/self/task")) == before
        tc.ones(10**7).sum()
        print(tc.get_num_threads(), len(os.listdir("/proc/self/task")) - before + 1)
    """
    assert run_python(code, OMP_NUM_THREADS="3") == "3 3"


def test_affinity_limits_the_count():
    pin = f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}]); "
    assert run_python(pin + PRINT_COUNT, OMP_NUM_THREADS=None) == "1"


@pytest.mark.parametrize(
    ("group", "files", "expected"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        ("4:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "200", "cpu/cpu.cfs_period_us": "100"}, 2),
        ("4:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 64),
        ("", {}, 64),
    ],
)
def test_a_quota_on_a_64_core_host(group, files, expected, monkeypatch):
    contents = {Path("/sys/fs/cgroup", name): text for name, text in files.items()}
    contents[Path("/proc/self/cgroup")] = group
    monkeypatch.setattr(machine, "_read", lambda path: contents.get(path, ""))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    assert machine.processor_count() == expected


def test_threadpoolctl_limits_the_count():
    with threads(4):
        with threadpoolctl.threadpool_limits(1):
            assert tc.get_num_threads() == 1
        assert tc.get_num_threads() == 4


def test_python_threads_compute_at_the_same_time():
    x = tc.arange(300000)

    def work(step):
        return [(x * step).sum().item() for _ in range(10)]

    with threads(2), ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(8)))
    assert results == [[step * sum(range(300000))] * 10 for step in range(8)]


FORK = """
import multiprocessing

def total():
    import tensorcore as tc
    return tc.sqrt(tc.arange(3 * 10**6)).sum().item()

def in_child():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(total).get(timeout=120)
"""


def test_a_fork_after_our_threads_ran():
    run_python(FORK + "assert total() == in_child() == total()", OMP_NUM_THREADS="2")


def test_a_fork_after_pytorch_ran():
    code = "import torch; torch.ones(10**7).exp().sum(); assert in_child() == total() == in_child()"
    run_python(FORK + code, OMP_NUM_THREADS="2")
