"""Inputs that span many blocks: the answers are the kernel's, and few rows need it."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from nbexact import estimators
from nbexact.errors import UndefinedError
from nbexact.fast import answers, blocks

RANDOM = np.random.default_rng(0)
ROWS = 3000
COUNTS = RANDOM.poisson(RANDOM.exponential(1, 40), (ROWS, 40))
STIFF = COUNTS * (np.arange(ROWS)[:, None] % 3 != np.arange(40))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for module in answers, blocks, estimators.discrete, estimators.gaussian:
        monkeypatch.setattr(module, "BLOCK", 1 << 17 if "gaussian" in module.__name__ else 1 << 14)
    monkeypatch.setattr(answers, "CELLS", 1 << 11)


@pytest.mark.parametrize(
    ("model", "X", "classes"),
    [
        (estimators.MultinomialNB(), sparse.csr_matrix(COUNTS), 2),
        (estimators.MultinomialNB(), COUNTS.astype(np.float32), 7),
        (estimators.MultinomialNB(), COUNTS * 40_000, 3),
        (estimators.MultinomialNB(alpha=0), sparse.csr_array(STIFF), 3),
        (estimators.MultinomialNB(alpha=RANDOM.random(40)), COUNTS, 2),
        (estimators.ComplementNB(alpha=0.1), sparse.csr_array(COUNTS / 7), 6),
        (estimators.BernoulliNB(), sparse.csr_array(COUNTS), 3),
        (estimators.BernoulliNB(alpha=0), STIFF, 3),
        (estimators.BernoulliNB(alpha=0), STIFF == 0, 3),
        (estimators.BernoulliNB(binarize=None), RANDOM.random((ROWS, 9)), 2),
        (estimators.BernoulliNB(), sparse.random(ROWS, 900, 0.01, "csr", random_state=0), 2),
        (estimators.CategoricalNB(), COUNTS, 3),
        (estimators.GaussianNB(), RANDOM.normal(1e9, 1, (ROWS, 8)), 3),
        (estimators.GaussianNB(), STIFF[:, :9], 3),
    ],
)
def test_bounds_decide_all_ordinary_rows_as_the_kernel_would(model, X, classes):
    model.fit(X, np.arange(ROWS) % classes, np.random.default_rng(1).random(ROWS))
    labels, values, logs = model.predict(X), model.predict_proba(X), model.predict_log_proba(X)
    assert model._answers.kernel_rows <= 1
    for [row], posterior in model._answers.posteriors(X, model._encode, np.arange(7, ROWS, 997)):
        assert labels[row] == posterior.winners[0]
        assert values[row].tolist() == [posterior.double(index) for index in range(classes)]
        assert logs[row].tolist() == [posterior.log_double(index) for index in range(classes)]


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (estimators.MultinomialNB(), sparse.csr_array(COUNTS)),
        (estimators.ComplementNB(), COUNTS / 7),
        (estimators.BernoulliNB(alpha=0), STIFF),
        (estimators.GaussianNB(), RANDOM.normal(1e9, 1, (ROWS, 8))),
    ],
)
def test_each_bound_is_tight_enough_to_be_of_use(model, X):
    bounds = model.fit(X, np.arange(ROWS) % 3)._answers.model.bounds
    for tier, bits in (bounds.rough, 32), (bounds.split, 62), (bounds.careful, 83):
        assert 0 < np.median(tier(model._encode(X[:50])).errors) < 2.0**-bits


def test_probabilities_round_correctly_on_their_way_through_the_subnormals_to_zero():
    # The odds are (2/3)^n.
    model = estimators.MultinomialNB().fit([[1, 2], [2, 1]], [0, 1])
    lengths = range(1700, 1900)
    X = np.array([[n, 0] for n in lengths])
    expected = [2**n / (2**n + 3**n) for n in lengths]
    assert expected[0] > 2.0**-1022 and 5e-324 in expected and expected[-1] == 0
    assert model.predict_proba(X)[:, 0].tolist() == expected
    assert (-model.predict_log_proba(X)[:, 1]).tolist() == expected
    assert model._answers.kernel_rows == 0


@pytest.mark.parametrize("name", ["MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"])
@pytest.mark.parametrize("unit", [1, 1.1])
def test_ties_between_mirrored_classes_need_no_posterior(name, unit, monkeypatch):
    half = np.minimum(COUNTS[:200, :6], 2) * unit
    X = np.hstack([half, half[:, ::-1]])
    training = np.hstack([half, half // 2])
    model = getattr(estimators, name)().fit([*training, *training[:, ::-1]], [0] * 200 + [1] * 200)
    monkeypatch.setattr(answers, "Posterior", None)
    assert not model.predict(X).any()


def test_ties_of_unlike_factors_go_to_the_first_class_and_near_ties_to_the_greater():
    # The second class's estimates over the first's are 4, 1/2, 1/2 and 1.
    model = estimators.MultinomialNB(alpha=0).fit([[1, 2, 4, 1], [4, 1, 2, 1]], [0, 1])
    X = np.vstack([COUNTS[:, :4], COUNTS[:, :4] + np.array([2**60, 2**60, 2**60, 0])])
    expected = 2 * X[:, 0] - X[:, 1] - X[:, 2] > 0
    assert model.predict(X).tolist() == expected.tolist()


def test_gaussian_ties_ignore_the_features_that_two_classes_share():
    shared = RANDOM.normal(size=(10, 3))
    X = np.vstack([np.column_stack([shared, np.arange(10) + start]) for start in (30, 10, 0)])
    rows = np.column_stack([RANDOM.normal(size=(ROWS, 3)), np.full(ROWS, 9.5)])
    model = estimators.GaussianNB().fit(X, np.repeat([0, 1, 2], 10))
    assert (model.predict(rows) == 1).all()


def test_gaussian_near_ties_go_to_the_greater():
    # Only the means differ: they are −1 and 1.
    model = estimators.GaussianNB(priors=[0.5, 0.5]).fit(
        [[-2], [0], *[[0], [2]] * 3], [0, 0] + [1] * 6
    )
    assert model.predict([[-1e-200], [0], [1e-200]] * 99).tolist() == [0, 0, 1] * 99
    # Only the variances differ, 1 and 4, and the priors make up for that at the mean.
    model = estimators.GaussianNB(var_smoothing=0).fit(
        [[-1], [1], *[[-2], [2]] * 2], [0, 0] + [1] * 4
    )
    assert model.predict([[-1e-200], [0], [1e-200]] * 99).tolist() == [1, 0, 1] * 99
    # Both differ, and 0 is one standard deviation from each mean.
    model.fit([[-2], [0], *[[0], [4]] * 2], [0, 0] + [1] * 4)
    assert model.predict([[-1e-200], [0], [1e-200]] * 99).tolist() == [0, 0, 1] * 99


def test_a_gaussian_class_with_prior_zero_needs_no_kernel():
    model = estimators.GaussianNB(priors=[0, 0.5, 0.5]).fit(COUNTS[:, :5], np.arange(ROWS) % 3)
    assert model.predict(COUNTS[:, :5]).all()
    assert (model.predict_log_proba(COUNTS[:, :5])[:, 0] == -np.inf).all()
    assert model._answers.kernel_rows == 0


def test_a_bad_value_or_an_undefined_row_is_found_in_any_block():
    model = estimators.MultinomialNB(alpha=0).fit([[1, 0], [0, 1]], [0, 1])
    X = np.tile([1.0, 0], (20_000, 1))
    for method in model.predict, model.predict_proba, model.predict_log_proba:
        X[15_000, 1] = 1
        with pytest.raises(UndefinedError, match=r"row 15000 .* every class has probability zero"):
            method(X)
        X[15_000, 1] = np.nan
        with pytest.raises(ValueError, match="NaN"):
            method(X)


def test_small_inputs_need_no_logarithms():
    program = """
