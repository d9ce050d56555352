"""Which mistakes account for each failed case, so that a price can be put on them later."""

from itertools import combinations
from math import floor, isfinite, log10

from nbexact.check.diagnosis import group_name
from nbexact.check.evidence import Evidence
from nbexact.check.marks import OUTPUT_FORMAT, WRONG_ACCURACY, Mark, Marks
from nbexact.check.program.assignment import Assignment
from nbexact.check.variants.variant import Variant

type Names = tuple[str, ...]


def causes_of(marks: Marks, mark: Mark) -> tuple[Names, ...]:
    """Return each set of the program's mistakes that, by itself, gives this case's output."""
    assignment: Assignment = mark.key.assignment
    if not mark.failed or not marks.diagnosis.names:
        return ()
    extra: Names = ()
    if mark.has_other_form:
        extra += (OUTPUT_FORMAT,)
    if marks.miscounts(mark):
        extra += (WRONG_ACCURACY,)
    parts = {
        part
        for variant in marks.fitting
        for size in range(len(variant.mistakes))
        for part in combinations(variant.mistakes, size)
    }
    fewer = [own for size in (0, 1) for own in assignment.variants(size) if own.mistakes in parts]
    found = (own.mistakes for own in [*fewer, *marks.fitting] if _reproduces(marks, mark, own))
    return tuple(dict.fromkeys(names + extra for names in found if names + extra))


def _reproduces(marks: Marks, mark: Mark, variant: Variant) -> bool:
    key = mark.key
    if mark.printed.met_zero:
        return bool(key.has_zero(variant) and not key.has_zero(key.assignment.right[mark.reading]))
    seen = marks.observed(key, mark.printed, mark.reading)
    evidence: Evidence = marks.evidence
    return not seen.printed.problem and evidence.count(variant, seen) is not None


def unnamed_group(marks: Marks) -> str | None:
    """Return a name that programs share if they give the same wrong answers, of no known cause."""
    wrong = [mark for mark in marks.cases if mark.verdict == "wrong"]
    if marks.diagnosis.names or marks.evidence.is_constant or not wrong:
        return None
    outputs = []
    for mark in wrong:
        lines = [*mark.printed.lines, mark.printed.summary]
        rounded = [list(map(_roughly, line.values())) for line in lines]
        outputs.append((mark.key.name, rounded))
    return group_name(outputs)


def _roughly(value: str | float) -> object:
    """Keep two places, or three digits, so that programs may print more or fewer than each other.

    The steps are set off from round numbers, which exact answers often are.
    """
    if isinstance(value, str) or not isfinite(value):
        return repr(value)
    places = 2 - max(floor(log10(abs(value) or 1)), 0)
    return places, floor(value * 10**places + 0.318)
