"""Mark a votes submission: build it, run the cases, and turn what `check` finds into points."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import cast

from nbexact.causes import Blocked, Blocker, Cause
from nbexact.check.report import excerpt
from nbexact.check.shrink import Budget
from nbexact.check.votes.case import Key, first_difference
from nbexact.check.votes.example import small_example
from nbexact.check.votes.marks import Marks
from nbexact.corpus.golden import votes_suite
from nbexact.corpus.votes import TIE, VotesCase
from nbexact.errors import quoted
from nbexact.grading.find import files_in, find_program, overlooked_program, unpack
from nbexact.grading.forbidden import forbidden_library
from nbexact.grading.record import Case, Example, Result, Settings, Submission, Verdict
from nbexact.runner import Limits, Outcome
from nbexact.runner.blockers import blocker_for, needs_of_other_language
from nbexact.runner.environments import Environment, Environments
from nbexact.runner.interpreters import Survey
from nbexact.runner.isolation import Runner
from nbexact.runner.languages import BY_SUFFIX, HEADERS, PYTHON, TOOLS, Language
from nbexact.runner.program import Program
from nbexact.runner.sandbox import SandboxError
from nbexact.runner.sources import read_source
from nbexact.runner.trials import Trial, Trials, unneeded_note

STEM = "NaiveBayesClassifier"
SIGNS = {suffix: language.main for suffix, language in BY_SUFFIX.items()}
MISNAMED = (
    (STEM, r"\A#!.*python", ".py"),
    (STEM, r"\A#!.*ruby", ".rb"),
    (STEM, r"\A#!.*node", ".js"),
    ("*.c", r"^# *include *<([if]o?stream|bits/stdc)", ".cpp"),
)
"""A file's name, a sign in its text, and the suffix that it then needs."""
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt")
MOST_HANGS, HANG_SECONDS = 3, 60
LEAST_RERUNS = 8
"""A program that fails at random seldom fails this many times running."""
SHRINK_RUNS, SHRINK_SECONDS = 40, 2
MOST_README_CHARACTERS = 20_000


