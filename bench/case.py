"""What a row of the benchmark is."""

from dataclasses import dataclass, field

OURS = "tensorcore"
DISPATCH = "bench.empty_override"
SAME = ""


@dataclass(frozen=True)
class Spelling:
    """One library's way to do a case's work."""

    library: str  # a module: it is `xp` in the code, and its `asarray`, if any, wraps the inputs
    code: str  # timed statements; the last is an expression, the answer
    setup: str = ""  # run once before, untimed


@dataclass(frozen=True)
class Case:
    """All code sees the inputs, `xp`, `np` and `folder` (a temporary directory's Path)."""

    name: str
    inputs: str  # statements that make NumPy arrays, usually with `rand` and `normal`
    code: str
    # A string replaces the code, a Spelling the setup too, and None leaves the library out.
    numpy: Spelling | str | None = SAME
    torch: Spelling | str | None = SAME
    peers: dict[str, Spelling] = field(default_factory=dict)  # further ones, by label
    setup: str = ""
    reference: str = ""  # NumPy code for the right answer; by default the first peer gives it
    compare: str = "answer"  # what must agree, as an expression of `answer` (NumPy arrays)
    tolerance: float | None = None  # relative to the largest magnitude; by default from the dtype
    net_of_dispatch: bool = False  # subtract NumPy's time to reach an override that does nothing

    def spellings(self) -> dict[str, Spelling]:
        """Everything to time, by label; the peers come first."""
        found = {}
        for library, way in {"numpy": self.numpy, "torch": self.torch}.items():
            if isinstance(way, str):
                found[library] = Spelling(library, way or self.code, self.setup)
            elif way is not None:
                found[library] = way
        found |= self.peers
        found[OURS] = Spelling(OURS, self.code, self.setup)
        if self.net_of_dispatch:
            found[DISPATCH] = Spelling(DISPATCH, self.code, self.setup)
        return found
