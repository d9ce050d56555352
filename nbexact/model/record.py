"""The answer key as JSON. An exact value is a string, such as "551/549150"."""

import json
from fractions import Fraction
from typing import Any

from nbexact.kernel.joint import Joint
from nbexact.kernel.score import ONE, multiply_out
from nbexact.model.answers import Answers
from nbexact.model.explain import presence
from nbexact.model.features import Counted, Flag, Measurement
from nbexact.model.output import fraction_text
from nbexact.model.template import Exact

LONGEST_BITS, DIGITS = 4096, 30
"""A value that is irrational, or whose factors are longer than that, has that many digits."""


def key_record(answers: Answers, digits: int | None = None) -> str:
    classifier = answers.classifier
    classes = classifier.classes
    priors = (fraction_text(prior.value) for prior in classifier.priors)
    parameters = {
        feature.column.name: dict(zip(classes, _parameters(feature), strict=True))
        for feature in classifier.features
    }
    accuracy = Fraction(answers.correct, len(answers.rows)) if answers.has_truth else None
    record = {
        "classes": classes,
        "arithmetic": "exact" if answers.is_exact else "log",
        "prior": dict(zip(classes, priors, strict=True)),
        "parameters": parameters,
        "rows": [_row(answers, row, digits) for row in answers.rows],
        "accuracy": None if accuracy is None else fraction_text(accuracy),
    }
    return json.dumps(record, indent=1) + "\n"


def _parameters(feature: Counted | Measurement) -> list[Any]:
    """An estimate that is 0/0 is null."""
    if isinstance(feature, Measurement):
        normals = map(feature.if_defined, feature.labels)
        return [own and {k: fraction_text(v) for k, v in own._asdict().items()} for own in normals]
    tables = []
    for label, tally in enumerate(feature.column.tallies):
        texts: dict[Any, str | None] = {}
        table = {}
        for value in feature.vocabulary:
            alike = value if isinstance(feature, Flag) else tally.get(value, 0)
            if alike not in texts:
                estimate = feature.if_defined(label, value)
                texts[alike] = fraction_text(estimate.value) if estimate else None
            table[presence(value) if isinstance(feature, Flag) else value] = texts[alike]
        tables.append(table)
    return tables


def _row(answers: Answers, row: int, digits: int | None) -> dict[str, Any]:
    classes, posterior = answers.classifier.classes, answers.posterior(row)
    labels = range(len(classes))
    if answers.is_exact:
        joints = answers.joints(row)
        possible = [joint.score for joint in joints if not joint.is_zero]
        is_short = not digits and multiply_out(possible or [ONE], LONGEST_BITS)
        shares = [
            fraction_text(posterior.fraction(c))
            if is_short
            else posterior.digits(c, digits or DIGITS)
            for c in labels
        ]
        products = [_joint_text(joint, digits) for joint in joints]
    else:
        shares = [Exact.of(posterior.double(label)).text() for label in labels]
        products = [repr(posterior.joint(label)) for label in labels]
    record: dict[str, Any] = {
        "class": classes[answers.classifier.choose(posterior.winners)],
        "probability": dict(zip(classes, shares, strict=True)),
        "joint": dict(zip(classes, products, strict=True)),
        "tie": len(posterior.winners) > 1,
    }
    return record | ({"actual": answers.examples.actual[row]} if answers.examples.actual else {})


def _joint_text(joint: Joint, digits: int | None) -> str:
    exact = None if digits else joint.fraction(LONGEST_BITS)
    return joint.digits(digits or DIGITS) if exact is None else fraction_text(exact)
