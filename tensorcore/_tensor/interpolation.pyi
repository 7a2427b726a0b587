from typing import Any

from tensorcore._typing import TensorLike

def interp(
    x: TensorLike,
    xp: TensorLike,
    fp: TensorLike,
    left: float | None = None,
    right: float | None = None,
) -> Any: ...
