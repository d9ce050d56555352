"""What one student is told. It is made from that student's grade alone."""

import textwrap

from nbexact.check.finding import VERDICTS
from nbexact.errors import printable
from nbexact.grading.policy import Grade
from nbexact.grading.record import Example, MarkedCase
from nbexact.grading.sheet import points

EXAMPLE, README = "An input that shows the problem", "Your readme"
GIVEN_BACK = "Given back, since the mistake above is paid for once"
WHAT_TO_LOOK_AT = (
    "What to look at: run your program on this input, and compare each factor with these"
)


def sections(grade: Grade) -> list[tuple[str, str]]:
    """Return the headings and their text, which is safe to show in a terminal."""
    code = grade.code
    passed = [case for case in code.cases if case.verdict == "passed"]
    others = [case for case in code.cases if case.verdict != "passed"]
    given_back = [case for case in others if case.is_given_back and not grade.by_hand]
    failed = [case for case in others if case not in given_back]
    parts = {
        "Needs review": "\n".join(blocker.words for blocker in grade.review),
        "Comment": grade.comment,
        "Mistakes": _named(code.mistakes),
        "One of these, which your output fits equally well": _named(code.rivals),
        EXAMPLE: example_text(code.example) if code.example else "",
        "Notes": "\n".join(grade.notes),
        "Not passed": "\n".join(_case_text(case, grade.by_hand) for case in failed),
        GIVEN_BACK: "\n".join(_case_text(case, grade.by_hand) for case in given_back),
        "Passed": "\n".join(_case_text(case, grade.by_hand) for case in passed),
        README: code.readme or "",
    }
    return [(heading, shown(text)) for heading, text in parts.items() if text.strip()]


def _named(mistakes: dict[str, str]) -> str:
    return "\n".join(f"{name}: {advice}" if advice else name for name, advice in mistakes.items())


def shown(text: str) -> str:
    lines = text.replace("\r\n", "\n").rstrip().split("\n")
    return "\n".join(line if line.isprintable() else printable(line, "\t") for line in lines)


def headline(grade: Grade) -> str:
    score = f"{points(grade.score)} / {points(grade.max_score)}"
    text = "Not graded yet" if grade.review else f"Score: {score}"
    code = grade.code
    if code.score is not None and not grade.by_hand and (grade.review or code.score != grade.score):
        text += f" (code: {points(code.score)} / {points(code.max_score)})"
    return text


def feedback_text(grade: Grade) -> str:
    parts = [f"{heading}\n{_indented(text)}" for heading, text in sections(grade)]
    return "\n\n".join([headline(grade), *parts]) + "\n"


def example_text(example: Example) -> str:
    parts = {"Input": example.input, "Expected": example.expected, "Yours": example.actual}
    parts |= {WHAT_TO_LOOK_AT: example.working} if example.working else {}
    return "\n".join(f"{label}:\n{_indented(text or '(nothing)')}" for label, text in parts.items())


def _case_text(case: MarkedCase, by_hand: bool) -> str:
    """After a hand mark, the cases' points are no part of the grade."""
    parts = [] if by_hand else [f"{points(case.points)} / {points(case.max_points)}"]
    if case.verdict != "passed":
        parts.append(VERDICTS[case.verdict])
    line = ": ".join(filter(None, [case.name, ", ".join(parts)]))
    return f"{line}\n{_indented(case.detail)}" if case.detail else line


def _indented(text: str) -> str:
    return textwrap.indent(text.rstrip("\n"), "  ")
