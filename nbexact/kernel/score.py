"""The one exact quantity that every model produces: a product kept in factored form."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm, prod
from typing import NamedTuple

Rational = int | Fraction
Factor = tuple[Rational, Rational]
"""A non-negative value and the power to which it is raised."""


class Score(NamedTuple):
    """The number ∏ base^power · e^shift, with integer bases.

    Zero is a base like any other, so a zero factor can be divided out again. With a positive
    power it makes the class impossible, and with a negative one, infinitely likely.
    """

    powers: Mapping[int, Rational]
    shift: Rational = 0

    def times(self, factors: Iterable[Factor]) -> Score:
        """Multiply by each value raised to its power; 0^0 is 1.

        >>> ONE.times([(Fraction(2, 3), 5), (Fraction(3, 7), 5)]).powers
        {2: 5, 7: -5}
        """
        powers = dict(self.powers)
        for value, power in factors:
            above, below = value.as_integer_ratio()
            powers[above] = powers.get(above, 0) + power
            powers[below] = powers.get(below, 0) - power
        return Score({base: n for base, n in powers.items() if n and base != 1}, self.shift)

    def over(self, other: Score) -> Score:
        inverse = ((base, -power) for base, power in other.powers.items())
        return Score(self.powers, self.shift - other.shift).times(inverse)


ONE = Score({})


def multiply_out(scores: Sequence[Score], max_bits: int) -> list[int] | None:
    """Return integers in proportion to the scores, or None if that needs roots, e or more bits.

    >>> multiply_out([ONE.times([(Fraction(1, 2), 3)]), ONE.times([(Fraction(3, 4), 1)])], 64)
    [4, 24]
    """
    if any(score.shift != scores[0].shift for score in scores):
        return None
    factors: list[list[int]] = [[] for _ in scores]
    bits = 0
    for base, powers in _powers_by_base(scores):
        shared = min(powers)
        for own, power in zip(factors, powers, strict=True):
            if power != shared:
                excess, denominator = (power - shared).as_integer_ratio()
                bits += excess * base.bit_length()
                if denominator != 1 or bits > max_bits:
                    return None
                own.append(base**excess)
    return [_product_tree(own) for own in factors]


def _powers_by_base(scores: Sequence[Score]) -> list[tuple[int, list[Rational]]]:
    tables = [score.powers for score in scores]
    bases: set[int] = set().union(*tables)
    return [(base, [table.get(base, 0) for table in tables]) for base in bases]


def _product_tree(numbers: list[int]) -> int:
    """Multiply numbers of like size, as a running product takes quadratic time."""
    if len(numbers) <= 16:
        return prod(numbers)
    return _product_tree(numbers[::2]) * _product_tree(numbers[1::2])


def simplify(scores: Sequence[Score]) -> list[Score]:
    """Return scores in the same proportion, written so that algebra shows on their face.

    Afterwards two scores are equal only if they are identical, and all are rational multiples of
    the first only if the powers are whole and the shifts equal. Proof: e^q is transcendental for
    rational q ≠ 0, so unequal shifts never cancel. The bases are pairwise coprime, so by unique
    factorisation each must give 1, or a rational, by itself. With powers whose least common
    denominator is q, a base gives rationals only if it is a q-th power, and those are replaced by
    their roots.

    >>> simplify([Score({6: 2}), Score({4: 1, 81: Fraction(1, 2)})]) == [ONE, ONE]
    True
    """
    pending = [(base, [n - ns[0] for n in ns]) for base, ns in _powers_by_base(scores)]
    coprime: dict[int, list[Rational]] = {}
    while pending:  # It ends, since each split divides the product of all bases by `common`.
        base, powers = pending.pop()
        if base == 1 or not any(powers):
            continue
        other = next((known for known in coprime if gcd(base, known) > 1), None)
        if other is None:
            coprime[base] = powers
            continue
        common, others = gcd(base, other), coprime.pop(other)
        both = [a + b for a, b in zip(powers, others, strict=True)]
        pending += [(base // common, powers), (other // common, others), (common, both)]

    rooted = [_take_root(base, powers) for base, powers in coprime.items()]
    return [
        Score({}, score.shift).times((base, powers[index]) for base, powers in rooted)
        for index, score in enumerate(scores)
    ]


def _take_root(base: int, powers: list[Rational]) -> tuple[int, list[Rational]]:
    """Make the powers whole, if the base has the root that their denominators ask for."""
    degree = lcm(*(power.denominator for power in powers))
    root = 0
    for bit in reversed(range(base.bit_length() // degree + 1)):
        if 1 < degree < base.bit_length() and (root | 1 << bit) ** degree <= base:
            root |= 1 << bit
    if root and root**degree == base:
        return root, [power * degree for power in powers]
    return base, powers
