from collections.abc import Callable
from typing import Any, Self, TypeVar, final

_Result = TypeVar("_Result")

def run_fused(
    function: Callable[..., _Result],
    args: tuple[Any, ...],
    options: dict[str, Any],
    may_compile: bool = False,
) -> _Result: ...
def list_passes(
    function: Callable[..., object], args: tuple[Any, ...], options: dict[str, Any]
) -> list[str]: ...

@final
class FusedFunction:
    def __new__(cls, function: Callable[..., Any]) -> Self: ...
    def __call__(self, *args: Any, **options: Any) -> Any: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Callable[..., Any]: ...
