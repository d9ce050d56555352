"""Examine a program in the environments that it may need. `check` and `grade` both use this."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from nbexact.assignment.reviews.corpus import CLASSES
from nbexact.assignment.reviews.vocabulary import HANDOUT_WORDS, read_dictionary
from nbexact.assignment.rubric import Rubric
from nbexact.cases.reviews import TRAINING, Corpus, generate, read_corpus, size_of
from nbexact.causes import Blocker
from nbexact.check.finding import Finding
from nbexact.check.reviews.exam import Exam
from nbexact.check.reviews.examine import Examination
from nbexact.check.reviews.mistakes import ADVICE
from nbexact.check.reviews.shrinking import Small, shrink
from nbexact.check.reviews.stages import StageRules
from nbexact.check.reviews.trace import StudentModule
from nbexact.errors import InputError
from nbexact.files import StrPath
from nbexact.process import tell
from nbexact.runner import Limits
from nbexact.runner.blockers import need_shown_by
from nbexact.runner.crash import Crash
from nbexact.runner.environments import Environment, Environments
from nbexact.runner.interpreters import Python, Survey
from nbexact.runner.isolation import Runner
from nbexact.runner.sources import NOTEBOOK, as_script
from nbexact.runner.trials import Trial, Trials


class Assessment(NamedTuple):
    findings: dict[str, Finding]
    """By stage."""
    mistakes: dict[str, str]
    rivals: dict[str, str]
    """The advice for each, by its id."""
    notes: list[str]
    blockers: list[Blocker]
    small: Small | None
    """A small corpus on which it fails, if that was asked for."""
    stamps: dict[str, str]


def _shows_a_need(python: Python, survey: Survey, crash: Crash) -> bool:
    need = need_shown_by(crash, python, survey)
    return bool(need and need.is_evidence)


def _script_among_links(main: Path, folder: Path) -> Path:
    """Write the program into the folder as a script, beside links to its neighbouring files."""
    for neighbour in main.parent.iterdir():
        (folder / neighbour.name).symlink_to(neighbour.absolute())
    script = folder / f"{main.stem}.py"
    script.unlink(missing_ok=True)
    script.write_bytes(as_script(main))
    return script


def read_balanced(data: StrPath) -> Corpus:
    """Read reviews for a program that may take the handout's prior of 1/2 for granted."""
    corpus = read_corpus(data)
    pos, neg = (size_of(corpus, f"{TRAINING}/{label}") for label in CLASSES)
    if pos != neg:
        problem = f"{pos} pos and {neg} neg training reviews; expected as many of each"
        raise InputError(data, problem)
    return corpus


class Assessor:
    """Several threads may use this at once. `data` are reviews to run on as well as its own."""

    def __init__(
        self,
        rubric: Rubric,
        seed: int,
        isolation: str,
        python: StrPath | None = None,
        data: StrPath | None = None,
        say: Callable[[str], None] = tell,
    ) -> None:
        self._rubric = rubric
        words = read_dictionary(rubric.dictionary) if rubric.dictionary else HANDOUT_WORDS
        rules = StageRules(words, rubric.tolerance, names_dictionary={*words} != {*HANDOUT_WORDS})
        self._exam = Exam(generate(seed, words), rules)
        self._wordier = cache(lambda: Exam(generate(seed, words, wordy=True), rules))
        self._given = Exam(read_balanced(data), rules, is_secret=False) if data else None
        self._environments = Environments(rubric, python, say)
        self.runner = Runner(isolation, python)

    def close(self) -> None:
        self._environments.close()
        self.runner.close()

    def assess(self, main: Path, top: Path | None = None, shrinks: bool = False) -> Assessment:
        """Assess a script or a notebook.

        `top` is a folder of its files to copy into the sandbox. With no isolation none is needed.
        """
        with self.runner.folder() as folder:
            script = main if top else _script_among_links(main, folder)
            attempt = partial(self._attempt, main, script, top, shrinks)
            choice = Trials(self._environments, script, attempt).choose()
        found = choice.found
        return found._replace(
            notes=[*choice.notes, *found.notes],
            blockers=choice.blockers or found.blockers,
            stamps=choice.stamps,
        )

    def _attempt(
        self,
        main: Path,
        script: Path,
        top: Path | None,
        shrinks: bool,
        python: Environment,
        survey: Survey,
    ) -> Trial[Assessment]:
        limits = Limits(self._rubric.seconds, self._rubric.megabytes)
        is_notebook = main.with_suffix(NOTEBOOK).exists() if top else main.suffix == NOTEBOOK
        with self.runner.sandbox(python=python) as sandbox:
            home = main.parent.absolute()
            if top:
                sandbox.fill(top, "submission")
                script = sandbox.scratch / "submission" / script.relative_to(top)
                home = script.parent
            sandbox.keep()
            examination = Examination(
                StudentModule(sandbox, script, home, limits, is_notebook),
                self._exam,
                self._wordier,
                partial(_shows_a_need, python.python, survey),
            )
            if self._given:
                examination.add(self._given)
            small = shrink(examination) if shrinks else None
        return self._trial(examination, small)

    def _trial(self, examination: Examination, small: Small | None) -> Trial[Assessment]:
        findings = {
            stage: replace(
                finding, where=stage, input={"given": self._is_given(examination, stage)}
            )
            for stage, finding in examination.findings.items()
        }
        failed = [finding for finding in findings.values() if not finding.passed]
        mistakes = {name: ADVICE[name] for name in examination.mistakes}
        names = (name for finding in findings.values() for name in finding.rivals)
        rivals = {name: ADVICE[name] for name in names if name not in mistakes}
        return Trial(
            Assessment(
                findings, mistakes, rivals, examination.notes, examination.blockers, small, {}
            ),
            points=sum(self._rubric.points[s] for s, finding in findings.items() if finding.passed),
            crashes=[*dict.fromkeys(finding.crash for finding in failed if finding.crash)],
            absent=examination.absent,
            misprinted=any(finding.verdict == "bad-format" for finding in failed),
            unexplained=any(not (finding.mistakes or finding.explained) for finding in failed),
            perfect=not failed,
            silent=len(failed) == len(findings),
        )

    def _is_given(self, examination: Examination, stage: str) -> bool:
        evidence = examination.evidence.get(stage)
        return bool(evidence and evidence.exam is self._given)
