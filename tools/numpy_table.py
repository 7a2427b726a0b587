"""Rewrites the table in docs/numpy.md of where each `np.` call runs: python -m tools.numpy_table"""

from pathlib import Path
from typing import Any

import numpy as np

from tensorcore._tensor.dispatch import native_functions

PAGE = Path(__file__).parent.parent / "docs" / "numpy.md"
START, END = "<!-- python -m tools.numpy_table writes this table. -->", "<!-- End of the table. -->"
_MODULES = {
    "": np,
    "linalg.": np.linalg,
    "fft.": np.fft,
    "lib.stride_tricks.": np.lib.stride_tricks,
}


def _public_names() -> dict[str, Any]:
    return {
        prefix + name: getattr(module, name)
        for prefix, module in _MODULES.items()
        for name in getattr(module, "__all__", dir(module))
        if not name.startswith("_") and callable(getattr(module, name))
    }


def _needs_the_host(name: str, function: Any) -> bool:
    module = getattr(function, "__module__", "")
    is_on_host = module in ("tensorcore._lapack", "tensorcore.fft") or name == "interp"
    return is_on_host and not name.endswith("shift")


def rows() -> list[str]:
    """The last is the only one that depends on NumPy's version."""
    natives, public = native_functions(), _public_names()
    ours = {name: natives[key] for name, key in public.items() if key in natives}
    ufuncs = {name for name in ours if isinstance(public[name], np.ufunc)}
    methods = {f"{key[0].__name__}.{key[1]}" for key in natives if isinstance(key, tuple)}
    on_host = {name for name in ours if _needs_the_host(name, ours[name])}
    dispatched = (np.ufunc, type(np.sum))
    others = {name for name in public.keys() - ours if isinstance(public[name], dispatched)}
    groups = [
        ("Our kernels", "Yes", ufuncs),
        ("Our kernels", "Yes", methods),
        ("Our kernels", "Yes", ours.keys() - ufuncs - on_host),
        ("Our threads; the FFT and most of LAPACK are NumPy's", "No", on_host),
        ("NumPy, on views", "No", others),
    ]
    return [
        f"| {way} | {gpu} | {', '.join(f'`{name}`' for name in sorted(names))} |"
        for way, gpu, names in groups
    ]


def main() -> None:
    before, _, rest = PAGE.read_text().partition(START)
    table = ["| Runs in | On a GPU | `np.` |", "|---|---|---|", *rows()]
    PAGE.write_text("\n".join([before + START, "", *table, "", END + rest.partition(END)[2]]))


if __name__ == "__main__":
    main()
