"""Compare many products of the same few factors with 1, exactly."""

from fractions import Fraction

import numpy as np
from scipy import sparse

from nbexact.fast.pairs import Array
from nbexact.fast.rows import Rows, distinct, lengths, row_sums
from nbexact.fast.tally import SHORT
from nbexact.kernel.posterior import FIRST_PRECISION, compare
from nbexact.kernel.score import ONE, Score

Powers = list[tuple[int, Rows]]
"""A row a product and a column a factor: the sum of these integer matrices times 2^exponent."""


class Factors:
    """Numbers the different factors as they come."""

    def __init__(self) -> None:
        self.scores: list[Score] = []
        self._numbers: dict[frozenset[object], int] = {}

    def number(self, factor: Score) -> int:
        number = self._numbers.setdefault(frozenset(factor.powers.items()), len(self.scores))
        if number == len(self.scores):
            self.scores.append(factor)
        return number


def signs(factors: list[Score], powers: Powers) -> Array:
    """Return the sign of each product less 1. In each, the powers of zero must cancel.

    One with no factors left is 1. Long logarithms settle most others, and the kernel the rest.
    """
    found = np.zeros(powers[0][1].shape[0], np.int64)
    pending = np.flatnonzero(sum(lengths(matrix) for _, matrix in powers))
    if len(pending):
        found[pending] = _by_logarithms(factors, [(e, matrix[pending]) for e, matrix in powers])
        pending = pending[found[pending] == 0]
    if len(pending):
        found[pending] = _by_kernel(factors, [(e, matrix[pending]) for e, matrix in powers])
    return found


def _by_logarithms(factors: list[Score], powers: Powers) -> Array:
    total, error, _ = logarithms(factors, powers)
    return (total > error).astype(int) - (total < -error)


def logarithms(factors: list[Score], powers: Powers) -> tuple[Array, Array, int]:
    """Return each product's logarithm and its error, as integers in units of 2^-bits, and bits.

    Factors of n bits can differ by as little as 2^-n, so the logarithms are longer than that.
    Powers of zero are passed over.
    """
    from nbexact.kernel.bounds import fixed_log

    used = np.flatnonzero(sum(np.bincount(m.indices, minlength=len(factors)) for _, m in powers))
    longest = max((base for i in used.tolist() for base in factors[i].powers), default=1)
    highest = max(exponent for exponent, _ in powers) + SHORT
    bits = FIRST_PRECISION * (2 + (longest.bit_length() + highest) // FIRST_PRECISION)
    logs, worst = np.zeros(len(factors), object), 0
    for index in used.tolist():
        own = factors[index].powers
        logs[index] = sum(power * fixed_log(base, bits) for base, power in own.items() if base)
        worst = max(worst, 2 * sum(abs(int(power)) for power in own.values()))
    lowest = min(exponent for exponent, _ in powers)
    total = error = np.zeros(powers[0][1].shape[0], object)
    for exponent, matrix in powers:
        terms = logs[matrix.indices] * matrix.data.astype(object)
        total = total + (row_sums(matrix, terms) << (exponent - lowest))
        sizes = row_sums(matrix, np.abs(matrix.data)).astype(object)
        error = error + (worst * sizes << (exponent - lowest))
    return total, error, bits - lowest


def _by_kernel(factors: list[Score], powers: Powers) -> Array:
    units = [Fraction(2) ** exponent if exponent else 1 for exponent, _ in powers]
    meanings = [(factor, unit) for unit in units for factor in factors]
    different, places = distinct(sparse.hstack([m for _, m in powers], "csr").sorted_indices())
    found = []
    for row in different:
        terms = ((*meanings[column], count) for column, count in row.items())
        product = ONE.times(
            (base, power * unit * count)
            for factor, unit, count in terms
            for base, power in factor.powers.items()
        )
        found.append(compare(product, ONE))
    return np.array(found)[places]
