"""A Score by itself, not divided by the sum: its digits and its logarithm, rounded once."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from nbexact.kernel.posterior import (
    FIRST_PRECISION,
    compare,
    decimal_text,
    doubled,
    nearest_decimal,
)
from nbexact.kernel.score import ONE, Score, multiply_out

_LONGEST_EXACT = 1 << 12


class Joint(NamedTuple):
    """score · (2π)^(−densities/2), which puts back what Gaussian scores leave out."""

    score: Score
    densities: int = 0

    @property
    def is_zero(self) -> bool:
        return bool(self.score.powers.get(0))

    def fraction(self, max_bits: int) -> Fraction | None:
        """Return the value, if it is rational and no longer than that."""
        if self.is_zero:
            return Fraction(0)
        weights = None if self.densities else multiply_out([self.score, ONE], max_bits)
        return Fraction(*weights) if weights else None

    def digits(self, digits: int) -> str:
        """Return that many significant digits."""
        if (exact := self.fraction(_LONGEST_EXACT + 8 * digits)) is not None:
            return decimal_text(nearest_decimal(*exact.as_integer_ratio(), 0, digits), digits)
        from nbexact.kernel import bounds

        tens = bounds.magnitude(
            self.score
        )  # A value such as 1e-300000000000 cannot be written out.
        scaled = self.score.times([(10, -tens)])
        value = _rounded(
            lambda precision: bounds.joint(scaled, self.densities, precision),
            lambda n, d, e: nearest_decimal(n, d, e, digits),
        )
        return decimal_text(value, digits, tens)

    def log[Rounded](self, nearest: Callable[[int, int, int], Rounded]) -> Rounded:
        """Round the logarithm of a value that is not zero. `nearest(n, d, e)` rounds n/d · 2^e."""
        if not self.densities and not compare(self.score, ONE):
            return nearest(0, 1, 0)
        from nbexact.kernel import bounds

        return _rounded(lambda bits: bounds.log_joint(self.score, self.densities, bits), nearest)


def _rounded[Rounded](
    ends: Callable[[int], tuple[tuple[int, int], tuple[int, int]]],
    nearest: Callable[[int, int, int], Rounded],
) -> Rounded:
    """Rounding is monotonic, so when two bounds round alike, everything between them does too."""
    precision = FIRST_PRECISION
    while True:
        low, high = (nearest(mantissa, 1, exponent) for mantissa, exponent in ends(precision))
        if low == high:
            return low
        precision = doubled(precision)
