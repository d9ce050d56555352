"""Judge a program on a list of cases, and name its mistakes. The students' kit holds this."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from nbexact.check.compare import Judgement, Tolerance
from nbexact.check.diagnosis import MOST_MISTAKES, Diagnosis, fewest
from nbexact.check.evidence import CLOSE, Evidence, Key, Observation
from nbexact.check.lines import Printed, Shape
from nbexact.check.outputs import judge_output, judge_summary, possible_scores, tolerance_for

OUTPUT_FORMAT, WRONG_ACCURACY = "output-format", "wrong-accuracy"
FEW_WRONG_NUMBERS, FEW_WRONG_LABELS = 2, 5
"""Among thousands of pairs of mistakes, one would fit so few by chance."""
LONGEST_QUOTED_LINE = 300


class Standard(Protocol):
    """What an assignment asks for, and the ways in which a program can depart from it."""

    shape: Shape

    @property
    def readings(self) -> Sequence[str]: ...

    def variants(self, size: int) -> Sequence[Any]:
        """Return the variants with that many mistakes. Each has `mistakes` and `reading`."""

    def advice(self, mistake: str, variant: Any) -> str: ...


class Mark(NamedTuple):
    """One case under one reading."""

    key: Any
    reading: str
    printed: Printed
    judgements: Sequence[Judgement] = ()
    row: int = 0
    """The worst line, where the output could be read."""

    @property
    def kind(self) -> str:
        """Passed, a key of FAULTS, or a verdict such as bad-format, crashed or skipped."""
        if self.printed.problem:
            return self.printed.failure
        is_wrong = self.judgements and not self.judgements[self.row].passed
        return self.judgements[self.row].kind if is_wrong else "passed"

    @property
    def verdict(self) -> str:
        return "wrong" if self.judgements and self.kind != "passed" else self.kind

    @property
    def failed(self) -> bool:
        return self.kind not in ("passed", "skipped")

    @property
    def has_other_form(self) -> bool:
        """Whether the answers can be read, though they or the fields beside them are misprinted."""
        is_misnumbered = any(own.kind == "wrong-field" for own in self.judgements)
        return is_misnumbered or self.printed.other_form is not None

    @property
    def expected(self) -> str:
        return str(self.key.expected[self.reading])

    @property
    def actual(self) -> str:
        return self.printed.problem or "".join(f"{text}\n" for text in self.printed.texts)

    @property
    def detail(self) -> str:
        if self.verdict != "wrong":
            return self.printed.problem
        texts = self.printed.texts
        start = sum(text.count("\n") + 1 for text in texts[: self.row])
        lines = [line for line in self.expected.split("\n") if line.strip()]
        expected = " ".join(lines[start : start + texts[self.row].count("\n") + 1])
        actual = " ".join(texts[self.row].split("\n"))[:LONGEST_QUOTED_LINE]
        place = f"row {self.row + 1}" if self.row < len(self.printed.lines) else "the summary"
        return f"{place} should be {expected.strip()}, not {actual.strip()}"


def mark_case(shape: Shape, key: Key, printed: Printed, reading: str, tolerance: Tolerance) -> Mark:
    if printed.problem:
        return Mark(key, reading, printed)
    judgements = judge_output(shape, key.answers[reading], printed, tolerance)
    failed = [row for row, judgement in enumerate(judgements) if not judgement.passed]
    worst = max(failed, key=lambda row: judgements[row].severity, default=0)
    return Mark(key, reading, printed, judgements, worst)


def mark_cases(
    standard: Standard, runs: Sequence[tuple[Key, Printed]], tolerance: Tolerance
) -> dict[str, list[Mark]]:
    """Return the marks under each reading, up to the first under which no answer is wrong."""
    by_reading = {}
    for reading in standard.readings:
        marks = [mark_case(standard.shape, *run, reading, tolerance) for run in runs]
        by_reading[reading] = marks
        if all(mark.verdict != "wrong" for mark in marks):
            break
    return by_reading


def passes(marks: Sequence[Mark]) -> int:
    return sum(mark.kind == "passed" for mark in marks)


class Marks:
    """One reading holds throughout: the one under which the program does best.

    A `fixed` tolerance replaces the default. `more` holds further runs, which count only as
    evidence for naming the mistakes.
    """

    def __init__(
        self,
        standard: Standard,
        runs: Sequence[tuple[Key, Printed]],
        fixed: float | None = None,
        more: Sequence[tuple[Key, Printed]] = (),
    ) -> None:
        self._standard, self._shape = standard, standard.shape
        self._has_more = bool(more)
        self.tolerance = tolerance_for([printed for _, printed in runs], fixed)
        self._readings = mark_cases(standard, runs, self.tolerance)
        most = max(map(passes, self._readings.values()))
        best = [name for name, marks in self._readings.items() if passes(marks) == most]

        self.evidence = Evidence(self._shape, [])
        self.fitting: list[Any] = []
        """The variants that reproduce the output."""
        if any(mark.failed for mark in self._readings[best[0]]):
            seen = [self.observed(*run, best[0]) for run in (*runs, *more)]
            self.evidence = Evidence(self._shape, seen)
            candidates = self._candidates()
            self.fitting = fewest(candidates, self.evidence.fits, self.evidence.explains_crashes)
            self.fitting.sort(key=lambda variant: variant.reading not in best)
        self.reading = next((v.reading for v in self.fitting if v.reading in best), best[0])
        self.cases = self._readings[self.reading]
        self.failed = [mark for mark in self.cases if mark.failed]

        self.diagnosis = Diagnosis.of(self.fitting)
        self.variant = self.fitting[0] if self.diagnosis.names else None
        """One that can stand in for the program."""
        if self.fitting and any(mark.has_other_form for mark in self.failed):
            self.diagnosis = self.diagnosis.adding(OUTPUT_FORMAT)
        if self.fitting and any(map(self.miscounts, self.failed)):
            self.diagnosis = self.diagnosis.adding(WRONG_ACCURACY)
        self.notes = [] if self.diagnosis.names else self._unnamed()

    def observed(self, key: Key, printed: Printed, reading: str) -> Observation:
        printed = printed.other_form or printed
        mark = mark_case(self._shape, key, printed, reading, self.tolerance)
        rows = sorted(range(len(printed.lines)), key=lambda row: mark.judgements[row].passed)
        return Observation(key, key.answers[reading], printed, mark.judgements, rows)

    def _candidates(self) -> Iterable[Sequence[Any]]:
        if not self.evidence.answered or self.evidence.is_constant:
            return []
        most = MOST_MISTAKES if self.has_enough_evidence else 1
        return map(self._standard.variants, range(most + 1))

    @property
    def has_enough_evidence(self) -> bool:
        """Whether more than one mistake may be sought."""
        evidence = self.evidence
        if evidence.is_constant:
            return False
        wrong = [j.actual for own in evidence.answered for j in own.judgements if not j.passed]
        if self._shape.measured:
            is_precise = evidence.digits.hidden(0.5) < CLOSE
            is_many = self._has_more or len(set(wrong)) > FEW_WRONG_NUMBERS
            return bool(wrong) and (is_precise or is_many)
        return len(wrong) > FEW_WRONG_LABELS

    def forget_mistakes(self, reason: str) -> None:
        self.diagnosis, self.variant, self.notes = Diagnosis(), None, [reason]
        self.fitting, self.evidence = [], Evidence(self._shape, [])

    def miscounts(self, mark: Mark) -> bool:
        """Whether the summary does not match the program's own labels."""
        if not (self._shape.has_label and mark.printed.summary):
            return False
        answers = mark.key.answers[mark.reading]
        counts = possible_scores(answers, [[line["class"]] for line in mark.printed.lines])
        summary = mark.printed.summary
        return not judge_summary(self._shape, summary, counts, len(answers), self.tolerance).passed

    @property
    def mistakes(self) -> dict[str, str]:
        """The advice for each mistake that is named, by its id."""
        return {name: self._advice(name) for name in self.diagnosis.mistakes}

    @property
    def rivals(self) -> dict[str, str]:
        return {name: self._advice(name) for name in self.diagnosis.rivals}

    def _advice(self, name: str) -> str:
        line, summary = self._shape.line, self._shape.summary
        if name == WRONG_ACCURACY:
            return (
                "The summary does not match your own predictions. Count the test rows whose "
                f"predicted class is the true one, and print a line like {summary.example!r}."
            )
        if name == OUTPUT_FORMAT:
            parts = [f"a line like {line.example!r} for each test row"] if line.height else []
            parts += [f"a last line like {summary.example!r}"] if summary.height else []
            return (
                "Your answers are not in the form that the assignment asks for. "
                f"Print {', then '.join(parts)}, and nothing else."
            )
        variant = next(variant for variant in self.fitting if name in variant.mistakes)
        return self._standard.advice(name, variant)

    def _unnamed(self) -> list[str]:
        """Say what can be said of wrong answers that no mistake is named for."""
        wrong = [index for index, mark in enumerate(self.cases) if mark.verdict == "wrong"]
        off = [j for index in wrong for j in self.cases[index].judgements if not j.passed]
        if not wrong:
            return []
        hidden = self.tolerance.hidden
        if all(j.kind == "error" and j.absolute <= hidden(abs(j.exact)) for j in off):
            return ["The numbers are right as far as they go. Print more digits."]
        if self.fitting and all(j.kind == "error" and j.absolute < 1e-4 for j in off):
            return ["The method is right, but it is less precise than float64 allows."]
        if all(any(own[i].kind == "passed" for own in self._readings.values()) for i in wrong):
            return ["It mixes two readings that are each accepted. Keep to one throughout."]
        if self.evidence.is_constant:
            return ["It prints the same answer whatever the input."]
        return ["The automatic check cannot name the cause of the wrong answers."]
