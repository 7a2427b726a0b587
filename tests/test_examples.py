"""The examples run as a user would run them."""

import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_photo_matches_numpy_and_prints_both_times():
    output = subprocess.check_output([sys.executable, EXAMPLES / "photo.py"], text=True)
    assert "(512, 512, 3) uint8 -> (3, 480, 480) float32" in output
    assert "The results match NumPy's." in output
    assert output.count(" ms") == 2
