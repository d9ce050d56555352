"""Time `nbexact grade votes`, whole process, beside other ways to run the same cases.

    python -m tests.benchmarks.grading [class] [one] [reviews] [unchanged] [large]

check50 is timed if it is on the PATH. `large` takes about five minutes, so it runs only if named.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import psutil

from nbexact.cases.export import export_handouts
from tests.samples import reviews_program
from tests.samples.votes_mistakes import MISTAKES

SAMPLES = Path(__file__).parents[1] / "samples"
MAIN = "NaiveBayesClassifier.py"
JOBS, SEED, CLASS, ROUNDS = 2, 1, 40, 3
RIGHT = ["", "known-votes", "logs", "six-places"]

AGREES = """
import os, pathlib, sys
CASES = sorted(pathlib.Path(os.environ["CASES"]).iterdir())
def agrees(case, output):
    expected = (case / "expected.class-rows.txt").read_text().split()
    pairs = [(a.split(","), b.split(",")) for a, b in zip(output.split(), expected, strict=True)]
    close = all(abs(float(a[1]) - float(b[1])) < 1e-4 for a, b in pairs)
    return close and all(a[0] == b[0] or b[1] == "0.5" for a, b in pairs)
"""
PYTEST = f"""{AGREES}
import subprocess, pytest
@pytest.mark.parametrize("case", CASES)
def test_case(case):
    command = [sys.executable, "{MAIN}", case / "training.data", case / "test.data"]
    assert agrees(case, subprocess.run(command, capture_output=True, text=True, timeout=20).stdout)
"""
CHECK50 = f"""{AGREES}
import check50
def add(number, case):
    def test():
        command = f"{sys.executable} {MAIN} {{case}}/training.data {{case}}/test.data"
        if not agrees(case, check50.run(command).stdout(timeout=20)):
            raise check50.Failure("wrong")
    test.__name__ = test.__doc__ = f"case_{{number}}"
    globals()[test.__name__] = check50.check()(test)
for pair in enumerate(CASES):
    add(*pair)
"""


def make_class(folder, size, options):
    """With no option, use the lean sample: a slow program would hide the grader's own cost."""
    lean = (SAMPLES / "votes/python" / MAIN).read_text()
    flexible = (SAMPLES / "votes_program.py").read_text()
    students = [folder / f"student-{number}" for number in range(size)]
    for student, option in zip(students, cycle(options)):
        student.mkdir(parents=True)
        source = flexible.replace('OPTIONS = ""', f'OPTIONS = "{option}"')
        (student / MAIN).write_text(source if option else lean)
        (student / "readme.txt").write_text(student.name)
    return students


def timed(action):
    """Return the seconds by the clock, and those of the processor, children included."""

    def now():
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return time.perf_counter(), sum(usage.ru_utime + usage.ru_stime for usage in usages)

    before = now()
    action()
    return tuple(end - start for start, end in zip(before, now(), strict=True))


def launch(command, cwd=None):
    subprocess.run(command, cwd=cwd, capture_output=True, check=True)


def grade_command(students, out, *more, assignment="votes"):
    program = Path(sys.executable).with_name("nbexact")
    options = ["--out", out, f"--jobs={JOBS}", f"--seed={SEED}", *more]
    return [program, "grade", assignment, *students, *options]


def grade(students, *more):
    with tempfile.TemporaryDirectory() as out:
        launch(grade_command(students, out, *more))


def each(students, commands):
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(lambda student: [launch(own, student) for own in commands], students))


