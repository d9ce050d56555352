"""`nbexact table`: an assignment whose settings come from options and a convention."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbexact.assignment import named_columns, settings
from nbexact.assignment.classes import key_of, listed
from nbexact.assignment.column_cells import Texts
from nbexact.assignment.columns import FEW_ROWS, Columns, read_training
from nbexact.assignment.conventions import CONVENTIONS
from nbexact.errors import MOST_NOTES, InputError, NbexactError, quoted
from nbexact.files import StrPath
from nbexact.model.answers import Answers
from nbexact.model.classifier import Classifier
from nbexact.model.examples import Cells, Examples

_OPTIONS = {
    "data.class": "--target",
    "data.header": "--no-header",
    "data.ignore": "--ignore",
    "model.gaussian": "--gaussian",
    "model.categorical": "--categorical",
}


class Question(NamedTuple):
    train: StrPath
    target: str | int
    convention: str = "plain"
    gaussian: Sequence[str | int] = ()
    categorical: Sequence[str | int] = ()
    ignore: Sequence[str | int] = ()
    no_header: bool = False


class TableExercise:
    def __init__(self, question: Question) -> None:
        train, target, convention, gaussian, categorical, ignore, no_header = question
        if convention not in CONVENTIONS:
            raise NbexactError(
                f"the convention is {convention!r}; expected {listed([*CONVENTIONS])}"
            )
        kinds = {"gaussian": _items(gaussian), "categorical": _items(categorical)}
        data = {"header": not no_header, "ignore": _items(ignore)}
        changes = {"data": data, "model": CONVENTIONS[convention]["model"] | kinds}
        file = settings.changed(settings.built_in("blank"), changes, train)
        file["data"]["class"] = target
        self._columns = columns = Columns(file, read_training(file, train), _OPTIONS)
        if doubtful := columns.doubtful_columns():
            column = doubtful[0]
            name = column.name if re.fullmatch(r"[\w.-]+", column.name) else quoted(column.name)
            wanted = f"--gaussian {name} for measurements, or --categorical {name} for labels"
            raise InputError(train, f"{quoted(column.name)} holds numbers; say {wanted}")

        counts = columns.counts
        [rules] = settings.readings(file)
        if rules.tie == "first-met" and columns.table.attributes:  # Weka meets them in the header.
            counts = counts._replace(met=counts.classes)
        order = sorted(range(len(counts.classes)), key=counts.classes.__getitem__)
        self._classifier = Classifier(counts.in_order(order), rules)
        self.settings = file | {"data": file["data"] | {"classes": self._classifier.classes}}
        self.settings["stated"] |= {"kind"}

    def test(self, path: StrPath) -> Answers:
        return self._answers(self._columns.read_test(path))

    def given(self, texts: Sequence[str]) -> Answers:
        """Answer for the row that `a=1,b=1` stands for. Other columns are unknown."""
        pairs = [item.partition("=") for item in _items(texts)]
        names, known = [name.strip() for name, _, _ in pairs], self._columns.feature_names
        for name, (_, equals, _) in zip(names, pairs, strict=True):
            if not equals or key_of(name) not in map(key_of, known):
                wanted = f"COLUMN=VALUE, with a column of {listed(known)}"
                raise InputError("--given", f"found {quoted(name)}; expected {wanted}")
            if [*map(key_of, names)].count(key_of(name)) > 1:
                raise InputError("--given", f"{quoted(name)} is given twice; expected it once")
        row = named_columns.Table("--given", names, [Texts([value]) for _, _, value in pairs], [0])
        return self._answers(self._columns.examples(row))

    def _answers(self, examples: Examples) -> Answers:
        return Answers(
            self._classifier, examples, hint="; --convention laplace smooths zero counts"
        )

    def notes(self, answers: Answers) -> list[InputError]:
        return [*self._training_notes(), *_new_values(answers)][:MOST_NOTES]

    def _training_notes(self) -> Iterator[InputError]:
        rows = sum(self._classifier.counts.rows)
        for column in self._classifier.counts.columns:
            is_all_different = column.kind == "categorical" and len(column.tallies[0]) == rows
            if is_all_different and rows > FEW_ROWS:
                problem = (
                    f"note: every row has its own {quoted(column.name)}; --ignore leaves out an id"
                )
                yield InputError(self._columns.table.path, problem)


def _new_values(answers: Answers) -> Iterator[InputError]:
    for feature, cells in zip(answers.classifier.features, answers.examples.columns, strict=True):
        if isinstance(cells, Cells):
            new = (value for value in cells.meanings if value and value not in feature.vocabulary)
            for value in list(dict.fromkeys(new))[:MOST_NOTES]:
                path, line = answers.examples.places[cells.first_row(cells.meanings.index(value))]
                problem = (
                    f"note: {quoted(feature.column.name)} is never {quoted(value)} in training"
                )
                yield InputError(path, problem, line)


def _items(texts: Sequence[str | int] | str) -> list[str]:
    """Split each text at commas. An item that holds one stands in double quotes."""
    if isinstance(texts, str):
        texts = [texts]
    lines = "\n".join(map(str, texts)).splitlines()
    return [item.strip() for items in csv.reader(lines) for item in items if item.strip()]
