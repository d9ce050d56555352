"""Draw a case's rows from a course's table."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import ceil

from nbexact.assignment.columns import is_present
from nbexact.assignment.numbers import with_point
from nbexact.assignment.settings import Settings
from nbexact.cases.case import Record
from nbexact.cases.chance import Dice
from nbexact.cases.recipes import TYPICAL_ROWS, Recipe, Trait, by_class, interleaved
from nbexact.cases.table_form import TableForm

LEAST_POOLED_ROWS, POOLED_CELLS = 300, 30_000
COURSE_ROWS, COURSE_CELLS = 200, 20_000
"""The most that a split of the course's own rows holds."""
MOST_VALUES = 30
"""A case holds every value of a column that has no more than this."""
MIXED, UNKNOWN_SHARE = 0.3, 0.3
"""The share of cells that come from another row, and of those that a recipe makes unknown."""
_PLAIN_NUMBER = re.compile(r"-?\d{1,12}(\.\d{1,9})?")


class CourseColumn:
    """What the course's data shows of one column."""

    def __init__(self, form: TableForm, place: int, rows: Sequence[Record], secret: bool) -> None:
        self.kind = form.kinds[place]
        spellings = form.columns.spellings[form.indexes[place]]
        self.is_categorical = self.kind == "categorical"
        self.is_declared = self.is_categorical and spellings.is_declared
        cells = [row.cells[place] for row in rows]
        meanings = {cell: spellings.meaning(cell) for cell in dict.fromkeys(cells)}
        first = {meaning: cell for cell, meaning in reversed(meanings.items())}
        self.spelling = {cell: first[meaning] for cell, meaning in meanings.items() if meaning}
        """Each known cell as it is first spelt, since a program may not take High for HIGH."""
        self.known = [self.spelling[cell] for cell in cells if cell in self.spelling]
        self.values = list(dict.fromkeys(self.known))
        if self.is_declared:
            self.values = [first.get(value, value) for value in spellings.values]
        self.unknown = form.unknown_cells[place]
        self.unknown_in_test = self.unknown
        if secret and self.unknown is None:
            self.unknown_in_test = form.unknown_test_cells[place]
        self.known = self.known or self.values or ["0"]

    @cached_property
    def places(self) -> int | None:
        """The decimal places of a measurement, if new ones can be written like the course's."""
        if self.kind != "gaussian" or not all(map(_PLAIN_NUMBER.fullmatch, self.values)):
            return None
        return max((len(value.partition(".")[2]) for value in self.values), default=0)

    def without_zeros(self) -> list[str]:
        """Return cells that leave no count at zero in a class that has them all."""
        if self.is_categorical:
            return self.values[:MOST_VALUES]
        if self.kind == "gaussian":
            return []
        is_word = any(value.isalpha() for value in self.values)
        fallbacks = {True: "true", False: "false"} if is_word else {True: "1", False: "0"}
        found = fallbacks | {bool(is_present(value)): value for value in reversed(self.values)}
        return [found[True], found[False]]


