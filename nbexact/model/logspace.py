"""Ordinary float64 log-space arithmetic, with its rounding errors, to compare with the kernel."""

from collections.abc import Iterable, Sequence
from functools import reduce
from math import exp, inf, log
from operator import add

from nbexact.kernel.score import Factor, Rational

_LARGEST_LOG = 709
"""`exp` overflows a little above this."""

Term = tuple[float, Rational | float]
"""A logarithm, and the power that multiplies it."""


def log_terms(factors: Sequence[Factor]) -> list[Term]:
    return [(log(value) if value else -inf, power) for value, power in factors]


class LogPosterior:
    """Sums run left to right, as in a plain loop. The built-in `sum` would correct its errors."""

    def __init__(self, terms: Iterable[Sequence[Term]]) -> None:
        self.logs = [reduce(add, [power * value for value, power in own]) for own in terms]
        self._greatest = max(self.logs)
        self.winners = [index for index, own in enumerate(self.logs) if own == self._greatest]

    def joint(self, index: int) -> float:
        return exp(self.logs[index]) if self.logs[index] < _LARGEST_LOG else inf

    def double(self, index: int) -> float:
        weights = [exp(own - self._greatest) for own in self.logs]
        return weights[index] / reduce(add, weights)
