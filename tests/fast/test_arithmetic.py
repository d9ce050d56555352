"""Each stated error bound, against Fractions and `decimal`."""

from decimal import Context, Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from nbexact.fast import digits, elementary
from nbexact.fast.pairs import PAIR_ERROR, Pair, exact_sum, total_error
from nbexact.fast.sums import class_moments, class_sums
from nbexact.fast.tally import Tally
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


def test_a_ratio_too_large_for_a_pair_is_nan_but_has_a_logarithm():
    ratios = np.array([Fraction(1, 3 << 9000), Fraction(1 << 2000), Fraction(5e-324)])
    assert repr(Pair.of(ratios).high.tolist()) == "[0.0, nan, 5e-324]"
    with localcontext(Context(60)):
        for ratio, found in zip(ratios, decimals(elementary.log_of_fractions(ratios)), strict=True):
            truth = (Decimal(ratio.numerator) / ratio.denominator).ln()
            assert abs(found / truth - 1) < elementary.LOG_ERROR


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


INTEGERS = st.integers(-(2**63), 2**63 - 1)


def pairs_of(numbers):
    return st.lists(st.tuples(numbers, numbers), min_size=1, max_size=4)


@given(pairs_of(NUMBERS) | pairs_of(INTEGERS))
def test_weighted_sums_and_squares_of_any_numbers_are_exact(rows):
    x, weights = np.array(rows).T
    labels = np.zeros(len(x), int)
    sparse_sum = class_sums(sparse.csr_array(x[:, None]), labels, weights, 1)
    sums = [sparse_sum, *class_moments(x[:, None], labels, weights, 1)]
    for total, power in zip(sums, [1, 1, 2], strict=True):
        expected = fractions(x) ** power @ fractions(weights)
        assert total.fractions().item() == total.carried().fractions().item() == expected
        assert total.has_negative() == (expected < 0)


@pytest.mark.parametrize("rows", [1, 2**7 - 1, 2**7, 2**11 - 1])
@pytest.mark.parametrize("weight", [None, 1 - 2.0**-53])
def test_sums_of_the_longest_digits_are_exact(rows, weight):
    x, labels = np.full((rows, 1), 1 - 2.0**-53), np.zeros(rows, int)
    weights = weight and np.full(rows, weight)
    sums = [class_sums(x, labels, weights, 1), *class_moments(x, labels, weights, 1)]
    for total, power in zip(sums, [1, 1, 2], strict=True):
        assert total.fractions().item() == rows * Fraction(weight or 1) * Fraction(x[0, 0]) ** power


def test_one_row_that_stores_a_column_very_often():
    count = 2**17 + 1
    row = sparse.csr_array((np.full(count, 0.1), np.zeros(count, int), [0, count]))
    assert class_sums(row, np.array([0]), None, 1).fractions().item() == count * Fraction(0.1)


def test_a_tally_carries_before_it_overflows():
    total = Tally.of(np.array([0.1, -0.1]))
    for _ in range(80):
        total += total
    assert total.fractions().tolist() == [Fraction(0.1) * 2**80, Fraction(-0.1) * 2**80]
    wide = Tally({0: np.ones((1, 2**13), int), 20: np.full((1, 2**13), 2**60)})
    assert wide.total(axis=1).fractions().item() == 2**13 + 2**93


@given(st.integers(0, 2**32))
def test_sparse_digits_hold_the_same_numbers_as_dense_ones(seed):
    random = np.random.default_rng(seed)
    X = sparse.csr_array(random.random((6, 20)) * (random.random((6, 20)) < np.c_[[0.02, 0.2] * 3]))
    labels, weights = np.arange(6) % 3, random.normal(size=6) * 10 ** random.uniform(-40, 0, 6)
    expected = ((labels == np.c_[:3]) * fractions(weights)) @ fractions(X.toarray())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(digits, "_LEAST_CELLS", 10)
        parts = (class_sums(X[r], labels[r], weights[r], 3) for r in (slice(4), slice(4, 6)))
        total = next(parts) + next(parts)
        assert digits.Sparse in map(type, total.digits.values())
        for own in total, total.carried():
            assert (own.columns(slice(5, 20)).fractions() == expected[:, 5:]).all()
            assert (own.cells(labels, np.arange(6)).fractions() == expected[labels, range(6)]).all()
            assert (
                own.total(axis=0).columns(slice(None)).fractions() == expected.sum(axis=0)
            ).all()
            assert (own.total(axis=1).fractions().ravel() == expected.sum(axis=1)).all()
            assert own.nearest().tolist() == expected.astype(float).tolist()
            assert own.has_negative() == (expected.min() < 0)
