from typing import Any

from tensorcore._tensor.tensor import Tensor

def deliver_result(name: str, result: Tensor, out: Any) -> Tensor: ...
