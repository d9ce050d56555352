"""The worked calculation: the prior, each factor as it was counted, and the normalisation."""

from collections.abc import Hashable, Mapping, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction
from math import log, prod
from typing import Any, NamedTuple

from nbexact.errors import printable
from nbexact.kernel.posterior import Posterior
from nbexact.kernel.score import ONE, Factor, Rational, multiply_out
from nbexact.model.classifier import Classifier, Row
from nbexact.model.counts import UNKNOWN
from nbexact.model.estimate import Estimate
from nbexact.model.features import Counted, Flag, Measurement, Normal, WordCounts, WordPresence

SHORT_BITS = 160
"""Longer fractions help nobody to find a slip, so they are shown only as decimals."""
MOST_UNKNOWN = 3
"""More unknown values than this share one line."""
MOST_WORDS = 20
"""Beyond this many words, the least telling share one line."""
WIDE = Context(60, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
"""Sixty digits leave the ten that are shown untouched by the rounding of the factors."""
_TAU = Decimal("6.28318530717958647692528676655900576839433879875021164194988918")


def decimal(value: Rational) -> Decimal:
    return WIDE.divide(value.numerator, value.denominator)


def ten_digits(value: Decimal) -> str:
    return f"{value.normalize(WIDE):.10g}"


def plain_number(value: Rational) -> str:
    """Write a measurement in full, or to ten digits."""
    number = Context(10).plus(decimal(value)).normalize(WIDE)
    return f"{number:f}" if -7 < number.adjusted() < 16 else f"{number:g}"


class Term(NamedTuple):
    """One line of the product, with a text and a value for each class. It has none if left out."""

    name: str
    texts: Sequence[str] = ()
    factors: Sequence[Sequence[Factor]] = ()
    densities: Sequence[Decimal] = ()

    @staticmethod
    def of(name: str, estimates: Sequence[Estimate], power: Rational = 1) -> Term:
        exponent = str(power) if power.denominator == 1 else f"({power})"
        texts = []
        for estimate in estimates:
            text = str(estimate) if power == 1 else f"({estimate})^{exponent}"
            texts.append(f"{text} {estimate.note}".strip())
        return Term(name, texts, [[(estimate.value, power)] for estimate in estimates])

    def value(self, label: int) -> Decimal:
        if self.densities:
            return self.densities[label]
        with localcontext(WIDE):
            return Decimal(prod(decimal(base) ** decimal(n) for base, n in self.factors[label]))


def terms_of(classifier: Classifier, row: Row, most_words: int | None = None) -> list[Term]:
    observed = dict(classifier.observed(row))
    unknown = {
        index
        for index, (feature, value) in enumerate(zip(classifier.features, row, strict=True))
        if index not in observed and value in (None, feature.column.unknown)
    }
    terms = [Term.of("prior", classifier.priors)]
    for index, (feature, value) in enumerate(zip(classifier.features, row, strict=True)):
        name = feature.column.name
        if index in unknown:
            if len(unknown) <= MOST_UNKNOWN:
                terms.append(Term(f"{name} = {UNKNOWN}"))
        elif isinstance(feature, Measurement):
            densities = [_density(value, normal) for normal in feature.normals]
            texts = [f"density {ten_digits(own)}" for own in densities]
            terms.append(Term(f"{name} = {plain_number(value)}", texts, densities=densities))
        elif isinstance(feature, WordCounts):
            terms += _word_terms(feature, value, observed[index], most_words)
        else:
            terms.append(_category_term(feature, value, observed.get(index)))
    if len(unknown) > MOST_UNKNOWN:
        terms.append(Term(f"{len(unknown)} that are ?"))
    return terms


def _category_term(feature: Counted, given: Any, observed: Any) -> Term:
    """`observed` is what the given value counts as, or None if it is left out."""
    name = feature.column.name
    title = f"{name} {presence(given)}" if isinstance(feature, Flag) else f"{name} = {given}"
    if given not in feature.vocabulary:
        title += " (not in training)"
    if observed is None:
        return Term(title)
    return Term.of(title, [feature.likelihood(label, observed) for label in feature.labels])


def presence(is_present: bool) -> str:
    return "present" if is_present else "absent"


def _density(x: Rational, normal: Normal) -> Decimal:
    with localcontext(WIDE):
        exponent = decimal(-((x - normal.mean) ** 2) / (2 * normal.variance))
        return exponent.exp() / (_TAU * decimal(normal.variance)).sqrt()


def _word_terms(
    feature: WordCounts, given: Mapping[Hashable, Any], counts: Mapping[Any, Any], most: int | None
) -> list[Term]:
    is_presence, labels = isinstance(feature, WordPresence), feature.labels
    shown = most_telling(feature, counts, most) if most else list(counts)
    terms = []
    for word in shown:
        power, estimates = counts[word], [feature.likelihood(label, word) for label in labels]
        name = f"{word} present" if is_presence else f"{word} x {power}"
        terms.append(Term.of(name, estimates, 1 if is_presence else power))
    listed = set(shown)
    if others := [word for word in counts if word not in listed]:
        powers = [1 if is_presence else counts[word] for word in others]
        factors = [
            [(own[w], n) for w, n in zip(others, powers, strict=True)] for own in feature.theta
        ]
        terms.append(_together(f"{len(others)} other words", factors))
    if isinstance(feature, WordPresence):
        terms += _absent_terms(feature, counts)
    skipped = [word for word in given if word not in feature.vocabulary and word not in counts]
    if skipped and feature.rules.unseen == "skip":
        name = f"{len(skipped)} words" if len(skipped) > 1 else str(skipped[0])
        terms.append(Term(f"{name} (not in the vocabulary)"))
    return terms


def _absent_terms(feature: WordPresence, present: Mapping[Any, Any]) -> list[Term]:
    known = [word for word in present if word in feature.vocabulary]
    count = len(feature.vocabulary) - len(known)
    if count <= MOST_WORDS:
        absent = (word for word in feature.vocabulary if word not in present)
        return [
            Term.of(f"{w} absent", [feature.absence(c, w) for c in feature.labels]) for w in absent
        ]
    products = (
        empty.times((own[word], -1) for word in known)
        for empty, own in zip(feature.empty, feature.absent, strict=True)
    )
    return [_together(f"{count} absent words", [[*own.powers.items()] for own in products])]


def _together(name: str, factors: Sequence[Sequence[Factor]]) -> Term:
    term = Term(name, factors=factors)
    return term._replace(texts=[ten_digits(term.value(label)) for label in range(len(factors))])


def most_telling(feature: Counted, weights: Mapping[Any, Any], most: int) -> list[Any]:
    """Return the words whose likelihoods differ most between classes. Floats only choose them."""
    if len(weights) <= most:
        return list(weights)
    columns = []
    for label, tally in enumerate(feature.column.tallies):
        values = {n: feature.estimate(label, n).value for n in {0, *tally.values()}}
        logs = {n: log(v.numerator) - log(v.denominator) if v else -1e9 for n, v in values.items()}
        columns.append([logs[tally.get(word, 0)] for word in weights])
    spreads = {word: max(own) - min(own) for word, *own in zip(weights, *columns, strict=True)}
    return sorted(weights, key=lambda word: -spreads[word] * weights[word])[:most]


def explain_row(classifier: Classifier, row: Row, digits: int | None = None) -> str:
    posterior = classifier.posterior(row)
    winner = classifier.choose(posterior.winners)
    return worked(classifier.classes, terms_of(classifier, row), posterior, winner, digits)


def normals_table(classifier: Classifier, row: Row) -> str:
    """Tabulate the means and variances behind a row's densities. Return "" if it has none."""
    table = []
    for index, _ in classifier.observed(row):
        if isinstance(feature := classifier.features[index], Measurement):
            means, variances = zip(*feature.normals, strict=True)
            for name, values in ("mean", means), ("variance", variances):
                table.append([f"{name} of {feature.column.name}", *map(plain_number, values)])
    return aligned([["", *classifier.classes], *table]) if table else ""


def worked(
    classes: Sequence[str],
    terms: Sequence[Term],
    posterior: Posterior,
    winner: int,
    digits: int | None = None,
) -> str:
    table = steps(classes, terms, posterior, digits)
    return f"{aligned(table)}\nclass: {printable(classes[winner])}{tie_note(posterior)}"


def tie_note(posterior: Posterior) -> str:
    return ", by the rule for an exact tie" if len(posterior.winners) > 1 else ""


def steps(
    classes: Sequence[str],
    terms: Sequence[Term],
    posterior: Posterior,
    digits: int | None = None,
    most_bits: int = SHORT_BITS,
) -> list[list[str]]:
    """Return the calculation as a table with a column a class."""
    labels, used = range(len(classes)), [term for term in terms if term.texts]
    table = [["", *classes]]
    table += [[term.name, *(term.texts or ["left out"] * len(classes))] for term in terms]
    with localcontext(WIDE):
        products = [Decimal(prod(term.value(label) for term in used)) for label in labels]
        rounded = [ten_digits(product) for product in products]
        rounded_sum = ten_digits(Decimal(sum(products)))
        logs = [f"{product.ln():.10g}" for product in products]
    decimals = [
        posterior.digits(i, digits) if digits else repr(posterior.double(i)) for i in labels
    ]
    if exact := _short_products(used, labels, most_bits * len(classes)):
        table += [
            ["product", *map(str, exact)],
            ["  as a decimal", *rounded],
            ["  its natural log", *logs],
            ["sum of products", str(sum(exact))],
            ["product / sum", *(str(posterior.fraction(label)) for label in labels)],
            ["  as a decimal", *decimals],
        ]
    else:
        table += [
            ["product", *rounded],
            ["  its natural log", *logs],
            ["sum of products", rounded_sum],
            ["product / sum", *decimals],
        ]
    return table


def _short_products(terms: Sequence[Term], labels: range, most_bits: int) -> list[Fraction]:
    """Return each class's exact product, or nothing if they are irrational or too long."""
    if any(term.densities for term in terms):
        return []
    scores = [ONE.times(f for term in terms for f in term.factors[label]) for label in labels]
    weights = multiply_out([ONE, *scores], most_bits)
    if not weights:
        return []
    one, *products = weights
    return [Fraction(product, one) for product in products]


def aligned(table: Sequence[Sequence[str]]) -> str:
    """Lay out cells in columns. The first row is the longest."""
    rows = [[printable(cell) for cell in row] for row in table]
    widths = []
    for column in range(len(rows[0]) - 1):  # A row's last cell does not widen its column.
        widths.append(max(len(row[column]) for row in rows if column < len(row) - 1))
    return "\n".join("   ".join(map(str.ljust, row, [*widths, 0])).rstrip() for row in rows)
