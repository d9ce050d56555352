"""What a fitted estimator keeps: its attributes, its pickle, and its scikit-learn twin."""

import copy
import lzma
import pickle
import pickletools
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import naive_bayes
from sklearn.exceptions import NotFittedError

from nbexact import estimators
from nbexact.errors import NbexactError
from nbexact.estimators import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from tests.estimators.pickles import cases
from tests.estimators.test_interface import X, Y, attributes_of, each_model, results


def stored_models(format):
    path = Path(cases.__file__).with_name(f"format-{format}.pickle.xz")
    return pickle.loads(lzma.decompress(path.read_bytes()))


@each_model
def test_no_fitted_attribute_can_be_changed(name):
    model = getattr(estimators, name)().fit(X, Y)
    for attribute in set(attributes_of(model.to_sklearn())) - {"n_features_in_"}:
        value = getattr(model, attribute)
        with pytest.raises(AttributeError, match=f"{attribute} is read-only.*to_sklearn"):
            setattr(model, attribute, value)
        if isinstance(value, list):
            with pytest.raises(AttributeError, match=f"{attribute} is read-only"):
                value[0] = value[1]
            with pytest.raises(AttributeError, match=f"{attribute} is read-only"):
                value.pop()
            value = value[0]
        if isinstance(value, np.ndarray):
            with pytest.raises(ValueError, match="read-only"):
                value[0] = 0


def test_an_assignment_says_which_parameter_to_set():
    with pytest.raises(AttributeError, match="set priors and fit again"):
        GaussianNB().class_prior_ = [0.5, 0.5]
    with pytest.raises(AttributeError, match="set class_prior and fit again"):
        MultinomialNB().fit(X, Y).class_log_prior_ = [0, 0, 0]


def test_renamed_classes_are_obeyed_by_predictions_and_by_later_batches():
    model = MultinomialNB().fit([[1, 0], [0, 1]], [0, 1])
    model.classes_ = np.array(["spam", "ham"])
    model.partial_fit([[0, 5]], ["ham"])
    assert model.feature_count_.tolist() == [[1, 0], [0, 6]]
    assert model.predict([[0, 1]]) == "ham"


def test_as_in_scikit_learn_a_new_threshold_applies_at_once():
    own, peer = (
        kind().fit(X, Y).set_params(binarize=2) for kind in (BernoulliNB, naive_bayes.BernoulliNB)
    )
    np.testing.assert_allclose(own.predict_proba(X), peer.predict_proba(X))


@each_model
def test_a_refused_fit_changes_nothing(name):
    frame = pd.DataFrame(X).add_prefix("x")
    model = getattr(estimators, name)().fit(frame, Y)
    before, expected = pickle.dumps(model), model.predict_proba(frame).tolist()
    for rows, labels in [([[np.nan]], [0]), ([[1], [2]], [0.5, 1.5]), ([[1]], [0, 1])]:
        with pytest.raises(ValueError, match=r"NaN|label type|inconsistent"):
            model.fit(rows, labels)
    assert pickle.dumps(model) == before
    assert model.predict_proba(frame).tolist() == expected


@pytest.mark.parametrize("name", cases.MODELS)
@pytest.mark.parametrize("format", [1, 2])
def test_a_stored_pickle_predicts_and_learns_like_a_new_model(name, format):
    stored = stored_models(format)[name]
    fresh, rows = cases.trained(name), cases.rows(name)
    attributes = attributes_of(fresh.to_sklearn())
    for _ in range(2):
        assert vars(stored).keys() == vars(fresh).keys()
        np.testing.assert_equal(stored.get_params(), fresh.get_params())
        np.testing.assert_equal(*(results(model, rows, attributes) for model in (stored, fresh)))
        for model in stored, fresh:
            model.partial_fit(rows, cases.LABELS)


@pytest.mark.parametrize("format", [1, 2])
def test_a_stored_unfitted_estimator_keeps_its_parameters(format):
    stored = stored_models(format)["unfitted"]
    assert stored.alpha == 2
    with pytest.raises(NotFittedError):
        stored.predict(X)


def test_a_pickle_is_small_and_names_only_the_estimator():
    rows = sparse.random(40, 50_000, 0.002, "csr", random_state=0)
    model = MultinomialNB().fit(rows, np.arange(40) % 4, 0.5 ** np.arange(0, 800, 20))
    model.note, expected = "the caller's own", model.predict_proba(rows).tolist()
    saved = pickle.dumps(model, protocol=2)
    modules = {text.split()[0] for op, text, _ in pickletools.genops(saved) if op.name == "GLOBAL"}
    assert {m for m in modules if m.startswith(("nbexact", "scipy"))} == {MultinomialNB.__module__}
    assert len(pickle.dumps(model)) < len(pickle.dumps(model.to_sklearn()))
    for twin in pickle.loads(saved), copy.copy(model), copy.deepcopy(model):
        assert (twin.note, twin.predict_proba(rows).tolist()) == (model.note, expected)


def test_a_pickle_of_a_later_format_is_refused():
    state = CategoricalNB().fit(X, Y).__getstate__()
    state["_learnt"]["format"] += 1
    with pytest.raises(NbexactError, match=r"format 3.*upgrade nbexact"):
        CategoricalNB().__setstate__(state)


@pytest.mark.parametrize("name", cases.MODELS)
def test_the_scikit_learn_twin_has_the_same_numbers_and_is_its_own(name):
    model, rows = cases.trained(name), cases.rows(name)
    twin = model.to_sklearn()
    fitted_there = type(twin)(**twin.get_params()).fit(rows, cases.LABELS)
    assert type(twin) is getattr(naive_bayes, type(model).__name__)
    assert vars(twin).keys() == vars(fitted_there).keys()
    assert b"nbexact" not in pickle.dumps(twin) and b"Fraction" not in pickle.dumps(twin)
    np.testing.assert_allclose(twin.predict_proba(rows), model.predict_proba(rows), rtol=1e-9)
    before = pickle.dumps(model), model.class_count_.tolist()
    twin.partial_fit(rows, cases.LABELS)
    assert (pickle.dumps(model), model.class_count_.tolist()) == before


def test_an_unfitted_estimator_has_no_twin():
    with pytest.raises(NotFittedError):
        MultinomialNB(alpha=Fraction(1, 3)).to_sklearn()
