import numpy
import pytest
from scipy.special import softmax
from sklearn import naive_bayes

from nbexact import estimators, testing
from nbexact.check.estimator.problems import MODELS
from nbexact.check.estimator.subject import Local
from nbexact.check.estimator.trial import Examiner
from tests.samples import estimators as samples


def report(estimator, model):
    return Examiner(Local(estimator), model, None).report(seed=0)


@pytest.mark.parametrize("model", MODELS)
def test_our_estimators_are_correctly_rounded(model):
    result = report(getattr(estimators, f"{model.title()}NB"), model)
    assert result.agrees and {judgement.kind for judgement in result.judgements} == {"exact"}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("model", ["multinomial", "bernoulli", "gaussian"])
def test_a_sound_float_implementation_passes(model, seed):
    testing.assert_estimator(getattr(samples, model.title()), model, seed=seed)


@pytest.mark.parametrize("model", ["multinomial", "bernoulli", "complement"])
def test_scikit_learns_nan_without_smoothing_is_found(model):
    [finding] = report(getattr(naive_bayes, f"{model.title()}NB"), model).findings
    assert (finding.kind, finding.input["parameters"]) == ("nan", {"alpha": 0})
    assert len(finding.input["X"]) <= 3


def test_scikit_learns_gaussian_sum_of_two_is_found_in_the_releases_that_have_it():
    x = numpy.array([[0, 0], [0, 1], [0, 0.5]], "float32")
    faulty = naive_bayes.GaussianNB().fit(x[:2], [0, 1]).predict_proba(x[2:]).sum() > 1.5
    text = report(naive_bayes.GaussianNB, "gaussian").text()
    assert ("sum far from 1" in text and "[1.0, 1.0]" in text) == faulty


@pytest.mark.parametrize(
    ("estimator", "model", "names"),
    [
        (samples.Spark, "multinomial", ["smoothed-prior"]),
        (samples.SampleVariance, "gaussian", ["sample-variance", "no-variance-smoothing"]),
        (samples.OffByOne, "bernoulli", []),
        (samples.NoLogs, "bernoulli", ["no-logs"]),
        (samples.NotBinarised, "bernoulli", []),
        (samples.Indices, "bernoulli", []),
        (samples.SortedRows, "bernoulli", []),
        (samples.OneColumn, "bernoulli", []),
    ],
)
def test_a_convention_is_named_and_a_bug_is_not(estimator, model, names):
    result = report(estimator, model)
    assert not result.agrees and [*result.mistakes] == names


@pytest.mark.parametrize(
    ("name", "kind"), [("Raises", "crashed"), ("Hangs", "timeout"), ("Exits", "crashed")]
)
def test_a_broken_class_is_a_finding(cli, name, kind):
    options = [
        "--model",
        "bernoulli",
        "--format",
        "json",
        "--timeout",
        1 if name == "Hangs" else 30,
    ]
    run = cli("check", "estimator", f"{samples.__file__}:{name}", *options)
    assert (run.status, run.json["findings"][0]["kind"], run.json["mistakes"]) == (1, kind, [])


def test_a_name_that_does_not_import(cli):
    assert "nowhere" in cli("check", "estimator", "nowhere:X", "--model", "gaussian").refusal
    assert "fit" in cli("check", "estimator", "pathlib:Path", "--model", "gaussian").refusal


def gaussian(added=0.0, ddof=0, most_classes=9, has_shares=True):
    class Mine:
        def fit(self, x, y):
            self.classes_ = numpy.unique(y)
            if len(self.classes_) > most_classes:
                raise ValueError("too many classes")
            self.parts = [x[y == label].astype(float) for label in self.classes_]

        def logs(self, x):
            def log_joint(own):
                variance = own.var(0, ddof=ddof) + added
                return 2 * numpy.log(len(own)) - (
                    numpy.log(variance) + (x - own.mean(0)) ** 2 / variance
                ).sum(1)

            return numpy.array(list(map(log_joint, self.parts))).T / 2

        def predict(self, x):
            return self.classes_[self.logs(x).argmax(1)]

    if has_shares:
        Mine.predict_proba = lambda self, x: softmax(self.logs(x), axis=1)
    return Mine


@pytest.mark.parametrize(
    ("estimator", "name", "words"),
    [
        (gaussian(added=1e-6), "fixed-variance-smoothing", "You add 1e-6 to"),
        (gaussian(added=1e-3), "fixed-variance-smoothing", "You add 0.001 to"),
        (gaussian(most_classes=2), "no-variance-smoothing", "as it is"),
        (gaussian(added=1e-9, ddof=1, has_shares=False), "sample-variance", "n − 1"),
    ],
)
def test_a_convention_is_named_whatever_else_the_class_lacks(estimator, name, words):
    [(found, advice)] = report(estimator, "gaussian").mistakes.items()
    assert found == name and words in advice


def test_a_class_that_crashes_on_one_query_disagrees():
    class Squeezed(estimators.MultinomialNB):
        def predict_proba(self, x):
            return numpy.squeeze(super().predict_proba(x))

    [finding] = report(Squeezed, "multinomial").findings
    assert finding.where == "one query"


def test_conventions_that_fit_equally_are_rivals():
    class AddsOne(samples.Bernoulli):
        def __init__(self):
            super().__init__()

        def fit(self, x, y):
            super().fit(x, y)
            self.log_prior = numpy.log(numpy.unique(y, return_counts=True)[1] + 1)

    result = report(AddsOne, "bernoulli")
    assert not result.mistakes and set(result.rivals) == {"weka", "smoothed-prior"}
