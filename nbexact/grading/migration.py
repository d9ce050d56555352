"""Open a results folder of format 1, which recorded few of its options and none of its places."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import make_dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from nbexact.assignment.rubric import Rubric, load_rubric
from nbexact.errors import InputError, NbexactError, quoted
from nbexact.grading.adjust import Adjustment
from nbexact.grading.history import Basis
from nbexact.grading.names import Directory
from nbexact.grading.options import place_of
from nbexact.grading.policy import Grade, Policy
from nbexact.grading.record import MarkingSettings, Result, Submission
from nbexact.grading.roster import Offer, Roster
from nbexact.grading.store import Entry, digest, digest_files
from nbexact.grading.upload import uploads_in

VERSION = "0.1.0"
RUBRIC_FIELDS = (
    *("assignment", "points", "tolerance", "seconds", "megabytes", "late_percent_per_day"),
    *("late_days", "readme_penalty", "manual", "dictionary"),
)
MARKING_OPTIONS = {"rubric", "timeout", "python", "data", "seed"}
UNCONFIRMED = "unconfirmed"
"""A key of the state, set until some work shows that today's settings gave the stored marks."""


class OldFolder:
    def __init__(self, saved: dict[str, Any], out: Path) -> None:
        self._saved, self._out = saved, out
        self.notices: list[str] = []
        try:
            published = json.loads((out / "results.json").read_bytes())["submissions"]
        except OSError, ValueError, KeyError:
            published = []  # Its first run did not finish.
        self._published = {grade["student"]: grade for grade in published}

    def state(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return what a folder of today's format would remember."""
        options = {"seed": self._saved["seed"]}
        if "adjust" in self._saved and "adjust" not in given:
            options["adjust"] = place_of(self._marks(), self._out)
        grades: dict[str, Basis] = {
            student: {"name": "", "score": score, "max": None}
            for student, score in self._saved.get("scores", {}).items()
        }
        for student in grades.keys() & self._published.keys():
            old = self._published[student]
            grades[student] |= {"name": old["name"], "max": old["max_score"]}
            grades[student] |= {"code": old["code_score"], "days": old["days_late"]}
        return {
            "assignment": self._saved["assignment"],
            "options": options,
            "grades": grades,
            UNCONFIRMED: True,
        }

    def _marks(self) -> Path:
        """Return the --adjust file, which was named by its absolute path, and also copied."""
        path, copy = Path(self._saved["adjust"]), self._out / "store/adjust.csv"
        if path.is_file():
            return path
        near = [folder / path.name for folder in self._out.resolve().parents[:2]]
        moved = next(filter(Path.is_file, near), None)
        if moved and moved.read_bytes() != copy.read_bytes():
            raise InputError(path, f"has gone, and {moved} differs from it; give --adjust")
        if not moved:
            self.notices.append(
                f"{path} has gone, so the marks now come from the copy in {copy}. "
                "To use another file, give --adjust."
            )
        return moved or copy

    def complete(
        self, grades: dict[str, Basis], rubric: Rubric, directory: Directory, changed: set[str]
    ) -> None:
        """Add the manual marks and the work to each old grade, to explain any change to it."""
        self._then = Policy(rubric)
        if "adjust" in self._saved:
            with suppress(InputError, OSError):  # They may not fit today's rubric.
                self._then.adjust(self._out / "store/adjust.csv", directory)
        for student, basis in grades.items():
            numbers = self._then.numbers(student)
            basis["marks"] = {key: str(value) for key, value in numbers.items()}
            basis["work"] = "other work" if student in changed else ""

    def ask_for_options(self, given: Mapping[str, Any], entries: dict[str, Entry]) -> None:
        """Stop if the stored grades show an option that was in force, and that is not given."""
        default, grades = load_rubric(self._saved["assignment"]), self._published.values()
        late = [grade for grade in grades if grade["days_late"] != 0]
        shown = {}
        if _has_other_points(entries, default) or self._has_other_late_policy(late, default):
            shown["rubric"] = "--rubric"
        if any("days late" not in self._then.numbers(grade["student"]) for grade in late):
            shown["due"] = "--due"
        manual = sum(self._then.manual.values())
        beyond_code = (grade["max_score"] - grade["code_max_score"] for grade in grades)
        if any(abs(points - manual) > 1e-6 for points in beyond_code):
            shown["out_of"] = "--out-of"
        if missing := [shown[name] for name in shown if name not in given]:
            problem = f"its grades were made with {' and '.join(missing)}, which nbexact {VERSION} "
            advice = "Give that once more, or give it the value none to do without it"
            raise InputError(self._out, f"{problem}did not record. {advice}")

    def _has_other_late_policy(self, late: list[dict[str, Any]], default: Rubric) -> bool:
        """Whether the default rubric would give some late student another grade."""
        for grade in late:
            numbers, days = self._then.numbers(grade["student"]), grade["days_late"]
            if grade["code_score"] is None or grade["status"] != "graded" or days is None:
                continue
            row = {"": Adjustment(numbers=numbers | {"days late": Decimal(days)})}
            policy = Policy(default, None, grade["max_score"], None, row, self._then.manual)
            result = Result("", grade["code_score"], grade["code_max_score"])
            if policy.grade(Entry(Submission("", ()), result)).score != grade["score"]:
                return True
        return False


def _has_other_points(entries: dict[str, Entry], default: Rubric) -> bool:
    return any(_departs_from(default, entry.result) for entry in entries.values())


def _departs_from(rubric: Rubric, result: Result) -> bool:
    """Whether the result shows another total, other weights or another penalty for the readme."""
    if result.max_score != rubric.max_score:
        return True
    for case in result.cases:
        if case.name in rubric.points and rubric.points[case.name] != case.max_points:
            return True
    if result.score is None:
        return False
    earned = sum(case.points for case in result.cases)
    without_readme = (1 - rubric.readme_penalty / 100) * earned
    return abs(result.score - earned) > 0.02 and abs(result.score - without_readme) > 0.02


class OldResults:
    """The stored results of format 1, beside the work in hand."""

    def __init__(
        self, entries: dict[str, Entry], offers: list[Offer], settings: MarkingSettings
    ) -> None:
        self._stored = {student: old for student, old in entries.items() if old.fingerprint}
        in_hand = [offer for offer in offers if offer.submission.student in self._stored]
        common = _digest_settings(settings) if in_hand else ""
        self._kept: list[Offer] = []
        self.changed: list[Offer] = []
        """The work that, under today's settings, does not give the stored fingerprint."""
        for offer in in_hand:
            stored = self._stored[offer.submission.student].fingerprint
            if stored == digest(common, offer.source.work):
                self._kept.append(offer)
            else:
                self.changed.append(offer)

    def confirm_settings(self, given: Mapping[str, Any], out: Path) -> bool:
        """Say whether today's settings are known to be meant, and stop if they seem not to be."""
        if self._kept or MARKING_OPTIONS & given.keys():
            return True
        # One student may have handed in new work, so it takes two, unless only one is stored.
        enough = 2 if len(self._stored) >= 2 else 1
        if len(self.changed) >= enough:
            raise InputError(
                out,
                f"no work gives the marks that nbexact {VERSION} stored, so it was given --rubric, "
                "--timeout, --python or --data. Give that once more, or give --rubric none",
            )
        return False

    def adopted(self, marked_with: dict[str, Any]) -> dict[str, Entry]:
        """Return the results whose work and settings are as they were, in today's format."""
        return {
            submission.student: replace(
                self._stored[submission.student],
                work=source.work,
                settings=marked_with,
                fingerprint="",
            )
            for submission, source in self._kept
        }


def refuse_upload_with_no_site(out: Path) -> None:
    if uploads_in(out):
        problem = f"has an upload, but nbexact {VERSION} did not record its site"
        raise InputError(out, f"{problem}. First grade the download again, with --from")


def notices_of_prices(grades: list[Grade], entries: dict[str, Entry], policy: Policy) -> list[str]:
    """A result of format 1 does not say which cases each of its mistakes fails."""
    unpriced = [grade for grade in grades if grade.code.mistakes and not grade.code.explanations]
    if policy.prices and any(entries[grade.student].version == VERSION for grade in unpriced):
        return [f"Prices apply to the marks of nbexact {VERSION} only after --again."]
    return []


def refuse_strangers(changed: list[Offer], roster: Roster, entries: dict[str, Entry]) -> None:
    """Stop at work that differs from the stored, since it may be another student's of that name.

    It is accepted if most of the class has changed, or if it lies beside work that has not.
    """
    ids = {offer.submission.student for offer in changed}
    if len(ids) >= 2 and 2 * len(ids) > len(entries):
        return
    unchanged = entries.keys() - ids
    known = (source for student, source in roster.sources.items() if student in unchanged)
    folders = {os.path.dirname(source.place) for source in known if source.place}
    for submission, source in changed:
        if source.place and os.path.dirname(source.place) not in folders:
            raise NbexactError(
                f"{submission.paths[0]} differs from the work of {quoted(submission.student)} that "
                f"nbexact {VERSION} marked. If it is the same student, give --replace"
            )


def _digest_settings(settings: MarkingSettings) -> str:
    """Sum up the settings as format 1 did: by the text of the rubric, with the fields of then."""
    rubric: Rubric = settings.rubric
    files = digest_files(path for path in (rubric.dictionary, settings.data) if path)
    for_code = replace(rubric, dictionary=None, manual={}, late_percent_per_day=0, late_days=0)
    old_class = make_dataclass("Rubric", RUBRIC_FIELDS)
    old_rubric = old_class(*(getattr(for_code, name) for name in RUBRIC_FIELDS))
    return digest(VERSION, old_rubric, settings.seed, settings.python, files)
