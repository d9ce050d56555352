"""Turn a program's marks on the cases into a result. Each case earns an equal share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from nbexact.causes import Blocker
from nbexact.check.lines import Printed
from nbexact.check.marks import Mark, Marks
from nbexact.check.program.causes import causes_of, unnamed_group
from nbexact.check.program.keys import CaseKey
from nbexact.check.program.outcomes import late_crash_notes
from nbexact.check.report import excerpt
from nbexact.errors import quoted
from nbexact.grading.record import MarkedCase, Result, Verdict
from nbexact.runner import Outcome

MOST_SHOWN = 120


def marked_cases(marks: Sequence[Mark], max_score: float) -> tuple[MarkedCase, ...]:
    share = round(max_score / len(marks), 4)
    return tuple(
        MarkedCase(
            mark.key.case.name,
            cast(Verdict, mark.verdict),
            share if mark.verdict == "passed" else 0,
            share,
            _detail(mark),
            mark.key.case.secret,
        )
        for mark in marks
    )


def _detail(mark: Mark) -> str:
    """Say what a failed case was given, what was expected and what the program printed."""
    if mark.verdict != "wrong" or mark.row >= len(mark.printed.lines):
        return mark.detail
    cells = quoted(" ".join(mark.key.case.test[mark.row].cells), MOST_SHOWN)
    return f"{mark.detail}\nThat test row is {cells}."


def scored(blank: Result, marks: Marks, outcomes: Sequence[Outcome]) -> Result:
    cases = marked_cases(marks.cases, blank.max_score)
    notes = marks.notes + late_crash_notes(marks.cases, outcomes)
    verdicts = [case.verdict for case in cases]
    if set(verdicts) == {"crashed"} and outcomes[0].stderr.strip():
        notes.append(f"It does not run:\n{excerpt(outcomes[0].stderr)}")
    score = blank.max_score * verdicts.count("passed") / len(cases)
    result = replace(blank, score=score, cases=cases, notes=(*notes,))
    return _with_causes(replace(result, mistakes=marks.mistakes, rivals=marks.rivals), marks)


def _with_causes(result: Result, marks: Marks) -> Result:
    """Say which mistakes, or which group of unnamed ones, each case would be given back for."""
    if group := unnamed_group(marks):
        explanations: tuple[tuple[str, ...], ...] = ((group,),)
        causes = [explanations if mark.verdict == "wrong" else () for mark in marks.cases]
    else:
        explanations = marks.diagnosis.explanations
        causes = [causes_of(marks, mark) for mark in marks.cases]
    cases = (replace(case, causes=own) for case, own in zip(result.cases, causes, strict=True))
    return replace(result, cases=tuple(cases), explanations=tuple(filter(None, explanations)))


def not_compiled(blank: Result, keys: Sequence[CaseKey], complaint: str) -> Result:
    printed = Printed(problem="It does not compile.", failure="crashed")
    cases = marked_cases([Mark(key, "", printed) for key in keys], blank.max_score)
    note = f"It does not compile:\n{excerpt(complaint)}"
    return replace(blank, score=0, cases=cases, notes=(note,))


def excused(result: Result, lacks: Sequence[Blocker]) -> Result:
    """Withhold the score of a program that needs what the machine lacks, and blame no crash."""
    cases = tuple(
        replace(case, verdict="skipped", detail="") if case.verdict == "crashed" else case
        for case in result.cases
    )
    return replace(result, cases=cases).blocked_by(*lacks)
