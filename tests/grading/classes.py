"""A stand-in marker, for testing the class run quickly. A submission's answer.txt is its result.

Run as a module, this is `nbexact` with that marker.
"""

import csv
import io
import json
import os
import time
import zipfile
from pathlib import Path

import pytest

from nbexact.causes import Blocker, Cause
from nbexact.cli import main
from nbexact.grading import marking
from nbexact.grading.record import Example, MarkedCase, Result


class StandIn:
    """Gives the score in answer.txt, and quotes its other lines wherever a student is quoted."""

    isolation = "none"
    notices = ()

    def __init__(self, settings, seen):
        self.settings, self.seen = settings, seen

    def mark(self, submission):
        files = [file for path in submission.paths for file in (path, *path.rglob("*"))]
        self.seen[submission.student] = sorted(
            str(file.relative_to(path))
            for path in submission.paths
            for file in path.rglob("*")
            if file.is_file()
        )
        time.sleep(float(os.environ.get("STAND_IN_SECONDS", 0)))
        [answer] = [file for file in files if file.name == "answer.txt"]
        score, _, words = answer.read_text("utf-8").partition("\n")
        most = self.settings.rubric.max_score
        if score == "review":
            return Result(
                submission.student,
                None,
                most,
                blockers=(Blocker(Cause.STORED, words or "It needs Java.", "Install Java."),),
            )
        verdict = "passed" if float(score) == most else "wrong"
        causes = () if verdict == "passed" else (("laplace",),)
        return Result(
            submission.student,
            float(score),
            most,
            (
                MarkedCase(
                    "only",
                    verdict,
                    float(score),
                    most,
                    f"seed {self.settings.seed} {words}",
                    causes=causes,
                ),
            ),
            {} if verdict == "passed" else {"laplace": "Do not add one."},
            (words,) if words else (),
            Example("y,n", "democrat,0.75", words) if verdict == "wrong" else None,
            words or None,
            explanations=causes,
        )

    def close(self):
        pass


@pytest.fixture(autouse=True)
def marked(monkeypatch):
    """Put the stand-in in place. The value has the files of each student whom it has marked."""
    seen = {}
    monkeypatch.setattr(marking, "new_marker", lambda settings: StandIn(settings, seen))
    return seen


def results(out="out"):
    entries = json.loads(Path(out, "results.json").read_bytes())["submissions"]
    return {entry["student"]: entry for entry in entries}


def scores(out="out"):
    return {student: entry["score"] for student, entry in results(out).items()}


def rows(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


if __name__ == "__main__":
    marking.new_marker = lambda settings: StandIn(settings, {})
    main()
