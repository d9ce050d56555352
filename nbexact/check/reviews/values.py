"""Find matrices, labels and θ among what a function received or returned, in any usual form."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbexact.check.reviews.findings import Finding, Verdict

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")


class Style(NamedTuple):
    """What a program's loadData shows about its conventions."""

    words: Sequence[str] = ()
    """What each entry of a review's vector counts."""
    positive: Any = None
    """The label of pos, where that is not the usual one."""
    by_column: bool = False
    """How to read a square matrix."""


class Data(NamedTuple):
    """A matrix with a row a review, and its labels."""

    counts: Array
    labels: list[Any]
    keys: list[str]
    """The words, if the rows were dicts."""
    by_column: bool

    @property
    def is_sound(self) -> bool:
        """Whether it holds counts for two classes."""
        return len({*self.labels}) == 2 and bool(((self.counts >= 0) & (self.counts < 1e15)).all())

    def is_positive(self, style: Style, labels: Iterable[Any] | None = None) -> Mask:
        """Tell which of the labels, by default its own, stand for pos."""
        known = set(self.labels)
        usual = next(filter(_sounds_positive, sorted(known, key=str, reverse=True)), None)
        numbers = all(isinstance(label, int | float) for label in known)
        positive = style.positive if style.positive in known else max(known) if numbers else usual
        return np.array(
            [
                label == positive if label in known else _sounds_positive(label)
                for label in (self.labels if labels is None else labels)
            ]
        )


def _sounds_positive(label: Any) -> bool:
    return bool(re.match(r"p|\+|1|true|good", str(label).lower()))


def flat(value: Any) -> list[Any] | None:
    """Return the items of a list, a dict, or a matrix with one row or one column."""
    if not isinstance(value, list | dict):
        return None
    items = parts(value)
    if len(items) == 1 and isinstance(items[0], list):
        return flat(items[0])
    items = [item[0] if isinstance(item, list) and len(item) == 1 else item for item in items]
    return None if any(isinstance(item, list | dict) for item in items) else items


def matrix(value: Any, order: Sequence[str]) -> tuple[Array, list[str]] | None:
    """Return a table of numbers, and the keys if its rows are dicts. Those may leave out zeros."""
    rows = parts(value)
    keys: list[str] = []
    if all(isinstance(row, dict) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        if any(list(row) != keys for row in rows):
            keys = [word for word in order if word in keys] + sorted({*keys} - {*order})
        rows = [[row.get(key, 0) for key in keys] for row in rows]
    try:
        table = np.nan_to_num(np.array(rows, float), nan=-1) + 0.0  # Equal values look alike.
    except (ValueError, TypeError, OverflowError):
        return None
    table = table.squeeze() if table.ndim > 2 else table
    return (table, keys) if table.ndim == 2 and table.size else None


def _labels(value: Any) -> list[Any] | None:
    labels = flat(value)
    if isinstance(value, list) and len(value) > 2 and all(r in ([0, 1], [1, 0]) for r in value):
        labels = [row[1] for row in value]
    return labels if labels and len(labels) > 1 and len(set(labels)) <= 2 else None


def datasets(values: Iterable[Any], style: Style) -> list[Data]:
    """Pair each vector of labels with the first free matrix that has a side of its length."""
    pieces = list(_pieces(values, style))
    tables = [piece for piece in pieces if isinstance(piece, tuple)]
    found = []
    for labels in (piece for piece in pieces if isinstance(piece, list)):
        for place, (table, keys) in enumerate(tables):
            if len(labels) in table.shape:
                turned = style.by_column if len({*table.shape}) == 1 else len(table) != len(labels)
                found.append(Data(table.T if turned else table, labels, keys, turned))
                del tables[place]
                break
    return found


def _pieces(values: Iterable[Any], style: Style) -> Iterator[tuple[Array, list[str]] | list[Any]]:
    for value in values:
        if piece := _labels(value) or matrix(value, style.words):
            yield piece
        elif isinstance(value, list | dict) and len(value) < 10:
            yield from _pieces(parts(value), style)


def parts(value: Any) -> list[Any]:
    """Return the items of a list or a dict. Anything else is a single part."""
    if isinstance(value, dict):
        return [*value.values()]
    return value if isinstance(value, list) else [value]


def vectors(values: Any, data: Data, style: Style) -> list[Array]:
    """Return the vectors of numbers other than labels, in the order of the matrix's words."""
    found = []
    for value in parts(values):
        order = data.keys or style.words
        if isinstance(value, dict) and {*value} == {*order}:
            value = [value[word] for word in order]
        items = flat(value)
        if items is None and isinstance(value, list | dict) and len(value) == 2:
            found += vectors(value, data, style)
        elif items and items != data.labels and all(isinstance(i, int | float) for i in items):
            found.append(np.array(items, float))
    return [vector for vector in found if len(vector) > 2]


def scalars(value: Any) -> list[str]:
    """Return the single numbers in a result, as text."""
    items = [(flat(item) or [item]) for item in parts(value)]
    singles = [item[0] for item in items if len(item) == 1 and not isinstance(item[0], list)]
    return [number for single in singles for number in NUMBER.findall(str(single))]


def shows(numbers: Iterable[str], share: float) -> bool:
    """Whether one of the numbers is the share or its percentage, perhaps rounded or cut short."""
    for text in numbers:
        places = len(text.partition(".")[2])
        for value, least in ((share, 2), (100 * share, 0)):
            unit = 10.0 ** -max(places, least) if "e" not in text.lower() else 0
            if -unit - 1e-6 * abs(value) < float(text) - value <= unit / 2 + 1e-6 * abs(value):
                return True
    return False


def unreadable(result: Any, wanted: str) -> Finding:
    """An answer too small to be right is wrong. A larger one may be in a form of its own."""
    text = json.dumps(result)
    verdict: Verdict = "bad-format" if len(NUMBER.findall(text)) < 20 else "skipped"
    return Finding(verdict, f"It returned {text.replace('null', 'None'):.80}; expected {wanted}.")
