import numpy
import pytest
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
        (samples.NoLogs, "bernoulli", []),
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
