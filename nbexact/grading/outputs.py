"""The files that a class run leaves: results.json, grades.csv, feedback/ and index.html."""

import json
import re
from pathlib import Path

from nbexact import __version__
from nbexact.grading.feedback import feedback_text
from nbexact.grading.page import Page
from nbexact.grading.policy import Grade
from nbexact.grading.record import FORMAT
from nbexact.grading.sheet import points, table
from nbexact.grading.store import digest, write


def publish(page: Page) -> None:
    summary, out = page.summary, page.out
    (out / "feedback").mkdir(exist_ok=True)
    taken: set[str] = set()
    entries = []
    for grade in summary.grades:
        feedback = f"feedback/{_file_name(grade.student, taken)}.txt"
        write(out / feedback, feedback_text(grade))
        entries.append(grade.to_json() | {"feedback": feedback})
    written = {out / entry["feedback"] for entry in entries}
    for path in _earlier_feedback(out) - written:  # That of a student who was dropped.
        path.unlink(missing_ok=True)
    results = {
        "format": FORMAT,
        "nbexact": __version__,
        "assignment": summary.assignment,
        "isolation": summary.isolation,
        "seed": summary.seed,
        "notices": summary.notices,
        "similar": [{key: pair[key] for key in pair if key != "lines"} for pair in summary.similar],
    }
    # One line for each student: easy to search and compare, and several times quicker to write.
    lines = ",\n".join(map(json.dumps, entries))
    write(out / "results.json", f'{json.dumps(results)[:-1]}, "submissions": [\n{lines}\n]}}\n')
    header = ["student", "name", "status", "score", "max_score", "days_late", "mistakes", "notes"]
    write(out / "grades.csv", table([header, *map(_row, summary.grades)]))
    write(out / "index.html", page.render())


def _earlier_feedback(out: Path) -> set[Path]:
    listed = (out / "results.json").read_text("utf-8") if (out / "results.json").is_file() else ""
    names = re.findall(r'"feedback": ("feedback/[^"/]+")},?$', listed, re.MULTILINE)
    return {out / json.loads(name) for name in names}


def _row(grade: Grade) -> list[str]:
    numbers = map(points, [grade.score, grade.max_score, grade.days_late])
    notes = " ".join(" ".join(grade.staff_notes).split())
    return [grade.student, grade.name, grade.status, *numbers, " ".join(grade.code.mistakes), notes]


def _file_name(student: str, taken: set[str]) -> str:
    """Return the id, or else a harmless name that is distinct even where case is ignored."""
    name = re.sub(r"^\W|[^\w .,'@-]", "_", student)[:50]
    if name != student or name.casefold() in taken:
        name += "-" + digest(student)[:8]
    taken.add(name.casefold())
    return name
