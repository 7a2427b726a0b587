from typing import Self, final

from tensorcore._cuda.backend import Context

@final
class PinnedBuffer:
    def __new__(cls, context: Context, nbytes: int, alignment: int) -> Self: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

def empty_cache() -> None: ...
