"""Run each peer beside nbexact, and print the tables of docs/speed.md.

The rows on real text need NBEXACT_COURSE_DATA.
"""

import argparse
import os
import re
from pathlib import Path

# Before numpy loads: these would hold BLAS back, or slow the start and the output of a process.
for name in [
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONUNBUFFERED",
]:
    os.environ.pop(name, None)


def main():
    from tests.benchmarks import commands, estimators, odd_inputs

    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of rows")
    parser.add_argument("--repeats", type=int, default=5, help="keep the best of this many runs")
    parser.add_argument("--only", type=re.compile, default="", help="a pattern for rows to run")
    options = parser.parse_args()
    folder = os.environ.get("NBEXACT_COURSE_DATA")
    for module in commands, estimators, odd_inputs:
        print("|", " | ".join(module.HEADER), "|\n" + "|---" * len(module.HEADER) + "|")
        rows = module.table(options.scale, folder and Path(folder), options.repeats, options.only)
        for row in rows:
            print("|", " | ".join(row), "|", flush=True)
        print()


main()
