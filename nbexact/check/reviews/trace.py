"""Start the probe, and read its events into the calls that the program made."""

import errno
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from nbexact.cases.reviews import Corpus
from nbexact.check.finding import Finding
from nbexact.check.reviews.decode_results import NUMBER
from nbexact.check.reviews.stages import LOAD, SKLEARN, SOURCES, TRANSFER
from nbexact.errors import NbexactError
from nbexact.runner import Limits, Outcome, inside
from nbexact.runner.crash import Crash
from nbexact.runner.sandbox import Sandbox

FUNCTIONS = {stage: stage for stage in SOURCES} | {SKLEARN: "naiveBayesMulFeature_sk_MNBC"}
MODULES = [f"{__package__}.inside.{name}" for name in ("files", "libraries", "record", "probe")]
MAX_EVENT_BYTES = 250_000_000
DECODER = json.JSONDecoder(parse_int=float)
"""A program's int may be beyond any float, and then becomes infinite here."""

STARTS = {
    "D D/test_set": "",
    "D/ D/test_set/": "The program works only with paths that end in a slash.",
    "D": "The program takes one argument; the handout gives two.",
    "D/": "The program takes one argument, with a final slash; the handout gives two.",
    "": "The program takes no arguments; the handout gives two.",
    "D/ D/": "The program wants the data folder as its second argument, not test_set.",
    "D/ D/test_set/pos/": "The program wants one folder of reviews as its second argument.",
    "D/training_set/ D/test_set/": "The program wants training_set as its first argument.",
    "D/../ D/test_set/": "The program wants the folder above data_sets as its first argument.",
    "D/ D/test_set/ 1": "The program wants the choice of preprocessing as a third argument.",
}
"""The arguments to try, D being the data folder, and the note that each earns."""


class StudentModule(NamedTuple):
    """A student's program, and the sandbox to run it in."""

    sandbox: Sandbox
    script: Path
    home: Path
    """The folder of its other files."""
    limits: Limits
    is_notebook: bool = False


class StandIn(NamedTuple):
    """What to return in place of a function."""

    value: Any
    as_arrays: bool = True
    """Whether lists become arrays, if the program uses numpy."""


class Plan(NamedTuple):
    """How one run departs from the program as it stands."""

    stand_ins: Mapping[str, StandIn] = {}
    skip: tuple[int, ...] = ()
    """The lines of top-level statements to leave out."""
    reverse: bool = False
    """Whether folders are listed from z to a."""


@dataclass
class Call:
    stage: str
    direct: bool
    """Made by the probe, because the main block did not get there."""
    started: float
    arguments: list[Any]
    result: Any = None
    returned: bool = False
    left_over: bool = False
    """Whether the result is the very object that the other test function returned."""
    failure: Finding | None = None
    reviews: list[str] = field(default_factory=list)
    """Those that it opened or was given, each once, in order."""
    transfers: list[Call] = field(default_factory=list)


@dataclass
class Trace:
    """One start of the program. `facts` has the values of the events that are not about calls."""

    plan: Plan
    note: str = ""
    calls: list[Call] = field(default_factory=list)
    facts: dict[str, list[Any]] = field(default_factory=dict)
    printed: list[str] = field(default_factory=list)
    """By the program as it was started, and not in the calls that the probe made."""
    stop: Finding | None = None
    """What ended the main block, or the process."""
    lost_seconds: float = 0
    """The time spent before a timeout."""
    fatal_line: int | None = None
    """The top-level statement that ended the process, outside every function."""

    def of(self, stage: str) -> list[Call]:
        return [call for call in self.calls if call.stage == stage]

    @cached_property
    def printed_numbers(self) -> set[str]:
        return {*NUMBER.findall("".join(self.printed))}

    @property
    def has_read_reviews(self) -> bool:
        return self.said("end") == [True]

    def said(self, kind: str) -> list[Any]:
        """Return the values of the probe's events of one kind."""
        return self.facts.get(kind, [])


