"""Grade one submission inside Gradescope. The bundle's run_autograder starts this module."""

import json
import os
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbexact.errors import NbexactError, describe
from nbexact.grading.feedback import example_text, shown
from nbexact.grading.marking import mark_safely, new_marker
from nbexact.grading.record import Result, Settings, Submission
from nbexact.grading.rubric import load_rubric
from nbexact.grading.store import write
from nbexact.runner.sandbox import choose_isolation

SHARE_OF_TIME = 0.9
NOBODY = 65534
PRIVATE = ("source", "results", "submission")
UNFINISHED = "Grading did not finish in the time allowed."


def main(root: Path) -> None:
    started = time.monotonic()
    source, results = root / "source", root / "results"
    results.mkdir(exist_ok=True)
    root.chmod(0o755)
    for name in (*PRIVATE, "submission_metadata.json"):
        if (path := root / name).exists():
            path.chmod(0o700)  # Where programs merely run as another user, this is what hides them.
    chosen = json.loads((source / "settings.json").read_bytes())
    rubric = load_rubric(chosen["assignment"], source / "rubric.toml", source / "dictionary.txt")
    submission = Submission("student", (root / "submission",))

    def unmarked(note: str) -> Result:
        return Result(submission.student, None, rubric.max_score, notes=(note,))

    def save(result: Result) -> None:
        extra = {"execution_time": round(time.monotonic() - started)}
        write(results / "results.json", json.dumps(report(result) | extra, indent=1))

    save(unmarked(UNFINISHED))
    try:
        marker = new_marker(Settings(rubric, chosen["seed"], _isolate(root)))
    except (NbexactError, OSError) as error:
        result = unmarked(f"The autograder could not start: {describe(error)}.")
    else:
        marking = ThreadPoolExecutor(1).submit(mark_safely, marker, submission, rubric.max_score)
        left = 60 * chosen["minutes"] * SHARE_OF_TIME - (time.monotonic() - started)
        try:
            result = marking.result(left)
        except TimeoutError:
            result = unmarked(UNFINISHED)
        save(result)
        marker.close()
        print(f"isolation: {marker.isolation}")
    save(result)
    print(shown("\n".join([result.status, *result.notes])))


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


def report(result: Result) -> dict[str, Any]:
    """Return Gradescope's results.json. A result that needs review carries no score at all."""
    graded = result.score is not None
    if not any(case.secret for case in result.cases):
        # Every reviews stage runs on the seed's corpus. The first, running at all, stays visible.
        cases = tuple(replace(case, secret=bool(n)) for n, case in enumerate(result.cases))
        result = replace(result, cases=cases)

    def test(name: str, output: str, secret: bool, **more: object) -> dict[str, Any]:
        visibility = "after_published" if secret else "visible"
        entry = {"name": name, "output": shown(output), "visibility": visibility}
        return entry | {"output_format": "text", "name_format": "text"} | more

    tests = (
        [] if graded else [test("Needs review", "\n".join(result.notes), False, status="failed")]
    )
    if result.mistakes:
        advice = "\n".join(f"{name}: {text}" for name, text in result.mistakes.items())
        hidden = all(case.secret or case.verdict == "passed" for case in result.cases)
        tests.append(test("Mistakes", advice, hidden, status="failed"))
    if result.example:
        # Always secret: it is run last, by a program that may have saved the secret inputs.
        example = example_text(result.example)
        tests.append(test("An input that shows the problem", example, True, status="failed"))
    for case in result.cases:
        status = "passed" if case.verdict == "passed" else "failed"
        scores = {"score": case.points, "max_score": case.max_points} if graded else {}
        output = f"{case.verdict}\n{case.detail}"
        tests.append(test(case.name, output, case.secret, status=status, **scores))
    summary = result.notes if graded else ["Not graded: the course staff must review this."]
    return ({"score": result.score} if graded else {}) | {
        "output": shown("\n".join(summary)),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "extra_data": {"status": result.status},
        "tests": tests,
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]))
