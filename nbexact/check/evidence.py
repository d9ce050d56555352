"""Does a variant print what a program printed? The students' kit holds this."""

from collections.abc import Mapping, Sequence
from math import inf, isfinite, isnan
from typing import Any, NamedTuple, Protocol

from nbexact.check.compare import Expected, Judgement, Tolerance
from nbexact.check.lines import Line, Printed, Shape, Slot
from nbexact.check.outputs import judge_summary, possible_scores, tolerance_for

CLOSE = 1e-9
"""Variants are simulated in float64, as most programs are; this covers the losses of both."""
MANY_ROWS, FLOAT32_LOSS, MOST_HIDDEN_IN_MANY_ROWS = 60, 5e-5, 0.01
"""Many rows identify a variant even through float32, or through two printed places."""
PROVEN_PER_UNPROVEN = 3
"""If the output has only labels, so many rows must prove a variant for each that does not."""
COMPLEMENT_LOSS = 1e-15
"""A program may take one class's probability from 1."""


class Prediction(NamedTuple):
    """What a variant prints for one test row."""

    lines: Sequence[Line]
    """One for each label that rounding could give."""
    met_zero: bool = False

    @property
    def is_open(self) -> bool:
        """Whether the scores are not numbers, so that the label could be any."""
        return self.met_zero and len(self.lines) > 1


class Key(Protocol):
    """A case, with its exact answers and those of each variant."""

    @property
    def size(self) -> int:
        """Its training rows."""

    @property
    def is_degenerate(self) -> bool:
        """Whether a class is absent, or never known in some column. Real programs differ there."""

    @property
    def answers(self) -> Mapping[str, Sequence[Expected]]:
        """By reading."""

    def predict(self, variant: Any, row: int) -> Prediction: ...

    def has_zero(self, variant: Any) -> bool:
        """Whether a logarithm of zero, or a division by it, could stop the variant."""


class Observation(NamedTuple):
    key: Key
    answers: Sequence[Expected]
    printed: Printed
    judgements: Sequence[Judgement]
    rows: Sequence[int]
    """The lines. The wrong ones come first, since they rule most variants out."""

    @property
    def passed(self) -> bool:
        return all(judgement.passed for judgement in self.judgements)


def _is_constant(shape: Shape, outputs: Sequence[Printed]) -> bool:
    """Whether several outputs give one and the same answer, on every line or in every summary."""
    keys = [slot.key for slot in shape.measured] + ["class"]
    lines = [line for output in outputs for line in output.lines]
    answers = [[line.get(key) for key in keys] for line in lines]
    if not answers:
        answers = [list(output.summary.values()) for output in outputs]
    return len(outputs) > 1 and len(set(map(repr, answers))) == 1


