"""Test rows on which no sound float program can fail, and those of them that are hard to call."""

from collections.abc import Sequence
from math import inf, isnan
from typing import NamedTuple

from nbexact.cases.case import Case, Record
from nbexact.cases.recipes import Draw
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.contrast import SAFE_MARGIN
from nbexact.check.variants.simulation import Batch, Guess, Simulator
from nbexact.check.variants.variant import Variant

NORMAL, VANISHED = -690, -760
"""A product is a normal double above the first of these logarithms, and is 0 below the second."""
LOWEST = -1e6
"""Below this, rounding in a variance could move a score by more than the safe margin."""


class Extremes(NamedTuple):
    """What the course's own data does to a program. A case does no more."""

    has_zero: bool
    some_class_underflows: bool
    every_class_underflows: bool

    @classmethod
    def of(cls, assignment: Assignment, typical: Case) -> Extremes:
        """Something counts if it happens on a tenth of the rows."""
        right, simulator = next(iter(assignment.right.values())), assignment.simulator(typical)
        batch = Batch(simulator, typical.test)
        logs = [batch.guess(right, row).logs for row in range(len(typical.test))]

        def often_underflows(scores: Sequence[float]) -> bool:
            return 10 * sum(score < NORMAL for score in scores) >= len(scores)

        return cls(
            has_zero=simulator.has_zero(right),
            some_class_underflows=often_underflows([min(own) for own in logs]),
            every_class_underflows=often_underflows([max(own) for own in logs]),
        )

    def allow(self, guess: Guess) -> bool:
        best, worst = max(guess.logs), min(guess.logs)
        if isnan(worst) or best < LOWEST or (-inf < worst < LOWEST):
            return False
        if worst == -inf and not self.has_zero:
            return False
        if best < NORMAL:
            return self.every_class_underflows and best < VANISHED
        return worst > NORMAL or self.some_class_underflows


class FairRow(NamedTuple):
    record: Record
    batch: Batch
    place: int
    right: Guess

    def guess(self, variant: Variant) -> Guess:
        return self.batch.guess(variant, self.place)


class RowSource:
    """The fair test rows for one draw."""

    def __init__(
        self,
        assignment: Assignment,
        draw: Draw,
        simulator: Simulator,
        extremes: Extremes,
        tie: bool,
    ) -> None:
        self._readings = list(assignment.right.values())
        self._draw, self._simulator, self._extremes, self._is_tie = draw, simulator, extremes, tie
        self._seen: set[tuple[str, ...]] = set()

    def fresh(self, count: int) -> list[FairRow]:
        return self._fair([self._draw.record() for _ in range(count)])

    def near(self, rows: Sequence[FairRow], each: int) -> list[FairRow]:
        return self._fair([self._draw.changed(row.record) for row in rows for _ in range(each)])

    def _fair(self, records: Sequence[Record]) -> list[FairRow]:
        new = {record.cells: record for record in records if record.cells not in self._seen}
        self._seen.update(new)
        batch, rows = Batch(self._simulator, list(new.values())), []
        for place, record in enumerate(batch.records):
            guesses = [batch.guess(reading, place) for reading in self._readings]
            if all(map(self._is_fair, guesses)):
                rows.append(FairRow(record, batch, place, guesses[0]))
        return rows

    def _is_fair(self, guess: Guess) -> bool:
        is_clear = guess.is_firm if self._is_tie else guess.margin >= SAFE_MARGIN
        return is_clear and self._extremes.allow(guess)

    def close_calls(self, rows: list[FairRow], rounds: int) -> list[FairRow]:
        """Add rows that lie ever nearer to a boundary between classes. The nearest come first."""
        for _ in range(rounds):
            rows = sorted(rows, key=lambda row: row.right.margin)
            rows += self.near(rows[:6], 3)
        return sorted(rows, key=lambda row: row.right.margin)
