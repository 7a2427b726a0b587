from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")

def map_parts(function: Callable[[slice], _T], n_items: int, nanoseconds: float) -> list[_T]: ...
