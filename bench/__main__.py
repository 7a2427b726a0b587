"""Time the cases in bench/cases against NumPy, PyTorch and the other peers that they name."""

import argparse
import importlib
import pkgutil
import re
import sys
from pathlib import Path

from bench import cases, report
from bench.harness import Harness, Result, add_options

GROUPS = [module.name for module in pkgutil.iter_modules(cases.__path__)]

parser = argparse.ArgumentParser("python -m bench", description=__doc__)
parser.add_argument("groups", nargs="*", help=f"(default: all of {', '.join(GROUPS)})")
parser.add_argument("-k", default="", metavar="REGEX", help="only the cases whose name matches")
parser.add_argument("--chart", type=Path, help="draw the results into this .svg or .png")
add_options(parser, rounds=3, milliseconds=25)
options = parser.parse_args()
if unknown := set(options.groups) - set(GROUPS):
    parser.error(f"no group {', '.join(unknown)}; there are {', '.join(GROUPS)}")

results = [
    Result(group, case)
    for group in options.groups or GROUPS
    for case in importlib.import_module(f"bench.cases.{group}").CASES
    if re.search(options.k, case.name)
]
if not results:
    parser.error(f"no case matches {options.k!r}")
with Harness(options) as harness:
    harness.run(results, options.rounds)
for group, members in report.by_group(results).items():
    report.print_cases(group, members)
report.print_summary(results)
if options.chart:
    report.draw_chart(results, options.chart)
sys.exit(report.print_errors(results, of_peers=True) > 0)
