"""The answer key as JSON. An exact value is a string, such as "551/549150"."""

import json
from fractions import Fraction
from typing import Any

from nbexact.kernel.joint import Joint
from nbexact.kernel.score import ONE, multiply_out
from nbexact.model.answers import Answers
from nbexact.model.explain import presence
from nbexact.model.features import Counted, Flag, Measurement, Normal
from nbexact.model.output import fraction_text
from nbexact.model.template import Exact

LONGEST_BITS = 4096
DIGITS = 30
"""How many are written of a value that is irrational, or whose factors are over LONGEST_BITS."""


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
        return [_normal_record(feature.if_defined(label)) for label in feature.labels]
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


def _normal_record(normal: Normal | None) -> dict[str, str] | None:
    if normal is None:
        return None
    return {"mean": fraction_text(normal.mean), "variance": fraction_text(normal.variance)}


def _row(answers: Answers, row: int, digits: int | None) -> dict[str, Any]:
    classes, posterior = answers.classifier.classes, answers.posterior(row)
    labels = range(len(classes))
    if answers.is_exact:
        joints = answers.joints(row)
        possible = [joint.score for joint in joints if not joint.is_zero]
        if not digits and multiply_out(possible or [ONE], LONGEST_BITS):
            shares = [fraction_text(posterior.fraction(label)) for label in labels]
        else:
            shares = [posterior.digits(label, digits or DIGITS) for label in labels]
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
    if answers.examples.actual:
        record["actual"] = answers.examples.actual[row]
    return record


def _joint_text(joint: Joint, digits: int | None) -> str:
    exact = None if digits else joint.fraction(LONGEST_BITS)
    return joint.digits(digits or DIGITS) if exact is None else fraction_text(exact)
