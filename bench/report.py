"""Tables and the chart."""

from pathlib import Path
from statistics import geometric_mean

from bench.case import OURS
from bench.harness import Result


def duration(seconds: float) -> str:
    for unit, scale in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """In Markdown, to paste into the docs."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    print()
    for row in (header, ["-" * width for width in widths], *rows):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


def by_group(results: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        if result.is_complete:
            groups.setdefault(result.group, []).append(result)
    return groups


def print_cases(group: str, results: list[Result]) -> None:
    peers = list(dict.fromkeys(label for result in results for label in result.peers))
    rows = [
        [
            result.case.name,
            f"{result.ratio:.2f}x",
            duration(result.ours),
            *(duration(result.peers[peer]) if peer in result.peers else "" for peer in peers),
        ]
        for result in results
    ]
    print_table([group, "speed-up", OURS, *peers], rows)


def print_summary(results: list[Result]) -> None:
    rows = []
    for group, members in by_group(results).items():
        ratios = [result.ratio for result in members]
        worst = min(members, key=lambda result: result.ratio)
        losses = sum(ratio < 0.9 for ratio in ratios)
        mean = f"{geometric_mean(ratios):.2f}x"
        rows.append([group, str(len(ratios)), mean, str(losses), f"{worst.ratio:.2f}x"])
        rows[-1].append(worst.case.name)
    print_table(["group", "cases", "geometric mean", "under 0.9x", "worst", "worst case"], rows)


def print_errors(results: list[Result], of_peers: bool) -> int:
    """Returns how many cases tensorcore failed."""
    for result in results:
        for label, error in result.errors.items():
            if label == OURS or of_peers:
                verdict = "FAILED" if label == OURS else f"without {label}"
                print(f"{verdict}: {result.group}: {result.case.name}: {error}")
    return sum(OURS in result.errors for result in results)


def draw_chart(results: list[Result], path: Path) -> None:
    """One row per group: a dot for each case and a bar at the geometric mean."""
    from matplotlib.figure import Figure  # slow to import, and every worker imports this module

    groups = by_group(results)
    figure = Figure(figsize=(8, 1 + 0.42 * len(groups)), layout="constrained")
    axes = figure.subplots()
    labels = []
    for row, (group, members) in enumerate(groups.items()):
        ratios = [result.ratio for result in members]
        mean = geometric_mean(ratios)
        heights = [row + (k % 5 - 2) / 12 for k in range(len(ratios))]
        axes.scatter(ratios, heights, s=14, color="tab:blue", alpha=0.55, linewidths=0)
        axes.vlines(mean, row - 0.33, row + 0.33, color="tab:orange", linewidth=2.5)
        labels.append(f"{group}  {mean:.1f}x")
    axes.axvline(1, color="gray", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("Speed against the fastest peer (dots: cases; bar: geometric mean)")
    axes.set_yticks(range(len(groups)), labels)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)
