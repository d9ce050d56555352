"""From one Score a class to the label and the probabilities, rounded once.

1. Small rational scores are multiplied out in integers. Most labels need only a rough logarithm.
2. Others are bounded, with twice the precision each time, until the bounds decide.
3. Bounds never decide a tie, or a value on a rounding boundary, so algebra settles those.

`bounds` is imported only for step 2, so small inputs need nothing but the standard library.
"""

from collections.abc import Callable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from math import inf
from typing import Any

from nbexact.errors import LimitError, NotFromCountsError, UndefinedError
from nbexact.kernel.score import Score, multiply_out, simplify

SMALL_BITS = 1 << 16
"""Multiplying out takes milliseconds up to this size."""
MAX_FRACTION_BITS = 1 << 20
"""Reducing a Fraction takes quadratic time: about a second at this size."""
ROUGH_PLACES = 12
FIRST_PRECISION = 128
MAX_PRECISION = 1 << 18
MAX_DIGITS = 10_000


@lru_cache(maxsize=1 << 16)
def _rough_log(base: int) -> int:
    """Return ln(base) · 10^ROUGH_PLACES to within 1.

    Decimal's ln is correctly rounded, and is given a place to spare, so it is off by at most 0.05.
    """
    context = Context(len(str(base.bit_length())) + ROUGH_PLACES + 1, traps=[])
    return round(context.ln(base).scaleb(ROUGH_PLACES, context))


def compare(a: Score, b: Score) -> int:
    """Return the sign of a − b, for scores that are neither zero nor infinite."""
    ratio = a.over(b)
    log = sum(power * _rough_log(base) for base, power in ratio.powers.items())
    log += ratio.shift * 10**ROUGH_PLACES
    if max(log, -log) > sum(max(power, -power) for power in ratio.powers.values()):
        return 1 if log > 0 else -1
    if weights := multiply_out([a, b], SMALL_BITS):
        return (weights[0] > weights[1]) - (weights[0] < weights[1])
    from nbexact.kernel import bounds

    precision = FIRST_PRECISION
    while not (sign := bounds.log_sign(a.over(b), precision)):
        if precision == FIRST_PRECISION:
            a, b = simplify([a, b])
            if a == b:
                return 0
        precision *= 2  # They differ, so some precision tells them apart.
    return sign


