"""Do two variants print different things, by more than any tolerance or rounding could hide?"""

from collections.abc import Sequence
from math import isfinite, isnan
from typing import NamedTuple

from nbexact.check.lines import Shape, summary_of
from nbexact.check.outputs import SUMMARY_SCALES
from nbexact.check.program.keys import lines_of
from nbexact.check.variants.simulation import Guess

SAFE_MARGIN = 2e-3
"""A lead in log score that neither rounding, nor float32, nor an added 1e-9 can overturn."""
PLAINLY = 3
"""Two numbers differ plainly at this many times the error that is allowed."""
PLAINLY_IN_A_SUMMARY = 1.5
"""A count of rows has no error of its own, so this need only cover its rounding."""


class Shown(NamedTuple):
    """What a variant prints for some rows."""

    labels: list[str | None]
    """None where the scores are too close to rely on."""
    numbers: list[float]
    limits: list[float]
    """For each number, how far another must be to differ plainly."""


class Contrast:
    def __init__(self, shape: Shape, tolerance: float) -> None:
        self.shape, self._tolerance = shape, tolerance

    def shown(self, guesses: Sequence[Guess]) -> Shown:
        shown = Shown([], [], [])
        for guess in guesses:
            labels = guess.labels(SAFE_MARGIN)
            shown.labels.append(self.shape.classes[labels[0]] if len(labels) == 1 else None)
            if not self.shape.measured:
                continue
            [line] = lines_of(self.shape, guess, labels[:1])
            for slot in self.shape.measured:
                value = line[slot.key]
                scale = abs(value) if slot.name == "log" and isfinite(value) else 1
                shown.numbers.append(value)
                shown.limits.append(PLAINLY * (self._tolerance * scale + slot.unit(value)))
        return shown

    def differ(self, one: Shown, other: Shown, actual: Sequence[str | None]) -> bool:
        """`actual` holds the rows' true classes, for a summary."""
        for first, second, limit in zip(one.numbers, other.numbers, one.limits, strict=True):
            if abs(first - second) > limit or isnan(first) != isnan(second):
                return True
        if one.labels == other.labels:
            return False
        if self.shape.has_label:
            return any(a and b and a != b for a, b in zip(one.labels, other.labels, strict=True))
        return self.shape.has_score and self._summaries_differ(one, other, actual)

    def _summaries_differ(self, one: Shown, other: Shown, actual: Sequence[str | None]) -> bool:
        """Whether one gets so many more rows right that some field of the summary shows it."""
        first, second = _count_right(one, actual), _count_right(other, actual)
        lower = one if first < second else other
        gap = abs(first - second) - lower.labels.count(None)  # Its close calls may all be right.
        change = summary_of(gap, len(actual))  # Each field is in proportion to the right rows.
        for slot in self.shape.summary.slots:
            last_printed_place = slot.unit(1)
            allowed = SUMMARY_SCALES.get(slot.name, 0) * self._tolerance + last_printed_place
            if slot.name != "total" and change[slot.key] > PLAINLY_IN_A_SUMMARY * allowed:
                return True
        return False

    def differ_on_a_row(self, one: Guess, other: Guess) -> bool:
        first, second = self.shown([one]), self.shown([other])
        if self.shape.has_label or self.shape.measured:
            return self.differ(first, second, [None])
        return None not in first.labels + second.labels and first.labels != second.labels

    def promise(self, one: Guess, other: Guess) -> float:
        """Say how near a row is to telling the two apart, for a search that changes the row."""
        if self.shape.measured:
            numbers = (self.shown([guess]).numbers for guess in (one, other))
            return max(abs(a - b) if isfinite(a - b) else 0 for a, b in zip(*numbers, strict=True))
        ranked = sorted(range(len(one.logs)), key=one.logs.__getitem__, reverse=True)
        best = ranked[0]
        second = ranked[1] if len(ranked) > 1 else best
        lead, other_lead = (guess.logs[best] - guess.logs[second] for guess in (one, other))
        # The labels differ where the two leads are far apart and lie on either side of zero.
        merit = min(abs(lead - other_lead), 1) * 2 - abs(lead + other_lead) / 2
        return merit if isfinite(merit) else -1e9


def _count_right(shown: Shown, actual: Sequence[str | None]) -> int:
    pairs = zip(shown.labels, actual, strict=False)
    return sum(str(label) == str(true_class) for label, true_class in pairs)


def changes_the_answer(one: Guess, other: Guess) -> bool:
    """Whether the label or a probability moves, even if the output does not show it."""
    gaps = (abs(a - b) for a, b in zip(one.shares, other.shares, strict=True))
    return one.winner != other.winner or any(gap > SAFE_MARGIN for gap in gaps)


def effect(one: Guess, other: Guess) -> float:
    """Return how far a change of variant moves one class's log score against another's."""
    moves = [0 if a == b else a - b for a, b in zip(one.logs, other.logs, strict=True)]
    return max(moves) - min(moves) if isfinite(sum(moves)) else 1
