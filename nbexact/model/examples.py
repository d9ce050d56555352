"""Rows to classify, kept by column so that many can be scored at once."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple


class LazyList[Item](Sequence[Item]):
    """Items that are made when they are asked for. Keeping them all takes more time and room."""

    def __init__(self, make: Callable[[Any], Item], sources: Sequence[Any]) -> None:
        self._make, self._sources = make, sources

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, index: Any) -> Any:
        source = self._sources[index]
        return list(map(self._make, source)) if isinstance(index, slice) else self._make(source)


class Cells(NamedTuple):
    """A column of categories: for each row, the number of its meaning."""

    codes: Sequence[int]
    meanings: Sequence[Any]

    def value(self, row: int) -> Any:
        return self.meanings[self.codes[row]]

    def first_row(self, code: int) -> int:
        return list(self.codes).index(code)


class Numbers(NamedTuple):
    """A column of numbers over one denominator. The rows in `gaps` are unknown, and hold 0."""

    integers: Sequence[int]
    unit: int
    gaps: Set[int] = frozenset()

    def value(self, row: int) -> Fraction | None:
        return None if row in self.gaps else Fraction(int(self.integers[row]), self.unit)


class Documents(NamedTuple):
    tokens: Sequence[Sequence[str]]

    def value(self, row: int) -> Counter[str]:
        return Counter(self.tokens[row])


class CountColumns(NamedTuple):
    """The columns of a table that hold the counts of one multinomial feature, by name."""

    columns: Mapping[str, Numbers]

    def value(self, row: int) -> dict[str, Fraction | int]:
        return {
            name: own.integers[row] if own.unit == 1 else Fraction(own.integers[row], own.unit)
            for name, own in self.columns.items()
            if own.integers[row]
        }


class Examples(NamedTuple):
    columns: Sequence[Cells | Numbers | Documents | CountColumns]
    """One a feature."""
    places: Sequence[tuple[object, int | None]]
    """Each row's file and line."""
    actual: Sequence[str | None] = ()
    """The true classes, if the file has them."""

    def has_at_least(self, size: float) -> bool:
        """Whether there are that many cells and tokens."""
        for column in self.columns:
            if isinstance(column, Documents):
                sizes = accumulate(map(len, column.tokens))
                return any(so_far >= size for so_far in sizes)
            width = len(column.columns) if isinstance(column, CountColumns) else 1
            size -= width * len(self.places)
        return size <= 0

    def row(self, index: int) -> list[Any]:
        return [column.value(index) for column in self.columns]

    def rows(self) -> list[list[Any]]:
        return list(map(self.row, range(len(self.places))))
