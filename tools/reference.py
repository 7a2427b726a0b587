"""Writes docs/reference.md from the signatures and docstrings: python -m tools.reference"""

import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import tensorcore as tc

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
_MODULES = {
    "tc": tc,
    "tc.linalg": tc.linalg,
    "tc.fft": tc.fft,
    "tc.random": tc.random,
    "tc.lib.stride_tricks": tc.lib.stride_tricks,
    "tc.cuda": tc.cuda,
}
_PREFACE = """# Reference

<!-- python -m tools.reference writes this page. -->

Every public name. [guarantees.md](guarantees.md) says what holds for all of them. The examples \
assume `import numpy as np` and `import tensorcore as tc`.
"""


def _parameters(function: Any, is_method: bool) -> str:
    """As a caller writes them: without annotations or `self`."""
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    text = str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))
    text = text.replace("=Ellipsis", "=...")  # a default that Cython cannot show
    return re.sub(r"<class '(?:\w+\.)*(\w+)'>", r"\1", text)


def _describe(name: str, value: Any, *, is_method: bool = False) -> tuple[str, str]:
    """How it is written, and its docstring."""
    text = inspect.cleandoc(value.__doc__ or "")
    # Compiled classes have their signature on the docstring's first line.
    if signature := re.match(rf"{name}\(.*\)$", text, re.MULTILINE):
        return signature[0], text[signature.end() :].lstrip()
    with suppress(TypeError, ValueError):
        return name + _parameters(value, is_method), text
    return name, text


def _as_markdown(text: str) -> str:
    paragraphs = text.split("\n\n") if text else []
    return "".join(
        f"\n```python\n{each}\n```\n" if each.startswith(">>>") else f"\n{each}\n"
        for each in paragraphs
    )


def _members(cls: type) -> Iterator[str]:
    """Those that it does not inherit from a class which has an entry of its own."""
    documented = [base for base in cls.__mro__[1:] if base in (tc.Tensor, Exception)]
    members = {
        name: getattr(cls, name)
        for name in dir(cls)
        if not name.startswith("_") and not any(hasattr(base, name) for base in documented)
    }
    plain = [name for name, value in members.items() if not (callable(value) or value.__doc__)]
    if plain:
        yield f"\nAttributes: {', '.join(f'`{name}`' for name in plain)}.\n"
    for name, value in members.items():
        if name not in plain:
            is_static = isinstance(inspect.getattr_static(cls, name), staticmethod)
            call, text = _describe(name, value, is_method=not is_static)
            yield f"\n#### `{cls.__name__}.{call}`\n{_as_markdown(text)}"


def _section(prefix: str, module: Any) -> Iterator[str]:
    values = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    yield f"\n## {prefix}\n"
    dtypes = [name for name, value in values.items() if isinstance(value, np.dtype)]
    constants = [name for name, value in values.items() if isinstance(value, float | None)]
    for title, names in [("Dtypes", dtypes), ("Constants", constants)]:
        if names:
            yield f"\n{title}: {', '.join(f'`{prefix}.{name}`' for name in names)}.\n"
    for name in sorted(values, key=lambda name: not inspect.isclass(values[name])):
        if callable(value := values[name]):
            call, text = _describe(name, value)
            yield f"\n### `{prefix}.{call}`\n{_as_markdown(text)}"
            if inspect.isclass(value):
                yield from _members(value)


def page() -> str:
    contents = " · ".join(f"[{name}](#{name.replace('.', '')})" for name in _MODULES)
    sections = (part for item in _MODULES.items() for part in _section(*item))
    return f"{_PREFACE}\n{contents}\n{''.join(sections)}"


if __name__ == "__main__":
    PAGE.write_text(page())
