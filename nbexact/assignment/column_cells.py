"""One column of a table, and what is worked out from all its cells at once."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import Any

from nbexact.assignment.classes import by_class, key_of
from nbexact.assignment.numbers import read_numbers
from nbexact.model.examples import Numbers

Refuse = Callable[[int, str], Exception]
"""Makes the error for a row and its problem."""


class Groups:
    """The training rows, by class."""

    def __init__(self, labels: Sequence[str], classes: Sequence[str]) -> None:
        self.pickers = by_class(labels, classes)
        self.sizes = [len(pick(labels)) for pick in self.pickers]
        numbers = {name: number for number, name in enumerate(classes)}
        self.labels: Any = list(map(numbers.__getitem__, labels))


class Texts(Sequence[str]):
    def __init__(self, cells: Any) -> None:
        self._cells = cells

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, row: Any) -> Any:
        return self._cells[row]

    def __iter__(self) -> Iterator[str]:
        cells: Sequence[str] = self._cells
        return iter(cells)

    @cached_property
    def coded(self) -> tuple[Sequence[int], list[str]]:
        """Each row's code, and the different texts in the order met, which the codes number."""
        codes: dict[str, int] = {}
        return [codes.setdefault(cell, len(codes)) for cell in self], list(codes)

    def counts(self, groups: Groups) -> Sequence[Mapping[int, int]]:
        """By class and code."""
        return [Counter(pick(self.coded[0])) for pick in groups.pickers]

    def numbers(self, unknown: Set[str], refuse: Refuse) -> Numbers:
        """Read the cells as numbers. A cell whose `key_of` is in `unknown` is a gap."""
        cells, longest = list(self), max(map(len, unknown), default=0)
        short = {cell for cell in cells if len(cell.strip()) <= longest + len(".0")}
        return read_numbers(cells, {cell for cell in short if key_of(cell) in unknown}, refuse)

    def sums(self, numbers: Numbers, groups: Groups) -> list[dict[int, Any]]:
        """By class, the sums of the powers 0, 1 and 2 of the known numbers."""
        unknown = Counter(int(groups.labels[row]) for row in numbers.gaps)
        sums = []
        for label, (total, squares) in enumerate(self._integer_sums(numbers, groups)):
            known = groups.sizes[label] - unknown[label]
            unit = numbers.unit
            sums.append({0: known, 1: Fraction(total, unit), 2: Fraction(squares, unit**2)})
        return sums

    def _integer_sums(self, numbers: Numbers, groups: Groups) -> list[tuple[int, int]]:
        parts = (pick(numbers.integers) for pick in groups.pickers)
        return [(sum(own), sum(map(mul, own, own))) for own in parts]
