"""Judge a program's lines against the exact answers. The students' kit holds this."""

from collections.abc import Collection, Sequence
from math import inf

from nbexact.check.compare import (
    Answer,
    Expected,
    Judgement,
    Tolerance,
    judge,
    judge_value,
    worst_of,
)
from nbexact.check.lines import Line, Printed, Shape, summary_of

ROUNDING_OF_A_SUM = 1e-9
"""A logarithm or an accuracy is never held to less than this."""
SUMMARY_SCALES = {"accuracy": 1, "percent": 100}
"""What a summary's field is when every row is right. The other fields are exact counts."""


def tolerance_for(outputs: Sequence[Printed], fixed: float | None) -> Tolerance:
    """Judge the digits over the whole output, since one short number such as 0.5 may be exact."""
    decimals = max(output.decimals for output in outputs)
    return Tolerance(fixed, decimals, max(output.significant for output in outputs))


def judge_output(
    shape: Shape, key: Sequence[Expected], printed: Printed, tolerance: Tolerance
) -> list[Judgement]:
    """Return a judgement for each line, the summary being the last."""
    pairs = zip(key, printed.lines, strict=False)
    judgements = [_judge_line(shape, *pair, tolerance) for pair in pairs]
    if printed.summary:
        labels = [list(filter(expected.accepts, shape.classes)) for expected in key]
        counts = possible_scores(key, labels)
        judgements.append(judge_summary(shape, printed.summary, counts, len(key), tolerance))
    return judgements


def _judge_line(shape: Shape, expected: Expected, line: Line, tolerance: Tolerance) -> Judgement:
    label = line.get("class", expected.label)
    judgements = []
    shares, unit = dict[str, float](), 0.0
    for slot in shape.measured:
        name: str = slot.label or label
        value: float = line[slot.key]
        if slot.name == "log":
            exact = expected.logs[name]
            allowed = abs(exact) * (tolerance.fixed or 0) + ROUNDING_OF_A_SUM + slot.unit(exact)
            judgements.append(_judge_log(exact, value, allowed))
            continue
        exact = expected.probabilities[name]
        unit = max(unit, slot.unit(exact))
        earlier = shares.setdefault(name, value)
        is_as_close = abs(value - exact) <= abs(earlier - exact)
        if not is_as_close:
            shares[name] = value  # The line has this class twice, so the worse one counts.
    if tolerance.fixed is not None:
        tolerance = tolerance._replace(fixed=tolerance.fixed + unit)
    judgements.append(judge(expected, Answer(label, shares), tolerance))
    if any(line.get(name, value) != value for name, value in expected.given.items()):
        judgements.append(Judgement("wrong-field", 1, 1))
    return worst_of(judgements)


def _judge_log(exact: float, actual: float, allowed: float) -> Judgement:
    if exact == -inf:
        return Judgement("exact" if actual == exact else "error", 0, 0)
    judgement = judge_value(exact, actual, allowed)
    if actual == -inf:
        return judgement._replace(kind="underflow")
    return judgement._replace(kind="error") if judgement.kind == "underflow" else judgement


def possible_scores(key: Sequence[Expected], labels: Sequence[Collection[str]]) -> range:
    """Return how many rows can be right, if each gets one of its labels."""
    pairs = [(row.given.get("actual"), own) for row, own in zip(key, labels, strict=True)]
    least = sum(actual in own and len(own) == 1 for actual, own in pairs)
    most = sum(actual in own for actual, own in pairs)
    return range(least, most + 1)


def judge_summary(
    shape: Shape, summary: Line, counts: range, rows: int, tolerance: Tolerance
) -> Judgement:
    """A summary passes if it is right for one of the counts."""

    def judged(count: int) -> Judgement:
        exact, judgements = summary_of(count, rows), []
        for slot in shape.summary.slots:
            scale = SUMMARY_SCALES.get(slot.name, 0)
            allowed = scale * (tolerance.fixed or ROUNDING_OF_A_SUM) + slot.unit(exact[slot.key])
            value = summary.get(slot.key, exact[slot.key])
            judgements.append(judge_value(exact[slot.key], value, allowed))
        return worst_of(judgements)

    best = min(map(judged, counts), key=lambda judgement: judgement.severity)
    return best if best.passed else best._replace(kind="wrong-summary")
