"""Renders the Tempita templates, which import the package's pure-Python tables."""

import sys
from pathlib import Path
from types import ModuleType

from Cython import Tempita

GENERATED = Path("build/generated")


def expose_tables() -> None:
    """Let `tensorcore._core.op_table` be imported before the package is compiled."""
    package = ModuleType("tensorcore")
    package.__path__ = ["tensorcore"]
    sys.modules.setdefault("tensorcore", package)


def render(template: Path, target: Path, **names: object) -> None:
    """Write the rendered template, leaving an unchanged target alone so that it is not rebuilt."""
    expose_tables()
    source = Tempita.Template(template.read_text(), name=str(template))
    source.default_namespace = names  # so that a template's functions see its other names
    text = source.substitute(names)
    if not target.exists() or target.read_text() != text:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)


def render_module(template: Path, module: Path, **names: str) -> Path:
    target = GENERATED / module.with_suffix(".pyx")
    render(template, target, **names)
    return target


def render_stubs() -> None:
    for template in Path("tensorcore").rglob("*.pyi.tp"):
        render(template, template.with_suffix(""))


if __name__ == "__main__":
    render_stubs()  # all that mypy needs of a build
