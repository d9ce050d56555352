"""Find the settings that a program follows, and write the lines that would make the file agree."""

import heapq
import json
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import count
from typing import Any

from nbexact.assignment.settings import KEYS
from nbexact.cases.case import NO_CHANGES, Changes
from nbexact.check.marks import Marks
from nbexact.check.program.assignment import Assignment
from nbexact.check.shrink import Budget
from nbexact.check.variants.variant import Variant

GUIDING_CASES = 3
"""The search is steered by this many cases. What it finds must fit them all."""
TOLL = 1.1
"""Each changed setting counts against a miss by this factor, so simple ones are tried first."""
SETTINGS = KEYS["model"] | KEYS["text"]


def find_convention(assignment: Assignment, marks: Marks, budget: Budget) -> Changes | None:
    """Return changed settings that reproduce the output, however many they are."""
    if marks.fitting:
        written = (
            own.changes for own in marks.fitting if own.mistakes and _is_written(own.changes)
        )
        return next(written, None)
    return _search(assignment, marks, budget) if marks.has_enough_evidence else None


def _is_written(changes: Changes) -> bool:
    """Whether an assignment file can say so."""
    return all(key in SETTINGS and _is_value(key, value) for key, value in changes.items())


def _is_value(key: str, value: Any) -> bool:
    setting = SETTINGS[key]
    if key == "vocabulary":
        return True
    return value in setting.words if isinstance(value, str) else bool(setting.other)


def _search(assignment: Assignment, marks: Marks, budget: Budget) -> Changes | None:
    """Change one setting at a time, always going on from the nearest miss."""
    catalogue, evidence = assignment.catalogue, marks.evidence
    moves = [own.changes for own in catalogue.variants(1) if _is_written(own.changes)]

    def variant(changes: Changes) -> Variant:
        return Variant(("", ""), marks.reading, changes)

    def neighbours(changes: Changes) -> Iterator[Changes]:
        yield from (_without(changes, key) for key in changes)
        yield from (catalogue.changes(changes | move) for move in moves)

    def only_needed(changes: Changes) -> Changes:
        needed = changes
        for key in changes:
            fewer = _without(needed, key)
            if evidence.fits(variant(fewer)):
                needed = fewer
        return needed

    order, seen, distances = count(), {NO_CHANGES}, set[str]()
    queue = [(0.0, next(order), NO_CHANGES)]
    while queue:
        *_, nearest = heapq.heappop(queue)
        for changes in neighbours(nearest):
            if changes in seen:
                continue
            if not budget.spend():
                return None
            seen.add(changes)
            candidate = variant(changes)
            distance = evidence.distance(candidate, GUIDING_CASES)
            if distance == 0:
                if evidence.fits(candidate):
                    return only_needed(changes)
                distance = evidence.distance(candidate, len(evidence.answered)) / 100
            # Many settings barely move the output, and going on from each would use up the budget.
            if (rough := f"{distance:.3g}") not in distances:
                distances.add(rough)
                heapq.heappush(queue, (distance * TOLL ** len(changes), next(order), changes))
    return None


def _without(changes: Changes, dropped: str) -> Changes:
    return frozendict({key: value for key, value in changes.items() if key != dropped})


def as_toml(changes: Changes) -> str:
    """Write changed settings as the lines of an assignment file.

    >>> print(as_toml(frozendict(alpha=Fraction(1, 10), zero=None, lowercase=True)))
    [model]
    alpha = 0.1
    zero = "none"
    [text]
    lowercase = true
    """
    lines = []
    for table in "model", "text":
        own = [f"{key} = {_value(changes[key])}" for key in KEYS[table] if key in changes]
        if own:
            lines += [f"[{table}]", *own]
    return "\n".join(lines)


def _value(value: Any) -> str:
    if isinstance(value, Fraction):
        decimal = Decimal(value.numerator) / value.denominator
        return f"{decimal:g}" if Fraction(decimal) == value else f'"{value}"'
    if isinstance(value, frozendict) and value:
        return "{" + ", ".join(f"{_value(k)} = {_value(v)}" for k, v in value.items()) + "}"
    is_unset = value is None or isinstance(value, frozendict)
    return json.dumps("none" if is_unset else value, ensure_ascii=False)
