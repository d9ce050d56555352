"""The bounds must hold, at precisions low enough for a missing unit to show."""

from decimal import localcontext
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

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
