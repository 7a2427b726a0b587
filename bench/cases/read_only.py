"""Read-only operands beside our own writable ones: 1x means that the protection is free."""

from bench.case import OURS, Case, Spelling

WORK = {
    "a + b, 10": (10, "a + b"),
    "a[2:8], 10": (10, "a[2:8]"),
    "a[3], 10": (10, "a[3]"),
    "sum, 1000": (1000, "a.sum()"),
    "a * b, 4M": (4_000_000, "a * b"),
    "a @ b, 256x256": ((256, 256), "a @ b"),
}

CASES = [
    Case(
        name,
        f"a = rand({shape}); b = rand({shape})",
        code,
        setup="a, b = xp.as_read_only_tensor(a), xp.as_read_only_tensor(b)",
        numpy=None,
        torch=None,
        peers={"writable": Spelling(OURS, code)},
    )
    for name, (shape, code) in WORK.items()
]
