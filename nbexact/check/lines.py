"""Output of the form `class,probability`, a line a test row, and what each line should say."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from nbexact.check.compare import (
    Answer,
    Expected,
    Judgement,
    Tolerance,
    float_loss,
    judge,
    normal_loss,
)
from nbexact.check.report import errors
from nbexact.errors import quoted
from nbexact.kernel.posterior import nearest_double
from nbexact.model.classifier import Classifier, Row
from nbexact.model.features import Measurement

_DECIMAL = re.compile(r"[-+]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,9}))?", re.I | re.A)
_FRACTION = re.compile(r"(\d{1,400000})/(?=0*[1-9])(\d{1,400000})", re.A)
_NOT_FINITE = re.compile(r"[-+]?(nan(\(\w*\))?|na|inf|infinity)", re.I | re.A)


class Printed(NamedTuple):
    """What a program printed. There are either answers or a problem."""

    answers: Sequence[Answer] = ()
    decimals: int = 0
    significant: int = 0
    problem: str = ""
    failure: str = "bad-format"
    """The kind of the problem."""
    met_zero: bool = False
    """Whether the program crashed on a logarithm of zero, or a division by it."""
    other_form: Printed | None = None
    """The answers, if they can be found in output that has the wrong form."""


def expected_answer(classifier: Classifier, row: Row) -> Expected:
    posterior, classes = classifier.posterior(row), classifier.classes
    return Expected(
        classes[classifier.choose(posterior.winners)],
        {name: posterior.double(index) for index, name in enumerate(classes)},
        float_loss(_terms(classifier, row)),
    )


def _terms(classifier: Classifier, row: Row) -> list[list[tuple[float, float]]]:
    """A mean and a variance are sums of rows, so a measurement adds a term for their errors."""
    terms = [[(log, float(power)) for log, power in own] for own in classifier.log_terms(row)]
    for index, value in classifier.observed(row):
        if isinstance(feature := classifier.features[index], Measurement):
            for own, normal in zip(terms, feature.normals, strict=True):
                own.append((normal_loss(value, *normal, sum(classifier.counts.rows)), 1))
    return terms


def read_number(text: str) -> tuple[float, int, int] | None:
    """Return the value of any ordinary spelling, its decimal places and its significant digits.

    >>> read_number("5.0E-1"), read_number("0.0125"), read_number("93%")
    ((0.5, 2, 2), (0.0125, 4, 3), None)
    """
    if found := _DECIMAL.fullmatch(text):
        whole, part, exponent = found.groups("")
        return float(text), max(len(part) - int(exponent or 0), 0), len((whole + part).lstrip("0"))
    if found := _FRACTION.fullmatch(text):
        return nearest_double(int(Decimal(found[1])), int(Decimal(found[2]))), 400, 400
    return (float("nan"), 0, 0) if _NOT_FINITE.fullmatch(text) else None


def read_output(text: str, classes: Mapping[str, str], rows: int) -> Printed:
    """Read a line a row. `classes` maps each accepted spelling to its class.

    Blank lines, and white space around a value, are passed over.
    """
    answers, decimals, significant = [], 0, 0
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        label, _, value = line.rpartition(",")
        label, read = label.strip(), read_number(value.strip())
        if label not in classes or not read:
            shape = f"{' or '.join([*dict.fromkeys(classes.values())][:5])}, a comma and a number"
            return Printed(problem=f"line {number} is {quoted(line, 80)}; expected {shape}")
        answers.append(Answer(classes[label], {classes[label]: read[0]}))
        decimals, significant = max(decimals, read[1]), max(significant, read[2])
    if len(answers) != rows:
        return Printed(problem=f"the output has {len(answers)} lines; expected {rows}, one a row")
    return Printed(answers, decimals, significant)


def tolerance_for(outputs: Sequence[Printed], fixed: float | None) -> Tolerance:
    """Judge the digits over the whole output, since one short number such as 0.5 may be exact."""
    decimals = max(output.decimals for output in outputs)
    return Tolerance(fixed, decimals, max(output.significant for output in outputs))


def judge_output(
    key: Sequence[Expected], printed: Printed, tolerance: Tolerance
) -> tuple[str, list[Judgement], int]:
    """Return the worst fault or "passed", each row's judgement, and the worst row."""
    judgements = [judge(*pair, tolerance) for pair in zip(key, printed.answers, strict=True)]
    failed = [row for row, judgement in enumerate(judgements) if not judgement.passed]
    row = max(failed, key=lambda row: judgements[row].severity, default=0)
    return judgements[row].kind if failed else "passed", judgements, row


def difference(row: int, expected: Expected, printed: Printed, judgement: Judgement) -> str:
    actual = printed.answers[row]
    sizes = errors(judgement) if expected.label == actual.label else ""
    return f"row {row + 1} should be {line_text(expected)}, not {line_text(actual)}{sizes}"


def line_text(answer: Answer | Expected) -> str:
    return f"{answer.label},{answer.probabilities[answer.label]!r}"
