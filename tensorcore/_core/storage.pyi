from typing import Any

from tensorcore._core.device import Device

class Storage:
    @property
    def nbytes(self) -> int: ...
    @property
    def device(self) -> Device: ...
    @property
    def allocator(self) -> Any: ...