def whole_class(folder):
    cases = [case.folder for case in export_handouts(folder / "suite", SEED, ["votes"])]
    os.environ["CASES"] = str(cases[0].parent)
    (folder / "test_votes.py").write_text(PYTEST)
    (folder / "checks").mkdir()
    (folder / "checks/__init__.py").write_text(CHECK50)
    (folder / "checks/.cs50.yml").write_text("check50: true")
    right = make_class(folder / "right", CLASS, [""])
    bare = [[sys.executable, MAIN, case / "training.data", case / "test.data"] for case in cases]
    pytest = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        folder / "test_votes.py",
    ]
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    ways = {
        "bare launches": (CLASS, lambda: each(right, bare)),
        "nbexact, bubblewrap": (CLASS, lambda: grade(right, "--isolation=bubblewrap")),
        "nbexact, Landlock": (CLASS, lambda: grade(right, "--isolation=landlock")),
        "pytest harness": (10, lambda: each(right[:10], [pytest])),
    }
    if check50 := shutil.which("check50"):
        ways["check50"] = 4, lambda: each(right[:4], [[check50, "--dev", folder / "checks"]])
    rounds = [{name: timed(way[1]) for name, way in ways.items()} for _ in range(ROUNDS)]
    print(f"Seconds a submission: {len(cases)} cases, {JOBS} at a time, best of {ROUNDS}")
    print(f"{'':30}{'clock':>8}{'× bare':>8}{'CPU':>8}{'× bare':>8}")
    base = None
    for name, (size, _) in ways.items():
        best = [min(own[name][kind] for own in rounds) / size for kind in (0, 1)]
        base = base or best
        print(f"{name:30}", *(f"{a:7.3f} {a / b:7.2f}" for a, b in zip(best, base, strict=True)))


def one(folder):
    students = make_class(folder, 1, [""])
    seconds = min(timed(lambda: grade(students))[0] for _ in range(ROUNDS))
    print(f"One right Python submission: {seconds:.2f} s (target 1.5)")


def reviews(folder):
    """Every program uses scikit-learn. Some need NLTK, pandas or the older libraries as well."""
    imports = reviews_program.IMPORTS
    uses = ["", "import nltk\n", "import pandas\n", "import nltk\n", "import numpy; numpy.float\n"]
    right = ["columns", "final-slash", "cross-validation", "own-vocabulary", "one-argument"]
    crash = {"    thetas = []": "    thetas = [][0]"}
    edits = [*islice(cycle(right), 15), *list(reviews_program.MISTAKES)[::2], *[crash] * 4]
    students = [folder / f"student-{number}" for number in range(len(edits))]
    for student, edit, line in zip(students, edits, cycle([*uses, ""])):
        student.mkdir()
        source = reviews_program.program(edit, {imports: imports + line})
        (student / "naiveBayes.py").write_text(source)

    def grade_all():
        with tempfile.TemporaryDirectory() as out:
            launch(grade_command(students, out, assignment="reviews"))

    _, (clock, processor) = timed(grade_all), timed(grade_all)  # The first builds environments.
    print(f"{len(students)} reviews programs: {clock:.0f} s, {processor:.0f} s of CPU (target 60)")


def unchanged(folder):
    students = make_class(folder / "class", 282, [*RIGHT, *MISTAKES])
    for number, sample in enumerate(islice(cycle(sorted(SAMPLES.glob("votes/*"))), 18)):
        students.append(Path(shutil.make_archive(folder / f"zipped-{number}", "zip", sample)))
    command = grade_command(students, folder / "out")
    first, *again = (timed(lambda: launch(command))[0] for _ in range(1 + ROUNDS))
    print(f"300 mixed submissions: {first:.0f} s, then unchanged {min(again):.2f} s (target 0.5)")


def large(folder):
    peaks = []

    def watch(command):
        grader = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while grader.poll() is None:
            peaks.append(grader.memory_info().rss)
            time.sleep(0.05)
        assert grader.returncode == 0

    for size in (300, 3000):
        students = make_class(folder / str(size), size, [*[""] * 84, *MISTAKES])
        out = folder / f"out-{size}"
        clock, processor = timed(partial(watch, grade_command(students, out)))
        print(
            f"{size:,} submissions: {clock / size:.3f} s each, {processor / size:.3f} s of CPU; "
            f"the grader holds {max(peaks) / 2**20:.0f} MB (target 500); "
            f"the report is {(out / 'index.html').stat().st_size / 2**20:.1f} MB"
        )


if __name__ == "__main__":
    parts = {
        "class": whole_class,
        "one": one,
        "reviews": reviews,
        "unchanged": unchanged,
        "large": large,
    }
    for variable in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(variable, None)
    for part in sys.argv[1:] or list(parts)[:-1]:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
