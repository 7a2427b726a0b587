from typing import Any

from tensorcore._typing import TensorLike

def add_at(x: TensorLike, key: Any, values: TensorLike, /) -> Any: ...
