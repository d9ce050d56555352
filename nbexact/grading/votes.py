"""Mark a votes submission: build it, run the cases, and turn what `check` finds into points."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast

from nbexact.check.shrink import Budget
from nbexact.check.votes.case import Key
from nbexact.check.votes.example import small_example
from nbexact.check.votes.marks import Marks
from nbexact.corpus.golden import votes_suite
from nbexact.corpus.votes import VotesCase
from nbexact.errors import quoted
from nbexact.grading import doubts
from nbexact.grading.find import NeedsReview, files_in, find_program, read_source, unpack
from nbexact.grading.record import Case, Example, Result, Settings, Submission, Verdict
from nbexact.runner import Limits, Outcome
from nbexact.runner.languages import BY_SUFFIX, HEADERS, TOOLS, Language, python2
from nbexact.runner.program import Program
from nbexact.runner.sandbox import Runner, SandboxError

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
SHRINK_RUNS, SHRINK_SECONDS = 40, 2
MOST_LINES, MOST_CHARACTERS = 40, 4000


class Marker:
    def __init__(self, settings: Settings) -> None:
        self._rubric = settings.rubric
        self._limits = Limits(self._rubric.seconds, self._rubric.megabytes)
        suite = votes_suite(settings.seed)
        self._keys = [Key(case) for case in suite if not (case.secret and settings.public_only)]
        self._on_case = settings.on_case
        self._require_tools = cache(self._try_tools)
        self._runner = Runner(settings.isolation, settings.python)
        self.isolation = self._runner.isolation

    def close(self) -> None:
        self._runner.close()

    def mark(self, submission: Submission) -> Result:
        result = self._mark(submission, self._runner.python)
        if doubts.PYTHON_2 not in result.notes or not (python := python2()):
            return result
        second = self._mark(submission, python)
        if sum(case.points for case in second.cases) < sum(case.points for case in result.cases):
            return self._mark(submission, self._runner.python, dismissed=doubts.PYTHON_2)
        return replace(second, notes=(*second.notes, "It was run with Python 2."))

    def _mark(self, submission: Submission, python: str, dismissed: str = "") -> Result:
        result = Result(submission.student, None, self._rubric.max_score)
        reasons: list[str] = []
        notes: list[str] = []
        readme = None
        with self._runner.sandbox(TOOLS, [python]) as sandbox:
            try:
                notes += unpack(submission, sandbox.scratch, [*BY_SUFFIX, *HEADERS])
                files = [_with_suffix(path) for path in files_in(sandbox.scratch)]
                readme = _readme(files, notes)
                main, found = find_program(sandbox.scratch, STEM, SIGNS)
                notes += found
                program = Program(sandbox, main, files, python)
                reasons += doubts.forbidden_libraries(program)
                if failure := program.build():
                    result, outcomes = self._unbuilt(result, failure), [failure]
                else:
                    outcomes = self._run_cases(program)
                    result = self._judge(result, program, outcomes)
                if not doubts.answered(result):
                    self._require_tools(program.language, python)
                    reasons += doubts.wrong_program(program, main, STEM, files)
                reasons += {*doubts.not_its_fault(program, result, outcomes)} - {dismissed}
                if program.missing and not reasons:
                    names = ", ".join(map(quoted, program.missing))
                    notes.append(f"It imports {names}: not installed, and not needed.")
            except NeedsReview as reason:
                reasons.append(str(reason))
            except SandboxError as error:
                reasons.append(f"Could not be run: {error}. Put that right and grade again.")
        score = result.score
        if score is not None and readme is None and (penalty := self._rubric.readme_penalty):
            notes.insert(0, f"readme.txt is missing or empty, which costs {penalty:g}%.")
            score *= 1 - penalty / 100
        score = None if reasons or score is None else round(score, 2)
        return replace(result, score=score, notes=(*reasons, *result.notes, *notes), readme=readme)

    def _run_cases(self, program: Program) -> list[Outcome]:
        """Run the cases in turn, and stop early if it only hangs, or has hung for a minute."""
        outcomes, hangs = [], 0
        for key in self._keys:
            outcomes.append(program.run(key.case.files, self._limits))
            if self._on_case:
                self._on_case(self._marks(outcomes)[1])
            hangs += outcomes[-1].verdict == "timeout"
            hopeless = hangs == len(outcomes) or hangs * self._limits.seconds >= HANG_SECONDS
            if hangs >= MOST_HANGS and hopeless:
                break
        return outcomes

    def _case(self, key: Key, verdict: str, detail: str = "") -> Case:
        share = round(self._rubric.max_score / len(self._keys), 4)
        points = share if verdict == "passed" else 0
        return Case(key.case.name, cast(Verdict, verdict), points, share, detail, key.case.secret)

    def _unbuilt(self, result: Result, failure: Outcome) -> Result:
        if failure.verdict != "crashed":
            raise NeedsReview(f"The compiler broke a limit ({failure.verdict}). Build it by hand.")
        cases = tuple(self._case(key, "crashed") for key in self._keys)
        note = f"It does not compile:\n{_excerpt(failure.stderr)}"
        return replace(result, score=0, cases=cases, notes=(note,))

    def _marks(self, outcomes: list[Outcome]) -> tuple[Marks, tuple[Case, ...]]:
        skipped = [None] * (len(self._keys) - len(outcomes))
        marks = Marks(self._keys, [*outcomes, *skipped], self._rubric.tolerance)
        return marks, tuple(self._case(mark.key, mark.verdict, mark.detail) for mark in marks.cases)

    def _judge(self, result: Result, program: Program, outcomes: list[Outcome]) -> Result:
        marks, cases = self._marks(outcomes)
        verdicts = [case.verdict for case in cases]
        notes = list(marks.notes)
        if set(verdicts) == {"crashed"} and outcomes[0].stderr.strip():
            notes.append(f"It does not run:\n{_excerpt(outcomes[0].stderr)}")
        return replace(
            result,
            score=self._rubric.max_score * verdicts.count("passed") / len(cases),
            cases=cases,
            mistakes=marks.mistakes,
            notes=tuple(notes),
            example=self._example(program, marks) if marks.failed else None,
        )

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
        text = "".join(f"{name}:\n{_excerpt(content)}\n" for name, content in files.items())
        secret = small.key.case.secret
        return Example(text, _excerpt(small.expected), _excerpt(small.actual), secret)

    def _try_tools(self, language: Language, python: str) -> None:
        """Before a program is blamed for failing outright, see that a right one runs here."""
        with self._runner.sandbox(TOOLS, [python]) as sandbox:
            main = sandbox.scratch / f"Hello{language.suffixes[0]}"
            main.write_text(language.hello)
            program = Program(sandbox, main, [main], python)
            outcome = program.build() or program.run({}, self._limits)
        if outcome.stdout != "ok\n":
            complaint = quoted(outcome.stderr.strip() or outcome.stdout or outcome.verdict, 300)
            raise SandboxError(f"even a right {language.name} program fails here, with {complaint}")


def _with_suffix(path: Path) -> Path:
    for name, sign, suffix in MISNAMED:
        fits = path.match(name) and re.search(sign, read_source(path), re.MULTILINE)
        if fits and not path.with_suffix(suffix).exists():
            return path.rename(path.with_suffix(suffix))
    return path


def _readme(files: list[Path], notes: list[str]) -> str | None:
    """Return the text of readme.txt, or else of whatever was plainly meant as the readme."""
    readmes = [path for path in files if "readme" in path.name.lower().replace("_", "")]
    for path in sorted(readmes, key=lambda path: path.name.lower() != "readme.txt"):
        # Without its NULs and byte-order mark, Notepad's UTF-16 is readable too.
        if text := read_source(path).replace("\0", "").lstrip("\ufffd").strip():
            if path.name.lower() != "readme.txt":
                notes.append(f"Took {quoted(path.name)} as the readme.")
            is_text = path.suffix.lower() not in DOCUMENTS
            return text[: 5 * MOST_CHARACTERS] if is_text else f"(Open {path.name} to read it.)"
    return None


def _excerpt(text: str) -> str:
    lines = text.splitlines()
    rest = [f"... and {len(lines) - MOST_LINES} more lines"] * (len(lines) > MOST_LINES)
    return "\n".join(["\n".join(lines[:MOST_LINES])[:MOST_CHARACTERS], *rest])
