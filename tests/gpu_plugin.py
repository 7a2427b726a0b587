"""Decides what "cuda" means in a test run.

By default it is the simulated driver. With --gpu it is a real GPU, and the run fails without one.
A test uses it through the `cuda` marker, as all those in tests/cuda do.
"""

from pathlib import Path

import pytest

import gpu_simulator
import tensorcore as tc
from tensorcore._cuda.catalog import PTX


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="use a real GPU, not the simulated driver")


def pytest_configure(config):
    config.addinivalue_line("markers", "cuda: uses a GPU, real or simulated")
    if config.option.gpu:
        try:
            tc.ones(1, device="cuda")
        except tc.DeviceError as error:
            raise pytest.UsageError(f"--gpu: {error}") from None
    elif PTX.is_dir():
        gpu_simulator.install()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if Path(__file__).parent / "cuda" in item.path.parents:
            item.add_marker("cuda")
        if not item.get_closest_marker("cuda") or config.option.gpu:
            continue
        if not PTX.is_dir():
            item.add_marker(pytest.mark.skip(reason="this build has no CUDA kernels"))
        elif item.get_closest_marker("large"):
            item.add_marker(pytest.mark.skip(reason="too slow for the simulated driver"))