class Posterior:
    """The scores divided by their sum. Classes are known by their index."""

    def __init__(self, scores: Sequence[Score]) -> None:
        zeros = [score.powers.get(0, 0) for score in scores]
        if min(zeros) < 0:
            raise UndefinedError("a class has an infinite score, from dividing by a zero estimate")
        self._possible = {index: scores[index] for index, zero in enumerate(zeros) if not zero}
        if not self._possible:
            raise UndefinedError("every class has probability zero")

    @cached_property
    def _weights(self) -> dict[int, int] | None:
        return self._multiply_out(list(self._possible.values()), SMALL_BITS)

    def _multiply_out(self, scores: list[Score], max_bits: int) -> dict[int, int] | None:
        weights = multiply_out(scores, max_bits)
        return None if weights is None else dict(zip(self._possible, weights, strict=True))

    @cached_property
    def _simplified(self) -> list[Score]:
        return simplify(list(self._possible.values()))

    @cached_property
    def _large_weights(self) -> dict[int, int] | None:
        return (
            self._weights
            or self._multiply_out(list(self._possible.values()), MAX_FRACTION_BITS)
            or self._multiply_out(self._simplified, MAX_FRACTION_BITS)
        )

    @cached_property
    def winners(self) -> list[int]:
        """The classes that share the greatest probability, in order."""
        winners: list[int] = []
        for index, score in self._possible.items():
            sign = compare(score, self._possible[winners[0]]) if winners else 1
            if sign >= 0:
                winners = [index] if sign else [*winners, index]
        return winners

    @property
    def is_rational(self) -> bool:
        """Whether the probabilities are Fractions, however long."""
        return bool(self._weights) or (
            len({score.shift for score in self._possible.values()}) == 1
            and all(n.denominator == 1 for s in self._simplified for n in s.powers.values())
        )

    def fraction(self, index: int) -> Fraction:
        if weights := self._large_weights:
            return Fraction(weights.get(index, 0), sum(weights.values()))
        if self.is_rational:
            raise LimitError(f"the exact fraction is over the limit of {MAX_FRACTION_BITS:,} bits")
        raise NotFromCountsError("the probability is irrational, so it has no fraction")

    def double(self, index: int) -> float:
        """Return the nearest double, a halfway case going to the even one."""
        return self.rounded(index, nearest_double)

    def digits(self, index: int, digits: int) -> str:
        """Return that many significant digits, a halfway case going to the even one."""
        tens = 0
        if not self._weights and index in self._possible:
            from nbexact.kernel import bounds

            # Bring the value near 1 first: one such as 1e-300000000000 cannot be written out.
            tens = bounds.magnitude(self._possible[index].over(self._possible[self.winners[0]]))
        value = self.rounded(index, lambda n, d, e: nearest_decimal(n, d, e, digits), -tens)
        return decimal_text(value, digits, tens)

    def mpf(self, index: int, bits: int) -> Any:
        """Return the nearest mpmath number with that many bits."""
        from nbexact.kernel import bounds

        return self.rounded(index, lambda n, d, e: bounds.nearest_mpf(n, d, e, bits))

    def rounded[Rounded](
        self, index: int, nearest: Callable[[int, int, int], Rounded], tens: int = 0
    ) -> Rounded:
        """Round probability · 10^tens, where `nearest(n, d, e)` rounds n/d · 2^e.

        Rounding is monotonic, so when two bounds round alike, everything between them does too.
        """
        if index not in self._possible:
            return nearest(0, 1, 0)
        weights, precision = self._weights, FIRST_PRECISION
        while not weights:
            from nbexact.kernel import bounds

            ends = bounds.probability(self._possible, index, self.winners[0], tens, precision)
            low, high = (nearest(mantissa, 1, exponent) for mantissa, exponent in ends)
            if low == high:
                return low
            precision = doubled(precision)
            weights = self._large_weights if precision > 16 * FIRST_PRECISION else None
        return nearest(weights[index] * 10**tens, sum(weights.values()), 0)

    def log_double(self, index: int) -> float:
        """Return the double nearest to the natural logarithm of the probability.

        The upper bound is strict. So it is lowered by less than the spacing of numbers of its
        precision, which passes no rounding boundary but the bound itself. That decides a value just
        under a boundary, as when the log score is exact and the odds against are e^-1000000.
        """
        if index not in self._possible:
            return -inf
        if len(self._possible) == 1:
            return 0.0
        from nbexact.kernel import bounds

        scores, precision = self._possible, FIRST_PRECISION
        while True:
            if precision > 4 * FIRST_PRECISION:  # The log score may be exact only once simplified.
                scores = dict(zip(self._possible, self._simplified, strict=True))
            lower, (mantissa, exponent) = bounds.log_probability(
                scores, index, self.winners[0], precision
            )
            low = nearest_double(lower[0], 1, lower[1])
            high = nearest_double((mantissa << precision + 2) - 1, 1, exponent - precision - 2)
            if low == high:
                return low
            precision = doubled(precision)


def doubled(precision: int) -> int:
    if precision >= MAX_PRECISION:
        raise LimitError(f"the rounding is undecided at the limit of {MAX_PRECISION:,} bits")
    return 2 * precision


def nearest_double(numerator: int, denominator: int, exponent: int = 0) -> float:
    """Round numerator/denominator · 2^exponent. Python's int / int is correctly rounded."""
    # Doubles lie within 2^±1075, so a value beyond 2^±1100 rounds as it would just there.
    size = numerator.bit_length() - denominator.bit_length()
    exponent = max(-1100, min(1100, size + exponent)) - size
    try:
        return (numerator << max(exponent, 0)) / (denominator << max(-exponent, 0))
    except OverflowError:
        return inf if numerator > 0 else -inf


def nearest_decimal(numerator: int, denominator: int, exponent: int, digits: int) -> Decimal:
    """Round numerator/denominator · 2^exponent. Decimal division is correctly rounded."""
    if not 1 <= digits <= MAX_DIGITS:
        raise LimitError(f"expected 1 to {MAX_DIGITS:,} digits")
    context = Context(digits, "ROUND_HALF_EVEN", MIN_EMIN, MAX_EMAX, traps=[])
    return context.divide(numerator << max(exponent, 0), denominator << max(-exponent, 0))


def decimal_text(value: Decimal, digits: int, tens: int = 0) -> str:
    """Write value · 10^tens with all its significant digits, trailing zeros included.

    >>> decimal_text(Decimal("0.5"), 3), decimal_text(Decimal("1.25"), 3, -400)
    ('0.500', '1.25e-400')
    """
    if not value:
        return "0"
    figures = "".join(map(str, value.as_tuple().digits)).ljust(digits, "0")
    exponent = value.adjusted() + tens
    if -4 <= exponent < 0:
        return "0." + "0" * (-exponent - 1) + figures
    return f"{figures[0]}.{figures[1:]}".rstrip(".") + (f"e{exponent:+03}" if exponent else "")
