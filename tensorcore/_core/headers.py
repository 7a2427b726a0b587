"""Where the C++ headers are."""

from pathlib import Path


def get_include() -> str:
    """The folder to search for headers such as <tensorcore/tensor_view.hpp>."""
    package = Path(__file__).parent.parent
    installed = package / "include"
    return str(installed if installed.is_dir() else package.parent / "include")
