"""Time what the class report adds to grading, and how soon the page opens in Chromium.

    python -m tests.benchmarks.report [SIZE...]

A stand-in gives the marks. Each program is 150 statements drawn from the sample programs.
"""

import ast
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.grading import SAMPLES, launch, timed
from tests.grading.browser import chromium

STATEMENTS = 150


def sample_statements():
    found = set()
    for path in sorted(SAMPLES.glob("blind/**/*.py.txt")):
        try:
            nodes = ast.walk(ast.parse(path.read_bytes()))
        except SyntaxError:  # Some are Python 2.
            continue
        found |= {ast.unparse(node) for node in nodes if isinstance(node, ast.Assign)}
    return sorted(found)


def measure(folder, size):
    chance, statements = random.Random(size), sample_statements()
    students = [folder / f"student-{number}" for number in range(size)]
    for student in students:
        student.mkdir()
        (student / "answer.txt").write_text(str(chance.randrange(101)))
    out = folder / "out"
    grade = [sys.executable, "-m", "tests.grading.classes", "grade", "votes", *students]
    bare, _ = timed(lambda: launch([*grade, "--out", folder / "bare"]))
    for student in students:
        (student / "main.py").write_text("\n".join(chance.sample(statements, STATEMENTS)))
    first, _ = timed(lambda: launch([*grade, "--out", out]))
    again, _ = timed(lambda: launch([Path(sys.executable).with_name("nbexact"), "regrade", out]))
    with chromium(shutil.which("chromium"), folder / "profile") as page:
        opening, _ = timed(lambda: page.open(out / "index.html"))
    megabytes = (out / "index.html").stat().st_size / 1e6
    print(
        f"{size:,} students: source and similarity add {first - bare:.1f} s; "
        f"a rerun takes {again:.2f} s; the page has {megabytes:.1f} MB and opens in {opening:.2f} s"
    )


if __name__ == "__main__":
    for variable in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(variable, None)
    for size in sys.argv[1:] or (300, 3000):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), int(size))
