"""Ordinary float64 log-space arithmetic, uncorrected: something to check against the kernel."""

from collections.abc import Sequence
from functools import reduce
from math import exp, inf, log
from operator import add

from nbexact.kernel.score import Factor


class LogPosterior:
    """Sums run left to right, since the built-in `sum` rounds differently from Python 3.12 on."""

    def __init__(self, factors: Sequence[Sequence[Factor]]) -> None:
        self.logs = [
            reduce(add, [power * (log(value) if value else -inf) for value, power in own])
            for own in factors
        ]
        self._greatest = max(self.logs)
        self.winners = [index for index, own in enumerate(self.logs) if own == self._greatest]

    def double(self, index: int) -> float:
        weights = [exp(own - self._greatest) for own in self.logs]
        return weights[index] / reduce(add, weights)
