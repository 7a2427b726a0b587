import subprocess
from pathlib import Path

import pytest

import tensorcore as tc

COMPILER = ["g++", "-std=c++17", "-Wall", "-Wextra", "-Werror", f"-I{tc.get_include()}"]


def test_on_the_host_without_python(tmp_path):
    source, program = Path(__file__).with_name("tensor_view_checks.cpp"), tmp_path / "checks"
    checks = ["-fsanitize=undefined", "-fno-sanitize-recover"]
    subprocess.run([*COMPILER, *checks, source, "-o", program], check=True)
    assert subprocess.check_output([program], text=True) == "all checks passed\n"


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("constant(0, 0) = 1", "read-only"),
        ("TensorView<float, 2> other = constant", "conversion"),
        ("(void)constant(0, 0, 0)", "more indices than axes"),
        ("constant.slice(0, 0, All{})", "more selectors than axes"),
        ("constant.slice(0.5)", "a selector is an integer"),
    ],
)
def test_mistakes_do_not_compile(statement, complaint):
    source = f"""
        #include <tensorcore/tensor_view.hpp>
        using namespace tensorcore;
        void use(TensorView<const float, 2> constant) {{ {statement}; }}
    """
    command = [*COMPILER, "-fsyntax-only", "-xc++", "-"]
    process = subprocess.run(command, input=source, capture_output=True, text=True)
    assert process.returncode != 0
    assert complaint in process.stderr
