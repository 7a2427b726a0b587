import os
import subprocess
import sys
from pathlib import Path

import pytest

import tensorcore as tc


@pytest.fixture(scope="session")
def run_python_in():
    """Runs Python in a folder outside the checkout, where it finds the package under test."""

    def run(folder, *arguments):
        environment = os.environ | {"PYTHONPATH": str(Path(tc.__file__).parent.parent)}
        process = subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    return run
