"""Numbers of about 106 bits, each the sum of two doubles (Dekker, 1971)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ldexp
from typing import Any

import numpy as np

from nbexact.kernel.posterior import nearest_double

type Array = Any
"""A numpy array, or a scalar that broadcasts with one."""

ROUNDOFF = 1 / 2**53
PAIR_ERROR = 2.0**-103
"""8u²: bounds the error of a ± b relative to |a| + |b|, and of a · b relative to |a · b|."""

doubles = np.vectorize(nearest_double, otypes=[float])
bit_lengths = np.vectorize(int.bit_length, otypes=[np.int64])
integer_ratios: Any = np.frompyfunc(lambda number: number.as_integer_ratio(), 1, 2)


@dataclass(slots=True)
class Pair:
    """high + low, where high is the double nearest to that sum."""

    high: Array
    low: Array = 0.0

    @staticmethod
    def of_ratio(numerators: Array, denominators: Array) -> Pair:
        """Divide Python integers, to a relative u² or within 2^-1074. Over 2^960 gives NaN."""
        parts = np.frompyfunc(_divide, 2, 2)(numerators, denominators)
        return Pair(*(np.asarray(part, float) for part in parts))

    @staticmethod
    def of(fractions: Array) -> Pair:
        return Pair.of_ratio(*integer_ratios(fractions))

    @staticmethod
    def of_values(values: Array) -> Pair:
        """Convert exactly. `low` is a plain 0.0, unless some integer is too long for a double."""
        if values.dtype == object:  # Python integers, of up to 106 bits.
            high = values.astype(float)
            return Pair(high, (values - np.frompyfunc(int, 1, 1)(high)).astype(float))
        if values.dtype.kind in "iu" and values.itemsize == 8 and largest(values) > 2**53:
            return exact_sum(
                (values >> 32 << 32).astype(float), (values & 0xFFFFFFFF).astype(float)
            )
        return Pair(values.astype(float, copy=False))

    @staticmethod
    def joined(pairs: list[Pair]) -> Pair:
        return Pair(np.concatenate([p.high for p in pairs]), np.concatenate([p.low for p in pairs]))

    def __getitem__(self, index: Any) -> Pair:
        return Pair(self.high[index], self.low[index])

    def __setitem__(self, index: Any, other: Pair) -> None:
        self.high[index], self.low[index] = other.high, other.low

    def transposed(self) -> Pair:
        return Pair(self.high.T, self.low.T)

    def scaled(self, power_of_two: Array) -> Pair:
        return Pair(self.high * power_of_two, self.low * power_of_two)

    def where(self, condition: Array, other: Pair) -> Pair:
        """A scalar condition gives scalars."""
        high: Array = np.where(condition, self.high, other.high)
        low: Array = np.where(condition, self.low, other.low)
        return Pair(high[()], low[()])

    def __add__(self, other: Pair) -> Pair:
        """Two roundings, of terms below u and 2u of |a| + |b|, lose about 3u² of it."""
        total = exact_sum(self.high, other.high)
        total.low += self.low + other.low
        return ordered_sum(total.high, total.low)

    def __sub__(self, other: Pair) -> Pair:
        return self + Pair(-other.high, -other.low)

    def __mul__(self, other: Pair) -> Pair:
        """The highs multiply exactly, by halves, and the rest loses under (1+1+2+3+1)u².

        Those are the two cross terms, their sum, the last sum, and low · low, which is left out.
        """
        a, b = _halves(self.high)
        c, d = (a, b) if other is self else _halves(other.high)
        high = self.high * other.high
        low = a * c
        low -= high
        low += a * d
        low += b * c
        low += b * d
        low += self.high * other.low + self.low * other.high
        return ordered_sum(high, low)

    def reciprocal(self) -> Pair:
        """One Newton step from a guess within 2u, which leaves under 3 · PAIR_ERROR."""
        guess = 1 / self.high
        product = self * Pair(guess)
        return ordered_sum(guess, guess * ((1 - product.high) - product.low))

    def slices(self, grids: Sequence[Array]) -> list[Array]:
        """For each power of two in turn, take out its nearest multiple, which is exact.

        Return the multiples, and then the tail that is left, rounded to a double. Each step leaves
        at most half its grid, plus u of what it started from.
        """
        heads: list[Array] = []
        rest = self
        for grid in grids:
            if heads:
                rest = exact_sum(rest.high, rest.low)
            heads.append(np.rint(rest.high / grid) * grid)
            rest = Pair(rest.high - heads[-1], rest.low)
        return [*heads, rest.high + rest.low]

    def total(self) -> Pair:
        """Add along the first axis by halves, to within `total_error` of the sum of magnitudes."""
        rest = self
        while (size := len(rest.high)) > 2:
            half = size // 2
            folded = rest[:half] + rest[half : 2 * half]
            if size % 2:
                folded[0] += rest[-1]
            rest = folded
        return rest[0] + rest[1] if size == 2 else rest[0]


def largest(values: Array) -> Any:
    """Return the greatest magnitude, as a Python number."""
    return max(values.max().item(), -values.min().item()) if values.size else 0


def shifted(values: Array, bits: Array) -> Array:
    """Multiply by 2^bits, which is exact unless it underflows. A product is quicker than ldexp."""
    if isinstance(bits, int) and abs(bits) <= 1000:
        return values * ldexp(1.0, bits) if bits else values
    return np.ldexp(values, bits)


def total_error(terms: int) -> float:
    """A term passes through at most two sums at each halving."""
    return terms.bit_length() * PAIR_ERROR


def exact_sum(a: Array, b: Array) -> Pair:
    """Knuth's two-sum."""
    high = a + b
    from_b = high - a
    low = a - (high - from_b)
    low += b - from_b
    return Pair(high, low)


def ordered_sum(a: Array, b: Array) -> Pair:
    """Exact too, provided that a is a multiple of b's last bit, as it is when |a| ≥ |b|."""
    high = a + b
    low = a - high
    low += b
    return Pair(high, low)


def _halves(value: Array) -> tuple[Array, Array]:
    """Split a double into two of 26 bits (Veltkamp)."""
    head = value * float(2**27 + 1)
    head -= head - value
    return head, value - head


def _divide(numerator: int, denominator: int) -> tuple[float, float]:
    if numerator.bit_length() - denominator.bit_length() >= 960:
        return np.nan, np.nan
    high = numerator / denominator
    above, below = high.as_integer_ratio()
    return high, (numerator * below - above * denominator) / (denominator * below)
