"""The estimators stand in for scikit-learn's."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import naive_bayes
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from nbexact import estimators
from nbexact.errors import NbexactError
from nbexact.estimators import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from tests.estimators import oracle

RANDOM = np.random.default_rng(0)
X = RANDOM.poisson(1.5, (60, 5))
Y = RANDOM.choice(["b", "c", "a"], 60)
WEIGHTS = RANDOM.random(60)
METHODS = ["predict_proba", "predict_log_proba", "predict_joint_log_proba"]
each_model = pytest.mark.parametrize("name", estimators.__all__)


def results(model, rows, attributes):
    """Return the predictions and the fitted attributes as flat arrays."""
    found = {name: getattr(model, name)(rows) for name in METHODS}
    found |= {name: getattr(model, name) for name in attributes}
    return {k: np.hstack(v) if isinstance(v, list) else np.asarray(v) for k, v in found.items()}


def attributes_of(peer):
    return [name for name in vars(peer) if name.endswith("_") and name != "classes_"]


@each_model
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks_pass(name):
    checks = check_estimator(getattr(estimators, name)(), on_fail=None)
    unpassed = {check["check_name"] for check in checks if check["status"] != "passed"}
    assert len(checks) > 50
    assert unpassed <= {"check_array_api_input"}  # It skips itself unless SCIPY_ARRAY_API is set.


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(name, {}) for name in estimators.__all__],
        ("MultinomialNB", {"alpha": [0.5, 1, 2, 1, 3], "fit_prior": False}),
        ("MultinomialNB", {"class_prior": [1, 2, 0.5]}),
        ("ComplementNB", {"alpha": [0.5, 1, 2, 1, 3], "class_prior": [0.2, 0.3, 0.5]}),
        ("BernoulliNB", {"binarize": 1.5, "alpha": 0.25}),
        ("CategoricalNB", {"min_categories": [9, 1, 1, 12, 1], "alpha": 2}),
        ("GaussianNB", {"priors": [0.2, 0.3, 0.5], "var_smoothing": 0.1}),
    ],
)
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_attributes_and_predictions_are_close_to_scikit_learns(name, options, weights):
    peer, model = (
        getattr(module, name)(**options).fit(X, Y, weights) for module in (naive_bayes, estimators)
    )
    expected, found = (results(each, X, attributes_of(peer)) for each in (peer, model))
    for key, value in expected.items():
        np.testing.assert_allclose(found[key], value, rtol=1e-10, err_msg=key)
        assert found[key].shape == value.shape
    assert model.predict(X).tolist() == peer.predict(X).tolist()
    assert model.get_params() == peer.get_params()


def test_fitted_attributes_are_correctly_rounded():
    model = MultinomialNB(alpha=Fraction(1, 3)).fit(X, Y, WEIGHTS)
    counts = np.array(
        [oracle.fractions(WEIGHTS * (label == Y)) @ X.astype(object) for label in "abc"]
    )
    smoothed = counts + Fraction(1, 3)
    logs = [[oracle.double(oracle.ln(n / row.sum())) for n in row] for row in smoothed]
    assert model.feature_count_.tolist() == counts.astype(float).tolist()
    assert model.feature_log_prob_.tolist() == logs
    certain = MultinomialNB(alpha=0).fit([[0, 7, 0], [1, 2**60, 0]], [0, 1])
    assert certain.feature_log_prob_[:, 1].tolist() == [0, -(2.0**-60)]
    assert certain.feature_log_prob_[0, 0] == -np.inf


@each_model
def test_batches_in_any_order_give_the_bits_of_one_fit(name):
    values, weights = X * 1.1, WEIGHTS * 10.0 ** RANDOM.integers(-9, 9, 60)
    weights[0] = 0
    whole, model = getattr(estimators, name)().fit(values, Y, weights), getattr(estimators, name)()
    for batch in [[0], *np.split(1 + np.argsort(X[1:].max(axis=1)), [1, 3, 30])]:
        model = pickle.loads(pickle.dumps(model))
        model.partial_fit(values[batch], Y[batch], ["c", "b", "a"], weights[batch])
    attributes = attributes_of(getattr(naive_bayes, name)().fit(X, Y))
    np.testing.assert_equal(*(results(each, values, attributes) for each in (whole, model)))


@each_model
def test_a_refused_batch_changes_nothing(name):
    model = getattr(estimators, name)().fit(X, Y)
    before = pickle.dumps(model)
    for rows, labels in [([[9, 9, 9, 9, np.nan]], ["a"]), ([[9] * 5], ["z"]), ([[9]], ["a"])]:
        with pytest.raises(ValueError, match=r"NaN|do not exist in the initial classes|features"):
            model.partial_fit(rows, labels)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB", "CategoricalNB", "GaussianNB"])
def test_a_class_with_no_rows_yet_has_probability_zero(name):
    model = getattr(estimators, name)().partial_fit(X, Y, ["0", "a", "b", "c"])
    expected = getattr(estimators, name)().fit(X, Y).predict_proba(X)
    assert model.predict_proba(X).tolist() == [[0, *row] for row in expected.tolist()]


def one_entry_a_token(X):
    columns = [RANDOM.permutation(np.repeat(np.arange(X.shape[1]), row)) for row in X]
    starts = np.append(0, np.cumsum(X.sum(axis=1)))
    return sparse.csr_matrix((np.ones(X.sum(), int), np.concatenate(columns), starts), X.shape)


@each_model
def test_every_form_of_the_same_numbers_gives_the_same_bits(name):
    forms = [X.astype(kind) for kind in ["u1", "u8", ">u8", "f2", "f4", "g", object]]
    forms += [X.tolist(), np.asfortranarray(X), pd.DataFrame(X, columns=[*"abcd", "format"])]
    forms += [pd.DataFrame(X, dtype="Int64")]
    if name not in ("CategoricalNB", "GaussianNB"):
        forms += [sparse.csc_array(X), sparse.coo_matrix(X), one_entry_a_token(X)]
    expected = getattr(estimators, name)().fit(X, Y)
    for form in forms:
        model = getattr(estimators, name)().fit(form, pd.Series(Y))
        assert model.predict_proba(form).tolist() == expected.predict_proba(X).tolist()
        assert model.predict(form).tolist() == expected.predict(X).tolist()


def test_a_column_stored_twice_is_one_value_in_every_block():
    tall = np.tile(X, (2000, 1))
    rows = sparse.vstack([one_entry_a_token(X)] * 2000, "csr")
    counts = (BernoulliNB().fit(form, np.tile(Y, 2000)).feature_count_ for form in (rows, tall))
    np.testing.assert_equal(*counts)


def test_a_search_over_a_pipeline():
    texts = ["good fine film", "bad dull film", "fine good plot", "dull bad plot"] * 2
    pipeline = make_pipeline(TfidfVectorizer(), ComplementNB())
    search = GridSearchCV(pipeline, {"complementnb__alpha": [Fraction(1, 10), 1]}, cv=2)
    assert search.fit(texts, [1, 0] * 4).predict(["good", "dull"]).tolist() == [1, 0]
    assert "ComplementNB" in search.best_estimator_._repr_html_()


def test_a_float_parameter_means_its_binary_value():
    for alpha in 0.1, Fraction(1, 10), np.float32(0.1):
        model, exact = MultinomialNB(alpha=alpha), Fraction(*alpha.as_integer_ratio())
        found = model.fit([[1, 0], [0, 1]], [0, 1]).predict_exact([[0, 1]])[0, 0]
        assert found == exact / (1 + 2 * exact)
    with pytest.warns(UserWarning, match="alpha too small"):
        model = MultinomialNB(alpha=0, force_alpha=False).fit([[1, 0], [0, 1]], [0, 1])
    assert model.predict_exact([[0, 1]])[0, 0] == Fraction(1e-10) / (1 + 2 * Fraction(1e-10))


def test_exact_values_are_fractions_just_where_they_are_rational():
    model = MultinomialNB().fit([[3, 0], [0, 3]], [0, 1])  # The odds are 4^x.
    rational, irrational, long = model.predict_exact([[0.5, 0], [0.25, 0], [10**7, 0]], digits=200)
    assert rational.tolist() == [Fraction(2, 3), Fraction(1, 3)]
    assert abs(oracle.mp.mpf(irrational[1]) * (1 + oracle.mp.sqrt(2)) - 1) < 1e-200
    assert oracle.mp.mpf(long[1]) == oracle.mp.mpf(4) ** -(10**7)


@pytest.mark.parametrize(
    ("model", "arguments", "reason"),
    [
        (ComplementNB(norm=True), {}, "norm=True is not supported"),
        (MultinomialNB(alpha=-1), {}, "'alpha' parameter .* finite, non-negative number"),
        (MultinomialNB(alpha=np.inf), {}, "'alpha' parameter .* finite"),
        (MultinomialNB(alpha=[1, 2]), {}, "2 elements instead of 5"),
        (MultinomialNB(fit_prior="no"), {}, "fit_prior must be True or False"),
        (MultinomialNB(class_prior=[1]), {}, "Number of priors"),
        (MultinomialNB(), {"X": X * Fraction(1, 3)}, "not exactly a float"),
        (MultinomialNB(), {"sample_weight": [Fraction(1, 3)] * 60}, "not exactly a float"),
        (BernoulliNB(binarize=-1), {}, "'binarize' parameter"),
        (CategoricalNB(min_categories=2.5), {}, "should have integral type"),
        (CategoricalNB(min_categories=10**9), {}, "over the limit"),
        (CategoricalNB(), {"X": X * 10**12}, "over the limit"),
        (GaussianNB(priors=[0.5] * 3), {}, "sum of the priors"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_model_unfitted(model, arguments, reason):
    with pytest.raises(NbexactError, match=reason):
        model.fit(**{"X": X, "y": Y} | arguments)
    with pytest.raises(NotFittedError):
        model.predict(X)
