"""Index tensors, masks, scans, sorting and searching."""

from bench.case import Case

TINY = "a = rand(10, 'float64'); i = rand(10, 'int64', 0, 10); m = a > 1.5"
TABLE = "a = rand(1009); i = rand(1_000_003, 'int64', 0, 1009)"
FAR = "a = rand(10_000_019); i = rng.permutation(10_000_019)[:2_000_003].copy(); v = rand(i.size)"
ROWS = "a = rand((50_021, 96)); i = rand(20_011, 'int64', 0, 50_021)"
POINTS = "a = rand((500_009, 3), 'float64'); i = rng.permutation(500_009); m = a[:, 0] > 1.5"
MATRIX = "a = rand((1009, 997))"
PAIRS = f"{MATRIX}; i = rand(500_009, 'int64', 0, 1009); j = rand(500_009, 'int64', 0, 997)"
MASKED = "a = rand(2_000_003); m = a > 1.5"
LABELS = "a = rand(1_000_003, 'int64', 0, 1000); w = rand(1_000_003, 'float64')"


def sorts(name: str, inputs: str, axis: int = -1) -> list[Case]:
    """The peers may be unstable, which is quicker; a stable sort gives the answer."""
    return [
        Case(f"sort, {name}", inputs, f"xp.sort(a, axis={axis})", torch=f"a.sort({axis}).values"),
        Case(
            f"argsort, {name}",
            inputs,
            f"xp.argsort(a, axis={axis})",
            torch=f"a.argsort({axis})",
            compare=f"np.sort(answer, axis={axis})",
        ),
    ]


CASES = [
    Case("a[indices], 10", TINY, "a[i]"),
    Case("a[mask], 10", TINY, "a[m]"),
    Case("a[mask] = 0, 10", TINY, "a[m] = 0; a"),
    Case("cumsum, 10", TINY, "a.cumsum(0)"),
    *sorts("10", TINY),
    Case("a[indices], 1M from 1k", TABLE, "a[i]"),
    Case("a[indices], 2M from 40 MB", FAR, "a[i]"),
    Case("a[indices] = v, 2M into 40 MB", FAR, "a[i] = v; a"),
    Case("a[indices], rows of 96", ROWS, "a[i]"),
    Case("a[indices], rows of 3", POINTS, "a[i]"),
    Case("a[:, indices]", f"{MATRIX}; i = rng.permutation(997)", "a[:, i]"),
    Case("a[rows, columns]", PAIRS, "a[i, j]"),
    Case(
        "take_along_axis",
        f"{MATRIX}; i = rand((1009, 997), 'int64', 0, 997)",
        "xp.take_along_axis(a, i, axis=1)",
        torch="a.gather(1, i)",
    ),
    Case("a[mask], 2M", MASKED, "a[m]"),
    Case("a[mask], rows of 3", POINTS, "a[m]"),
    Case("a[mask] = 0, 2M", MASKED, "a[m] = 0; a"),
    Case(
        "nonzero, 1M in two axes",
        f"{MATRIX} > 1.7",
        "a.nonzero()",
        torch="a.nonzero(as_tuple=True)",
    ),
    Case(
        "repeat, a count each",
        "a = rand(300_007); n = rand(300_007, 'int64', 0, 6)",
        "a.repeat(n)",
        torch="a.repeat_interleave(n)",
    ),
    Case("bincount, 1M", LABELS, "xp.bincount(a)"),
    Case("bincount with weights", LABELS, "xp.bincount(a, w)"),
    Case("cumsum, 30k float64", "a = rand(30_011, 'float64')", "a.cumsum(0)"),
    Case("cumsum, 80 MB float64", "a = rand(10_000_019, 'float64')", "a.cumsum(0)"),
    Case("cumsum, 1M int32", "a = rand(1_000_003, 'int32')", "a.cumsum(0)"),
    Case("cumsum of rows", MATRIX, "a.cumsum(1)"),
    Case("cumsum of columns", MATRIX, "a.cumsum(0)"),
    *sorts("1k float64", "a = rand(1009, 'float64')"),
    *sorts("1M float32", "a = normal(1_000_003)"),
    *sorts("3M float64", "a = rand(3_000_017, 'float64')"),
    *sorts("1M labels", LABELS),
    *sorts("rows of 10", "a = rand((50_021, 10))"),
    *sorts("columns", MATRIX, 0),
    Case(
        "searchsorted, 200k in 100k",
        "a = np.sort(rand(100_003, 'float64')); v = rand(200_003, 'float64')",
        "xp.searchsorted(a, v)",
    ),
    Case(
        "unique_counts, 1M labels",
        LABELS,
        "tuple(xp.unique_counts(a))",
        torch="a.unique(return_counts=True)",
    ),
    Case("isin, 1M in 300", f"{LABELS}; b = rand(300, 'int64', 0, 1000)", "xp.isin(a, b)"),
]
