"""What `Tensor.flags` returns."""

from dataclasses import dataclass
from functools import cache

_LETTERS = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable", "O": "owndata"}


@dataclass(frozen=True, slots=True)
class Flags:
    c_contiguous: bool
    f_contiguous: bool
    writeable: bool
    owndata: bool

    @property
    def contiguous(self) -> bool:
        return self.c_contiguous

    @property
    def fortran(self) -> bool:
        return self.f_contiguous

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def aligned(self) -> bool:
        return True

    def __getitem__(self, name: str) -> bool:
        """By NumPy's upper-case name or its first letter."""
        try:
            return bool(getattr(self, _LETTERS.get(name, name.lower())))
        except AttributeError:
            raise KeyError(name) from None


flags_for = cache(Flags)  # there are only sixteen
