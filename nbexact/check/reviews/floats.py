"""Check the built-in log-space path and scikit-learn against the exact answers."""

from collections.abc import Iterator, Sequence

from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from nbexact.assignment.reviews.corpus import CLASSES
from nbexact.assignment.reviews.model import MODELS, NEG, POS, decide
from nbexact.assignment.reviews.peer import sparse_matrix
from nbexact.assignment.reviews.report import Experiment
from nbexact.check.compare import Answer, Expected, Tolerance, judge
from nbexact.check.expected import factors_loss
from nbexact.check.finding import Finding
from nbexact.check.report import Report, errors
from nbexact.files import StrPath
from nbexact.kernel.posterior import Posterior
from nbexact.model.logspace import LogPosterior

PEERS = {"multinomial": MultinomialNB, "bernoulli": BernoulliNB}


def check_floats(data: StrPath) -> Report:
    experiment = Experiment(data)
    judgements, findings, notes = [], [], []
    for name, model in MODELS.items():
        theta = [[estimate.value for estimate in own] for own in experiment.estimates[name]]
        prior = experiment.priors[POS].value
        kernel = model.kernel([prior, 1 - prior], theta)
        expected = [
            Expected(*_decided(p), factors_loss(kernel.factors(d)))
            for p, d in zip(experiment.posteriors[name], experiment.test, strict=True)
        ]
        logs = model.log_posteriors(experiment.test, theta, prior)
        paths = {
            "log space": [*map(_decided, logs)],
            "scikit-learn": [*_peer(name, experiment)],
        }
        counts = [f"exact {experiment.right(name)}"]
        for path, answers in paths.items():
            right = 0
            for review, exact, answer in zip(experiment.reviews, expected, answers, strict=True):
                judgements.append(judgement := judge(exact, answer, Tolerance()))
                right += answer.label == CLASSES[review.label]
                if not judgement.passed:
                    message = f"expected {exact[:2]}, got {answer[:2]}{errors(judgement)}"
                    where, shown = f"{path}, {name}, {review.name}", {"review": review.name}
                    findings.append(Finding(judgement.kind, where, message, shown, judgement))
            counts.append(f"{path} {right}")
        notes.append(f"Right labels of {len(expected)}, {name}: {', '.join(counts)}.")
    return Report("Float arithmetic", judgements, findings, notes=notes)


def _answer(label: int, probabilities: Sequence[float]) -> Answer:
    return Answer(CLASSES[label], dict(zip(CLASSES, probabilities, strict=True)))


def _decided(posterior: Posterior | LogPosterior) -> Answer:
    return _answer(decide(posterior), [posterior.double(POS), posterior.double(NEG)])


def _peer(name: str, experiment: Experiment) -> Iterator[Answer]:
    training, test = (
        sparse_matrix(part, len(experiment.words))
        for part in (experiment.training, experiment.test)
    )
    peer = PEERS[name](alpha=1).fit(training, experiment.labels)
    return map(_answer, peer.predict(test), peer.predict_proba(test).tolist())
