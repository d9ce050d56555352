"""From the marks for code to a grade: people's marks, the late policy and the scale."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from nbexact.assignment.rubric import Price, Rubric
from nbexact.causes import Blocker, Cause
from nbexact.check.finding import VERDICTS
from nbexact.errors import InputError
from nbexact.grading.adjust import Adjustment, match, read_adjustments
from nbexact.grading.names import Directory
from nbexact.grading.prices import priced, unknown_name
from nbexact.grading.record import Result, Submission
from nbexact.grading.sheet import points
from nbexact.grading.store import Entry


@dataclass(frozen=True)
class Grade:
    """A student's final grade. One that needs review is never uploaded.

    It then has no score either, unless a regrade failed and the earlier score is still shown.
    """

    student: str
    name: str
    code: Result
    score: float | None
    max_score: float
    review: tuple[Blocker, ...]
    """Why a person must look; empty if nobody need."""
    notes: tuple[str, ...]
    comment: str
    days_late: int | None
    isolation: str | None
    by_hand: bool = False
    """Whether a person's marks stand in place of those for the code."""
    is_too_late: bool = False

    @property
    def status(self) -> str:
        return "needs-review" if self.review else "graded"

    @property
    def staff_notes(self) -> list[str]:
        return [*(blocker.for_staff for blocker in self.review), *self.notes]

    @property
    def reasons(self) -> list[str]:
        """Why the grade is not full marks, in a few words each, the weightiest first."""
        code = self.code
        reasons = [blocker.words for blocker in self.review]
        if self.by_hand:
            reasons.append("marked by hand")
        elif code.score is not None:
            reasons += [code.diagnosis, _failures(code), "no readme" if code.penalty else ""]
        if self.days_late:
            late = _late(self.days_late)
            reasons.append(f"{late}, so no credit" if self.is_too_late else late)
        return [reason for reason in reasons if reason]

    def to_json(self) -> dict[str, Any]:
        return replace(self.code, blockers=self.review).to_json() | {
            "name": self.name,
            "status": self.status,
            "score": self.score,
            "max_score": self.max_score,
            "code_score": self.code.score,
            "code_max_score": self.code.max_score,
            "notes": self.staff_notes,
            "comment": self.comment,
            "days_late": self.days_late,
            "isolation": self.isolation,
            "groups": self.code.groups,
        }


@dataclass(frozen=True)
class Summary:
    assignment: str
    seed: int
    max_score: float
    grades: list[Grade]
    notices: list[str]
    """For the staff only: students who could not be matched, and the like."""
    similar: list[dict[str, Any]] = field(default_factory=list)
    """The closest pairs of submissions."""

    @property
    def isolation(self) -> str:
        used = {grade.isolation for grade in self.grades if grade.isolation}
        return ", ".join(sorted(used)) or "nothing was run"


