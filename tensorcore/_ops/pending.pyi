from collections.abc import Callable
from typing import Any, TypeVar

_Result = TypeVar("_Result")

def run_fused(
    function: Callable[..., _Result],
    args: tuple[Any, ...],
    options: dict[str, Any],
    log: list[str] | None = None,
    may_compile: bool = False,
) -> _Result: ...
