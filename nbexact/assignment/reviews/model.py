"""The handout's two estimators, and its rule for deciding."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from nbexact.assignment.documents import word_column
from nbexact.assignment.reviews.corpus import CLASSES
from nbexact.assignment.settings import built_in, readings
from nbexact.kernel.models import Bernoulli, Multinomial, SparseRow, Table
from nbexact.kernel.posterior import Posterior
from nbexact.model.classifier import Classifier, choose
from nbexact.model.counts import Counts
from nbexact.model.estimate import Estimate
from nbexact.model.logspace import LogPosterior, log_terms

POS, NEG = 0, 1
[RULES] = readings(built_in("reviews"))


class Model(NamedTuple):
    """The handout's functions pass θ about, so training and testing are apart here."""

    kind: str
    kernel: type[Multinomial] | type[Bernoulli]

    def estimates(self, documents: Sequence[SparseRow], size: int) -> list[Estimate]:
        """Return θ for each word, from one class's documents."""
        column = word_column(self.kind, [documents], range(size))
        counts = Counts(["one class"], [len(documents)], [column])
        [feature] = Classifier(counts, RULES._replace(prior="uniform")).features
        return [feature.likelihood(0, word) for word in range(size)]

    def train(
        self, documents: Sequence[SparseRow], labels: Sequence[int], size: int
    ) -> list[list[Estimate]]:
        """Return the estimates for pos, then for neg."""
        estimates = []
        for wanted in (POS, NEG):
            labelled = zip(documents, labels, strict=True)
            members = [document for document, label in labelled if label == wanted]
            estimates.append(self.estimates(members, size))
        return estimates

    def posteriors(
        self, documents: Sequence[SparseRow], theta: Table, prior: Fraction = Fraction(1, 2)
    ) -> list[Posterior]:
        """Return each document's posterior. The prior is P(pos)."""
        model = self.kernel([prior, 1 - prior], theta)
        return [Posterior(model.scores(document)) for document in documents]

    def log_posteriors(
        self, documents: Sequence[SparseRow], theta: Table, prior: Fraction = Fraction(1, 2)
    ) -> list[LogPosterior]:
        floats: Any = [[*map(float, own)] for own in theta]
        model = self.kernel([prior, 1 - prior], floats)
        in_word_order = (dict(sorted(document.items())) for document in documents)
        return [LogPosterior(map(log_terms, model.factors(document))) for document in in_word_order]


MODELS = {
    "multinomial": Model("multinomial", Multinomial),
    "bernoulli": Model("bernoulli", Bernoulli),
}


def values(estimates: Sequence[Sequence[Estimate]]) -> list[list[Fraction]]:
    return [[estimate.value for estimate in own] for own in estimates]


def decide(posterior: Posterior | LogPosterior) -> int:
    """Return POS or NEG."""
    return choose(RULES.tie, CLASSES, posterior.winners)
