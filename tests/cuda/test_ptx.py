"""The shipped PTX, put through NVIDIA's assembler. No GPU is needed."""

import importlib.metadata
import re
import shutil
import subprocess

import pytest

from tensorcore._cuda import catalog, modules

MODULES = sorted(catalog.sources())


@pytest.fixture(scope="module")
def assemble(tmp_path_factory):
    wheels = importlib.metadata.distributions(name="nvidia-cuda-nvcc-cu12")
    bundled = [file.locate() for wheel in wheels for file in wheel.files if file.name == "ptxas"]
    ptxas = shutil.which("ptxas") or bundled[0]
    folder = tmp_path_factory.mktemp("ptx")

    def run(ptx, target):
        (folder / "in.ptx").write_bytes(ptx)
        command = [ptxas, "-v", f"-arch={target}", folder / "in.ptx", "-o", folder / "out.cubin"]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stderr

    return run


@pytest.mark.parametrize("module", MODULES)
def test_module_assembles_without_spills(assemble, module):
    ptx = (catalog.PTX / f"{module}.ptx").read_bytes()
    report = assemble(ptx, "sm_90")
    assert report.count("Compiling entry function") == len(modules.split(ptx)[1]) > 0
    assert re.findall(r"properties for (\w+)\n.* [1-9]\d* bytes spill", report) == []


@pytest.mark.parametrize("module", MODULES)
def test_kernel_cut_from_its_module_assembles_for_the_oldest_gpu(assemble, module):
    _, kernels = modules.split((catalog.PTX / f"{module}.ptx").read_bytes())
    report = assemble(modules.kernel_image(module, list(kernels)[-1]), "sm_75")
    assert report.count("Compiling entry function") == 1


def test_contiguous_kernels_move_128_bits_at_once():
    for module, name in [("map_f32", "map_add_f32_f32"), ("reduce_sum", "sum_f64_of_f16")]:
        _, kernels = modules.split((catalog.PTX / f"{module}.ptx").read_bytes())
        assert re.search(rb"ld\.global\.(v4\.[ufb]32|v2\.[ufb]64)", kernels[f"{name}_packed"])


def test_no_kernel_has_floating_point_atomics():
    for module in MODULES:
        ptx = (catalog.PTX / f"{module}.ptx").read_bytes()
        assert not re.search(rb"\b(atom|red)\.\S*\.b?f\d\d", ptx), module
