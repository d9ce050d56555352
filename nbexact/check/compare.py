"""Decide whether an answer is wrong, or differs from the exact one only as rounding explains."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from math import expm1, fsum, inf, isfinite, log, sqrt
from typing import NamedTuple, SupportsFloat

UNIT = 2.0**-53
"""The relative error of one float64 operation."""
SMALLEST_NORMAL = 2.0**-1022
MOST_HIDDEN = 1e-4
"""Printing few digits never excuses more than this."""

FAULTS = {
    "nan": "not a number",
    "wrong-label": "wrong label",
    "underflow": "underflow",
    "sum": "sum far from 1",
    "error": "error beyond rounding",
    "wrong-field": "wrong row number, name or true class",
    "wrong-summary": "wrong summary",
}
"""What fails a check, worst first. So do bad-format and a program's failure to run."""
ROUNDING = {
    "near-tie": "other label of a near tie",
    "last-digits": "last digits differ",
    "exact": "correctly rounded",
}


class Answer(NamedTuple):
    label: str
    probabilities: Mapping[str, float]
    """By class: any of them, or none."""


class Expected(NamedTuple):
    label: str
    probabilities: Mapping[str, float]
    """Every class's, correctly rounded."""
    loss: float
    """The relative error that a sound float64 implementation can have on this input."""
    margin: float = 0
    """Another label passes if its probability is within this, or within the loss, of the best."""
    firm: bool = False
    """Whether the label is required even so, as the rule for a tie is part of the task."""
    logs: Mapping[str, float] = {}
    """Every class's ln(prior × likelihood), if the output has any."""
    given: Mapping[str, str | float] = {}
    """What a line may repeat from the input: the row's number, its name and its true class."""

    def accepts(self, label: str) -> bool:
        if label == self.label:
            return True
        if self.firm:
            return False
        best = self.probabilities[self.label]
        gap = best - self.probabilities.get(label, -inf)
        return gap <= max(self.margin, best * self.loss)


def decimal_exponent(value: float) -> int:
    """Return the power of ten of a value's first digit, or -400 if it is zero or not finite."""
    if not 0 < abs(value) < inf:
        return -400
    return int(f"{value:e}".partition("e")[2])


class Tolerance(NamedTuple):
    """By default, what float64 can lose and what the printed digits hide."""

    fixed: float | None = None
    """An absolute error, in place of the default."""
    decimals: int | None = None
    significant: int | None = None
    """The most places and the most digits of any number in the output, if it was printed."""

    def hidden(self, value: float) -> float:
        """Return a unit in the last printed place, whether places or digits were fixed."""
        if self.decimals is None or self.significant is None:
            return 0
        exponent = decimal_exponent(max(value, 0))
        return 10.0 ** max(-self.decimals, exponent + 1 - self.significant)

    def allowed(self, value: float, loss: float) -> float:
        if self.fixed is not None:
            return self.fixed
        return value * loss + SMALLEST_NORMAL + min(self.hidden(value), MOST_HIDDEN)


class Judgement(NamedTuple):
    """The kind is a key of FAULTS or ROUNDING. The errors are those of the worst probability."""

    kind: str
    exact: float
    actual: float

    @property
    def passed(self) -> bool:
        return self.kind in ROUNDING

    @property
    def absolute(self) -> float:
        return abs(self.actual - self.exact) if isfinite(self.actual) else inf

    @property
    def relative(self) -> float:
        if self.exact:
            return self.absolute / abs(self.exact)
        return inf if self.absolute else 0

    @property
    def ulps(self) -> float:
        """How many doubles apart the two are."""
        return abs(_rank(self.actual) - _rank(self.exact)) if isfinite(self.actual) else inf

    @property
    def severity(self) -> tuple[int, float]:
        size = self.relative if self.passed else self.absolute
        return -[*FAULTS, *ROUNDING].index(self.kind), size


def _rank(value: float) -> int:
    rank: int = struct.unpack("q", struct.pack("d", abs(value)))[0]
    return rank if value > 0 else -rank


def judge_value(exact: float, actual: float, allowed: float) -> Judgement:
    """Judge one number, which may be off by the absolute error `allowed`.

    Any number that is not finite counts as nan, and any wrong zero as underflow.

    >>> [judge_value(0.25, actual, 1e-9).kind for actual in (0.25, 0.25 + 1e-12, 0.3, 0.0)]
    ['exact', 'last-digits', 'error', 'underflow']
    """
    if not isfinite(actual):
        kind = "nan"
    elif abs(actual - exact) <= allowed:
        kind = "exact" if actual == exact else "last-digits"
    else:
        kind = "underflow" if actual == 0 else "error"
    return Judgement(kind, exact, actual)


def worst_of(judgements: Sequence[Judgement]) -> Judgement:
    if len(judgements) == 1:
        return judgements[0]
    return max(judgements, key=lambda own: own.severity, default=Judgement("exact", 1, 1))


def judge(expected: Expected, answer: Answer, tolerance: Tolerance) -> Judgement:
    exact, given = expected.probabilities, answer.probabilities
    allowed = {name: tolerance.allowed(exact[name], expected.loss) for name in given}
    values = [judge_value(exact[name], given[name], allowed[name]) for name in given]
    worst = worst_of(values)
    if worst.kind == "nan":
        return worst
    # Losses in the scores move probability between classes; they do not change the sum.
    most_slack = max(MOST_HIDDEN, tolerance.fixed or 0) * len(exact)
    slack = min(sum(allowed.values()), most_slack)
    has_every_class = len(exact) > 1 and len(given) == len(exact)
    if has_every_class and abs(fsum(given.values()) - 1) > slack + UNIT:
        return worst._replace(kind="sum" if any(given.values()) else "underflow")
    if answer.label != expected.label:
        if not expected.accepts(answer.label):
            return worst._replace(kind="wrong-label")
        if worst.passed:
            return worst._replace(kind="near-tie")
    return worst


def float_loss(classes: Iterable[Sequence[tuple[float, float]]]) -> float:
    """Bound a sound program's relative error, given each class's terms as (logarithm, power).

    Adding n terms loses at most n units of their total size, and a few more go on each product and
    on normalising. A logarithm may be log(count) − log(total), each below 50, so it is itself off
    by up to 128 units, times its power. A probability is a ratio of scores: twice that, in logs.
    Products of doubles lose less.
    """
    worst = max(
        (len(terms) + 8) * sum(abs(term * power) for term, power in terms if isfinite(term))
        + 128 * sum(abs(power) for _, power in terms)
        for terms in classes
    )
    return expm1(min(2 * worst * UNIT, 1))


def normal_loss(x: SupportsFloat, mean: SupportsFloat, variance: SupportsFloat, rows: int) -> float:
    """Return the size of a term that stands for the errors in a mean and a variance.

    Each is a sum over the rows, and x − μ magnifies their errors.
    """
    distance, spread = abs(float(x) - float(mean)), float(variance)
    magnitude = distance + abs(float(mean)) + sqrt(spread)
    return abs(log(spread)) + rows * distance * magnitude / spread
