"""Golden cases: one folder a case, with its inputs, its expected outputs and case.json."""

import json
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from nbexact.assignment import settings
from nbexact.assignment.exercise import prepare
from nbexact.assignment.reviews.corpus import CLASSES
from nbexact.assignment.reviews.report import Experiment
from nbexact.assignment.reviews.vocabulary import Vocabulary
from nbexact.assignment.table_options import Question, TableExercise
from nbexact.assignment.votes.model import READINGS
from nbexact.cases.votes import TEST, TRAINING, VotesCase
from nbexact.errors import InputError
from nbexact.files import read_text
from nbexact.kernel.posterior import Posterior
from nbexact.model.answers import Answers
from nbexact.model.classifier import Classifier
from nbexact.model.markup import markdown
from nbexact.model.output import Style
from nbexact.model.solution import solution

FORMAT = 1
ASSIGNMENT_FILE = "assignment.toml"
_PACKAGE = Path(__file__).parent.parent
ROOT = _PACKAGE / "_golden" if (_PACKAGE / "_golden").is_dir() else _PACKAGE.parent / "golden"


class Golden(NamedTuple):
    folder: Path
    record: dict[str, Any]
    """What case.json holds."""

    @property
    def name(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    def votes(self) -> VotesCase:
        folder = self.folder
        return VotesCase.read(folder.name, self.record["why"], folder / TRAINING, folder / TEST)


class Solution(NamedTuple):
    """A case's answers under one reading, convention or model."""

    classes: Sequence[str]
    posteriors: Sequence[Any]
    files: dict[str, str]


def _categorical(name: str, classifier: Classifier, rows: Sequence[Sequence[str]]) -> Solution:
    styles = {"expected": Style(), "exact": Style("fraction")}
    files = {
        f"{prefix}.{name}.txt": style.document(style.answer(classifier, row) for row in rows)
        for prefix, style in styles.items()
    }
    return Solution(classifier.classes, [*map(classifier.posterior, rows)], files)


def _votes(case: Golden) -> dict[str, Solution]:
    votes = case.votes()
    return {
        name: _categorical(name, Classifier(votes.counts, rules), votes.test)
        for name, rules in READINGS.items()
    }


def _table(case: Golden) -> dict[str, Solution]:
    solutions = {}
    for name in case.record["conventions"]:
        table = TableExercise(Question(case.folder / "training.csv", case.record["target"], name))
        answers = table.test(case.folder / "test.csv")
        rows = [answers.examples.row(row) for row in answers.rows]
        solutions[name] = _categorical(name, answers.classifier, rows)
    return solutions


def _reviews(case: Golden) -> dict[str, Solution]:
    words = case.record.get("vocabulary")
    experiment = Experiment(case.folder, vocabulary=Vocabulary(words) if words else "handout")
    files = {"expected.json": experiment.json()}
    return {name: Solution(CLASSES, own, files) for name, own in experiment.posteriors.items()}


def _example(case: Golden) -> dict[str, Solution]:
    exercise = prepare(settings.load(case.folder / ASSIGNMENT_FILE))
    answers = Answers(exercise.classifier, exercise.examples)
    files = {
        "expected.txt": answers.lines(exercise.line, exercise.summary),
        "solution.md": markdown(solution(answers)),
    }
    posteriors = [answers.posterior(row) for row in answers.rows]
    return {"key": Solution(exercise.classifier.classes, posteriors, files)}


def _exported(case: Golden) -> dict[str, Solution]:
    """A case that was drawn for an assignment file. Each accepted reading has an output too."""
    record, file = case.record, settings.load(case.folder / ASSIGNMENT_FILE)
    data = file["data"] | {"classes": record["classes"]}
    files = {}
    readings: list[dict[str, Any]] = [{}, *file["accept"]]
    for number, changes in enumerate(readings):
        own = file | {"data": data, "model": file["model"] | changes, "moved": record["moved"]}
        exercise = prepare(own, case.folder / record["train"], case.folder / record["test"])
        answers = Answers(exercise.classifier, exercise.examples)
        name = f"expected.accept-{number}.txt" if number else "expected.txt"
        files[name] = answers.lines(exercise.line, exercise.summary)
    return {"key": Solution(record["classes"], (), files)}


KINDS: dict[str, Callable[[Golden], dict[str, Solution]]] = {
    "votes": _votes,
    "table": _table,
    "reviews": _reviews,
    "examples": _example,
    "cases": _exported,
}
_NEEDED = {"table": ["target", "conventions"], "cases": ["train", "test", "classes", "moved"]}


def load(root: Path = ROOT, kinds: Sequence[str] = tuple(KINDS)) -> list[Golden]:
    cases = []
    for folder in [path for kind in kinds for path in sorted(root.glob(f"{kind}/[!.]*/"))]:
        path = folder / "case.json"
        try:
            record = json.loads(read_text(path))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(path, f"expected JSON: {error}") from None
        needed = ["why", *_NEEDED.get(folder.parent.name, [])]
        is_current = isinstance(record, dict) and record.get("format") == FORMAT
        if not is_current or any(key not in record for key in needed):
            raise InputError(path, f'expected "format": {FORMAT}, and {", ".join(needed)}')
        cases.append(Golden(folder, record))
    if not cases:
        raise InputError(root, "no cases; expected folders such as votes/NAME, with case.json")
    return cases


def disagreements(case: Golden) -> Iterator[str]:
    """Recompute the outputs, and hold the kernel to the arithmetic that the case spells out."""
    solutions = KINDS[case.folder.parent.name](case)
    for name, text in _files(solutions).items():
        path = case.folder / name
        if not path.is_file() or read_text(path) != text:
            yield f"{case.name}: {name} is not the recomputed answer"
    try:
        for name, rows in case.record.get("worked", {}).items():
            classes, posteriors, _ = solutions[name]
            for number, (row, posterior) in enumerate(zip(rows, posteriors, strict=True), 1):
                if not _agrees([_product(row[label]) for label in classes], posterior):
                    yield f"{case.name}: row {number} differs from its worked arithmetic for {name}"
    except AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError:
        problem = 'expected "worked" to give a product for each test row and class'
        raise InputError(case.folder / "case.json", problem) from None


def _product(text: str) -> Fraction:
    """Evaluate arithmetic such as `1/2 * 3/4^5`, in which a power raises its whole fraction."""
    factors = (factor.partition("^") for factor in text.split("*"))
    return Fraction(prod(Fraction(base) ** int(power or 1) for base, _, power in factors))


def _agrees(products: Sequence[Fraction], posterior: Posterior) -> bool:
    return all(posterior.fraction(i) == own / sum(products) for i, own in enumerate(products))


def _files(solutions: dict[str, Solution]) -> dict[str, str]:
    return {name: text for own in solutions.values() for name, text in own.files.items()}


def update(case: Golden) -> list[str]:
    """Write the expected outputs, and return the names of those that changed."""
    changed = []
    for name, text in _files(KINDS[case.folder.parent.name](case)).items():
        path = case.folder / name
        if not path.is_file() or path.read_bytes() != text.encode():
            path.write_bytes(text.encode())
            changed.append(f"{case.name}/{name}")
    return changed
