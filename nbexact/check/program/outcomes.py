"""What the runs of a program on a case show, besides its answers."""

from collections.abc import Sequence

from nbexact.check.compare import Tolerance
from nbexact.check.lines import Printed
from nbexact.check.marks import Mark, mark_case
from nbexact.check.printed import read_outcome
from nbexact.check.program.keys import MARGIN, CaseKey
from nbexact.runner import Outcome


def read_run(key: CaseKey, outcome: Outcome | None) -> Printed:
    return read_outcome(key.assignment.shape, len(key.case.test), outcome)


def read_runs(
    keys: Sequence[CaseKey], outcomes: Sequence[Outcome | None]
) -> list[tuple[CaseKey, Printed]]:
    return [(key, read_run(key, outcome)) for key, outcome in zip(keys, outcomes, strict=True)]


def late_crash_notes(marks: Sequence[Mark], outcomes: Sequence[Outcome | None]) -> list[str]:
    pairs = zip(marks, outcomes, strict=False)
    for mark, outcome in pairs:
        if outcome and outcome.verdict == "crashed" and not mark.printed.problem:
            return ["It ends with an error after printing its answers. That costs no points."]
    return []


def first_difference(mark: Mark, again: Outcome, tolerance: Tolerance) -> tuple[str, str] | None:
    """Say what each of two runs of a case gave, if they differ by more than the tolerance."""
    key, shape = mark.key, mark.key.assignment.shape
    second = mark_case(shape, key, read_run(key, again), mark.reading, tolerance)
    if second.verdict != mark.verdict:
        return mark.verdict, second.verdict
    lines = [*mark.printed.lines, mark.printed.summary]
    second_lines = [*second.printed.lines, second.printed.summary]
    rows = zip(lines, second_lines, mark.printed.texts, second.printed.texts, strict=False)
    for row, (one, other, text, second_text) in enumerate(rows):
        passes = mark.judgements[row].passed and second.judgements[row].passed
        if not passes and any(_differ(one[field], other[field], tolerance) for field in one):
            return text, second_text
    return None


def _differ(one: str | float, other: str | float, tolerance: Tolerance) -> bool:
    if isinstance(one, str) or isinstance(other, str):
        return one != other
    return abs(one - other) > tolerance.allowed(abs(one), MARGIN) * max(abs(one), 1)
