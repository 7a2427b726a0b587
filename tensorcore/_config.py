"""What this installation is and how it runs."""

from pathlib import Path

import numpy as np

from tensorcore._cpu import isa, machine, memory, threads

__version__ = "0.1.0"


def show_config() -> None:
    """Print the version, instruction set, threads and caches in use."""
    caches = (machine.L1_BYTES, machine.L2_BYTES, machine.L3_BYTES)
    rows = {
        "tensorcore": f"{__version__} at {Path(__file__).parent}",
        "NumPy": np.__version__,
        "instruction set": f"{isa.ISA} (this processor runs {', '.join(isa.SUPPORTED)})",
        "threads": threads.get_num_threads(),
        "OpenMP": threads.OPENMP or "none: built for one thread",
        "processor caches": ", ".join(f"{size >> 10} KiB" for size in caches),
        "freed buffers kept": f"up to {memory.CACHE_LIMIT >> 20} MiB",
    }
    for label, value in rows.items():
        print(f"{label:<20}{value}")
