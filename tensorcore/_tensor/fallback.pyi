from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from tensorcore._typing import TensorLike

def call_in_numpy(function: Callable[..., Any], /, *args: Any, **options: Any) -> Any: ...
def readable_array(name: str, x: TensorLike, /) -> NDArray[Any]: ...
def from_numpy(result: Any, /) -> Any: ...
