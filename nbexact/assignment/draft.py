"""Guess an assignment file from its data. Each guess is written down, for a person to check."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from nbexact.assignment import settings
from nbexact.assignment.classes import Spellings, key_of, tidy
from nbexact.assignment.columns import FEW_ROWS
from nbexact.assignment.documents import read_lines
from nbexact.assignment.exercise import prepare
from nbexact.assignment.named_columns import Table, table_of
from nbexact.assignment.numbers import are_measurements, non_numbers
from nbexact.errors import InputError
from nbexact.files import as_text, entries, is_workbook, read_bytes
from nbexact.grid import ARFF, SAMPLE_LINES, read_grid
from nbexact.model.features import Measurement

CLASS_NAMES = ("class", "label", "target", "category", "outcome", "species", "party", "play", "y")
ID_NAMES = r"(.*[ _.-])?(id|no|index|row|name)|#|(passenger|customer|user|student)id"
_UNKNOWN = settings.KEYS["data"]["unknown"].default

Setting = tuple[str, Any, str]
"""A key, its value and a comment."""


def draft(data: Path, out: Path) -> str:
    """Return a file that `nbexact key` accepts, to be saved as `out`."""
    tables = _guessed_tables(*_sets(data), out.absolute().parent)
    # The last guesses need the model that the others give.
    guesses = settings.parse(_toml(tables), out)
    exercise = prepare(settings.changed(settings.built_in("blank"), guesses, out))
    measured = [f for f in exercise.classifier.features if isinstance(f, Measurement)]
    if not all(feature.if_defined(label) for feature in measured for label in feature.labels):
        tables["model"].append(("variance_floor", "1e-9", "a column is constant in some class"))
    if exercise.examples.actual and None not in exercise.examples.actual:
        tables["program"].append(("summary", "accuracy: {accuracy:.4f}", "printed at the end"))
    return _toml(tables)


def _guessed_tables(train: Path, test: Path | None, folder: Path) -> dict[str, list[Setting]]:
    def relative(path: Path) -> str:
        return Path(os.path.relpath(path.absolute(), folder)).as_posix()

    layout = "folders" if train.is_dir() else _layout(train)
    test_comment = "" if test else "the training data again: name your test data"
    tables: dict[str, list[Setting]] = {
        "data": [
            ("layout", layout, ""),
            ("train", relative(train), ""),
            ("test", relative(test or train), test_comment),
        ],
    }
    if layout == "table":
        more, tables["model"] = _table_lines(train, test)
        tables["data"] += more
    else:
        tables["model"] = [
            ("kind", "multinomial", 'or "bernoulli"'),
            ("alpha", 1, "added to each count"),
        ]
    if layout == "lines" and test and not _has_classes(test, train):
        tables["data"].append(("test_has_class", False, ""))
    if layout in ("folders", "lines"):
        tables["text"] = [
            ("lowercase", True, ""),
            ("tokens", "whitespace", 'or "words", which drops punctuation'),
            ("vocabulary", "all", 'or "top:1000", or a file of words'),
        ]
    tables["program"] = [("line", "{class},{probability}", "printed for each test row")]
    return tables


def _toml(tables: dict[str, list[Setting]]) -> str:
    text = "# An assignment file for `nbexact key`. Check these guesses.\nformat = 1\n"
    for table, lines in tables.items():
        text += f"\n[{table}]\n"
        for key, value, comment in lines:
            setting = f"{key} = {json.dumps(value, ensure_ascii=False)}".replace("\x7f", "\\u007f")
            text += f"{setting:28} # {comment}\n" if comment else f"{setting}\n"
    return text


def _sets(data: Path) -> tuple[Path, Path | None]:
    """Find the training data and any test data, in a folder or side by side."""
    if data.is_dir():
        inside = list(map(Path, entries(data)))
        training = [path for path in inside if "train" in path.name.lower()]
        if len(training) == 1:
            return training[0], _test_beside(training[0])
        if len(inside) == 1:
            return _sets(inside[0])
    return data, _test_beside(data)


def _test_beside(train: Path) -> Path | None:
    names = {re.sub("training|train", word, train.name.lower()) for word in ("test", "testing")}
    siblings = map(Path, entries(train.parent))
    return next((p for p in siblings if p.name.lower() in names - {train.name.lower()}), None)


def _layout(path: Path) -> str:
    content = read_bytes(path)
    if is_workbook(content) or ARFF.match(text := as_text(content, path)):
        return "table"
    lines = [line.split() for line in islice(filter(str.strip, text.splitlines()), SAMPLE_LINES)]
    cells = [cell for line in lines for cell in line[1:]]
    if cells and all(re.fullmatch(r".+:\d+", cell) for cell in cells):
        return "counts"
    has_labels = all(not re.search("[,;|]", line[0]) for line in lines)
    rows = [row for row in read_grid(path, spaces=True).rows[:SAMPLE_LINES] if any(row)]
    usual, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    is_ragged = usual == 1 or count < 0.8 * len(rows)
    has_prose = usual == 2 and sum(len(row[-1].split()) for row in rows) > 2 * len(rows)
    return "lines" if lines and has_labels and (is_ragged or has_prose) else "table"


def _has_classes(test: Path, train: Path) -> bool:
    """Whether most test lines start with one of the training classes."""
    classes = {key_of(text.label or "") for text in read_lines(train, has_class=True)}
    starts = [key_of(text.label or "") for text in read_lines(test, has_class=True)]
    return 2 * sum(start in classes for start in starts) > len(starts)


def _read_table(path: Path) -> tuple[Table, bool]:
    """Return the table, and whether its first row is a header."""
    grid = read_grid(path, spaces=True)
    with suppress(InputError):  # A first row of data may repeat a value, as no header would.
        table = table_of(grid, has_header=True)
        if grid.attributes or not _is_data(table):
            return table, True
    return table_of(grid, has_header=False), False


def _table_lines(path: Path, test: Path | None) -> tuple[list[Setting], list[Setting]]:
    """Return the lines of [data] and of [model]."""
    table, has_header = _read_table(path)
    values = [_values(column) for column in table.columns]
    names: list[Any] = [name if has_header else int(name) for name in table.names]
    target = _class_column(table, values)
    if test and has_header:
        test_table = table_of(read_grid(test, spaces=True), has_header=True, wanted=table.names)
        tested = set(map(key_of, test_table.names))
        missing = [index for index, name in enumerate(table.names) if key_of(name) not in tested]
        if len(missing) == 1:
            target = missing[0]
    features = [index for index in range(len(names)) if index != target]
    ignored = [index for index in features if _is_id(table, index, values[index])]
    features = [index for index in features if index not in ignored]
    if not features:
        advice = "if it holds texts, save it as lines of a class, a tab and the text"
        raise InputError(path, f"no column to learn from, as each row has its own values; {advice}")
    if table.attributes:
        numeric = [index for index in features if table.attributes[index].is_numeric]
    else:
        numeric = [index for index in features if are_measurements(values[index])]

    data: list[Setting] = [] if table.attributes else [("header", has_header, "")]
    data.append(("class", names[target], "the column to predict"))
    if ignored:
        data.append(("ignore", [names[i] for i in ignored], "every row has its own value"))
    if markers := sorted({mark for index in numeric for mark in non_numbers(values[index])}):
        data.append(("unknown", [*_UNKNOWN, *markers], "the last stand among numbers"))
    return data, _model_lines(names, features, numeric)


def _model_lines(names: list[Any], features: list[int], numeric: list[int]) -> list[Setting]:
    is_gaussian = 2 * len(numeric) > len(features)
    others = [i for i in features if (i in numeric) != is_gaussian]
    model: list[Setting] = [("kind", "gaussian" if is_gaussian else "categorical", "")]
    if others:
        kind, why = ("categorical", "labels") if is_gaussian else ("gaussian", "measurements")
        model.append((kind, [names[index] for index in others], f"these look like {why}"))
    if len(numeric) < len(features):
        model.append(("alpha", 1, "added to each count; 0 for none"))
    if numeric:
        model.append(("variance", "n", 'or "n-1"'))
    return model


def _values(cells: Sequence[str]) -> set[str]:
    return set(filter(None, map(Spellings(_UNKNOWN).meaning, set(cells))))


def _is_data(table: Table) -> bool:
    """Whether the row taken for a header is data, and not the numbers that pandas gives columns."""
    numbered = table.names[:-1]
    counts_up = len(numbered) > 2 and any(
        numbered == [str(start + n) for n in range(len(numbered))] for start in (0, 1)
    )
    return table.has_data_for_header() and not counts_up


def _class_column(table: Table, values: list[set[str]]) -> int:
    """Prefer a usual name, then the last column, unless only the first looks like a class."""
    keys, last = [key_of(name) for name in table.names], len(table.names) - 1
    most_classes = max(2, len(table.lines) // 2)
    usable = []
    for index, own in enumerate(values):
        is_always_known = all(tidy(cell) in own for cell in set(table.columns[index]))
        if is_always_known and len(own) <= most_classes:
            usable.append(index)
    for name in CLASS_NAMES:
        if name in keys and keys.index(name) in usable:
            return keys.index(name)
    is_last_like_others = last > 1 and values[last] & values[last - 1] and not values[0] & values[1]
    has_fractions = any("." in value.removesuffix(".0") for value in values[last])
    prefers_first = 0 in usable and (is_last_like_others or has_fractions)
    if last in usable and not prefers_first:
        return last
    if 0 in usable:
        return 0
    return min(usable, key=lambda index: len(values[index]), default=last)


def _is_id(table: Table, index: int, values: set[str]) -> bool:
    if len(values) < len(table.lines) or len(values) <= FEW_ROWS:
        return False
    if not are_measurements(values) and not all(value.isdigit() for value in values):
        return True
    counts_up = values in ({str(n + start) for n in range(len(values))} for start in (0, 1))
    return counts_up or bool(re.fullmatch(ID_NAMES, key_of(table.names[index])))
