"""What a check found at one place: a case, a stage of a program, or a row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nbexact.causes import Blocker
from nbexact.check.compare import FAULTS, Judgement
from nbexact.runner.crash import Crash

VERDICTS = {
    "wrong": "wrong",
    "bad-format": "not in the required form",
    "crashed": "no answer",
    "timeout": "out of time",
    "memory": "out of memory",
    "output-limit": "too much output",
    "skipped": "not judged",
}
"""What people are told for each way of not passing. JSON has the keys."""


class Counterexample(NamedTuple):
    input: str
    expected: str
    actual: str
    working: str = ""
    review: str | None = None
    """The one review that shows the fault, if one does."""


@dataclass(frozen=True)
class Finding:
    """`message` is for people. Whatever code decides by is in the other fields."""

    kind: str
    """A verdict, or a key of FAULTS for a wrong answer. "skipped" is what could not be judged."""
    where: str = ""
    message: str = ""
    input: Mapping[str, Any] = field(default_factory=dict)
    """The input that shows it, as JSON can hold it."""
    judgement: Judgement | None = None
    mistakes: tuple[str, ...] = ()
    example: Counterexample | None = None
    crash: Crash | None = None
    blocker: Blocker | None = None
    """Why a person must judge it instead."""
    rivals: tuple[str, ...] = ()
    """Those of the mistakes that are not certain, since another fits as well."""
    is_reproduced: bool = True
    """Whether the mistakes account for all that is wrong, going by the output alone."""
    group: str = ""
    """For a wrong output that no mistake explains, an id that equal outputs share."""
    explained: bool = False
    """Whether its reason is plain without a named mistake, as when the wrong data are passed on."""

    @property
    def verdict(self) -> str:
        return "wrong" if self.kind in FAULTS else self.kind

    @property
    def passed(self) -> bool:
        return self.kind == "passed"

    def __str__(self) -> str:
        return f"{self.where}: {(FAULTS | VERDICTS).get(self.kind, self.kind)}: {self.message}"
