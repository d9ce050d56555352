"""Judge a program on a list of cases. `check votes` and grading both use this."""

from collections.abc import Sequence

from nbexact.assignments.votes.model import READINGS
from nbexact.check.lines import tolerance_for
from nbexact.check.votes import other_forms
from nbexact.check.votes.case import MARGIN, Key, Mark, mark_case, read_outcome
from nbexact.check.votes.diagnose import MOST_MISTAKES, diagnose
from nbexact.check.votes.mistakes import MISTAKES
from nbexact.corpus.votes import VotesCase
from nbexact.runner import Outcome


class Marks:
    """One reading of ? holds throughout: the one under which the program does best.

    An outcome of None is a case that was not run. A `fixed` tolerance replaces the default.
    `more` holds further runs, which count only as evidence for naming the mistakes.
    """

    def __init__(
        self,
        keys: Sequence[Key],
        outcomes: Sequence[Outcome | None],
        fixed: float | None = None,
        more: Sequence[tuple[VotesCase, Outcome | None]] = (),
    ) -> None:
        printed = [read_outcome(key.case, own) for key, own in zip(keys, outcomes, strict=True)]
        evidence = [(case, read_outcome(case, outcome)) for case, outcome in more]
        self.tolerance = tolerance_for(printed, fixed)
        self._readings: dict[str, list[Mark]] = {}
        passed = {}
        for reading in READINGS:
            marks = self._readings[reading] = [
                mark_case(key, own, reading, self.tolerance)
                for key, own in zip(keys, printed, strict=True)
            ]
            passed[reading] = sum(mark.kind == "passed" for mark in marks)
            if all(mark.verdict != "wrong" for mark in marks):
                break
        best = [reading for reading in passed if passed[reading] == max(passed.values())]

        # Among a thousand pairs of mistakes, one would fit a few short numbers by chance.
        marks = self._readings[best[0]]
        wrong = {j.actual for mark in marks for j in mark.judgements if not j.passed}
        evidence += [(mark.key.case, mark.printed) for mark in marks]
        evidence = [(case, output.other_form or output) for case, output in evidence]
        digits = tolerance_for([output for _, output in evidence], None)
        most = MOST_MISTAKES if more or len(wrong) > 2 or digits.hidden(0.5) < MARGIN else 1
        failed = any(mark.failed for mark in marks)
        variants = diagnose(evidence, digits, most) if failed else []
        variants.sort(key=lambda variant: variant.reading not in best)

        self.rivals = list(dict.fromkeys(variant.mistakes for variant in variants))
        """The sets of mistakes that reproduce the output. One alone is a diagnosis."""
        self.variant = variants[0] if len(self.rivals) == 1 and self.rivals[0] else None
        named = self.variant.mistakes if self.variant else ()
        self.mistakes = {name: MISTAKES[name].advice for name in named}
        self.reading = next((v.reading for v in variants if v.reading in best), best[0])
        self.cases = self._readings[self.reading]
        self.failed = [mark for mark in self.cases if mark.failed]
        self.notes = [] if self.mistakes else self._unnamed()
        if self._has_wrong_form():
            self.mistakes[other_forms.OUTPUT_FORMAT] = other_forms.ADVICE
        for outcome, own in zip(outcomes, printed, strict=True):
            if outcome and outcome.verdict == "crashed" and not own.problem:
                self.notes.append("It ends with an error after printing its answers, at no cost.")
                break

    def _has_wrong_form(self) -> bool:
        """Whether answers in another form are right, or just what the named mistakes give."""
        reread = [(m.key, m.printed.other_form) for m in self.cases if m.printed.other_form]
        return bool(reread) and (
            bool(self.variant)
            or any(
                all(not mark_case(*pair, reading, self.tolerance).failed for pair in reread)
                for reading in READINGS
            )
        )

    def _unnamed(self) -> list[str]:
        """Say what can be said of wrong answers that no mistake is named for."""
        wrong = [index for index, mark in enumerate(self.cases) if mark.verdict == "wrong"]
        off = [j for index in wrong for j in self.cases[index].judgements if not j.passed]
        if not wrong:
            return []
        if all(j.kind == "error" and j.absolute <= self.tolerance.hidden(j.exact) for j in off):
            return ["The numbers are right as far as they go. Print at least six digits."]
        if self.rivals == [()] and all(j.kind == "error" and j.absolute < 1e-4 for j in off):
            return ["The method is right, but it is less precise than float64 allows."]
        if all(any(own[i].kind == "passed" for own in self._readings.values()) for i in wrong):
            return ["It mixes the two readings of ?. Divide by the same thing throughout."]
        if len(self.rivals) > 1:
            rivals = "; ".join(" with ".join(names) for names in self.rivals[:5])
            return [f"These inputs cannot tell apart the mistakes that fit: {rivals}."]
        return ["No known mistake reproduces this output."]
