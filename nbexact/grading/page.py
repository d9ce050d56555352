"""The class report: one page that needs no other file and no network."""

import base64
import hashlib
import statistics
from collections import Counter, defaultdict
from pathlib import Path

import jinja2

from nbexact import __version__
from nbexact.errors import printable
from nbexact.grading.feedback import headline, sections
from nbexact.grading.policy import Summary
from nbexact.grading.sheet import points

TEMPLATES = Path(__file__).parent / "templates"
BINS = 10


def render(summary: Summary) -> str:
    grades = summary.grades
    scores = [grade.score for grade in grades if grade.score is not None and not grade.review]
    # Tenths of the maximum, and a bar of its own for full marks.
    bins = Counter(min(int(round(BINS * score / summary.max_score, 6)), BINS) for score in scores)
    made, advice = defaultdict(list), dict[str, str]()
    ran, passed = Counter[str](), Counter[str]()
    for index, grade in enumerate(grades):
        advice |= grade.code.mistakes
        for mistake in grade.code.mistakes:
            made[mistake].append(index)
        ran.update(case.name for case in grade.code.cases if case.verdict != "skipped")
        passed.update(case.name for case in grade.code.cases if case.verdict == "passed")

    # Most of a class shares most of its feedback, so each distinct section is written once.
    texts: dict[tuple[str, str], int] = {}
    feedback = [
        [headline(grade), [texts.setdefault(section, len(texts)) for section in sections(grade)]]
        for grade in grades
    ]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"points": points, "text": printable}
    script = (TEMPLATES / "report.js").read_text("utf-8")
    return environment.from_string((TEMPLATES / "report.html").read_text("utf-8")).render(
        summary=summary,
        grades=grades,
        review=[index for index, grade in enumerate(grades) if grade.review],
        scores=scores,
        median=statistics.median(scores) if scores else None,
        mean=statistics.mean(scores) if scores else None,
        bins=[bins[step] for step in range(BINS + 1)],
        mistakes=sorted(made.items(), key=lambda item: (-len(item[1]), item[0])),
        advice=advice,
        cases=sorted(
            (passed[name] / count, name, passed[name], count) for name, count in ran.items()
        ),
        feedback={"students": feedback, "sections": list(texts)},
        version=__version__,
        style=(TEMPLATES / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
