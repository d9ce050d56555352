"""Try a program in each environment that it may need. The one in which it does best marks it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nbexact.causes import Blocker, Cause
from nbexact.errors import quoted
from nbexact.runner import environments as parts
from nbexact.runner.blockers import (
    Lack,
    Need,
    blocker_for,
    may_be_version_drift,
    need_for_import,
    need_shown_by,
)
from nbexact.runner.crash import Crash
from nbexact.runner.environments import BuildError, Environment, Environments
from nbexact.runner.interpreters import Python, Survey, python_folder, survey_program
from nbexact.runner.sources import read_source

VERSIONS = {
    Lack.PYTHON_2: ("Python 2", "2.7"),
    Lack.NEWER_PYTHON: ("a newer Python", "3.15"),
    Lack.OLDER_PYTHON: ("another version of Python", "3.7"),
}
"""How to speak of the interpreter that is lacking, and which version to suggest."""
OF_THE_INTERPRETER = {*VERSIONS, Lack.STANDARD_NAME, Lack.OTHER_VERSION}
CHANGES_SILENTLY = {"pandas"}
"""Code for an older release can give other values with no error, as chained assignment does."""
CRASHES_OF_A_PLACEHOLDER = {"NameError", "TypeError", "AttributeError"}
DELIBERATE_STOPS = {"", "SystemExit", "AssertionError", "Exception"}


@dataclass
class Trial[Found]:
    """How a program did in one environment."""

    found: Found
    points: float
    crashes: Sequence[Crash] = ()
    absent: dict[str, bool] = field(default_factory=dict)
    """The imports that were missing, each with whether the code mentions it again."""
    misprinted: bool = False
    """Whether some output or result was not in the form that was asked for."""
    unexplained: bool = False
    """Whether some answer is wrong, and no known mistake accounts for it."""
    perfect: bool = False
    silent: bool = False
    """Whether it gave no answer at all."""
    final: bool = False
    """Whether no other environment may be tried."""


class Choice[Found](NamedTuple):
    found: Found
    environment: Environment
    blockers: list[Blocker]
    notes: list[str]
    stamps: dict[str, str]
    """What the choice depended on. If one changes, the work is marked again."""


class _Tried[Found](NamedTuple):
    trial: Trial[Found]
    environment: Environment
    needs: list[Need]

    @property
    def merit(self) -> tuple[float, bool, int]:
        return (
            self.trial.points,
            not any(need.is_evidence for need in self.needs),
            -len(self.trial.crashes),
        )


class Trials[Found]:
    """The trials of one Python program. `attempt` marks it in one environment."""

    def __init__(
        self,
        environments: Environments,
        main: Path,
        attempt: Callable[[Environment, Survey], Trial[Found]],
    ) -> None:
        self._environments, self._main, self._attempt = environments, main, attempt
        self._survey = survey_program(environments.base, main)
        self._tried: list[_Tried[Found]] = []
        self._unbuilt: BuildError | None = None
        self._consulted = {parts.PYTHON}
        self._ruled_out: set[Lack] = set()

    def choose(self) -> Choice[Found]:
        self._try_usual()
        self._try_older()
        self._try_other_pythons()
        trial, environment, needs = self._best
        blockers = [
            self._blocker(need)
            for need in needs
            if need.is_evidence and need.lack not in self._ruled_out
        ]
        drift = trial.misprinted or any(map(may_be_version_drift, trial.crashes))
        if self._unbuilt and drift and not (blockers or trial.final):
            blockers.append(_unbuilt(self._unbuilt, "it fails with the versions at hand"))
        notes = [f"It was run with {environment.title}."] if environment.title else []
        if trial.absent and not blockers:
            notes.append(unneeded_note(trial.absent))
        stamps = {part: self._environments.stamp(part) for part in sorted(self._consulted)}
        return Choice(trial.found, environment, [*dict.fromkeys(blockers)], notes, stamps)

    @property
    def _best(self) -> _Tried[Found]:
        if self._tried[-1].trial.final:
            return self._tried[-1]
        return max(self._tried, key=lambda tried: tried.merit)

    @property
    def _is_settled(self) -> bool:
        return self._best.trial.perfect or self._best.trial.final

    def _try(self, make: Callable[[], Environment], survey: Survey) -> bool:
        """Mark the program in one more environment, and say whether that could be had."""
        try:
            environment = make()
        except BuildError as error:
            self._unbuilt = self._unbuilt or error
            return False
        if survey.libraries:
            self._consulted |= {parts.INSTALLED, parts.PACKAGES}
        if "nltk" in survey.imports:
            self._consulted.add(parts.NLTK_DATA)
            environment = self._environments.with_nltk_data(environment)
        trial = self._attempt(environment, survey)
        self._tried.append(_Tried(trial, environment, self._needs(trial, environment, survey)))
        return True

    def _needs(self, trial: Trial[Found], environment: Environment, survey: Survey) -> list[Need]:
        if trial.perfect or trial.final:
            return []
        python = environment.python
        shown = (need_shown_by(crash, python, survey) for crash in trial.crashes)
        if needs := [need for need in shown if need]:
            return needs
        kinds = {crash.kind for crash in trial.crashes}
        used_but_absent = [name for name, used in trial.absent.items() if used]
        if used_but_absent and (trial.misprinted or kinds & CRASHES_OF_A_PLACEHOLDER):
            return [need_for_import(name) for name in used_but_absent]
        # The votes handout tells a program to stop, with a message, if it lacks what it needs.
        if trial.silent and kinds <= DELIBERATE_STOPS:
            lacking = [name for name in survey.libraries if not python.has([name])]
            if needs := [Need(Lack.MODULE, name) for name in lacking if name not in trial.absent]:
                return needs
            if survey.checks_version:
                return [Need(Lack.OTHER_VERSION)]
        may_be_python_2 = python.version >= (3, 0) and not survey.is_python_3
        has_failed = kinds or trial.unexplained
        if may_be_python_2 and has_failed and re.match(r"#!.*python2", read_source(self._main)):
            return [Need(Lack.PYTHON_2, "its first line says so")]
        return []

    def _try_usual(self) -> None:
        """Use the base interpreter if that has enough, and otherwise the rubric's packages."""
        environments, survey = self._environments, self._survey
        if not environments.is_enough(survey) and self._try(environments.listed, survey):
            return
        self._try(lambda: Environment(environments.base), survey)
        lacks_module = any(need.lack is Lack.MODULE for need in self._best.needs)
        if lacks_module and environments.rubric.packages and not environments.is_given:
            self._consulted.add(parts.PACKAGES)
            self._try(environments.listed, survey)

    def _try_older(self) -> None:
        trial, libraries = self._best.trial, self._survey.libraries
        if self._is_settled or self._environments.is_given or not libraries:
            return
        failed = trial.crashes or trial.misprinted or trial.unexplained
        if failed or CHANGES_SILENTLY.intersection(libraries):
            self._consulted.add(parts.OLDER_PACKAGES)
            if self._environments.rubric.older_packages:
                self._try(self._environments.older, self._survey)

    def _try_other_pythons(self) -> None:
        if self._is_settled:
            return
        needs = [need for need in self._best.needs if need.lack in OF_THE_INTERPRETER]
        if not needs and self._survey.compiles:
            return
        self._consulted.add(parts.INTERPRETERS)
        need = needs[0] if needs else Need(Lack.OTHER_VERSION)
        for python, survey in self._pythons_for(need):
            ran = self._try(partial(self._environments.under, python, survey), survey)
            if ran and not self._tried[-1].needs:
                self._ruled_out.add(need.lack)
                return

    def _pythons_for(self, need: Need) -> Iterator[tuple[Python, Survey]]:
        """Yield the nearest older Python 3, the newest and Python 2, if each compiles it."""
        own, pythons = self._environments.base.version, self._environments.pythons()
        older = [python for python in pythons if (3, 0) <= python.version < own]
        newer = [python for python in pythons if python.version > own]
        python_2 = [python for python in pythons if python.version < min(own, (3, 0))]
        needed = need.name if need.lack in (Lack.OLDER_PYTHON, Lack.STANDARD_NAME) else ""
        groups = [python_2] if need.lack is Lack.PYTHON_2 else [older, newer, python_2]
        for group in groups:
            for python in reversed(group):
                survey = survey_program(python, self._main, needed)
                # If no interpreter compiles it, the one that it was written for says best why.
                if survey.compiles or (need.lack is Lack.PYTHON_2 and not self._survey.compiles):
                    yield python, survey
                    break
                if need.lack is Lack.PYTHON_2:
                    self._ruled_out.add(need.lack)

    def _blocker(self, need: Need) -> Blocker:
        environments, name = self._environments, need.name
        if self._unbuilt and need.lack in (Lack.MODULE, Lack.ATTRIBUTE, Lack.PYTHON_2):
            return _unbuilt(self._unbuilt, name)
        if need.lack is Lack.MODULE and self._best.environment.python.has([name.partition(".")[0]]):
            return Cause.MISSING_ATTRIBUTE.blocker(name=name)
        if need.lack is Lack.MODULE and environments.is_given:
            python = environments.base.executable
            return Cause.MISSING_IN_GIVEN_PYTHON.blocker(name=quoted(name), python=python)
        if need.lack is Lack.MODULE:
            rubric = environments.rubric
            cause = Cause.MISSING_PACKAGE if rubric.is_built_in else Cause.MISSING_FROM_FILE
            return cause.blocker(name=quoted(name), assignment=rubric.assignment)
        if need.lack is Lack.NLTK_DATA:
            having = (tried.environment.python for tried in self._tried)
            python = next((p for p in having if p.has(["nltk"])), environments.base).executable
            return Cause.MISSING_NLTK_DATA.blocker(name=re.sub(r"[^\w.-]", "", name), python=python)
        if need.lack in VERSIONS:
            python, version = VERSIONS[need.lack]
            if not name:
                sign = "it opens a file in mode U"
            elif need.lack is Lack.OLDER_PYTHON:
                sign = f"it uses {name}"
            else:
                sign = name
            folder = python_folder(version)
            return Cause.OTHER_PYTHON.blocker(
                python=python, sign=sign, version=version, folder=folder
            )
        return blocker_for(need, "Python")


def _unbuilt(error: BuildError, need: str) -> Blocker:
    return Cause.UNBUILT_ENVIRONMENT.blocker(need=need, key=error.key, problem=error.problem)


def unneeded_note(libraries: Iterable[str]) -> str:
    return f"It imports {', '.join(map(quoted, libraries))}: not installed, and not needed."
