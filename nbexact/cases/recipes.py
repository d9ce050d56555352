"""The kinds of case that any assignment gets, where its data allows them."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from nbexact.cases.case import Record

TYPICAL_ROWS = 30


class Trait(Enum):
    """What a case has besides plain rows. It has at most one, so a mistake fails few cases."""

    UNKNOWN_IN_TRAINING = auto()
    UNKNOWN_IN_TEST = auto()
    NEW_VALUES = auto()
    CONSTANT_COLUMN = auto()
    TIE = auto()
    COURSE_ROWS = auto()


class Recipe(NamedTuple):
    name: str
    why: str
    first: int
    last: int
    """The training rows of the first class and of the last. The others have sizes between."""
    trait: Trait | None = None
    no_zeros: bool = False

    def sizes(self, classes: int) -> list[int]:
        step = (self.last - self.first) / max(classes - 1, 1)
        return [round(self.first + step * label) for label in range(classes)]


PUBLIC_RECIPES = (
    Recipe("small", "A few training rows.", 5, 3),
    Recipe("no-zero-counts", "No count is zero.", 5, 8, no_zeros=True),
)
"""Grading shows students these, from a fixed seed, beside its secret cases."""
RECIPES = (
    Recipe("balanced", "Equal classes, and no count is zero.", 6, 6, no_zeros=True),
    Recipe("first-class-larger", "The prior favours the first class.", 11, 3),
    Recipe("last-class-larger", "The prior favours the last class.", 3, 9),
    Recipe("few-rows", "So few training rows that many counts are zero.", 3, 4),
    Recipe("unknown-in-training", "Unknown training cells.", 10, 7, Trait.UNKNOWN_IN_TRAINING),
    Recipe("unknown-in-test", "Unknown cells in both files.", 7, 9, Trait.UNKNOWN_IN_TEST),
    Recipe("new-values", "Test values that training lacks.", 7, 4, Trait.NEW_VALUES),
    Recipe("constant-column", "One class has variance zero.", 6, 4, Trait.CONSTANT_COLUMN),
    Recipe("tie", "The classes have the same training rows.", 4, 4, Trait.TIE),
    Recipe("course-rows", "A split of the course's training data.", 0, 0, Trait.COURSE_ROWS),
)


class Draw(Protocol):
    """One case's training records, and a source of test records to go with them."""

    training: list[Record]

    def record(self) -> Record: ...

    def changed(self, record: Record) -> Record:
        """Return a record that differs a little."""


def interleaved(cells: Sequence[tuple[str, ...]], classes: Sequence[str]) -> list[Record]:
    """Give every class the same rows in the same order, so that any arithmetic ties them."""
    return [Record(label, row) for row in cells for label in classes]


def by_class(records: Sequence[Record], classes: Sequence[str]) -> dict[str, Sequence[Record]]:
    """A class with no records of its own borrows all the others'."""
    return {
        name: [record for record in records if record.label == name] or records for name in classes
    }
