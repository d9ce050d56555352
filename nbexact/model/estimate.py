"""A probability as it was counted, before the fraction is reduced."""

from fractions import Fraction
from typing import NamedTuple

from nbexact.kernel.score import Rational


class Estimate(NamedTuple):
    """(matches + added) / (total + added_to_total). The note says why, where that is unusual.

    >>> estimate = Estimate(1, 4, added=1, added_to_total=2)
    >>> str(estimate), estimate.value
    ('(1+1)/(4+2)', Fraction(1, 3))
    """

    matches: Rational
    total: Rational
    added: Rational = 0
    added_to_total: Rational = 0
    note: str = ""

    @property
    def value(self) -> Fraction:
        return Fraction(self.matches + self.added, self.total + self.added_to_total)

    @property
    def double(self) -> float:
        """The nearest double to the value, with no Fraction made where the counts are whole."""
        return float((self.matches + self.added) / (self.total + self.added_to_total))

    def __str__(self) -> str:
        sums = [(self.matches, self.added), (self.total, self.added_to_total)]
        return "/".join(_sum_text(count, added) for count, added in sums)


def _sum_text(count: Rational, added: Rational) -> str:
    if added:
        return f"({count}+{added})"
    return str(count) if count.denominator == 1 else f"({count})"