class Marker:
    def __init__(self, settings: Settings) -> None:
        self._rubric = settings.rubric
        self._limits = Limits(self._rubric.seconds, self._rubric.megabytes)
        with ThreadPoolExecutor(1) as pool:  # Trying the isolation is mostly waiting.
            runner = pool.submit(Runner, settings.isolation, settings.python)
            suite = votes_suite(settings.seed)
        self._keys = [Key(case) for case in suite if not (case.secret and settings.public_only)]
        self._on_case = settings.on_case
        self._require_tools = cache(self._try_tools)
        self._environments = Environments(settings.rubric, settings.python, settings.say)
        self._runner = runner.result()
        self.isolation = self._runner.isolation

    def close(self) -> None:
        self._environments.close()
        self._runner.close()

    def mark(self, submission: Submission) -> Result:
        result = Result(submission.student, None, self._rubric.max_score)
        notes: list[str] = []
        readme = None
        with self._runner.folder() as folder:
            try:
                notes += unpack(submission, folder, [*BY_SUFFIX, *HEADERS])
                readme = _readme([_with_suffix(path) for path in files_in(folder)], notes)
                main, found = find_program(folder, STEM, SIGNS)
                notes += found
                result = self._mark_program(result, folder, main)
            except Blocked as stop:
                result = result.blocked_by(stop.blocker)
            except SandboxError as error:
                result = result.blocked_by(Cause.NOT_RUN.blocker(problem=error))
        score = result.score
        if score is not None and readme is None and (penalty := self._rubric.readme_penalty):
            notes.insert(0, f"readme.txt is missing or empty, which costs {penalty:g}%.")
            score *= 1 - penalty / 100
        score = None if score is None else round(score, 2)
        return replace(result, score=score, notes=(*result.notes, *notes), readme=readme)

    def _mark_program(self, blank: Result, folder: Path, main: Path) -> Result:
        language = BY_SUFFIX[main.suffix]
        attempt = partial(self._attempt, blank, folder, main)
        if language is PYTHON:
            choice = Trials(self._environments, main, attempt).choose()
            notes = (*choice.marks.notes, *choice.notes)
            result = replace(choice.marks, notes=notes, stamps=choice.stamps)
            result = _excused(result, choice.blockers)
        else:
            result = attempt(None, None).marks
        if not any(case.verdict in ("passed", "wrong") for case in result.cases):
            self._require_tools(language)
            if not result.mistakes and (other := overlooked_program(folder, main, STEM)):
                result = result.blocked_by(other)
        return result

    def _attempt(
        self,
        blank: Result,
        folder: Path,
        main: Path,
        python: Environment | None,
        survey: Survey | None,
    ) -> Trial[Result]:
        """Mark a fresh copy of the submission, in one environment if it is in Python."""
        with self._runner.sandbox(TOOLS, python) as sandbox:
            sandbox.fill(folder)
            main = sandbox.scratch / main.relative_to(folder)
            forks = bool(survey and not survey.libraries)
            program = Program(sandbox, main, files_in(sandbox.scratch), forks)
            blockers = [*filter(None, [forbidden_library(program.sources)])]
            if failure := program.build():
                trial = Trial(self._unbuilt(blank, failure), 0, silent=True)
                trial.crashes = [*filter(None, [failure.crash])]
            else:
                trial = self._run_and_judge(blank, program, bool(survey and survey.uses_sets))
        result = trial.marks.blocked_by(*blockers)
        if not (survey or trial.perfect or trial.final):
            needs = needs_of_other_language(program, trial.crashes, trial.silent)
            result = _excused(result, [blocker_for(need, program.language.name) for need in needs])
        if program.missing and not result.blockers:
            result = replace(result, notes=(*result.notes, unneeded_note(program.missing)))
        return replace(trial, marks=result)

    def _run_and_judge(self, blank: Result, program: Program, uses_sets: bool) -> Trial[Result]:
        outcomes = self._run_cases(program)
        marks = self._marks(outcomes)
        if skipped := len(self._keys) - len(outcomes):
            blocker: Blocker | None = Cause.HANGS.blocker(skipped=f"{skipped} cases")
        else:
            blocker = self._run_again(program, marks, outcomes, uses_sets)
        result = self._result(blank, marks, outcomes)
        if marks.failed and not blocker:
            result = replace(result, example=self._example(program, marks))
        verdicts = [case.verdict for case in result.cases]
        crashed = (own for own, v in zip(outcomes, verdicts, strict=False) if v == "crashed")
        return Trial(
            result.blocked_by(*filter(None, [blocker])),
            points=verdicts.count("passed"),
            crashes=[outcome.crash for outcome in crashed if outcome.crash],
            absent={name: used for own in outcomes for name, used in own.absent.items()},
            misprinted="bad-format" in verdicts,
            unexplained="wrong" in verdicts and not marks.mistakes,
            perfect=not marks.failed and not blocker,
            silent=not ({"passed", "wrong"} & {*verdicts} or marks.mistakes),
            final=bool(blocker),
        )

    def _run_cases(self, program: Program) -> list[Outcome]:
        """Run the cases in turn, and stop early if it only hangs, or has hung for a minute."""
        outcomes, hangs = [], 0
        for key in self._keys:
            outcomes.append(program.run(key.case.files, self._limits, meanwhile=key.prepare))
            if self._on_case:
                self._on_case(self._cases(self._marks(outcomes)))
            hangs += outcomes[-1].verdict == "timeout"
            hopeless = hangs == len(outcomes) or hangs * self._limits.seconds >= HANG_SECONDS
            if hangs >= MOST_HANGS and hopeless:
                break
        return outcomes

    def _run_again(
        self, program: Program, marks: Marks, outcomes: list[Outcome], uses_sets: bool
    ) -> Blocker | None:
        """Launch the failed cases again, and keep those outcomes, which tell more of a crash.

        The order of a set could decide a tie, so a program that has sets repeats that case too.
        """
        failed = [index for index, mark in enumerate(marks.cases) if mark.failed]
        quick = [index for index in failed if outcomes[index].verdict in ("ok", "crashed")]
        repeats = (quick * LEAST_RERUNS)[: max(LEAST_RERUNS - len(failed), 0)]
        if uses_sets:
            repeats += [
                n for n, key in enumerate(self._keys) if key.case.name == TIE
            ] * LEAST_RERUNS
        for launch, index in enumerate(failed + repeats, 1):
            mark = marks.cases[index]
            outcomes[index] = program.run(mark.key.case.files, self._limits, launch)
            if difference := first_difference(mark, outcomes[index], marks.tolerance):
                first, second = difference
                return Cause.UNSTEADY.blocker(case=mark.key.case.name, first=first, second=second)
        return None

    def _case(self, key: Key, verdict: str, detail: str = "") -> Case:
        share = round(self._rubric.max_score / len(self._keys), 4)
        points = share if verdict == "passed" else 0
        return Case(key.case.name, cast(Verdict, verdict), points, share, detail, key.case.secret)

    def _cases(self, marks: Marks) -> tuple[Case, ...]:
        return tuple(self._case(mark.key, mark.verdict, mark.detail) for mark in marks.cases)

    def _marks(self, outcomes: list[Outcome]) -> Marks:
        skipped = [None] * (len(self._keys) - len(outcomes))
        return Marks(self._keys, [*outcomes, *skipped], self._rubric.tolerance)

    def _unbuilt(self, blank: Result, failure: Outcome) -> Result:
        if failure.verdict != "crashed":
            raise SandboxError(f"The compiler broke a limit ({failure.verdict})")
        cases = tuple(self._case(key, "crashed") for key in self._keys)
        note = f"It does not compile:\n{excerpt(failure.stderr)}"
        return replace(blank, score=0, cases=cases, notes=(note,))

    def _result(self, blank: Result, marks: Marks, outcomes: list[Outcome]) -> Result:
        cases, notes = self._cases(marks), list(marks.notes)
        verdicts = [case.verdict for case in cases]
        if set(verdicts) == {"crashed"} and outcomes[0].stderr.strip():
            notes.append(f"It does not run:\n{excerpt(outcomes[0].stderr)}")
        score = self._rubric.max_score * verdicts.count("passed") / len(cases)
        return replace(blank, score=score, cases=cases, mistakes=marks.mistakes, notes=(*notes,))

    def _example(self, program: Program, marks: Marks) -> Example:
        limits = self._limits._replace(seconds=min(self._limits.seconds, SHRINK_SECONDS))
        hung: Outcome | None = None

        def run(case: VotesCase) -> Outcome:
            nonlocal hung
            outcome = hung or program.run(case.files, limits)
            hung = outcome if outcome.verdict == "timeout" else None
            return outcome

        small = small_example(marks, run, Budget(SHRINK_RUNS))
        files = small.key.case.files
        text = "".join(f"{name}:\n{excerpt(content)}\n" for name, content in files.items())
        return Example(text, excerpt(small.expected), excerpt(small.actual), small.key.case.secret)

    def _try_tools(self, language: Language) -> None:
        """Before a program is blamed for failing outright, see that a right one runs here."""
        with self._runner.sandbox(TOOLS) as sandbox:
            main = sandbox.scratch / f"Hello{language.suffixes[0]}"
            main.write_text(language.hello)
            program = Program(sandbox, main, [main])
            outcome = program.build() or program.run({}, self._limits)
        if outcome.stdout != "ok\n":
            complaint = quoted(outcome.stderr.strip() or outcome.stdout or outcome.verdict, 300)
            raise SandboxError(f"Even a right {language.name} program fails here, with {complaint}")


