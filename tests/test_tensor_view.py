import os
import subprocess
from pathlib import Path

import tensorcore as tc


def test_header_alone_on_the_host(tmp_path):
    source, program = Path(__file__).with_name("tensor_view_test.cpp"), tmp_path / "checks"
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", f"-I{tc.get_include()}"]
    subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", program], check=True)
    assert subprocess.run([program]).returncode == 0