import sys
from nbexact.estimators import MultinomialNB
MultinomialNB().fit([[1, 2], [3, 1]], [0, 1]).predict_proba([[4, 1]])
sys.exit("mpmath" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(("alpha", "weight"), [(1, 2.0**-56), (np.arange(200) % 3 + 1, 1)])
def test_a_logarithm_is_looked_up_only_for_a_whole_count_and_the_common_alpha(alpha, weight):
    X = np.vstack([np.ones(200), np.eye(1, 200, 1)[0], np.ones(200)])
    model = estimators.MultinomialNB(alpha=alpha, fit_prior=False).fit(X, [0, 0, 1], [1, weight, 1])
    rows = np.eye(2, 200) * 2**10
    assert model.predict_proba(np.tile(rows, (99, 1)))[:2].tolist() == [
        list(map(float, row)) for row in model.predict_exact(rows)
    ]


def test_counts_that_differ_only_in_their_last_digit_do_not_tie():
    X, weights = [[1, 1], [1, 0], [1, 1], [0, 1]], [1, 2.0**-200] * 2
    model = estimators.MultinomialNB().fit(X, [0, 0, 1, 1], weights)
    assert model.predict([[1, 0], [1, 1], [0, 1]] * 99).tolist() == [0, 0, 1] * 99