def launch(program: StudentModule, corpus: Corpus, words: Sequence[str], plan: Plan) -> Trace:
    sandbox = program.sandbox
    orders = plan._asdict() | {
        "script": str(program.script),
        "home": str(program.home),
        "notebook": program.is_notebook,
        "corpus": corpus,
        "words": words,
        "functions": list(FUNCTIONS.items()),
        "starts": list(STARTS),
    }
    *_, probe = (sandbox.write(*file) for file in inside.files(*MODULES).items())
    python = sandbox.python.python.executable
    sandbox.restore()
    outcome = sandbox.run(
        [python, probe, sandbox.write("plan.json", json.dumps(orders))],
        program.limits._replace(output=MAX_EVENT_BYTES),
    )
    if not outcome.stdout:
        raise NbexactError(f"{python} could not start: {outcome.crash or outcome.verdict}")
    try:
        return _read(outcome, plan)
    except json.JSONDecodeError, RecursionError, LookupError, TypeError:
        raise NbexactError("the program garbled the record of its calls") from None


def _read(outcome: Outcome, plan: Plan) -> Trace:
    attempts, trace, direct = [], Trace(plan), False
    open_calls: list[Call] = []
    known: list[Any] = []
    for line in outcome.stdout.split("\n")[:-1]:
        kind, values = DECODER.decode(line)
        if kind == "fault":
            raise NbexactError(f"the probe failed: {values[0]}")
        if kind == "value":
            known.append(values[0])
        elif kind == "attempt":
            lasting = {"sklearn imported": trace.said("sklearn imported")}  # It is said only once.
            trace = Trace(plan, STARTS[values[0]], facts=lasting)
            attempts.append(trace)
        elif kind == "chosen":
            trace, direct = attempts[int(values[0])], True
        elif kind == "call":
            stage, started, numbers = values[0], values[1], values[2]
            call = Call(stage, direct, started, [known[int(number)] for number in numbers])
            if stage == TRANSFER and open_calls and open_calls[0].stage == LOAD:
                open_calls[0].transfers.append(call)
            else:
                trace.calls.append(call)
            open_calls.append(call)
        elif kind == "return":
            call = open_calls.pop()
            call.result, call.returned = known[int(values[0])], True
            call.reviews, call.left_over = [*dict.fromkeys(values[1])], values[2]
        elif kind == "raise":
            open_calls.pop().failure = _raised(values[0])
        elif kind == "stop":
            trace.stop = trace.stop or _raised(values[0])
        elif kind == "print":
            if not direct:
                trace.printed += values
        else:
            trace.facts.setdefault(kind, []).append(values[0] if len(values) == 1 else values)
    if not trace.said("end"):
        _note_death(trace, outcome, open_calls, direct)
    return trace


def _raised(facts: dict[str, Any]) -> Finding:
    crash = Crash.from_facts(facts)
    crash = crash._replace(text=re.sub("run/(program/)?", "", crash.text))
    if crash.kind == "MemoryError":
        verdict = "memory"
    elif crash.errno == errno.EFBIG:
        verdict = "output-limit"
    else:
        verdict = "crashed"
    return Finding(verdict, message=str(crash), crash=crash)


def _note_death(trace: Trace, outcome: Outcome, open_calls: list[Call], direct: bool) -> None:
    """Blame the innermost open call. For a timeout, it must have taken most of the time."""
    messages = {
        "timeout": "It did not finish in time.",
        "memory": "It used more memory than the limit.",
        "output-limit": "It printed or wrote more output than the limit allows.",
    }
    ended = Crash(f"Python ended with status {outcome.status}.", status=outcome.status)
    trace.stop = Finding("crashed", message=ended.text, crash=ended)
    if outcome.verdict in messages:
        trace.stop = Finding(outcome.verdict, message=messages[outcome.verdict])
    if outcome.verdict == "timeout":
        trace.lost_seconds = outcome.seconds
        open_calls = [call for call in open_calls if call.started < outcome.seconds / 2]
    if open_calls:
        open_calls[-1].failure = trace.stop
    elif not direct and trace.said("statement"):
        trace.fatal_line = int(trace.said("statement")[-1])
