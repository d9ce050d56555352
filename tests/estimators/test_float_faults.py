"""Inputs on which scikit-learn's floats go wrong, or on which it has a surprising convention."""

from fractions import Fraction

import numpy as np
import pytest

from nbexact.errors import UndefinedError
from nbexact.estimators import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from nbexact.fast import answers
from tests.estimators import oracle


@pytest.fixture(autouse=True, params=[0, 10**9], ids=["fast path", "kernel"])
def both_paths(request, monkeypatch):
    monkeypatch.setattr(answers, "SMALL", request.param)


def assert_posterior(model, row, *expected):
    assert model.predict_exact([row]).tolist() == [list(expected)]
    assert model.predict_proba([row]).tolist() == [list(map(float, expected))]
    assert model.predict([row]) == expected.index(max(expected))


@pytest.mark.parametrize(
    ("model", "X", "row"),
    [
        (BernoulliNB(), [[1, 1], [0, 0]], [0, 1]),
        (CategoricalNB(), [[0, 0, 0, 0], [1, 1, 1, 1]], [0, 0, 1, 1]),
        (ComplementNB(), [[0, 0, 1], [0, 1, 0]], [1, 1, 1]),
        (MultinomialNB(), [[0, 0], [2, 2]], [0, 1]),
        (MultinomialNB(), [[0, 0, 1], [0, 1, 0]], [2, 2, 2]),
        (GaussianNB(), np.float32([[0, 0], [0, 1]]), np.float32([0, 0.5])),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_tie_goes_to_the_first_class_in_either_order_of_columns(model, X, row, order):
    model.fit(np.asarray(X)[:, ::order], [0, 1])
    assert_posterior(model, row[::order], Fraction(1, 2), Fraction(1, 2))


def test_a_near_tie_goes_to_the_greater():
    X = [[2248, 2253, 2254, 2264, 2265, 2270], [2249, 2250, 2258, 2260, 2268, 2269]]
    second = Fraction(21149232423828525, 42298464847657034)
    assert_posterior(MultinomialNB().fit(X, [0, 1]), [1] * 6, 1 - second, second)


def test_a_zero_estimate_makes_a_class_impossible():
    for model in MultinomialNB(alpha=0), BernoulliNB(alpha=0):
        assert_posterior(model.fit([[1, 0], [0, 1]], [0, 1]), [0, 1], 0, 1)
        assert repr(model.predict_log_proba([[0, 1]]).tolist()) == "[[-inf, 0.0]]"


@pytest.mark.parametrize(
    ("model", "X", "row", "reason"),
    [
        (MultinomialNB(alpha=0), [[1, 0], [0, 1]], [1, 1], "every class has probability zero"),
        (MultinomialNB(alpha=0), [[1, 0], [0, 0]], [1, 0], "class 1 are 0/0"),
        (MultinomialNB(alpha=0), [[1, 0, 0], [1, 1, 1]], [0, 1, -1], "a negative value"),
        (ComplementNB(alpha=0), [[1, 0], [0, 1]], [0, 1], "infinite score"),
        (BernoulliNB(binarize=None), [[3], [0]], [1], "a count is negative"),
        (GaussianNB(), [[1], [1]], [1], "feature 0 has variance zero in class 0"),
    ],
)
def test_an_undefined_posterior_is_an_error_that_says_why(model, X, row, reason):
    model.fit(X, [0, 1])
    for method in model.predict, model.predict_proba, model.predict_log_proba, model.predict_exact:
        with pytest.raises(UndefinedError, match=reason):
            method([row])


def test_the_logarithm_of_a_probability_that_rounds_to_one_is_not_zero():
    model = MultinomialNB().fit([[1, 0], [0, 1]], [0, 1])
    assert model.predict_log_proba([[0, 60]])[0, 1] == -(2.0**-60)


def test_the_threshold_is_not_rounded_to_the_type_of_the_values():
    model = BernoulliNB(binarize=0.1).fit([[0], [1]], [0, 1])
    assert_posterior(model, np.float32([0.1]), Fraction(1, 3), Fraction(2, 3))
    assert model.predict([[0.1]]) == 0
    assert BernoulliNB(binarize=Fraction(1, 10)).fit([[0], [1]], [0, 1]).predict([[0.1]]) == 1
    model = BernoulliNB(binarize=2.0**60).fit([[0], [2**61]], [0, 1])
    assert model.predict([[2**60], [2**60 + 1]]).tolist() == [0, 1]


def test_categories_follow_scikit_learns_conventions():
    truncated = CategoricalNB().fit([[0.2], [0.7]], [0, 1])
    assert_posterior(truncated, [0.7], Fraction(1, 2), Fraction(1, 2))
    widened = CategoricalNB().fit([[0], [1], [5]], [0, 1, 1], sample_weight=[1, 2, 0])
    assert_posterior(widened, [1], Fraction(4, 25), Fraction(21, 25))
    X, y = [[0], [1], [1]], [0, 1, 1]
    with pytest.raises(IndexError, match=r"feature 0 has category 2.*min_categories"):
        CategoricalNB().fit(X, y).predict([[2]])
    assert_posterior(
        CategoricalNB(min_categories=3).fit(X, y), [2], Fraction(5, 13), Fraction(8, 13)
    )


@pytest.mark.parametrize(
    ("X", "y", "weights", "row", "about"),
    [
        (np.float32([[0, 0], [0, 1], [0, 2], [0, 3]]), [0, 0, 1, 1], None, [1, 3], 6.1441749709e-6),
        ([[0], [0], [1], [1], [0], [100]], [0, 0, 1, 1, 0, 1], None, [3 / 512], 0.16777559469),
        ([[0], [1], [2]], [0, 1, 1], None, [2], 0),
        ([[0], [1], [2], [4]], [0, 0, 1, 1], [1e-9] * 4, [3], 7.4532515835e-6),
        # As in scikit-learn, a row of weight zero still counts towards epsilon.
        ([[0], [1], [2], [3], [1e6]], [0, 0, 1, 1, 1], [1, 1, 1, 1, 0], [0], 0.50468006454),
    ],
)
def test_gaussian_posteriors_learnt_one_row_at_a_time(X, y, weights, row, about):
    model = GaussianNB()
    for index in range(len(y)):
        model.partial_fit(X[index : index + 1], [y[index]], [0, 1], weights and weights[index])
    label, values, _ = oracle.answers(oracle.train("GaussianNB", X, y, weights)(row))
    assert values[0] == pytest.approx(about, rel=1e-9)
    assert (model.predict([row]), model.predict_proba([row]).tolist()) == (label, [values])
