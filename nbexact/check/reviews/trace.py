"""Start the probe, and read its events into the calls that the program made."""

import ast
import json
import re
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from nbexact.check.reviews.findings import Finding
from nbexact.check.reviews.stages import LOAD, SKLEARN, SOURCES, TRANSFER
from nbexact.corpus.reviews import Corpus
from nbexact.errors import NbexactError
from nbexact.runner import Limits, Outcome

FUNCTIONS = {stage: stage for stage in SOURCES} | {SKLEARN: "naiveBayesMulFeature_sk_MNBC"}
MAX_EVENT_BYTES = 200_000_000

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
    "data_sets/ data_sets/test_set/": "The program works only with relative paths.",
}
"""The arguments to try, D being the data folder, and the note that each earns."""
MOVED = "The program has paths that work only on its author's computer; they were redirected."


class Program(NamedTuple):
    """A student's file, and the means to run it: a sandbox's three methods, or the like."""

    path: Path
    python: str
    limits: Limits
    write: Callable[[str, str], Path]
    run: Callable[[Sequence[str], Limits], Outcome]
    tidy: Callable[[str], str]


class Plan(NamedTuple):
    """How one run departs from the program as it stands."""

    stand_ins: Mapping[str, Any] = {}
    """By function, the value to return in its place."""
    skip: tuple[int, ...] = ()
    """The lines of top-level statements to leave out."""
    reverse: bool = False
    """Whether folders are listed from z to a."""
    patient: bool = False
    """Whether one function may take the time of a whole run. If not, several can hang in it."""


@dataclass
class Call:
    stage: str
    direct: bool
    """Made by the probe, because the main block did not get there."""
    arguments: list[Any] = field(default_factory=list)
    result: Any = None
    returned: bool = False
    failure: Finding | None = None
    reviews: list[str] = field(default_factory=list)
    """Up to two that it opened or was given."""
    transfers: list["Call"] = field(default_factory=list)


@dataclass
class Trace:
    """One start of the program. `facts` has the values of the events that are not about calls."""

    plan: Plan
    note: str = ""
    calls: list[Call] = field(default_factory=list)
    facts: dict[str, list[Any]] = field(default_factory=dict)
    printed: str = ""
    stop: Finding | None = None
    """What went wrong first outside the functions, or else what ended the process."""
    lost_seconds: float = 0
    """The time spent before a timeout."""
    fatal_line: int | None = None
    """The top-level statement that ended the process, outside every function."""

    def of(self, stage: str) -> list[Call]:
        return [call for call in self.calls if call.stage == stage]

    def said(self, kind: str) -> list[Any]:
        return self.facts.get(kind, [])


class _Untyped(ast.NodeTransformer):
    """Remove the annotations, and import `habitat` from beside the probe."""

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.Assign([node.target], node.value, lineno=node.lineno)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return ast.Import(node.names) if node.module == __package__ else None


@cache
def for_any_python(name: str) -> str:
    tree = ast.parse(Path(__file__).with_name(name).read_text("utf-8"))
    return ast.unparse(_Untyped().visit(tree))


def launch(program: Program, corpus: Corpus, words: Sequence[str], plan: Plan) -> Trace:
    seconds = program.limits.seconds
    orders = plan._asdict() | {
        "program": str(program.path),
        "corpus": corpus,
        "words": words,
        "functions": list(FUNCTIONS.items()),
        "starts": list(STARTS),
        "seconds": seconds if plan.patient else max(seconds / 6, 5),
    }
    _, probe = (program.write(name, for_any_python(name)) for name in ("habitat.py", "probe.py"))
    command = [program.python, str(probe), str(program.write("plan.json", json.dumps(orders)))]
    outcome = program.run(command, program.limits._replace(output=MAX_EVENT_BYTES))
    if not outcome.stdout:
        reason = outcome.stderr.strip().rpartition("\n")[2] or outcome.verdict
        raise NbexactError(f"{program.python} could not start the program: {reason}")
    try:
        return _read(outcome, plan, lambda text: re.sub("run/(program/)?", "", program.tidy(text)))
    except (json.JSONDecodeError, RecursionError, LookupError):
        raise NbexactError("the program garbled the record of its calls") from None


def _read(outcome: Outcome, plan: Plan, tidy: Callable[[str], str]) -> Trace:
    attempts, trace, direct = [], Trace(plan), False
    open_calls: list[Call] = []
    for line in outcome.stdout.split("\n")[:-1]:
        kind, values = json.loads(line, parse_int=float)  # An int may be beyond any float.
        if kind == "fault":
            raise NbexactError(f"the probe failed: {tidy(values[0])}")
        if kind == "attempt":
            lacking = {"missing": [*trace.said("missing")]}  # Some are reported only once.
            trace = Trace(plan, MOVED if values[1] else STARTS[values[0]], facts=lacking)
            attempts.append(trace)
        elif kind == "chosen":
            trace, direct = attempts[int(values[0])], True
        elif kind == "call":
            call = Call(values[0], direct)
            loading = call.stage == TRANSFER and open_calls and open_calls[0].stage == LOAD
            (open_calls[0].transfers if loading else trace.calls).append(call)
            open_calls.append(call)
        elif kind in ("arguments", "reviews"):
            setattr(open_calls[-1], kind, values[0])
        elif kind == "return":
            call = open_calls.pop()
            call.result, call.returned = values[0], True
        elif kind == "raise":
            open_calls.pop().failure = _raised(tidy(values[0]))
        elif kind == "stop":
            trace.stop = trace.stop or _raised(tidy(values[0]))
        elif kind == "print":
            trace.printed += values[0]
        else:
            trace.facts.setdefault(kind, []).append(values[0] if len(values) == 1 else values)
    if not trace.said("end"):
        trace.stop = _death(outcome)
        trace.lost_seconds = outcome.seconds * (trace.stop.verdict == "timeout")
        if open_calls:
            open_calls[-1].failure = trace.stop
        elif not direct and trace.said("statement"):
            trace.fatal_line = int(trace.said("statement")[-1])
    return trace


def _raised(message: str) -> Finding:
    if "MemoryError" in message.partition(":")[0]:
        return Finding("memory", message)
    return Finding("output-limit" if "File too large" in message else "crashed", message)


def _death(outcome: Outcome) -> Finding:
    reasons: Mapping[str, Finding] = {
        "timeout": Finding("timeout", "It did not finish in time."),
        "memory": Finding("memory", "It used more memory than the limit."),
        "output-limit": Finding("skipped", "Its matrices are too large to record."),
    }
    verdict = "timeout" if outcome.status == -signal.SIGPROF else outcome.verdict
    return reasons.get(verdict, Finding("crashed", f"Python ended with status {outcome.status}."))
