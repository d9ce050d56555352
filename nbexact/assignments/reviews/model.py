"""The handout's two estimators, and its rule for deciding."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from nbexact.assignments.estimate import Estimate
from nbexact.assignments.logspace import LogPosterior
from nbexact.kernel.models import Bernoulli, Multinomial, SparseRow, Table
from nbexact.kernel.posterior import Posterior

POS, NEG = 0, 1


def multinomial_estimates(documents: Sequence[SparseRow], size: int) -> list[Estimate]:
    """θ = (times the word occurs + 1) / (tokens + vocabulary size), over one class's documents."""
    occurrences: list[int | Fraction] = [0] * size
    for document in documents:
        for word, count in document.items():
            occurrences[word] += count
    tokens = sum(occurrences)
    return [Estimate(count, tokens, 1, size) for count in occurrences]


def bernoulli_estimates(documents: Sequence[SparseRow], size: int) -> list[Estimate]:
    """θ = (documents that hold the word + 1) / (documents + 2), over one class's documents."""
    holders = Counter(word for document in documents for word, count in document.items() if count)
    return [Estimate(holders[word], len(documents), 1, 2) for word in range(size)]


class Model(NamedTuple):
    estimates: Callable[[Sequence[SparseRow], int], list[Estimate]]
    kernel: type[Multinomial] | type[Bernoulli]

    def train(
        self, documents: Sequence[SparseRow], labels: Sequence[int], size: int
    ) -> list[list[Estimate]]:
        """Return the estimates for pos, then for neg."""
        pairs = list(zip(documents, labels, strict=True))
        return [self.estimates([d for d, own in pairs if own == c], size) for c in (POS, NEG)]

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
        return [LogPosterior(model.factors(dict(sorted(d.items())))) for d in documents]


MODELS = {
    "multinomial": Model(multinomial_estimates, Multinomial),
    "bernoulli": Model(bernoulli_estimates, Bernoulli),
}


def values(estimates: Sequence[Sequence[Estimate]]) -> list[list[Fraction]]:
    return [[estimate.value for estimate in own] for own in estimates]


def decide(posterior: Posterior | LogPosterior) -> int:
    """Return POS or NEG. A tie goes to neg, as in scikit-learn."""
    return posterior.winners[-1]
