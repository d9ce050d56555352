"""Rows that lie 2^-200 from a tie or from a rounding boundary, for every way of scoring.

A prior puts each row there. So a bound that is too tight decides the row, and is wrong half the
time. Each test also shows that it would notice: a thousandth of the bound does go wrong.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from scipy import sparse

from nbexact import estimators
from nbexact.fast import answers
from nbexact.fast.rounding import contenders, probabilities
from tests.estimators import oracle

mp, ROWS = oracle.mp, 24
BELOW, ABOVE = 0.49, float(np.nextafter(0.49, 1))
HALFWAY = mp.fadd(BELOW, ABOVE) / 2


class Case(NamedTuple):
    name: str
    X: list
    y: list
    make_row: object
    options: dict = {}
    is_sparse: bool = False


def words(size, kind=float, X=((7, 2, 3), (1, 9, 4)), **options):
    """The second value nearly cancels the others, so that the first two classes stay close."""

    def make_row(random, gap):
        row = (random.uniform(0.5, 1, len(X[0])) * size).astype(kind)
        row[1] = 0
        row[1] = gap(row) / (gap(row) - gap(row + np.eye(len(row), dtype=kind)[1]))
        return row

    return Case("MultinomialNB", X, range(len(X)), make_row, options, is_sparse=len(X) > 2)


def measurements(spread, centre=0, kind=float, scale=1):
    """The classes have equal variances, so their gap is linear, and the second value cancels it."""
    first = np.array([[0.3, 1.7, -2.1], [1.1, -0.4, 0.6], [-0.9, 0.2, 1.3]]).astype(np.float32)
    first, shift = (first * scale).astype(kind), (np.array([1, 0.5, -0.25]) * scale).astype(kind)
    X = np.vstack([first, first + shift]) + centre

    def make_row(random, gap):
        row = (random.normal(0, spread, 3) * scale).astype(kind) + centre
        step = np.array([0, scale, 0], kind)
        return row + (step * float(gap(row) / (gap(row) - gap(row + step)))).astype(kind)

    return Case("GaussianNB", X, [0, 0, 0, 1, 1, 1], make_row)


def presence(random, _):
    return random.integers(0, 2, 8)


def pixels(blur):
    """The first feature is constant in the first class, and a row is that far from the constant."""
    X = [[0.1, 1, 2], [0.1, 2, 0.3], [0.1, -1, 1], [0.7, 0, 1], [-1, 1.3, 2], [2, 3, -1]]

    def make_row(random, _):
        return random.normal([0.1, 0, 0], [blur, 1, 1])

    return Case("GaussianNB", X, [0, 0, 0, 1, 1, 1], make_row, {"var_smoothing": 1e-20})


LOPSIDED = [[7, 0, 3], [0, 9, 4]]
ALIKE = [[10**15 + 7, 10**15, 10**15 + 3], [10**15, 10**15 + 9, 10**15 + 1]]
WHOLE = words(6000, int, LOPSIDED, alpha=1e-200)
CASES = {
    "rough words": ("rough", words(1)),
    "rough, in float32": ("rough", words(1, X=[[7, 2, 3], [1, 9, 4], *[[1, 1, 0]] * 4])),
    "rough bias": ("rough", Case("BernoulliNB", np.tri(8, dtype=int), [0, 1] * 4, presence)),
    "split, whole": ("split", WHOLE),
    "split, fractional": ("split", words(30)),
    "split, finer": ("split", words(10**5)),
    "split, finest": ("split", words(10**12)),
    "careful words": ("careful", words(10**12)),
    "careful long integers": ("careful", words(2**58, int)),
    "careful, where the table's error leads": ("careful", words(1e10, X=ALIKE)),
    "rough measurements": ("rough", measurements(1)),
    "rough long integers": ("rough", measurements(1, 2**60, int, 1000)),
    "split measurements": ("split", measurements(3)),
    "split remote measurements": ("split", measurements(3, 1e9)),
    "split, beyond its reach": ("split", measurements(3000)),
    "careful measurements": ("careful", measurements(10**6)),
    "careful long measurements": ("careful", measurements(10**6, 2**60, int, 1000)),
    "rough constant feature": ("rough", pixels(0)),
    "split constant feature": ("split", pixels(0)),
    "split, beside a constant": ("split", pixels(1e-10)),
}
ONLY_FOR_LABELS = [name for name, (tier, _) in CASES.items() if tier == "rough"]
ONLY_FOR_LABELS += [
    "split, beside a constant",
    "careful long integers",
    "split, beyond its reach",
    "careful, where the table's error leads",
]
"""Their errors are far above the spacing of doubles, or move a probability too little."""


def beside(case, probability):
    """Yield a model, a row, and whether the first class's probability is just above that one."""
    random = np.random.default_rng(0)
    scores = oracle.train(case.name, case.X, list(case.y), **case.options)

    def gap(row):
        return mp.fsub(*oracle.log_scores(scores(row)[:2]))

    for side in [1, -1] * (ROWS // 2):
        row = case.make_row(random, gap)
        assert abs(gap(row)) < 1000
        share = probability + mp.ldexp(side, -200)
        mantissa, exponent = mp.frexp(share / (1 - share) / mp.exp(gap(row)))
        odds = Fraction(int(mp.ldexp(mantissa, 300))) * Fraction(2) ** (exponent - 300)
        priors = [odds / (1 + odds), 1 / (1 + odds)] + [0] * (max(case.y) - 1)
        options = case.options | {"priors" if case.name == "GaussianNB" else "class_prior": priors}
        model = getattr(estimators, case.name)(**options).fit(case.X, list(case.y))
        yield model, sparse.csr_array(row[None]) if case.is_sparse else row[None], side > 0


def scores_of(model, tier, row, shrink):
    scores = getattr(model._answers.model.bounds, tier)(model._encode(row))
    assert np.isfinite(scores.errors).all()
    return scores._replace(errors=scores.errors / shrink)


@pytest.fixture(autouse=True)
def fast_path(monkeypatch):
    monkeypatch.setattr(answers, "SMALL", 0)
    with np.errstate(invalid="ignore"):
        yield


@pytest.mark.parametrize("name", CASES)
def test_a_near_tie_is_left_open(name):
    tier, case = CASES[name]
    wrong = {1: 0, 1000: 0}
    for model, row, is_above in beside(case, mp.mpf(0.5)):
        winner = 0 if is_above else 1
        assert model.predict(row) == winner
        for shrink in wrong:
            wrong[shrink] += not contenders(scores_of(model, tier, row, shrink))[winner, 0]
    assert wrong[1] == 0 < wrong[1000]


@pytest.mark.parametrize("name", [name for name in CASES if name not in ONLY_FOR_LABELS])
def test_a_probability_beside_a_halfway_point_is_left_open(name):
    tier, case = CASES[name]
    wrong = {1: 0, 1000: 0}
    for model, row, is_above in beside(case, HALFWAY):
        expected = ABOVE if is_above else BELOW
        assert model.predict_proba(row)[0, 0] == expected
        for shrink in wrong:
            nearest, decided = probabilities(scores_of(model, tier, row, shrink), careful=True)
            wrong[shrink] += decided[0, 0] and nearest[0, 0] != expected
    assert wrong[1] == 0 < wrong[1000]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("n", range(3, 12))
def test_long_logarithms_leave_a_tie_of_unlike_factors_open(n, order):
    """The logarithms of n and n + 1, rounded down, need not add up to that of their product."""
    both = n * (n + 1)
    counts = [[both, 1, 1], [n, n + 1, both + 1 - 2 * n]][::order]
    words = estimators.MultinomialNB(alpha=0).fit(counts, [0, 1])
    assert words.predict([[1, 1, 0]]) == 0
    spreads = np.array([[both, 1], [n, n + 1]][::order])
    sizes = estimators.GaussianNB(var_smoothing=0).fit([*spreads, *-spreads], [0, 1, 0, 1])
    assert sizes.predict([[0, 0]]) == 0


@pytest.mark.parametrize("side", [1, -1])
def test_a_fitted_logarithm_beside_a_halfway_point(side):
    for below in -np.random.default_rng(0).uniform(0.1, 0.6, 12):
        above = np.nextafter(below, 0)
        theta = mp.exp(mp.fadd(below, above) / 2 + mp.ldexp(side, -200))
        alpha = Fraction(int(mp.ldexp(theta, 300)), 2**300)
        model = estimators.MultinomialNB(alpha=[alpha, 1 - alpha]).fit([[0, 0]], [0])
        assert model.feature_log_prob_[0, 0] == (above if side > 0 else below)
