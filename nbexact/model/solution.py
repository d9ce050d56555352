"""The worked solution that a teacher hands out."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from nbexact.model.answers import Answers
from nbexact.model.estimate import Estimate
from nbexact.model.explain import (
    MOST_WORDS,
    most_telling,
    plain_number,
    presence,
    steps,
    terms_of,
    tie_note,
)
from nbexact.model.features import Counted, Flag, Measurement, WordCounts, WordPresence
from nbexact.model.markup import Block, Heading
from nbexact.model.template import Exact

MOST_WORKED_ROWS = 200
MOST_VALUES = 50
_SHORT_BITS = 60
_SHORT_DENOMINATOR = 10**6


def solution(answers: Answers, digits: int | None = None) -> Iterator[Block]:
    classifier = answers.classifier
    classes, rows = classifier.classes, classifier.counts.rows
    yield Heading("Worked solution", 1)
    yield f"Training rows: {sum(rows):,}. Test rows: {len(answers.rows):,}."
    yield Heading("Priors")
    yield [["", *classes], ["rows", *map(str, rows)], ["prior", *map(_ratio, classifier.priors)]]
    yield Heading("Estimates")
    for feature in classifier.features:
        yield Heading(feature.column.name, 3)
        yield from _normals(feature) if isinstance(feature, Measurement) else _estimates(feature)
    yield Heading("Test rows")
    if len(answers.rows) > MOST_WORKED_ROWS:
        yield f"The first {MOST_WORKED_ROWS} are worked out here."
    for row in answers.rows[:MOST_WORKED_ROWS]:
        yield from _row(answers, row, digits)
    if answers.has_truth:
        yield from _accuracy(answers, digits)


def _ratio(estimate: Estimate) -> str:
    """Write the sums, and then their results, unreduced."""
    text = str(estimate)
    above, below = estimate.matches + estimate.added, estimate.total + estimate.added_to_total
    if (estimate.added or estimate.added_to_total) and above.denominator == below.denominator == 1:
        text += f" = {above}/{below}"
    return f"{text} {estimate.note}".strip()


def _estimates(feature: Counted) -> Iterator[Block]:
    values, is_words = list(feature.vocabulary), isinstance(feature, WordCounts)
    if len(values) > MOST_VALUES:
        noun = "words" if is_words else "values"
        yield f"Of {len(values):,} {noun}, these {MOST_WORDS} tell the classes apart best."
        values = most_telling(feature, dict.fromkeys(values, 1), MOST_WORDS)
    if isinstance(feature, WordPresence):
        yield "Each is the probability that the word is present. If it is absent, use 1 less that."
    table = [["word" if is_words else "value", *feature.counts.classes]]
    for value in values:
        name = presence(value) if isinstance(feature, Flag) else str(value)
        table.append([name, *(_cell(feature, label, value) for label in feature.labels)])
    yield table


def _cell(feature: Counted, label: int, value: object) -> str:
    estimate = feature.if_defined(label, value)
    return _ratio(estimate) if estimate else "0/0"


def _normals(feature: Measurement) -> Iterator[Block]:
    def text(value: Fraction) -> str:
        number = plain_number(value)
        is_short = value.denominator < _SHORT_DENOMINATOR and Fraction(number) != value
        return f"{value} = {number}" if is_short else number

    divisor = feature.rules.variance.replace("-", " - ")
    normals = [feature.if_defined(label) for label in feature.labels]
    yield [
        ["", *feature.counts.classes],
        ["known values, n", *(str(tally[0]) for tally in feature.column.tallies)],
        ["mean", *(text(own.mean) if own else "none" for own in normals)],
        [f"variance, over {divisor}", *(text(own.variance) if own else "none" for own in normals)],
    ]
    rules = feature.rules
    if added := rules.variance_added + feature.smoothing:
        yield f"Each variance includes an added {plain_number(added)}."
    if rules.variance_floor:
        yield f"A variance below {plain_number(rules.variance_floor)} is raised to that."


def _row(answers: Answers, row: int, digits: int | None) -> Iterator[Block]:
    classifier, posterior = answers.classifier, answers.posterior(row)
    terms = terms_of(classifier, answers.examples.row(row), MOST_WORDS)
    yield Heading(f"Row {row + 1}", 3)
    yield steps(classifier.classes, terms, posterior, digits, _SHORT_BITS)
    verdict = f"The class is {classifier.classes[answers.winners[row]]}{tie_note(posterior)}."
    actual = answers.examples.actual[row] if answers.examples.actual else None
    yield f"{verdict} The true class is {actual}." if actual else verdict


def _accuracy(answers: Answers, digits: int | None) -> Iterator[Block]:
    classes, truth, total = answers.classifier.classes, answers.truth(), len(answers.rows)
    share = Exact.of(Fraction(answers.correct, total)).text(digits=digits)
    yield Heading("Accuracy")
    yield f"{answers.correct}/{total} = {share}"
    yield Heading("Confusion matrix")
    pairs = Counter(zip(truth, answers.winners, strict=True))
    table = [["true class", *(f"predicted {name}" for name in classes)]]
    for name in dict.fromkeys([*classes, *truth]):
        table.append([name, *(str(pairs[name, label]) for label in range(len(classes)))])
    yield table