def _excused(result: Result, lacks: list[Blocker]) -> Result:
    """Where the machine lacks what a program needs, its crashes show no fault of the student's."""
    if not lacks:
        return result
    cases = tuple(
        replace(case, verdict="skipped", detail="") if case.verdict == "crashed" else case
        for case in result.cases
    )
    return replace(result, cases=cases, example=None).blocked_by(*lacks)


def _with_suffix(path: Path) -> Path:
    for name, sign, suffix in MISNAMED:
        fits = path.match(name) and re.search(sign, read_source(path), re.MULTILINE)
        if fits and not path.with_suffix(suffix).exists():
            return path.rename(path.with_suffix(suffix))
    return path


def _readme(files: list[Path], notes: list[str]) -> str | None:
    """Return the text of readme.txt, or else of whatever was plainly meant as the readme."""
    readmes = [path for path in files if "readme" in re.sub(r"[\W_]", "", path.name.lower())]
    for path in sorted(readmes, key=lambda path: path.name.lower() != "readme.txt"):
        if text := read_source(path).strip():
            if path.name.lower() != "readme.txt":
                notes.append(f"Took {quoted(path.name)} as the readme.")
            is_text = path.suffix.lower() not in DOCUMENTS
            return text[:MOST_README_CHARACTERS] if is_text else f"(Open {path.name} to read it.)"
    return None