class Evidence:
    def __init__(self, shape: Shape, observations: Sequence[Observation]) -> None:
        self._shape = shape
        usable = [own for own in observations if not own.key.is_degenerate]
        usable.sort(key=lambda own: (own.passed, own.key.size))
        self.answered = [own for own in usable if not own.printed.problem]
        self._stopped = [own.key for own in usable if own.printed.met_zero]
        outputs = [own.printed for own in self.answered]
        self.digits = tolerance_for([Printed(), *outputs], None)
        self._has_many_rows = sum(len(output.lines) for output in outputs) >= MANY_ROWS
        self.is_constant = _is_constant(shape, outputs)
        """If so, the output says nothing of how the program calculates."""

    def explains_crashes(self, variant: Any) -> bool:
        return all(key.has_zero(variant) for key in self._stopped)

    def fits(self, variant: Any) -> bool:
        """Whether no answer rules the variant out, and enough of them prove it.

        Where a variant has 0/0, programs print NaN or make something up, which proves little.
        It proves nothing if the output has no numbers, since any label could then come of it.
        """
        proven = unproven = 0
        for own in self.answered:
            if (counts := self.count(variant, own)) is None:
                return False
            proven += counts[0]
            unproven += counts[1]
        if self._shape.measured:
            return proven >= unproven or len(variant.mistakes) == 1
        return proven >= PROVEN_PER_UNPROVEN * unproven

    def count(self, variant: Any, own: Observation) -> tuple[int, int] | None:
        """Return how many of a case's answers prove the variant and how many do not.

        Return None if one rules it out.
        """
        are_proof = []
        for row in own.rows:
            prediction, line = own.key.predict(variant, row), own.printed.lines[row]
            is_matched = any(self._matches(possible, line) for possible in prediction.lines)
            if not (is_matched or (prediction.met_zero and self._is_made_up(prediction, line))):
                return None
            are_proof.append(is_matched and not prediction.is_open)
        if self.summary_is_off(variant, own):
            return None
        if not are_proof:  # The output is a summary alone.
            are_proof = [not own.key.predict(variant, 0).is_open]
        return are_proof.count(True), are_proof.count(False)

    def _matches(self, possible: Line, line: Line) -> bool:
        if line.get("class", possible["class"]) != possible["class"]:
            return False
        return all(self._is_near(possible[s.key], line[s.key], s) for s in self._shape.measured)

    def _is_near(self, value: float, actual: float, slot: Slot) -> bool:
        if not isfinite(value):
            return value == actual
        size = abs(value)
        if self._has_many_rows:
            allowed = size * FLOAT32_LOSS + min(self.digits.hidden(size), MOST_HIDDEN_IN_MANY_ROWS)
        else:
            allowed = self.digits.allowed(size, CLOSE)
        if not self._has_more_digits(slot, size):
            allowed = max(allowed, slot.unit(size))
        may_be_complement = len(self._shape.measured) > 1
        if may_be_complement:
            allowed += COMPLEMENT_LOSS
        return abs(actual - value) <= allowed

    def _has_more_digits(self, slot: Slot, size: float) -> bool:
        """Whether the program prints more than the field's format asks for."""
        return self.digits.hidden(size) < slot.unit(size) / 2

    def _is_made_up(self, prediction: Prediction, line: Line) -> bool:
        keys = [slot.key for slot in self._shape.measured]
        if any(isnan(line[key]) for key in keys):
            return True
        is_undefined = any(isnan(own[key]) for own in prediction.lines for key in keys)
        fillers = (0, 1, 0.5, -inf, 1 / len(self._shape.classes))
        return is_undefined and all(
            any(self._is_near(filler, line[slot.key], slot) for filler in fillers)
            for slot in self._shape.measured
        )

    def summary_is_off(self, variant: Any, own: Observation) -> bool:
        """The summary is evidence only where the lines do not show the labels."""
        if self._shape.has_label or not own.printed.summary:
            return False
        rows = range(len(own.answers))
        labels = [{line["class"] for line in own.key.predict(variant, n).lines} for n in rows]
        counts = possible_scores(own.answers, labels)
        tolerance = Tolerance(1e-4)
        judgement = judge_summary(self._shape, own.printed.summary, counts, len(rows), tolerance)
        return not judgement.passed

    def distance(self, variant: Any, most_cases: int) -> float:
        """Say how far a variant is from fitting, for a search that goes towards a fit."""
        total = 0.0
        for own in self.answered[:most_cases]:
            for row in own.rows:
                lines, line = own.key.predict(variant, row).lines, own.printed.lines[row]
                total += min(self._gap(possible, line) for possible in lines)
            if self.summary_is_off(variant, own):
                total += 1
        return total

    def _gap(self, possible: Line, line: Line) -> float:
        if self._matches(possible, line):
            return 0
        is_same_label = line.get("class", possible["class"]) == possible["class"]
        gaps = []
        for slot in self._shape.measured:
            value, actual = possible[slot.key], line[slot.key]
            if slot.label is None and not is_same_label:  # The two are of different classes.
                gaps.append(abs(value + actual - 1))
            else:
                gaps.append(abs(value - actual) / max(abs(value), 1))
        gap = max(gaps, default=1)
        return float(min(gap, 1) ** 0.5) if isfinite(gap) else 1
