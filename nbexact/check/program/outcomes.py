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


def late_crash_notes(marks: Sequence[Mark], outcomes: Sequence[Outcome | None]) -> list[str]:
    pairs = zip(marks, outcomes, strict=False)
    is_late = any(
        own and own.verdict == "crashed" and not mark.printed.problem for mark, own in pairs
    )
    return ["It ends with an error after printing its answers, at no cost."] if is_late else []


def first_difference(mark: Mark, again: Outcome, tolerance: Tolerance) -> tuple[str, str] | None:
    """Say what each of two runs of a case gave, if they differ by more than the tolerance."""
    key, shape = mark.key, mark.key.assignment.shape
    second = mark_case(shape, key, read_run(key, again), mark.reading, tolerance)
    if second.verdict != mark.verdict:
        return mark.verdict, second.verdict
    outputs = mark.printed, second.printed
    lines = ([*own.lines, own.summary] for own in outputs)
    for row, (one, other, *texts) in enumerate(
        zip(*lines, *(o.texts for o in outputs), strict=False)
    ):
        passes = mark.judgements[row].passed and second.judgements[row].passed
        if not passes and any(_differ(one[key], other[key], tolerance) for key in one):
            return texts[0], texts[1]
    return None


def _differ(one: str | float, other: str | float, tolerance: Tolerance) -> bool:
    if isinstance(one, str) or isinstance(other, str):
        return one != other
    return abs(one - other) > tolerance.allowed(abs(one), MARGIN) * max(abs(one), 1)