class TablePool:
    """Secret cases may also use what the test file shows of unknown cells and new values."""

    def __init__(self, form: TableForm, settings: Settings, secret: bool) -> None:
        self.classes, self._model = form.classes, settings["model"]
        pooled_rows = max(LEAST_POOLED_ROWS, POOLED_CELLS // len(form.kinds))
        self.rows = Dice("pool").some(form.training, pooled_rows)
        self.by_class = by_class(self.rows, form.classes)
        self.features = [CourseColumn(form, n, self.rows, secret) for n in range(len(form.kinds))]
        self._has_rule_for_new = "unseen" in settings["stated"] or (
            secret and form.has_new_in_test()
        )

    def allows(self, recipe: Recipe) -> bool:
        features, model = self.features, self._model
        guards = ("variance_added", "variance_smoothing", "variance_floor")
        has_guard = any(model[key] for key in guards)
        can_be_new = any(own.is_categorical and not own.is_declared for own in features)
        needs = {
            Trait.UNKNOWN_IN_TRAINING: any(own.unknown is not None for own in features),
            Trait.UNKNOWN_IN_TEST: any(own.unknown_in_test is not None for own in features),
            Trait.NEW_VALUES: can_be_new and self._has_rule_for_new,
            Trait.CONSTANT_COLUMN: has_guard and any(own.kind == "gaussian" for own in features),
        }
        return recipe.trait is None or needs.get(recipe.trait, True)

    def typical(self) -> tuple[Sequence[Record], Sequence[Record]]:
        """Return training and test records that are like the course's own."""
        return self.rows, self.rows[:TYPICAL_ROWS]

    def draw(self, recipe: Recipe, dice: Dice, order: Sequence[str]) -> TableDraw:
        return TableDraw(self, recipe, dice, order)


class TableDraw:
    def __init__(self, pool: TablePool, recipe: Recipe, dice: Dice, order: Sequence[str]) -> None:
        """In a tie, training meets the classes in that `order`."""
        self._pool, self._dice, self._trait = pool, dice, recipe.trait
        self._no_zeros = recipe.no_zeros
        classes = pool.classes[:1] if recipe.trait is Trait.TIE else pool.classes
        sizes = self._sizes(recipe, len(classes))
        groups = [self._rows_of(*pair) for pair in zip(classes, sizes, strict=True)]
        self._constant: tuple[int, str] | None = None
        self._choices: list[list[str]] = []
        """For each feature, the cells that a test row may take."""
        columns = [self._column(place, groups) for place in range(len(pool.features))]
        if recipe.trait is Trait.CONSTANT_COLUMN:
            self._make_constant(columns)
        tables = [list(zip(*own, strict=True)) for own in zip(*columns, strict=True)]
        if recipe.trait is Trait.TIE:
            self.training = interleaved(tables[0], order)
        else:
            pairs = zip(classes, tables, strict=True)
            self.training = dice.shuffled(Record(c, row) for c, rows in pairs for row in rows)

    def _sizes(self, recipe: Recipe, classes: int) -> list[int]:
        pool = self._pool
        categories = [own for own in pool.features if own.is_categorical]
        if self._trait is Trait.COURSE_ROWS:
            wanted = min(COURSE_ROWS, COURSE_CELLS / len(pool.features), 0.8 * len(pool.rows))
            shares = [len(own) / len(pool.rows) for own in pool.by_class.values()]
            return [max(3, round(wanted * share)) for share in shares]
        sizes = recipe.sizes(classes)
        if self._no_zeros:
            most = max((len(own.without_zeros()) for own in categories), default=0)
            return [size + max(most + 1 - min(sizes), 0) for size in sizes]
        counts = [len(own.values) for own in categories if not own.is_declared]
        most = max((count for count in counts if count <= MOST_VALUES), default=0)
        scale = ceil((most + 1) / sum(sizes))  # So that there are more rows than values.
        return [size * scale for size in sizes]

    def _rows_of(self, label: str, size: int) -> list[Record]:
        own = self._pool.by_class[label]
        rows = self._dice.some(own, size)
        return rows + [self._dice.pick(own) for _ in range(size - len(rows))]

    def _column(self, place: int, groups: list[list[Record]]) -> list[list[str]]:
        """Return a feature's training cells, by class."""
        feature, dice = self._pool.features[place], self._dice
        column = [[self._training_cell(feature, row.cells[place]) for row in own] for own in groups]
        for cells in column:
            needed = feature.without_zeros() if self._no_zeros else []
            if feature.kind == "gaussian":
                needed = _two_different([*cells, *dice.some(feature.values, 3)], feature.unknown)
            elif all(cell == feature.unknown for cell in cells):
                needed = needed or [dice.pick(feature.known)]
            _include(needed, [cells], feature.unknown, dice)
        choices = feature.values
        if feature.is_categorical and not feature.is_declared:
            if self._trait is not Trait.NEW_VALUES:
                _include(feature.values[:MOST_VALUES], column, feature.unknown, dice)
                met = {cell for cells in column for cell in cells}
                choices = [value for value in feature.values if value in met]
            elif len(choices) > 2:
                hidden, shown = dice.some(choices, 2)
                column = [[shown if cell == hidden else cell for cell in own] for own in column]
        self._choices.append(choices or feature.known)
        return column

    def _training_cell(self, feature: CourseColumn, cell: str) -> str:
        dice, is_known = self._dice, cell in feature.spelling
        if self._trait is Trait.COURSE_ROWS:
            return feature.spelling[cell] if is_known else feature.unknown or ""
        has_unknown = self._trait in (Trait.UNKNOWN_IN_TRAINING, Trait.UNKNOWN_IN_TEST)
        if has_unknown and feature.unknown is not None and dice.chance(UNKNOWN_SHARE):
            return feature.unknown
        if not is_known or dice.chance(MIXED):
            return dice.pick(feature.known)
        return feature.spelling[cell]

    def _make_constant(self, columns: list[list[list[str]]]) -> None:
        features = enumerate(self._pool.features)
        place = self._dice.pick([n for n, feature in features if feature.kind == "gaussian"])
        cells = self._dice.pick(columns[place])
        cells[:] = [cells[0]] * len(cells)
        self._constant = place, cells[0]

    def record(self) -> Record:
        dice, is_real = self._dice, self._trait is Trait.COURSE_ROWS
        base = dice.pick(self._pool.rows if is_real else self.training)
        cells = []
        for place, (feature, cell) in enumerate(zip(self._pool.features, base.cells, strict=True)):
            if cell == feature.unknown:
                is_kept = is_real
            else:
                cell = feature.spelling.get(cell, cell)
                is_allowed = not feature.is_categorical or cell in self._choices[place]
                is_kept = is_allowed and (is_real or dice.chance(0.5))
            cells.append(cell if is_kept else self._test_cell(place))
        if self._constant and dice.chance(0.8):
            constant_place, constant_cell = self._constant
            cells[constant_place] = constant_cell
        return Record(base.label, tuple(cells))

    def _test_cell(self, place: int) -> str:
        feature, dice = self._pool.features[place], self._dice
        may_be_unknown = (
            self._trait is Trait.UNKNOWN_IN_TEST and feature.unknown_in_test is not None
        )
        if may_be_unknown and dice.chance(0.5):
            return feature.unknown_in_test or ""
        if feature.kind != "gaussian":
            return dice.pick(self._choices[place])
        ends = [dice.pick(self.training).cells[place] for _ in range(2)]
        if feature.unknown in ends:
            return dice.pick(feature.known)
        if feature.places is None:
            return ends[0]
        start, end = map(float, ends)
        return f"{start + (end - start) * dice.share():z.{feature.places}f}"

    def changed(self, record: Record) -> Record:
        if self._trait is Trait.COURSE_ROWS:
            return self.record()
        cells = list(record.cells)
        for _ in range(1 + self._dice.below(3)):
            place = self._dice.below(len(cells))
            cells[place] = self._test_cell(place)
        return record._replace(cells=tuple(cells))


def _two_different(cells: Sequence[str], unknown: str | None) -> list[str]:
    by_value: dict[float, str] = {}
    for cell in cells:
        if cell != unknown:
            by_value.setdefault(float(with_point(cell)), cell)
    return list(by_value.values())[:2]


def _include(
    needed: Sequence[str], groups: list[list[str]], unknown: str | None, dice: Dice
) -> None:
    """Put each needed cell somewhere, in place of one that is not needed or is there twice."""
    counts = Counter(cell for cells in groups for cell in cells)
    missing = [cell for cell in needed if not counts[cell]]
    if not missing:
        return
    places = [(cells, row) for cells in groups for row in range(len(cells))]

    def is_unknown(place: tuple[list[str], int]) -> bool:
        cells, row = place
        return cells[row] == unknown

    for cells, row in sorted(dice.shuffled(places), key=is_unknown):
        if missing and (cells[row] not in needed or counts[cells[row]] > 1):
            counts[cells[row]] -= 1
            cells[row] = missing.pop()
