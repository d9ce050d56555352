"""Grade one submission inside Gradescope. The bundle's run_autograder starts this module."""

import json
import os
import stat
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbexact.assignment.rubric import Rubric, load_rubric
from nbexact.assignment.settings import BUILT_IN
from nbexact.causes import Cause
from nbexact.check.diagnosis import named_lines
from nbexact.check.finding import VERDICTS
from nbexact.errors import NbexactError, describe
from nbexact.grading.feedback import example_text, shown
from nbexact.grading.marking import mark_safely, new_marker
from nbexact.grading.prices import priced
from nbexact.grading.record import MarkedCase, MarkingSettings, Result, Submission
from nbexact.grading.store import write
from nbexact.process import finish
from nbexact.runner.environments import Environments
from nbexact.runner.isolation import choose_isolation

SHARE_OF_TIME = 0.9
NOBODY = 65534
PRIVATE = ("source", "results", "submission")
REVIEW = "Not graded yet: the course staff must review this. Any score shown is provisional."
UNFINISHED = "Grading did not finish in the time allowed."


def _settings(source: Path) -> tuple[dict[str, Any], Rubric]:
    chosen = json.loads((source / "settings.json").read_bytes())
    name = chosen["assignment"]
    assignment = name if name in BUILT_IN else source / name
    return chosen, load_rubric(assignment, source / "rubric.toml", chosen["moved"])


def prepare(root: Path) -> None:
    """Build every environment that the rubric lists, while the image is being made."""
    _, rubric = _settings(root / "source")
    Environments(rubric).build_all()


def main(root: Path) -> None:
    started = time.monotonic()
    source, results = root / "source", root / "results"
    results.mkdir(exist_ok=True)
    root.chmod(0o755)
    for name in (*PRIVATE, "submission_metadata.json"):
        if (path := root / name).exists():
            path.chmod(0o700)  # Where programs merely run as another user, this is what hides them.
    chosen, rubric = _settings(source)
    seed, deadline = chosen["seed"], started + 60 * chosen["minutes"] * SHARE_OF_TIME
    public = result = Result("student", None, rubric.max_score, notes=(UNFINISHED,))

    def save(cases: tuple[MarkedCase, ...] | None = None) -> None:
        nonlocal result
        result = replace(result, cases=cases or result.cases)
        extra = {"execution_time": round(time.monotonic() - started)}
        write(
            results / "results.json",
            json.dumps(report(priced(result, rubric.deductions), public) | extra, indent=1),
        )

    def mark(settings: MarkingSettings) -> Result | None:
        """Return the result, unless the time runs out and the programs have to be ended."""
        marker = new_marker(settings)
        print(f"isolation: {marker.isolation}")
        alarm = threading.Timer(deadline - time.monotonic(), marker.close)
        alarm.start()
        found = mark_safely(marker, Submission("student", (root / "submission",)), rubric.max_score)
        alarm.cancel()
        marker.close()
        return found if time.monotonic() < deadline else None

    save()
    try:
        level = _isolate(root)
        # A program can quote its input in any message. So what a student reads at once comes from
        # an earlier run, with another seed, in which it meets nothing secret.
        real = MarkingSettings(rubric, seed, level, cases=chosen["cases"])
        other_seed = 0 if seed else 1
        if rehearsal := mark(replace(real, seed=other_seed, public_only=True)):
            public = rehearsal
            save(tuple(case for case in public.cases if not case.secret))
            result = mark(replace(real, on_case=save)) or result
    except (NbexactError, OSError) as error:
        failure = Cause.NOT_RUN.blocker(problem=describe(error))
        public = result = replace(result, notes=()).blocked_by(failure)
    save()
    print(shown("\n".join([*(blocker.for_staff for blocker in result.blockers), *result.notes])))


def _isolate(root: Path) -> str:
    """Return the best level that works here. At each of them, programs do not run as root."""
    if os.geteuid() != 0:
        return "auto"
    try:
        level = choose_isolation("auto")
    except NbexactError:
        return "user"
    if level == "landlock" and all(path.stat().st_mode & stat.S_IXOTH for path in root.parents):
        # Under Landlock programs keep the grader's id, so the grader gives up root first.
        for folder in (root / name for name in PRIVATE):
            for path in (folder, *folder.rglob("*")):
                os.lchown(path, NOBODY, NOBODY)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    return level


def _message_for_student(result: Result) -> str:
    return "\n".join([*(blocker.words for blocker in result.blockers), *result.remarks])


def report(result: Result, public: Result) -> dict[str, Any]:
    """Return Gradescope's results.json.

    Gradescope requires a score, so work that needs review gets the points of the cases so far.
    Of a program's own words, only those in `public` are visible before grades are published.
    """
    graded = result.score is not None
    details = {(case.name, case.verdict): case.detail for case in public.cases}

    def test(name: str, output: str, secret: bool, **more: object) -> dict[str, Any]:
        visibility = "after_published" if secret else "visible"
        entry = {"name": name, "output": shown(output), "visibility": visibility}
        return entry | {"output_format": "text", "name_format": "text"} | more

    message, public_message = _message_for_student(result), _message_for_student(public)
    tests = []
    if not graded:
        tests.append(test("Needs review", REVIEW, secret=False, status="failed"))
    if message and message != public_message:
        tests.append(test("Notes", message, secret=True))
    if result.mistakes or result.rivals:
        advice = "\n".join(named_lines(result.mistakes, result.rivals))
        hidden = all(case.secret or case.verdict == "passed" for case in result.cases)
        tests.append(test("Mistakes", advice, hidden, status="failed"))
    if result.example:
        example = example_text(result.example)
        tests.append(test("An input that shows the problem", example, secret=True, status="failed"))
    for case in result.cases:
        status = "passed" if case.verdict == "passed" else "failed"
        scores = {"score": case.points, "max_score": case.max_points} if graded else {}
        detail = case.detail if case.secret else details.get((case.name, case.verdict), "")
        output = f"{VERDICTS.get(case.verdict, case.verdict)}\n{detail}"
        tests.append(test(case.name, output, case.secret, status=status, **scores))
    provisional = round(sum(case.points for case in result.cases), 2)
    return {
        "score": result.score if graded else provisional,
        "output": shown(public_message if graded else f"{REVIEW}\n{public_message}"),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "extra_data": {"status": result.status},
        "tests": tests,
    }


if __name__ == "__main__":
    command = prepare if "--prepare" in sys.argv else main
    finish(lambda: command(Path(sys.argv[1])))
