"""Each stated error bound, against Fractions and `decimal`."""

from decimal import Context, Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from nbexact.fast import elementary
from nbexact.fast.pairs import PAIR_ERROR, Pair, exact_sum, total_error
from nbexact.fast.tally import Tally, class_sums
from tests.estimators.oracle import fractions

RANDOM = np.random.default_rng(0)


def pairs(highs):
    return exact_sum(highs, highs * RANDOM.uniform(-1, 1, highs.shape) * 2.0**-53)


def values(pair):
    return fractions(pair.high) + fractions(pair.low)


def decimals(pair):
    return [Decimal(high) + Decimal(low) for high, low in zip(pair.high, pair.low, strict=True)]


def test_pair_operations_keep_their_bounds_and_their_form():
    a = pairs(RANDOM.normal(size=999))
    b = pairs(a.high * RANDOM.choice([-1, -1 - 2.0**-52, 1, 1e-9, 0.7, 3e17], 999))
    x, y = values(a), values(b)
    for found, truth, size in [
        (a + b, x + y, abs(x) + abs(y)),
        (a - b, x - y, abs(x) + abs(y)),
        (a * b, x * y, abs(x * y)),
        (a * a, x * x, x * x),
        (a.reciprocal(), 1 / x, 3 / abs(x)),
    ]:
        assert (abs(values(found) - truth) <= size * Fraction(PAIR_ERROR)).all()
        assert (found.high + found.low == found.high).all()
    for count in 1, 2, 3, 4, 999:
        error = abs(values(a[:count].total()) - x[:count].sum())
        assert error <= total_error(count) * abs(x[:count]).sum() < 1e-20


def test_a_ratio_that_a_pair_cannot_hold_is_nan():
    pair = Pair.of(np.array([Fraction(1, 3 << 1000), Fraction(1 << 2000), Fraction(5e-324)]))
    assert repr(pair.high.tolist()) == "[nan, nan, 5e-324]"


@pytest.mark.parametrize(
    ("exp", "bound"),
    [
        (elementary.exp, elementary.EXP_ERROR),
        (elementary.careful_exp, elementary.CAREFUL_EXP_ERROR),
    ],
)
def test_exp_is_within_its_bound_at_the_edge_of_every_table_entry(exp, bound):
    steps = np.arange(2048) + 2048 * RANDOM.integers(-1153, 0, 2048) + 0.4999
    x = pairs(
        np.concatenate([steps * np.log(2) / 2048, -(2.0 ** np.arange(-80, 10)), [-800, 0, 1]])
    )
    with localcontext(Context(60)):
        for argument, found in zip(decimals(x), decimals(exp(x)), strict=True):
            assert abs(found / argument.exp() / Decimal(elementary.SCALE) - 1) < bound


def test_log_is_within_its_bound_at_the_edge_of_every_table_entry():
    edges = 2 ** ((np.arange(-2048, 1) + 0.4999) / 2048)
    x = pairs(np.concatenate([edges, 10 ** RANDOM.uniform(-323, 308, 300), [1, 5e-324]]))
    with localcontext(Context(60)):
        for argument, found in zip(decimals(x), decimals(elementary.log(x)), strict=True):
            assert abs(found - argument.ln()) < elementary.LOG_ERROR * (1 + abs(float(found)))


def test_log_does_not_trust_numpys(monkeypatch):
    monkeypatch.setattr(np, "log2", lambda x: np.log(x) * 1.5)
    assert np.isnan(elementary.log(pairs(np.array([5.0]))).high)


NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=4), st.booleans())
def test_weighted_sums_and_squares_of_any_doubles_are_exact(rows, is_sparse):
    x, weights = np.array(rows).T
    matrix = sparse.csr_array(x[:, None]) if is_sparse else x[:, None]
    digits = Tally.of(matrix.data if is_sparse else matrix)
    labels = np.zeros(len(x), int)
    for tally, power in [(digits, 1), (digits.squared().carried(), 2)]:
        total = class_sums(matrix, tally, labels, Tally.of(weights), 1)
        expected = fractions(x) ** power @ fractions(weights)
        assert total.fractions().item() == expected
        assert total.has_negative() == (expected < 0)


def test_a_tally_carries_before_it_overflows():
    total = Tally.of(np.array([2.0**-20 * (2**20 - 1) + 2.0**-40]), wide=True)
    start = total.fractions().item()
    for _ in range(80):
        total += total
    assert total.fractions().item() == start * 2**80
    assert values(total.pair()).item() == start * 2**80


def test_a_tally_with_digits_below_the_smallest_double_has_no_pair():
    assert np.isnan(Tally({-60: np.array([1, 0]), 0: np.array([0, 1])}).pair().high).all()


def test_sums_of_the_longest_digits_do_not_wrap():
    longest = Tally({0: np.array([2**62])})
    assert sum([longest] * 3, Tally.of(np.array([1]))).fractions().item() == 1 + 3 * 2**62
    mixed = Tally({0: np.ones(2**13, int), 1: np.full(2**13, 2**51)})
    assert mixed.total(axis=0).fractions().item() == 2**13 + 2**84
