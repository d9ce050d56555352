"""The layout `table`: columns become features, and training rows become counts."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from nbexact.assignment.classes import MAX_CLASSES, Spellings, in_order, key_of, listed
from nbexact.assignment.column_cells import Groups
from nbexact.assignment.named_columns import Table, read_table
from nbexact.assignment.numbers import NUMBER, are_measurements
from nbexact.assignment.settings import Settings, bad_value
from nbexact.errors import InputError, LimitError, quoted
from nbexact.files import StrPath
from nbexact.model.counts import BUCKET, Column, Counts
from nbexact.model.examples import Cells, CountColumns, Examples, Numbers

MAX_PARAMETERS = 10_000_000
FEW_ROWS = 4
"""With more rows than this, a column in which every row has its own value may hold ids."""


def read_training(settings: Settings, path: StrPath) -> Table:
    target = settings["data"]["class"]
    is_named = isinstance(target, str) and not target.lstrip("-").isdigit()
    wanted = [target] if is_named else []
    table = read_table(path, settings["data"]["header"], wanted, spaces=True)
    if not table.lines:
        raise InputError(path, "a header and no rows; expected training rows below it")
    return table


class Columns:
    """A training table under an assignment's settings. It reads test tables to match."""

    def __init__(self, settings: Settings, table: Table, names: Mapping[str, str] = {}) -> None:
        """`names` says what messages call a setting, if not by its key."""
        self._settings, self._names, self._data = settings, names, settings["data"]
        self.table = table
        self.target = self._find("data.class", self._data["class"])
        self.kinds = self._kinds()
        """By the index of each column that is a feature."""
        self._has_spaces = table.separator == " " or len(self.kinds) > 1
        self.spellings = {index: self._declared(index) for index in [self.target, *self.kinds]}
        labels = self._labels()
        spellings = self.spellings[self.target]
        classes = list(spellings.values) if spellings.is_declared else in_order(spellings.values)
        self._groups = Groups(labels, classes)
        self.counts = Counts(
            classes, self._groups.sizes, self._tallied(), list(dict.fromkeys(labels))
        )

    def _find(self, key: str, column: str | int) -> int:
        if (index := self.table.find(column)) is None:
            path = self.table.path if self._names else self._settings["path"]
            raise bad_value(path, self._names.get(key, key), column, self.table.names)
        return index

    def _kinds(self) -> dict[int, str]:
        model, table = self._settings["model"], self.table
        kinds = dict.fromkeys(range(len(table.names)), model["kind"])
        for index, attribute in enumerate(table.attributes):
            if attribute.is_numeric and model["kind"] == "categorical":
                kinds[index] = "gaussian"
            elif attribute.values and model["kind"] == "gaussian":
                kinds[index] = "categorical"
        gaussian = {self._find("model.gaussian", column) for column in model["gaussian"]}
        categorical = {self._find("model.categorical", column) for column in model["categorical"]}
        if both := gaussian & categorical:
            name = quoted(table.names[min(both)])
            problem = f"{name} is both Gaussian and categorical; expected one"
            raise InputError(self._settings["path"], problem)
        kinds |= dict.fromkeys(gaussian, "gaussian") | dict.fromkeys(categorical, "categorical")
        ignored = {self._find("data.ignore", column) for column in self._data["ignore"]}
        return {
            index: "flag" if kind == "bernoulli" else kind
            for index, kind in kinds.items()
            if index != self.target and index not in ignored
        }

    def _declared(self, index: int) -> Spellings:
        declared = self._data["classes" if index == self.target else "categories"]
        if isinstance(declared, dict):
            by_index = {self._find("data.categories", name): own for name, own in declared.items()}
            declared = by_index.get(index)
        unknown = list(self._data["unknown"])
        if self.table.attributes:
            unknown.append("?")  # ARFF's own mark.
            if declared is None:
                declared = self.table.attributes[index].values
        return Spellings(unknown, declared)

    def _refusal(self, table: Table, position: int, row: int, problem: str) -> InputError:
        return InputError(
            table.path, f"{quoted(table.names[position])} {problem}", table.lines[row]
        )

    def _learnt(self, index: int) -> Cells:
        """Read a training column of categories."""
        cells, spellings = self.table.columns[index], self.spellings[index]
        may_be_other = self._settings["model"]["unseen"] == "bucket" and index != self.target

        def refuse(cell: str, problem: str) -> InputError:
            return self._refusal(self.table, index, cells.index(cell), problem)

        codes, texts = cells.coded
        meanings = [spellings.learn(text, partial(refuse, text)) for text in texts]
        for code, value in enumerate(meanings):
            if value is not None and value not in spellings.values:
                if not may_be_other:
                    raise refuse(
                        texts[code], f"is {quoted(value)}; expected {listed([*spellings.values])}"
                    )
                meanings[code] = BUCKET
        return Cells(codes, meanings)

    def _labels(self) -> list[Any]:
        table, (codes, meanings) = self.table, self._learnt(self.target)
        labels = list(map(meanings.__getitem__, codes))
        if None in labels:
            raise self._refusal(
                table, self.target, labels.index(None), "is unknown; expected a class"
            )
        if len(meanings) > MAX_CLASSES:
            name = quoted(table.names[self.target])
            problem = f"{name} is over the limit of {MAX_CLASSES:,} classes"
            raise LimitError(f"{table.path}: {problem}; check that it is the column to predict")
        if self._data["header"] and not table.attributes and self._header_is_data():
            setting = self._names.get("data.header", "header = false")
            raise InputError(table.path, f"the first row looks like data, not names; say {setting}")
        return labels

    def _header_is_data(self) -> bool:
        classes, heading = self.spellings[self.target], self.table.names[self.target]
        return classes.meaning(heading) in classes.values and self.table.has_data_for_header()

    def _numbers(self, table: Table, position: int, index: int) -> Numbers:
        def refuse(row: int, problem: str) -> InputError:
            return self._refusal(table, position, row, f"is {problem}")

        numbers = table.columns[position].numbers(self.spellings[index].unknown, refuse)
        if self.kinds[index] == "gaussian":
            return numbers
        counts = list(map(int, numbers.integers))
        if (least := min(counts, default=0)) < 0:
            raise refuse(counts.index(least), "negative; expected a count")
        return numbers._replace(integers=counts)

    def _tallied(self) -> list[Column]:
        """Multinomial columns make one feature, which comes last."""
        columns, counted, parameters = [], {}, 0
        for index, kind in self.kinds.items():
            name = self.table.names[index]
            if kind == "multinomial":
                counted[name] = self._numbers(self.table, index, index)
            elif kind == "gaussian":
                numbers = self._numbers(self.table, index, index)
                columns.append(
                    Column(name, kind, self.table.columns[index].sums(numbers, self._groups))
                )
            else:
                cells = self._training_cells(index)
                values = self._possible_values(index)
                parameters += len(values) * len(self._groups.sizes)
                if parameters > MAX_PARAMETERS:
                    problem = f"classes times values is over {MAX_PARAMETERS:,}"
                    raise LimitError(f"{self.table.path}: {problem}; leave out columns of ids")
                tallies = [
                    _tally(own, cells, values)
                    for own in self.table.columns[index].counts(self._groups)
                ]
                columns.append(Column(name, kind, tallies))
        if counted:
            totals = [
                {name: _ratio(sum(pick(own.integers)), own.unit) for name, own in counted.items()}
                for pick in self._groups.pickers
            ]
            columns.append(Column("counts", "multinomial", totals, list(counted)))
        return columns

    def _possible_values(self, index: int) -> list[Any]:
        if self.kinds[index] == "flag":
            return [True, False]
        values = list(self.spellings[index].values)
        if self._settings["model"]["unseen"] == "bucket":
            values.append(BUCKET)
        return values

    def _training_cells(self, index: int) -> Cells:
        if self.kinds[index] == "flag":
            return self._cells(self.table, index, index)
        return self._learnt(index)

    def _cells(self, table: Table, position: int, index: int) -> Cells:
        codes, texts = table.columns[position].coded
        cells = Cells(codes, [self.spellings[index].meaning(text) for text in texts])
        if self.kinds.get(index) != "flag":
            return cells
        flags = [value and is_present(value) for value in cells.meanings]
        for code, value in enumerate(cells.meanings):
            if value is not None and not isinstance(flags[code], bool):
                problem = f"is {quoted(value)}; expected a count, true or false"
                raise self._refusal(table, position, cells.first_row(code), problem)
        return Cells(codes, flags)

    def doubtful_columns(self) -> list[Column]:
        """Return those that look like measurements, and that nobody has said are categories.

        Measurements taken for categories give a wrong answer that looks right.
        """
        stated = {self.table.find(name) for name in self._settings["model"]["categorical"]}
        undeclared = (
            i for i in self.kinds if i not in stated and not self.spellings[i].is_declared
        )
        names = {self.table.names[index] for index in undeclared}
        columns = (c for c in self.counts.columns if c.kind == "categorical" and c.name in names)
        return [column for column in columns if are_measurements(column.tallies[0])]

    @property
    def feature_names(self) -> list[str]:
        return [self.table.names[index] for index in self.kinds]

    def read_test(self, path: StrPath) -> Examples:
        return self.examples(self.test_table(path))

    def test_table(self, path: StrPath) -> Table:
        """A test table may lack the class. With a header it may reorder, omit or add columns."""
        names = self.table.names
        table = read_table(path, self._data["header"], self.feature_names, self._has_spaces)
        if not self._data["header"] and not (table.attributes and self.table.attributes):
            table = self._named_by_position(table)
        own, known = set(map(key_of, table.names)), set(map(key_of, names))
        absent = [name for name in self.feature_names if key_of(name) not in own]
        if absent and (strange := [name for name in table.names if key_of(name) not in known]):
            problem = f"no column {quoted(strange[0])} in training; expected {listed(absent)}"
            raise InputError(path, problem)
        return table

    def _named_by_position(self, table: Table) -> Table:
        """Give a test table with no header the training table's names."""
        names = self.table.names
        if len(table.names) == len(names):
            return table._replace(names=names)
        unlabelled = [name for index, name in enumerate(names) if index != self.target]
        if len(table.names) == len(unlabelled):
            return table._replace(names=unlabelled)
        problem = f"{len(table.names)} columns; expected {len(names)}, or one fewer with no class"
        raise InputError(table.path, problem, table.lines[0] if table.lines else None)

    def examples(self, table: Table) -> Examples:
        """A column that the table lacks is unknown."""
        positions = {key_of(name): position for position, name in enumerate(table.names)}
        columns: list[Any] = []
        counted = {}
        for index, kind in self.kinds.items():
            name = self.table.names[index]
            column = self._test_column(table, positions.get(key_of(name)), index)
            if isinstance(column, Numbers) and kind == "multinomial":
                counted[name] = column
            else:
                columns.append(column)
        actual: list[str | None] = []
        if (position := positions.get(key_of(self.table.names[self.target]))) is not None:
            codes, meanings = self._cells(table, position, self.target)
            actual = list(map(meanings.__getitem__, codes))
        places = [(table.path, line) for line in table.lines]
        if counted:
            columns.append(CountColumns(counted))
        return Examples(columns, places, actual)

    def _test_column(self, table: Table, position: int | None, index: int) -> Cells | Numbers:
        """Read the column at `position` in a test table, which is at `index` in training."""
        has_categories = self.kinds[index] in ("categorical", "flag")
        if position is None:
            count = len(table.lines)
            if has_categories:
                return Cells([0] * count, [None])
            return Numbers([0] * count, 1, set(range(count)))
        if has_categories:
            return self._cells(table, position, index)
        return self._numbers(table, position, index)


def _ratio(above: int, below: int) -> Fraction | int:
    return Fraction(above, below) if above % below else above // below


def _tally(counts: Mapping[int, int], cells: Cells, values: Sequence[Any]) -> dict[Any, int]:
    tally = dict.fromkeys(values, 0)
    for code, count in counts.items():
        if (value := cells.meanings[code]) is not None:
            tally[value] += count
    return tally


def is_present(value: str) -> bool | None:
    """Read a count, true or false as a flag. Return None for anything else."""
    if NUMBER.fullmatch(value) and not value.startswith("-"):
        mantissa = value.lower().partition("e")[0]
        return any(digit in mantissa for digit in "123456789")
    return {"true": True, "false": False}.get(value.casefold())
