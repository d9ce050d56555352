"""The five models. Each maps a row to one Score a class: the prior times its factors.

Parameters are tables of Fractions, indexed by class first. They need not sum to one.
"""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property

from nbexact.errors import UndefinedError
from nbexact.kernel.score import ONE, Factor, Rational, Score

Table = Sequence[Sequence[Fraction]]
"""Indexed by class, then by feature."""
SparseRow = Mapping[int, Rational]
"""Values by feature. A feature that is left out is 0."""


class Categorical:
    """P(class) · ∏ P(value of feature | class), where `theta[class][feature][value]` is each term.

    A row is a sequence of (feature, value), so an unknown value is simply left out.
    """

    def __init__(
        self,
        priors: Sequence[Fraction],
        theta: Sequence[Sequence[Mapping[Hashable, Fraction]]],
    ) -> None:
        self.priors, self.theta = priors, theta

    def factors(self, row: Sequence[tuple[int, Hashable]]) -> list[list[Factor]]:
        return [
            [(prior, 1), *[(theta[feature][value], 1) for feature, value in row]]
            for prior, theta in zip(self.priors, self.theta, strict=True)
        ]

    def scores(self, row: Sequence[tuple[int, Hashable]]) -> list[Score]:
        return [ONE.times(factors) for factors in self.factors(row)]


class Multinomial:
    """P(class) · ∏ θ^count. The multinomial coefficient is common to the classes and cancels."""

    def __init__(self, priors: Sequence[Fraction], theta: Table) -> None:
        self.priors, self.theta = priors, theta

    def factors(self, row: SparseRow) -> list[list[Factor]]:
        return [
            [(prior, 1), *[(theta[word], count) for word, count in row.items()]]
            for prior, theta in zip(self.priors, self.theta, strict=True)
        ]

    def scores(self, row: SparseRow) -> list[Score]:
        return [ONE.times(factors) for factors in self.factors(row)]


class Complement(Multinomial):
    """∏ θ^−count, where a class's θ is estimated from all the other classes. It has no prior."""

    def __init__(self, theta: Table) -> None:
        super().__init__([Fraction(1)] * len(theta), theta)

    def factors(self, row: SparseRow) -> list[list[Factor]]:
        return super().factors({word: -count for word, count in row.items()})


class Bernoulli:
    """P(class) · ∏ θ over the words that are present · ∏ (1 − θ) over those that are absent."""

    def __init__(self, priors: Sequence[Fraction], theta: Table) -> None:
        self.priors, self.theta = priors, theta

    @cached_property
    def absent(self) -> Table:
        return [[1 - present for present in theta] for theta in self.theta]

    def factors(self, row: SparseRow) -> list[list[Factor]]:
        return [
            [(prior, 1), *[(on[w] if row.get(w) else off[w], 1) for w in range(len(on))]]
            for prior, on, off in zip(self.priors, self.theta, self.absent, strict=True)
        ]

    @cached_property
    def _empty(self) -> list[Score]:
        return [ONE.times(factors) for factors in self.factors({})]

    def scores(self, row: SparseRow) -> list[Score]:
        """Start from the empty row's score, and trade 1 − θ for θ at each word that is present."""
        words = [word for word, count in row.items() if count]
        return [
            empty.times([(on[word], 1) for word in words] + [(off[word], -1) for word in words])
            for empty, on, off in zip(self._empty, self.theta, self.absent, strict=True)
        ]


class Gaussian:
    """P(class) · ∏ σ²^−½ · e^−Σ(x − μ)²/2σ². The 2π is common to the classes and cancels."""

    def __init__(self, priors: Sequence[Fraction], means: Table, variances: Table) -> None:
        if not all(map(all, variances)):
            raise UndefinedError("a feature has variance zero, so its density is undefined")
        self.means, self.variances = means, variances
        self._peaks = [
            ONE.times([(prior, 1), *[(variance, Fraction(-1, 2)) for variance in own]])
            for prior, own in zip(priors, variances, strict=True)
        ]

    def scores(self, row: Sequence[Rational]) -> list[Score]:
        return [
            Score(
                peak.powers, -sum((x - m) ** 2 / (2 * v) for x, m, v in zip(row, *own, strict=True))
            )
            for peak, *own in zip(self._peaks, self.means, self.variances, strict=True)
        ]
