"""The class report: one page that needs no server and no network. Its script computes no grade."""

import base64
import hashlib
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from nbexact import __version__
from nbexact.errors import printable
from nbexact.grading.adjust import DAYS, Adjustment, limits, mark_columns, scales
from nbexact.grading.feedback import README, headline, sections
from nbexact.grading.hand_marks import in_force, mark_cells, price_cells, stamp
from nbexact.grading.history import Change
from nbexact.grading.policy import Grade, Policy, Summary
from nbexact.grading.prices import called
from nbexact.grading.sheet import plain, points
from nbexact.grading.shelf import Shelf, script_safe

TEMPLATES = Path(__file__).parent / "templates"
SCRIPTS = ("elements", "marks", "table", "source", "student", "navigation")
"""They are joined in this order into the page's one script."""
BINS = 10
MOST_NAMED = 12
"""A mistake lists this many students, and links to the table for the rest."""


class Shared(NamedTuple):
    """A mistake, or an unnamed wrong output, and the students who have it."""

    name: str
    advice: str
    students: list[int]
    is_group: bool
    can_be_priced: bool


@dataclass(frozen=True)
class Page:
    summary: Summary
    policy: Policy
    history: list[Change]
    works: dict[str, str]
    """The digest of each student's work."""
    shelf: Shelf
    out: Path

    def render(self) -> str:
        summary, grades = self.summary, self.summary.grades
        scores = [grade.score for grade in grades if grade.score is not None and not grade.review]
        # Tenths of the maximum, and a bar of its own for full marks.
        bins = Counter(min(int(round(BINS * own / summary.max_score, 6)), BINS) for own in scores)
        files = {work: self.shelf.files(work) for work in sorted(self.works.values()) if work}
        script = "".join((TEMPLATES / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
        script = f'"use strict";\n{script}'
        columns = [self._column(name) for name in mark_columns(self.policy.rubric)]
        return _template().render(
            summary=summary,
            grades=grades,
            places={grade.student: index for index, grade in enumerate(grades)},
            review=[index for index, grade in enumerate(grades) if grade.review],
            lacks_write_up=self._lacks_write_up,
            scores=scores,
            median=statistics.median(scores) if scores else None,
            mean=statistics.mean(scores) if scores else None,
            bins=[bins[step] for step in range(BINS + 1)],
            mistakes=self._mistakes(),
            most_named=MOST_NAMED,
            cases=_pass_rates(grades),
            columns=columns,
            data=script_safe(self._data(columns)),
            files={work: text for work, text in files.items() if text},
            version=__version__,
            style=(TEMPLATES / "report.css").read_text("utf-8"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )

    def _lacks_write_up(self, grade: Grade) -> bool:
        """A write-up is expected where people mark something besides the code."""
        work = self.works[grade.student]
        is_expected = any(self.policy.rubric.manual.values()) and self.shelf.has(work)
        return is_expected and not self.shelf.has_write_up(work)

    def _mistakes(self) -> list[Shared]:
        """An unnamed output is listed if two students share it, or if it has a price or a name."""
        prices, students = self.policy.prices, defaultdict(list)
        advice, groups, priceable = dict[str, str](), set[str](), set[str]()
        for index, grade in enumerate(self.summary.grades):
            code = grade.code
            renamed = {called(own, prices[own]) for own in code.groups if own in prices}
            named = {name: text for name, text in code.mistakes.items() if name not in renamed}
            advice |= named | code.rivals
            groups.update(code.groups)
            priceable.update(code.priceable)
            for name in [*named, *code.rivals, *code.groups]:
                students[name].append(index)
        found = [
            Shared(name, advice.get(name, ""), own, name in groups, name in priceable)
            for name, own in students.items()
            if name not in groups or len(own) > 1 or name in prices
        ]
        return sorted(found, key=lambda shared: (-len(shared.students), shared.name))

    def _column(self, name: str) -> dict[str, Any]:
        """Describe a field for marks, so that the page can say what Python would refuse."""
        rubric, policy = self.policy.rubric, self.policy
        least, most = (0, policy.total) if name == "override" else limits(name, rubric)
        return {
            "name": name,
            "least": least,
            "most": most,
            "isWhole": name in DAYS,
            "hasScale": name in scales(rubric),
            "needsScale": name == "override" and policy.max_score != rubric.whole_score,
            "isFree": name in DAYS and not rubric.late_percent_per_day,
        }

    def _data(self, columns: list[dict[str, Any]]) -> dict[str, Any]:
        policy, grades = self.policy, self.summary.grades
        history = defaultdict(list)
        for change in self.history:
            before, after = (own or "no grade" for own in (change.before, change.after))
            when = change.time[:16].replace("T", " ")
            history[change.student].append(f"{when}: {before} → {after} ({change.cause})")
        # Most of a class shares most of its feedback, so each distinct section is written once.
        texts: dict[tuple[str, str], int] = {}
        students = [
            {
                "id": grade.student,
                "name": grade.name,
                "headline": headline(grade),
                "sections": [
                    texts.setdefault(own, len(texts)) for own in sections(grade) if own[0] != README
                ],
                "review": [blocker.for_staff for blocker in grade.review],
                "marks": mark_cells(policy.adjustments.get(grade.student, Adjustment())),
                "mistakes": [*grade.code.mistakes, *grade.code.rivals, *grade.code.groups],
                "history": history[grade.student],
                "work": self.works[grade.student],
                "lacksWriteUp": self._lacks_write_up(grade),
            }
            for grade in grades
        ]
        letters = {
            own for grade in grades for own in grade.name + grade.student if not own.isascii()
        }
        return {
            "students": students,
            "sections": list(texts),
            "columns": columns,
            "prices": {name: price_cells(price) for name, price in policy.prices.items()},
            "pricesInRubric": {n: price_cells(p) for n, p in policy.rubric.deductions.items()},
            "unmatched": [{"student": row.who[0], **mark_cells(row)} for row in policy.unmatched],
            "similar": self.summary.similar,
            "letters": {letter.lower(): plain(letter) for letter in sorted(letters)},
            "codePoints": policy.rubric.max_score,
            "title": self.summary.assignment,
            "seed": self.summary.seed,
            "stamp": stamp(in_force(policy)),
        }


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"points": points, "text": printable}
    return environment.from_string((TEMPLATES / "report.html").read_text("utf-8"))


def _pass_rates(grades: list[Grade]) -> list[tuple[float, str, int, int]]:
    """Return each case's share, its name, and how many passed it and ran it, the hardest first."""
    verdicts = [(case.name, case.verdict) for grade in grades for case in grade.code.cases]
    ran = Counter(name for name, verdict in verdicts if verdict != "skipped")
    passed = Counter(name for name, verdict in verdicts if verdict == "passed")
    return sorted((passed[name] / count, name, passed[name], count) for name, count in ran.items())
