"""Time the cases in bench/cases against NumPy, PyTorch and the other peers that they name."""

import argparse
import importlib
import pkgutil
import re
import sys

from bench import cases, report
from bench.harness import Harness, Result, add_options

GROUPS = [module.name for module in pkgutil.iter_modules(cases.__path__)]

parser = argparse.ArgumentParser("python -m bench", description=__doc__)
add_options(parser, GROUPS, rounds=3, milliseconds=25)
options = parser.parse_args()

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
