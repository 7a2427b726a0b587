"""What this process may use of the machine: processors, caches and memory."""

import math
import os
from pathlib import Path


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _cgroup_limits(controller: str, *files: str) -> list[list[int]]:
    """The numbers in `files` for this process's control group and each above it that has a limit.

    The controller "" stands for version 2, where all share one tree.
    """
    limits = []
    for line in _read(Path("/proc/self/cgroup")).splitlines():
        _, controllers, name = line.split(":", 2)
        if controller in controllers.split(","):
            for group in (Path(name), *Path(name).parents):
                folder = Path(f"/sys/fs/cgroup/{controller}{group}")
                words = [word for file in files for word in _read(folder / file).split()]
                if words and all(word.isdigit() for word in words):
                    limits.append([int(word) for word in words])
    return limits


def processor_count() -> int:
    quotas = _cgroup_limits("", "cpu.max") + _cgroup_limits(
        "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"
    )
    return min([len(os.sched_getaffinity(0)), *(math.ceil(q / period) for q, period in quotas)])


def memory_bytes() -> int:
    limits = _cgroup_limits("", "memory.max") + _cgroup_limits("memory", "memory.limit_in_bytes")
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(limit for (limit,) in limits)])


def _cache_bytes(index: int, default: int) -> int:
    size = _read(Path(f"/sys/devices/system/cpu/cpu0/cache/index{index}/size")).strip()
    return int(size[:-1]) * 1024 if size.endswith("K") else default


L1_BYTES = _cache_bytes(0, 32 << 10)
L2_BYTES = _cache_bytes(2, 1 << 20)
L3_BYTES = _cache_bytes(3, 16 << 20)
