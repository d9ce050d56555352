"""What grading passes around: a submission goes into a marker, and a result comes out."""

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Protocol

from nbexact.assignment.rubric import Rubric
from nbexact.causes import Blocker, Cause
from nbexact.check.diagnosis import GROUP
from nbexact.process import tell

FORMAT = 1
"""The version of results.json and of a bundle's settings."""
README_NOTE = "readme.txt is missing or empty, which costs {:g}%."

Verdict = Literal[
    "passed", "wrong", "bad-format", "crashed", "timeout", "memory", "output-limit", "skipped"
]


@dataclass(frozen=True)
class Submission:
    """One student's work. `paths` are folders, archives or files, and are only ever read."""

    student: str
    paths: tuple[Path, ...]
    name: str = ""
    submitted: datetime | None = None
    late: bool | None = None
    """The course site's own flag, or None if it gives none."""
    notes: tuple[str, ...] = ()
    """Added to the result by the class run, not by the marker."""
    blocker: Blocker | None = None
    """Why the site's record sends it to a person, as for a draft."""


@dataclass(frozen=True)
class MarkedCase:
    """One marked part of the rubric. A secret one comes from the seed."""

    name: str
    verdict: Verdict
    points: float
    max_points: float
    detail: str = ""
    secret: bool = False
    causes: tuple[tuple[str, ...], ...] = ()
    """Each set of mistakes that, by itself, gives the output with which it failed."""
    is_given_back: bool = False
    """Whether a price for its causes stands in place of its points."""


@dataclass(frozen=True)
class Example:
    """A small input on which the program fails."""

    input: str
    expected: str
    actual: str
    secret: bool = False
    working: str = ""


@dataclass(frozen=True)
class Result:
    """The marks for a submission's code. Its text is raw: whoever shows it makes it safe.

    A score of None means that a person must look, and `blockers` then says why. The same
    files and settings must give an equal result, so it holds no timing and no temporary path.
    """

    student: str
    score: float | None
    max_score: float
    cases: tuple[MarkedCase, ...] = ()
    mistakes: dict[str, str] = field(default_factory=dict)
    """The advice for each mistake, by its id."""
    notes: tuple[str, ...] = ()
    example: Example | None = None
    readme: str | None = None
    blockers: tuple[Blocker, ...] = ()
    stamps: dict[str, str] = field(default_factory=dict, compare=False)
    """What it depends on among the Python environments; see `Environments.stamp`."""
    rivals: dict[str, str] = field(default_factory=dict)
    """The advice for mistakes that fit equally well, and that are not guessed between."""
    explanations: tuple[tuple[str, ...], ...] = ()
    """Each set of mistakes, or of unnamed groups, on which a price may be put."""
    penalty: float = 0
    """The percentage that the score has lost for a missing readme."""

    def blocked_by(self, *blockers: Blocker) -> Result:
        if not blockers:
            return self
        return replace(self, score=None, blockers=(*dict.fromkeys([*self.blockers, *blockers]),))

    @property
    def priceable(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.explanations for name in names))

    @property
    def groups(self) -> list[str]:
        return list(filter(GROUP.fullmatch, self.priceable))

    @property
    def remarks(self) -> tuple[str, ...]:
        """The notes, and that on the readme."""
        return (README_NOTE.format(self.penalty), *self.notes) if self.penalty else self.notes

    @property
    def diagnosis(self) -> str:
        """The mistakes' ids in a line."""
        return ", ".join(filter(None, [*self.mistakes, " or ".join(self.rivals)]))

    @property
    def status(self) -> str:
        return "needs-review" if self.score is None else "graded"

    def to_json(self) -> dict[str, Any]:
        return {
            "student": self.student,
            "score": self.score,
            "max_score": self.max_score,
            "mistakes": list(self.mistakes),
            "rivals": list(self.rivals),
            "advice": self.mistakes | self.rivals,
            "notes": list(self.notes),
            "cases": [_fields(case, "causes", "is_given_back") for case in self.cases],
            "example": self.example and _fields(self.example, "working"),
            "readme": self.readme,
            "readme_penalty": self.penalty,
            "explanations": self.explanations,
            "review": [*map(blocker_to_json, self.blockers)],
        }

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> Result:
        notes = tuple(entry["notes"])
        blockers = [*map(blocker_from_json, entry.get("review", []))]
        if entry["score"] is None and "review" not in entry:  # Its notes may be meant for staff.
            notes, blockers = (), [Cause.STORED.blocker(notes=" ".join(notes))]
        penalty = entry.get("readme_penalty", 0)
        for note in () if "readme_penalty" in entry else notes:  # Format 1 has it only in words.
            if found := re.fullmatch(README_NOTE.replace("{:g}", "([0-9.]+)"), note):
                penalty, notes = float(found[1]), tuple(own for own in notes if own != note)
        cases = [case | {"causes": _sets(case.get("causes", []))} for case in entry["cases"]]
        return cls(
            student=entry["student"],
            score=entry["score"],
            max_score=entry["max_score"],
            cases=tuple(MarkedCase(**case) for case in cases),
            mistakes={name: entry["advice"][name] for name in entry["mistakes"]},
            rivals={name: entry["advice"][name] for name in entry.get("rivals", [])},
            notes=notes,
            example=entry["example"] and Example(**entry["example"]),
            readme=entry["readme"],
            blockers=tuple(blockers),
            stamps=entry.get("stamps", {}),
            explanations=_sets(entry.get("explanations", [])),
            penalty=penalty,
        )


def _fields(record: MarkedCase | Example, *optional: str) -> dict[str, Any]:
    """Return the fields by name, less the optional ones that are empty."""
    return {name: value for name, value in vars(record).items() if value or name not in optional}


def _sets(lists: list[list[str]]) -> tuple[tuple[str, ...], ...]:
    return tuple(map(tuple, lists))


def blocker_to_json(blocker: Blocker) -> dict[str, str]:
    return {"cause": blocker.cause.name, "words": blocker.words, "action": blocker.action}


def blocker_from_json(saved: dict[str, str]) -> Blocker:
    return Blocker(Cause[saved["cause"]], saved["words"], saved["action"])


@dataclass(frozen=True)
class MarkingSettings:
    """What a marker needs besides the submission. --timeout is in the rubric."""

    rubric: Rubric
    seed: int
    isolation: str = "auto"
    python: Path | None = None
    data: Path | None = None
    say: Callable[[str], None] = tell
    """Told of whatever takes time, such as building an environment."""
    public_only: bool = False
    """Leave out the secret cases."""
    on_case: Callable[[tuple[MarkedCase, ...]], None] | None = None
    """Told the cases as each finishes, those still to come being skipped."""
    cases: Sequence[dict[str, Any]] = ()
    """The cases for this seed, as JSON, if they were drawn beforehand."""


def new_seed() -> int:
    return secrets.randbelow(10**12)


class Marker(Protocol):
    """What `nbexact.grading.programs` and `nbexact.grading.reviews` each offer as `Marker`.

    It is built once a run, and only if there is something to mark. MarkingSettings that cannot work
    raise NbexactError there. An exception from `mark` makes that submission needs-review.
    """

    isolation: str
    """The mechanism in use, never "auto"."""
    notices: list[str]
    """What the staff should know of the cases."""

    def __init__(self, settings: MarkingSettings) -> None: ...

    def mark(self, submission: Submission) -> Result:
        """Mark one submission. Several threads call this at once."""

    def close(self) -> None:
        """End every program still running and remove temporary files.

        After Ctrl-C other threads are still inside `mark`; what they return is thrown away.
        """
