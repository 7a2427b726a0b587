from collections.abc import Sequence

from tensorcore._cuda.backend import Context
from tensorcore._cuda.signatures import Parameter

def context_of(name: str, arguments: tuple[object, ...]) -> Context: ...
def launch(
    name: str,
    context: Context,
    kernel: int,
    parameters: tuple[Parameter, ...],
    grid: int | Sequence[int],
    block: int | Sequence[int],
    shared_bytes: int,
    arguments: tuple[object, ...],
) -> None: ...
