"""Time cases drawn at random, and list the worst ratios first."""

import argparse
import itertools
import re
import secrets
import sys
from collections.abc import Iterator

from bench import report
from bench.case import OURS, Case
from bench.drawing import GROUPS, Drawing
from bench.harness import Harness, Result, add_options

MAX_DRAWS = 20_000  # in search of cases that match a pattern
EXTRA_ROUNDS = 2


def drawn(group: str, options: argparse.Namespace) -> Iterator[Case]:
    """Each case has a seed of its own, so a pattern finds the same cases again."""
    for number in range(MAX_DRAWS):
        case = GROUPS[group](Drawing(f"{options.seed} {group} {number}", options.max_mb * 1e6))
        if re.search(options.k, case.name):
            yield case


def worst_first(results: list[Result], count: int) -> dict[str, list[Result]]:
    return {
        group: sorted(members, key=lambda result: result.ratio)[:count]
        for group, members in report.by_group(results).items()
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.sweep", description=__doc__)
    add_options(parser, list(GROUPS), rounds=1, milliseconds=4)
    parser.add_argument("--seed", default=secrets.token_hex(2), help="(default: a new one)")
    parser.add_argument("-n", type=int, default=40, help="cases per group (default: %(default)s)")
    parser.add_argument("--worst", type=int, default=8, help="listed per group (default: 8)")
    parser.add_argument("--max-mb", type=float, default=100, help="per operand (default: 100)")
    parser.add_argument("--code", action="store_true", help="print the cases, and time nothing")
    parser.add_argument("-v", action="store_true", help="say why peers were left out")
    return parser.parse_args()


def main() -> bool:
    options = parse_options()
    print(f"seed {options.seed}")
    results = [
        Result(group, case)
        for group in options.groups or GROUPS
        for case in itertools.islice(drawn(group, options), options.n)
    ]
    if options.code:
        print(*(f"{result.case.inputs}\n    {result.case.code}" for result in results), sep="\n")
        return True
    with Harness(options) as harness:
        harness.run(results, options.rounds)
        # Noise alone makes some ratios bad, so the worst are measured again.
        suspects = worst_first(results, options.worst).values()
        harness.run([result for members in suspects for result in members], EXTRA_ROUNDS)
    for group, members in worst_first(results, options.worst).items():
        report.print_cases(group, members)
    report.print_summary(results)
    if options.chart:
        report.draw_chart(results, options.chart)
    short = sum(bool(result.errors.keys() - {OURS}) for result in results)
    print(f"\nseed {options.seed}; in {short} cases a peer lacks the call or disagrees (see -v)")
    return not report.print_errors(results, of_peers=options.v)


if __name__ == "__main__":
    sys.exit(not main())
