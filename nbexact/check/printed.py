"""From one run of a program to the answers that it gave. The students' kit holds this."""

import re

from nbexact.check.lines import Digits, Printed, Shape
from nbexact.check.other_forms import on_the_other_scale, read_any_form
from nbexact.errors import quoted
from nbexact.runner.crash import Sign
from nbexact.runner.outcome import Outcome

PAUSE = re.compile(r"(?im)^\W{0,9}(done\W+)?(please )?(press|hit) .{0,80}\s*\Z")
"""A last line that only keeps a console window open."""
FAILURES = {
    "crashed": "it ended with an error",
    "timeout": "it ran out of time; look for a loop that never ends",
    "memory": "it ran out of memory; look for a list or a recursion that keeps growing",
    "output-limit": "it printed or wrote too much; remove any debugging output",
}
NOT_RUN = Printed(problem="not run", failure="skipped")


def read_outcome(shape: Shape, rows: int, outcome: Outcome | None) -> Printed:
    """Read what a run printed. A whole output counts even if the program crashed afterwards."""
    if outcome is None:
        return NOT_RUN
    answers, _, last = outcome.stdout.rpartition("\n")
    crash = outcome.crash
    is_answer = any(pattern.read(last, Digits()) for pattern in (shape.line, shape.summary))
    ends_in_a_prompt = crash and crash.kind == "EOFError" and not is_answer
    text = PAUSE.sub("", answers if ends_in_a_prompt else outcome.stdout)
    printed = shape.read(text, rows)
    if outcome.verdict == "ok" and printed.problem:
        return printed._replace(other_form=read_any_form(shape, text, rows))
    if outcome.verdict == "ok" and not shape.has_label:
        return printed._replace(other_form=on_the_other_scale(printed))
    if outcome.verdict == "ok" or (outcome.verdict == "crashed" and not printed.problem):
        return printed
    problem = FAILURES[outcome.verdict]
    if crash and outcome.verdict == "crashed":
        problem += f": {quoted(crash.text, 200)}" if crash.text else f" (status {outcome.status})"
    met_zero = bool(crash and Sign.MET_ZERO in crash.signs)
    return Printed(problem=problem, failure=outcome.verdict, met_zero=met_zero)
