"""The worked calculation: the prior, each factor as it was counted, and the normalisation."""

from collections.abc import Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction
from math import prod
from typing import NamedTuple

from nbexact.assignments.categorical import UNKNOWN, Classifier
from nbexact.assignments.estimate import Estimate
from nbexact.errors import printable
from nbexact.kernel.posterior import Posterior
from nbexact.kernel.score import ONE, multiply_out

SHORT_BITS = 160
"""Longer fractions help nobody to find a slip, so they are shown only as decimals."""
MOST_UNKNOWN = 3
"""More unknown values than this share one line."""


class Term(NamedTuple):
    """One line of the product: an estimate for each class, or none if it is left out."""

    name: str
    estimates: Sequence[Estimate] = ()
    power: int = 1

    def cell(self, label: int) -> str:
        if not self.estimates:
            return "left out"
        estimate = self.estimates[label]
        text = str(estimate) if self.power == 1 else f"({estimate})^{self.power}"
        return f"{text} {estimate.note}".strip()


def explain_row(classifier: Classifier, row: Sequence[str], digits: int | None = None) -> str:
    counts, observed = classifier.counts, dict(classifier.observed(row))
    terms = [Term("prior", classifier.priors)]
    for feature, (name, value) in enumerate(zip(counts.features, row, strict=True)):
        labels = range(len(counts.classes)) if feature in observed else []
        unseen = value != UNKNOWN and value not in counts.matches[0][feature]
        terms.append(
            Term(
                f"{name} = {value}" + " (not in training)" * unseen,
                [classifier.likelihood(label, feature, value) for label in labels],
            )
        )
    unknown = {1 + i for i, value in enumerate(row) if value == UNKNOWN and i not in observed}
    if len(unknown) > MOST_UNKNOWN:
        terms = [term for i, term in enumerate(terms) if i not in unknown]
        terms.append(Term(f"{len(unknown)} that are ?"))
    posterior = classifier.posterior(row)
    return worked(counts.classes, terms, posterior, classifier.choose(posterior.winners), digits)


def worked(
    classes: Sequence[str],
    terms: Sequence[Term],
    posterior: Posterior,
    winner: int,
    digits: int | None = None,
) -> str:
    labels = range(len(classes))
    factors = [
        [(term.estimates[label].value, term.power) for term in terms if term.estimates]
        for label in labels
    ]
    table = [["", *classes], *([term.name, *map(term.cell, labels)] for term in terms)]

    # Sixty digits leave the ten that are shown untouched by the rounding of the factors.
    with localcontext(Context(60, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])):
        products = [
            prod((Decimal(v.numerator) / v.denominator) ** n for v, n in own) for own in factors
        ]
        rounded = [f"{Decimal(product).normalize():.10g}" for product in [*products, sum(products)]]
        logs = [f"{Decimal(product).ln():.10g}" for product in products]
    weights = multiply_out([ONE, *map(ONE.times, factors)], SHORT_BITS * len(classes))
    exact = [Fraction(weight, weights[0]) for weight in weights[1:]] if weights else []
    if exact:
        table.append(["product", *map(str, exact)])
    table.append(["  as a decimal" if exact else "product", *rounded[:-1]])
    table.append(["  its natural log", *logs])
    table.append(["sum of products", str(sum(exact)) if exact else rounded[-1]])
    if exact:
        table.append(["product / sum", *(str(posterior.fraction(label)) for label in labels)])
    decimals = [
        posterior.digits(i, digits) if digits else repr(posterior.double(i)) for i in labels
    ]
    table.append(["  as a decimal" if exact else "product / sum", *decimals])

    tie = ", by the rule for an exact tie" if len(posterior.winners) > 1 else ""
    return f"{aligned(table)}\nclass: {printable(classes[winner])}{tie}"


def aligned(table: Sequence[Sequence[str]]) -> str:
    """Lay out cells in columns. The first row is the longest."""
    rows = [[printable(cell) for cell in row] for row in table]
    widths = [max(len(row[i]) for row in rows if i < len(row) - 1) for i in range(len(rows[0]) - 1)]
    return "\n".join("   ".join(map(str.ljust, row, [*widths, 0])).rstrip() for row in rows)
