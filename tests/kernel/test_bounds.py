"""The bounds must hold, at precisions low enough for a missing unit to show."""

import math
from decimal import localcontext
from fractions import Fraction
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st
from mpmath import libmp

from nbexact.kernel import bounds
from nbexact.kernel.score import ONE, Score
from tests import textbook

# mpmath's own intervals miss the true value on numbers such as m/2^k and 1 + m/2^k.
dyadic = st.builds(lambda m, k: Fraction(m, 2**k), st.integers(-9, 9), st.integers(0, 90))
powers = st.dictionaries(st.integers(2, 99), st.fractions(-9, 9, max_denominator=7), max_size=3)
scores = st.builds(Score, powers, dyadic)
precisions = st.integers(4, 150)


def log(score):
    terms = (textbook.decimal(base).ln() * textbook.decimal(n) for base, n in score.powers.items())
    return sum(terms) + textbook.decimal(score.shift)


def assert_between(ends, value, precision):
    low, high = (mantissa * Fraction(2) ** exponent for mantissa, exponent in ends)
    value = Fraction(value)
    assert low <= value + abs(value) / 10**100 and value - abs(value) / 10**100 <= high
    assert high - low <= 40 * abs(value) / 2**precision


@given(st.integers(1, 10**40) | st.integers(1, 200).map(lambda k: 2**k + 1), st.integers(0, 300))
def test_fixed_log_is_within_two_units(base, bits):
    result = bounds.fixed_log(base, bits)
    assert type(result) is int
    assert abs(result - Fraction(textbook.WIDE.ln(base)) * 2**bits) < 2


@given(st.lists(scores, min_size=2, max_size=3), precisions, st.integers(0, 3))
def test_the_bounds_hold_the_probability_and_its_logarithm(classes, precision, tens):
    with localcontext(textbook.WIDE):
        logs = [*map(log, classes)]
        winner, table = logs.index(max(logs)), dict(enumerate(classes))
        for index, close in enumerate(textbook.from_logs(logs)):
            ends = bounds.probability(table, index, winner, tens, precision)
            assert_between(ends, close * 10**tens, precision)
            odds = sum((own - logs[index]).exp() for i, own in enumerate(logs) if i != index)
            ends = bounds.log_probability(table, index, winner, precision)
            assert_between(ends, -odds if odds < 1e-110 else close.ln(), min(precision, 40))


@given(scores, precisions)
def test_a_sign_is_right_or_withheld(score, precision):
    with localcontext(textbook.WIDE):
        value = log(score)
    sign = bounds.log_sign(score, precision)
    assert sign * value > 0 if sign else abs(value) < Fraction(1, 2**precision)


def test_one_has_no_sign():
    assert bounds.log_sign(ONE, 64) == bounds.log_sign(Score({4: 1, 2: -2}), 64) == 0


def number(raw):
    mantissa, exponent = bounds._binary(raw)
    return mantissa * Fraction(2) ** exponent


@given(scores | st.builds(Score, st.just({}), st.fractions(-9, 9)), st.sampled_from([-1, 2]))
def test_the_log_bounds_hold_for_the_worst_logarithms_that_are_promised(score, error):
    def worst(base, bits):
        return math.floor(Fraction(textbook.WIDE.ln(base)) * 2**bits) + error

    with patch.object(bounds, "fixed_log", worst), localcontext(textbook.WIDE):
        low, high = map(number, bounds._log(score, 20))
        assert low <= Fraction(log(score._replace(shift=0))) + score.shift <= high


@given(st.integers(1, 2**200), precisions)
def test_widening_rounds_outward(value, precision):
    raw = libmp.from_int(value)
    low, high = map(number, bounds._widened(raw, raw, precision))
    assert low <= value - Fraction(value, 2**precision)
    assert high >= value + Fraction(value, 2**precision)


@given(st.integers(0, 60), st.integers(-9, 9))
def test_the_magnitude_is_the_common_logarithm(size, digit):
    tens = digit * 10**size
    assert bounds.magnitude(Score({10: tens + Fraction(1, 2)})) == min(tens, 0)
