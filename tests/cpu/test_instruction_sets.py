"""Runs the tests of the operations again on each other instruction set."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tensorcore._cpu import isa

OPERATIONS = Path(__file__).parents[1] / "ops"


@pytest.mark.parametrize("name", [name for name in isa.SUPPORTED if name != isa.ISA])
def test_operations_on(name):
    if importlib.util.find_spec(f"tensorcore._cpu.kernels.elementwise_{name}") is None:
        pytest.skip(f"built without {name}")
    command = [
        sys.executable,
        "-m",
        "pytest",
        OPERATIONS,
        "-m",
        "not cuda",
        "-p",
        "no:cacheprovider",
    ]
    environment = os.environ | {"TENSORCORE_ISA": name}
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr


def test_an_unknown_instruction_set_is_refused():
    command = [sys.executable, "-c", "import tensorcore"]
    environment = os.environ | {"TENSORCORE_ISA": "mmx"}
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "ImportError: TENSORCORE_ISA is 'mmx'" in process.stderr