@dataclass
class Policy:
    rubric: Rubric
    due: datetime | None = None
    out_of: float | None = None
    late_by: str | None = None
    """With "canvas", this leaves the deduction for lateness to that site."""
    adjustments: dict[str, Adjustment] = field(default_factory=dict)
    manual: dict[str, float] = field(default_factory=dict)
    """The parts marked by people that count: none until the adjustments bring some."""
    marks_file: str = ""
    unmatched: list[Adjustment] = field(default_factory=list)
    """The rows of the marks file that name no student."""
    prices: dict[str, Price] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.prices = dict(self.rubric.deductions)
        for name in self.prices:
            if problem := unknown_name(name):
                raise InputError(self.rubric.deductions_file, f"under [deductions], {problem}")

    @property
    def total(self) -> float:
        return self.rubric.max_score + sum(self.manual.values())

    @property
    def max_score(self) -> float:
        return self.out_of or self.total

    def adjust(self, path: Path, directory: Directory) -> list[str]:
        """Take in the --adjust file, and say which of its rows may not do what was meant."""
        rows, prices = read_adjustments(path, self.rubric)
        self.prices |= prices
        if any(part in row.numbers for row in rows for part in self.rubric.manual):
            self.manual = {part: most for part, most in self.rubric.manual.items() if most}
        for row in rows:
            override = float(row.numbers.get("override", 0))
            problem = f"override is {points(override)}, which "
            if override > self.total:
                problem += f"is more than {points(self.total)}"
            elif 0 < override <= self.max_score != self.total:
                problem += f"could be out of {points(self.total)} or of {points(self.max_score)}"
            else:
                continue
            raise InputError(path, problem + "; write a percentage, such as 85%", row.line)
        self.adjustments, notices = match(path, rows, directory)
        self.marks_file = path.name
        matched = {row.line for row in self.adjustments.values()}
        self.unmatched = [row for row in rows if row.line not in matched]
        for row in rows:
            by_people = sum(row.numbers.get(part, 0) for part in self.manual)
            if by_people and 0 < row.numbers.get("override", 0) <= self.rubric.max_score:
                advice = "Marks for the code alone go in a column headed code."
                notices.append(f"{path}:{row.line}: the override is the whole grade. {advice}")
        return notices

    def numbers(self, student: str) -> dict[str, Decimal]:
        return self.adjustments.get(student, Adjustment()).numbers

    def row_of(self, student: str) -> str:
        row = self.adjustments.get(student)
        return f"{self.marks_file}:{row.line}" if row else "no longer there"

    @property
    def gives_days_late(self) -> bool:
        days = (row.numbers.get("days late") for row in self.adjustments.values())
        return bool(self.rubric.late_percent_per_day) and any(days)

    def settles(self, student: str) -> bool:
        """Whether a person has given marks in place of those for the code."""
        return not self.numbers(student).keys().isdisjoint({"code", "override", "override share"})

    def grade(self, entry: Entry) -> Grade:
        submission = entry.submission
        adjustment = self.adjustments.get(submission.student, Adjustment())
        given, by_hand = adjustment.numbers, self.settles(submission.student)
        latest = priced(entry.result, self.prices)
        code, review = self._code_and_review(entry, latest, given)
        days = int(given["days late"]) if "days late" in given else self._days_late(submission)
        share, late_notes = self._late_share(days, int(given.get("late days used", 0)))

        earned = self._override(given)
        if earned is not None:
            review, notes = [], ["This score was set by the course staff.", *entry.result.notes]
        else:
            code_points = given.get("code", self._code_points(code))
            missing = [part for part in self.manual if part not in given]
            is_held_by_site = bool(review) and entry.result.score is not None
            if share is not None and code_points is not None and not (missing or is_held_by_site):
                by_people = sum(given.get(part, 0) for part in (*self.manual, "extra credit"))
                earned = max(code_points + by_people, Decimal(0)) * share

            review += [Cause.MISSING_MARK.blocker(part=part) for part in missing]
            has_handed_in = submission.late or entry.work or code_points is not None
            if share is None and has_handed_in:
                lateness = "Handed in late" if submission.late else "May be late"
                review.append(Cause.UNKNOWN_LATENESS.blocker(lateness=lateness))
            remarks = entry.result.notes if by_hand else latest.remarks
            notes = [*late_notes, *self._notes_of_marks(given), *remarks, *submission.notes]

        return Grade(
            student=submission.student,
            name=submission.name,
            code=code,
            score=None if earned is None else self._rescaled(earned),
            max_score=self.max_score,
            review=tuple(review),
            notes=tuple(notes),
            comment=adjustment.comment,
            days_late=days,
            isolation=entry.isolation,
            by_hand=by_hand,
            is_too_late=share == 0 and not earned,
        )

    def _code_and_review(
        self, entry: Entry, code: Result, given: dict[str, Decimal]
    ) -> tuple[Result, list[Blocker]]:
        """Return the latest marks for the code or else the earlier, and why a person must look."""
        on_site = entry.submission.blocker
        if "code" in given:
            return code, []
        if code.score is not None:
            return code, [on_site] if on_site else []
        review = [*code.blockers] or [Cause.NO_FILES.blocker()]
        if on_site and on_site not in review:
            review.append(on_site)
        if entry.earlier and not self.settles(entry.submission.student):
            return priced(entry.earlier, self.prices), [*review, Cause.EARLIER_MARKS.blocker()]
        return code, review

    def _override(self, given: dict[str, Decimal]) -> Decimal | None:
        if "override share" in given:
            return given["override share"] * _exact(self.total)
        return given.get("override")

    def _notes_of_marks(self, given: dict[str, Decimal]) -> Iterator[str]:
        if "code" in given:
            most = self.rubric.max_score
            yield f"Code, marked by the staff: {points(given['code'])} of {points(most)}."
        for part, most in self.manual.items():
            if part in given:
                yield f"{part.capitalize()}: {points(given[part])} of {points(most)}."
        if given.get("extra credit"):
            yield f"Extra credit: {points(given['extra credit'])}."

    def _code_points(self, code: Result) -> Decimal | None:
        """Marks kept from a run with another rubric count for the same share of this one."""
        if code.score is None:
            return None
        return _exact(code.score) * _exact(self.rubric.max_score) / _exact(code.max_score)

    def _rescaled(self, earned: Decimal) -> float:
        score = earned * _exact(self.max_score) / _exact(self.total)
        return float(score.quantize(Decimal("0.01"), ROUND_HALF_UP))

    def _days_late(self, submission: Submission) -> int | None:
        """Count the days started since the work was due, or return None if nothing tells."""
        if self.due is None:
            return 0
        if submission.submitted is None:
            return 0 if submission.late is False else None
        whole_days, rest = divmod(submission.submitted - self.due, timedelta(days=1))
        return max(0, whole_days + 1 if rest else whole_days)

    def _late_share(self, days: int | None, used: int) -> tuple[Decimal | None, list[str]]:
        """Return the share of its points that the work keeps, and why."""
        rate, allowed = _exact(self.rubric.late_percent_per_day), self.rubric.late_days
        if days == 0 or not rate or self.late_by == "canvas":
            return Decimal(1), []
        if days is None:
            return None, []
        late = _late(days)
        if used + days > allowed:
            left = max(allowed - used, 0)
            return Decimal(0), [f"{late}, with {left} of {allowed} late days left: no credit."]
        lost = min(rate * days, Decimal(100))
        return 1 - lost / 100, [f"{late}: {points(lost)}% off."]


def _late(days: int) -> str:
    return "1 day late" if days == 1 else f"{days} days late"


def _failures(code: Result) -> str:
    """Count the failed cases that no named mistake accounts for, and say why one gave no answer."""
    failed = [case for case in code.cases if case.verdict != "passed"]
    if code.diagnosis:
        failed = [case for case in failed if case.verdict != "wrong" and not case.causes]
    counts = Counter(case.verdict for case in failed)
    details = [case.detail for case in failed if case.verdict in ("crashed", "bad-format")]
    is_unexplained = details or (failed and not code.diagnosis)
    reason = next(filter(None, [*details, *code.notes]), "") if is_unexplained else ""
    tally = ", ".join(f"{VERDICTS[verdict]} × {count}" for verdict, count in counts.items())
    return f"{tally} ({reason.splitlines()[0].rstrip(':.')[:120]})" if reason else tally


def _exact(value: float) -> Decimal:
    return Decimal(str(value))
