"""What users are told when something is missing. Each case needs a process of its own."""

import os

import pytest

import tensorcore as tc
from support import run_python

ASK_FOR_A_GPU = """
import tensorcore as tc
assert not tc.cuda.is_available() and tc.cuda.device_count() == 0
try:
    tc.zeros(3, device="cuda")
except tc.DeviceError as error:
    print(error)
"""


def test_importing_tensorcore_loads_nothing_of_cuda():
    loaded = run_python("import sys, tensorcore; print(*sys.modules)").split()
    assert "tensorcore" in loaded
    assert [name for name in loaded if {"cuda", "_cuda"} & set(name.split("."))] == []


def test_missing_extra():
    assert ".[cuda]" in run_python(
        "import sys; sys.modules['cuda'] = None" + ASK_FOR_A_GPU
    )


def test_missing_driver(request):
    if request.config.option.gpu or os.path.exists("/proc/driver/nvidia"):
        pytest.skip("a real driver is installed")
    assert "no NVIDIA driver" in run_python(ASK_FOR_A_GPU, LD_LIBRARY_PATH="")


def test_missing_gpu():
    assert "no GPU was found" in run_python(ASK_FOR_A_GPU, CUDA_VISIBLE_DEVICES="")


def test_gpu_past_the_last():
    with pytest.raises(tc.DeviceError, match="there is no cuda:63; the last GPU is cuda:"):
        tc.zeros(3, device="cuda:63")


def test_use_after_fork_raises_and_leaves_the_parent_working():
    output = run_python("""
        import os, tensorcore as tc
        x = tc.ones(3, device="cuda")
        if os.fork() == 0:
            for use in [x.sum, x.tolist, lambda: x.fill(0), tc.cuda.synchronize, tc.cuda.Stream]:
                try:
                    use()
                except tc.DeviceError as error:
                    print(error, flush=True)
            del x, use
            os._exit(0)
        assert os.wait()[1] == 0 and x.sum() == 3
    """)
    assert output.count("get_context('spawn')") == 5


def test_nothing_moves_between_devices_silently():
    x = tc.ones(3, device="cuda")
    with pytest.raises(tc.DeviceError, match="cuda:0 and cpu"):
        x + tc.ones(3)
    for view_on_host in (x.numpy, x.__array__, lambda: memoryview(x)):
        with pytest.raises(TypeError, match="to_device"):
            view_on_host()
