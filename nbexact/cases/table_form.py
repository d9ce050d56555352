"""Cases for the layout `table`."""

from collections.abc import Sequence
from functools import cached_property, partial

from nbexact.assignment.classes import key_of
from nbexact.assignment.column_cells import Texts
from nbexact.assignment.columns import Columns
from nbexact.assignment.named_columns import Table
from nbexact.assignment.settings import Settings
from nbexact.cases.case import Changes, Record, TrainingCounts, changed_settings
from nbexact.cases.layout import Layout, read_layout
from nbexact.errors import InputError
from nbexact.model.examples import Examples, LazyList
from nbexact.model.features import Memo


class TableForm:
    def __init__(
        self,
        settings: Settings,
        columns: Columns,
        test: Table | None,
        names: tuple[str, str],
        layout: Layout | None = None,
    ) -> None:
        """`layout` is for a table that no file holds."""
        self.columns, self.names, self.classes = columns, names, list(columns.counts.classes)
        self.kinds = list(columns.kinds.values())
        self._settings = settings | {"data": settings["data"] | {"classes": self.classes}}
        self._table, self._test_table, self._given_layout = columns.table, test, layout
        self.indexes = list(columns.kinds)
        """The column of each feature."""
        self._test_columns = self._choose_test_columns(settings["data"]["test_has_class"])
        self.test_has_class = columns.target in self._test_columns

    def _choose_test_columns(self, has_class: bool | None) -> list[int | None]:
        """Return, for each column of a test file, the training column that it matches, if any."""
        table, target = self._table, self.columns.target
        own: list[int | None] = list(range(len(table.names)))
        if self._test_table:
            places = {key_of(name): index for index, name in enumerate(table.names)}
            found = [places.get(key_of(name)) for name in self._test_table.names]
            if has_class is None or has_class == (target in found):
                return found
        if has_class is False:
            own.remove(target)
        return own

    @cached_property
    def training(self) -> Sequence[Record]:
        return self._records(self._table)

    @cached_property
    def test(self) -> Sequence[Record]:
        return self._records(self._test_table) if self._test_table else []

    def _features_of(self, table: Table) -> list[Texts]:
        """Return the features' columns, and then the classes. One that is absent is blank."""
        by_name = dict(zip(map(key_of, table.names), table.columns, strict=True))
        blank, indexes = Texts([""] * len(table.lines)), (*self.indexes, self.columns.target)
        return [by_name.get(key_of(self._table.names[index]), blank) for index in indexes]

    def _records(self, table: Table) -> Sequence[Record]:
        *columns, labels = self._features_of(table)
        meanings = Memo(self.columns.spellings[self.columns.target].meaning)

        def record(row: int) -> Record:
            cells = tuple([column[row].strip() for column in columns])
            return Record(meanings[labels[row]] or None, cells)

        return LazyList(record, range(len(table.lines)))

    def arranged(self, test: Sequence[Record]) -> list[Record]:
        return list(test)

    @cached_property
    def unknown_cells(self) -> list[str | None]:
        """How training spells each feature's unknown cell, if it has one."""
        return self._unknown_cells(self._table)

    @cached_property
    def unknown_test_cells(self) -> list[str | None]:
        table = self._test_table or self._table
        found = zip(self.indexes, self._unknown_cells(table), strict=True)
        return [cell if index in self._test_columns else None for index, cell in found]

    def _unknown_cells(self, table: Table) -> list[str | None]:
        def first(index: int, column: Texts) -> str | None:
            spellings = self.columns.spellings[index]
            longest = max(map(len, spellings.unknown), default=0) + len(".0")
            short = (cell for cell in map(str.strip, column.coded[1]) if len(cell) <= longest)
            return next((cell for cell in short if spellings.meaning(cell) is None), None)

        return list(map(first, self.indexes, self._features_of(table)))

    @property
    def has_unknown(self) -> bool:
        return any(cell is not None for cell in self.unknown_cells + self.unknown_test_cells)

    @property
    def has_declared(self) -> bool:
        return any(self.columns.spellings[index].is_declared for index in self.indexes)

    def has_new_in_test(self) -> bool:
        """Whether the course's test data has a category that its training data lacks."""
        columns = self._features_of(self._test_table) if self._test_table else []
        for index, kind, column in zip(self.indexes, self.kinds, columns, strict=False):
            if kind != "categorical":
                continue
            spellings = self.columns.spellings[index]
            values = map(spellings.meaning, column.coded[1])
            if any(value and value not in spellings.values for value in values):
                return True
        return False

    def can_lose(self, record: Record, place: int) -> bool:
        return self.unknown_cells[place] not in (None, record.cells[place])

    def smaller(self, record: Record, kept: Sequence[int]) -> Record:
        places, pairs = set(kept), enumerate(zip(record.cells, self.unknown_cells, strict=True))
        cells = (cell if place in places else unknown or "" for place, (cell, unknown) in pairs)
        return record._replace(cells=tuple(cells))

    def learn(self, training: Sequence[Record], changes: Changes) -> TrainingCounts:
        table = self._as_table(training, range(len(self._table.names)), self.names[0])
        columns = Columns(changed_settings(self._settings, changes), table)
        present = [index for index in self._test_columns if index is not None]

        def examples(records: Sequence[Record]) -> Examples:
            return columns.examples(self._as_table(records, present, self.names[1]))

        return TrainingCounts(columns.counts, examples)

    def _by_column(self, records: Sequence[Record]) -> dict[int | None, Sequence[str]]:
        cells = zip(*(record.cells for record in records), strict=True)
        found: dict[int | None, Sequence[str]] = dict(zip(self.indexes, cells, strict=False))
        return found | {self.columns.target: [record.label or "" for record in records]}

    def _as_table(self, records: Sequence[Record], indexes: Sequence[int], path: str) -> Table:
        found, blank = self._by_column(records), [""] * len(records)
        return self._table._replace(
            path=path,
            names=[self._table.names[index] for index in indexes],
            columns=[Texts(found.get(index, blank)) for index in indexes],
            lines=range(1, len(records) + 1),
        )

    def files(self, training: Sequence[Record], test: Sequence[Record]) -> dict[str, str]:
        layout, _ = self._layout
        every_column = range(len(self._table.names))
        return {
            self.names[0]: layout.text(self._typed(training, every_column, 0)),
            self.names[1]: self._test_layout.text(
                self._typed(test, self._test_columns, len(training))
            ),
        }

    @cached_property
    def _layout(self) -> tuple[Layout, list[list[str]]]:
        return (self._given_layout, []) if self._given_layout else read_layout(self._table)

    @cached_property
    def _test_layout(self) -> Layout:
        test, (layout, _) = self._test_table, self._layout
        if test and test.lines and len(test.names) == len(self._test_columns):
            return read_layout(test)[0]
        if self.test_has_class or not layout.preamble.strip("\ufeff"):
            return layout
        if self._table.attributes:
            problem = "test_has_class is false; expected data.test too, to show its attributes"
            raise InputError(self._settings["path"], problem)
        names = [self._table.names[index] for index in self._test_columns if index is not None]
        quote = '"' if '"' in layout.preamble else ""
        if layout.row_name:
            names.insert(0, "")
        header = [f"{quote}{name}{quote}" for name in names]
        return layout._replace(preamble=layout.joiner.join(header) + layout.ends.newline)

    def _typed(
        self, records: Sequence[Record], indexes: Sequence[int | None], start: int
    ) -> list[tuple[str, ...]]:
        """Return the rows of a file. They are numbered from `start`, for any column of ids."""
        found, rows = self._by_column(records), range(start, start + len(records))
        columns = []
        for index in indexes:
            if index in found:
                spellings = self._spellings[index]
                columns.append([spellings[value] for value in found[index]])
            else:
                columns.append([self._ignored_cell(index, row) for row in rows])
        return list(zip(*columns, strict=True))

    def _ignored_cell(self, index: int | None, row: int) -> str:
        """Take the course's cells in turn. An id that would come round again is made new."""
        if index is None:
            return str(row + 1)
        cells = self._table.columns[index]
        lap, place = divmod(row, len(cells))
        is_id = lap and len(cells.coded[1]) == len(cells)
        cell = cells[place].strip()
        return str(self._spellings[index][f"{cell}{lap:03}" if is_id else cell])

    @cached_property
    def _spellings(self) -> Memo:
        """By column and value, the cell as the course's file types it."""
        return Memo(self._column_spellings)

    def _column_spellings(self, index: int) -> Memo:
        _, typed = self._layout
        cells = [row[index] for row in typed]
        is_quoted = bool(cells) and all(cell.startswith('"') for cell in cells)
        spellings = Memo(partial(self._quoted, is_quoted))
        spellings.update(zip(map(str.strip, self._table.columns[index]), cells, strict=False))
        if index == self.columns.target:  # A record holds its class as the assignment spells it.
            meaning = self.columns.spellings[index].meaning
            spellings.update({meaning(value): cell for value, cell in spellings.items()})
        return spellings

    def _quoted(self, always: bool, value: str) -> str:
        layout, _ = self._layout
        if self._table.attributes:
            declared = (f"{q}{value}{q}" for q in "'\"" if f"{q}{value}{q}" in layout.preamble)
            return next(declared, value)
        needs_quotes = always or self._table.separator in value or '"' in value
        return '"' + value.replace('"', '""') + '"' if needs_quotes else value
