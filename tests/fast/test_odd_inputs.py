"""Odd weights and values leave no row to the kernel, and take memory only for the data."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from nbexact.estimators import BernoulliNB, ComplementNB, GaussianNB, MultinomialNB
from nbexact.fast import ratios
from nbexact.fast.gaussian import Gaussian

RANDOM = np.random.default_rng(0)
ROWS = 300
Y = np.arange(ROWS) % 3
COUNTS = RANDOM.poisson(2, (ROWS, 12))
NORMAL = RANDOM.normal(size=(ROWS, 6)) + Y[:, None]
PIXELS = COUNTS * (Y[:, None] != np.arange(12))
TIMES = np.c_[1_700_000_000 * 10**9 + RANDOM.integers(0, 10**15, ROWS), COUNTS]


def filled(X, value):
    X = X.astype(float)
    X[::10, 3] = value
    return X


CASES = {
    "one tiny weight": (MultinomialNB(), COUNTS, np.r_[1e-305, np.ones(ROWS - 1)], COUNTS),
    "decaying weights": (BernoulliNB(), COUNTS, 0.1 ** np.arange(ROWS), COUNTS),
    "only tiny counts": (MultinomialNB(alpha=0), COUNTS * 1e-200, np.full(ROWS, 1e-200), COUNTS),
    "a tiny prior": (MultinomialNB(), COUNTS, np.where(Y, 1, 1e-320), COUNTS),
    "a vast count": (MultinomialNB(), COUNTS, None, filled(COUNTS, 1e300)),
    "a fill value": (GaussianNB(), NORMAL, None, filled(NORMAL, 1e20)),
    "a fill value that overflows": (GaussianNB(), NORMAL, None, filled(NORMAL, -1e308)),
    "constant pixels": (
        GaussianNB(var_smoothing=1e-70),
        PIXELS / 255 - 0.3,
        None,
        PIXELS / 255 - 0.3,
    ),
    "a weight beyond doubles": (GaussianNB(var_smoothing=1e-320), PIXELS, None, PIXELS),
    "a timestamp among counts": (MultinomialNB(), TIMES, None, TIMES),
    "timestamps": (GaussianNB(var_smoothing=0), TIMES, None, TIMES),
}


@pytest.mark.parametrize("name", CASES)
def test_the_bounds_decide_every_row_as_the_kernel_would(name):
    model, X, weights, rows = CASES[name]
    model.fit(X, Y, weights)
    labels, values = model.predict(rows), model.predict_proba(rows)
    assert model._answers.kernel_rows == 0
    for [row], posterior in model._answers.posteriors(rows, model._encode, np.arange(0, ROWS, 95)):
        assert labels[row] == posterior.winners[0]
        assert values[row].tolist() == [posterior.double(index) for index in range(3)]


@pytest.mark.parametrize(
    "X", [PIXELS, PIXELS / 255 - 0.3, np.c_[NORMAL, Y == 1, Y * 0.1], filled(NORMAL, 1e20)]
)
def test_constant_features_and_fill_values_need_no_work_term_by_term(X):
    model = GaussianNB().fit(X[1::10].repeat(2, axis=0), Y[1::10].repeat(2))
    model._answers.model.bounds.for_probabilities.pop()
    model.predict_proba(X)
    assert model._answers.kernel_rows < ROWS / 50


@pytest.mark.parametrize(
    "model",
    [MultinomialNB(alpha=1e300), GaussianNB(var_smoothing=1e40), GaussianNB(var_smoothing=10**700)],
)
def test_labels_too_close_for_pairs_need_no_kernel(model, monkeypatch):
    model.fit(COUNTS * RANDOM.uniform(0.9, 1.1, COUNTS.shape), Y)
    found = model._answers.posteriors(COUNTS, model._encode, np.arange(20))
    expected = {row: posterior.winners[0] for [row], posterior in found}
    monkeypatch.setattr(ratios, "_by_kernel", None)
    monkeypatch.setattr(Gaussian, "_by_kernel", None)
    assert dict(enumerate(model.predict(COUNTS)[:20])) == expected
    assert model._answers.kernel_rows == ROWS and len(set(expected.values())) == 3


@pytest.mark.parametrize("model", [MultinomialNB(), BernoulliNB(), ComplementNB(), GaussianNB()])
def test_a_class_that_equals_an_earlier_one_needs_no_comparing(model):
    model.fit(np.vstack([COUNTS] * 3 + [PIXELS]), np.arange(4).repeat(ROWS))
    assert set(model.predict(np.vstack([COUNTS, PIXELS]))) == {0, 3}
    assert model._answers.kernel_rows == 0


@pytest.mark.parametrize("kind", [MultinomialNB, BernoulliNB, ComplementNB])
def test_memory_does_not_grow_with_the_range_of_the_weights(kind):
    X = sparse.random(ROWS, 100_000, 1e-4, "csr", random_state=RANDOM)
    peaks = []
    for weights in None, 0.1 ** np.arange(ROWS):
        tracemalloc.start()
        kind().fit(X, np.arange(ROWS) % 10, weights)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 8 * 10 * 100_000
