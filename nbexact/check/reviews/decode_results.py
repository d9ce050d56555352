"""Find matrices, labels and θ among what a function received or returned, in any usual form."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbexact.check.finding import Finding
from nbexact.check.reviews.verdicts import unjudged

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
MOST_PARTS = 9
"""A list with more items than this is a vector, and not several results."""
LEAST_ROWS = 100
"""On so many reviews, no word's counts look like an id or a label by chance."""
NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")


class DataConventions(NamedTuple):
    """What a program's loadData shows about its conventions."""

    words: Sequence[str] = ()
    """What each entry of a review's vector counts."""
    positive: Any = None
    """The label of pos, where that is not the usual one."""
    by_column: bool = False
    """How to read a square matrix."""

    def words_for(self, size: int) -> Sequence[str]:
        return self.words if len(self.words) == size else [*map(entry_name, range(size))]


def entry_name(place: int) -> str:
    """Name an entry of a vector whose word is not known."""
    return f"entry {place + 1}"


class Matrix(NamedTuple):
    numbers: Array
    keys: list[str]
    """The words, if the rows were dicts."""
    dropped: tuple[int, ...] = ()
    """The places of the entries that are no counts, such as a file's name."""


class Data(NamedTuple):
    """A matrix with a row a review, and its labels."""

    counts: Array
    labels: list[Any]
    keys: list[str]
    """The words, if the rows were dicts."""
    by_column: bool
    dropped: tuple[int, ...] = ()

    @property
    def is_sound(self) -> bool:
        """Whether it holds counts for two classes."""
        return len({*self.labels}) == 2 and bool(((self.counts >= 0) & (self.counts < 1e15)).all())

    def knows(self, labels: Iterable[Any]) -> bool:
        """Whether each label is one of its own, or one of the usual ones."""
        return all(label in (1, 0, -1, *self.labels) or _is_word(label) for label in {*labels})

    def is_positive(
        self, conventions: DataConventions, labels: Iterable[Any] | None = None
    ) -> Mask:
        """Tell which of the labels, by default its own, stand for pos."""
        known = set(self.labels)
        if conventions.positive in known:
            positive = conventions.positive
        elif all(isinstance(label, int | float) for label in known):
            positive = max(known)
        else:
            positive = next(filter(_sounds_positive, sorted(known, key=str, reverse=True)), None)
        if labels is None:
            labels = self.labels
        return np.array(
            [label == positive if label in known else _sounds_positive(label) for label in labels]
        )


def _is_word(label: Any) -> bool:
    if not isinstance(label, str):
        return False
    return bool(re.match(r"p|n|[+-]|[01]|true|false|good|bad", label.lower()))


def _sounds_positive(label: Any) -> bool:
    return bool(re.match(r"p|\+|1|true|good", str(label).lower()))


def flat(value: Any) -> list[Any] | None:
    """Return the items of a list, a dict, or a matrix with one row or one column."""
    if not isinstance(value, list | dict):
        return None
    items = parts(value)
    if len(items) == 1 and isinstance(items[0], list):
        return flat(items[0])
    if _are_single(items):
        return items
    if any(isinstance(item, list) and len(item) != 1 for item in items):
        return None
    items = [item[0] if isinstance(item, list) else item for item in items]
    return items if _are_single(items) else None


def _are_single(items: list[Any]) -> bool:
    return {list, dict}.isdisjoint(map(type, items))


def matrix(value: Any, conventions: DataConventions, order: Sequence[str] = ()) -> Matrix | None:
    """Return a table of counts. Rows that are dicts may leave out zeros; `order` sorts those."""
    rows = _joined(parts(value))
    keys: list[str] = []
    if all(isinstance(row, dict) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        if any(list(row) != keys for row in rows) or {*conventions.words} == {*keys}:
            known = conventions.words or order
            keys = [word for word in known if word in keys] + sorted({*keys} - {*known})
        rows = [[row.get(key, 0) for key in keys] for row in rows]
    dropped = _names_at_the_ends(rows)
    if dropped:
        kept = [place for place in range(len(rows[0])) if place not in dropped]
        rows = [[row[place] for place in kept] for row in rows]
        if keys:
            keys = [keys[place] for place in kept]
    try:
        # Adding 0.0 turns -0.0 into 0.0, so that equal rows have equal bytes.
        table = np.nan_to_num(np.array(rows, float), nan=-1) + 0.0
    except ValueError, TypeError, OverflowError:
        return None
    table = table.squeeze() if table.ndim > 2 else table
    return Matrix(table, keys, dropped) if table.ndim == 2 and table.size else None


def _joined(rows: list[Any]) -> list[Any]:
    """Join two lists of one length, which hold the reviews or the labels of a class each."""
    if len(rows) != 2 or not all(isinstance(half, list) for half in rows):
        return rows
    if len(rows[0]) == len(rows[1]) >= LEAST_ROWS and _are_blocks(rows):
        return [*rows[0], *rows[1]]
    return rows


def _are_blocks(halves: list[Any]) -> bool:
    """Whether each half is a table, or each repeats one label."""
    are_tables = all(isinstance(half[0], list) and len(half[0]) > MOST_PARTS for half in halves)
    return are_tables or all(half.count(half[0]) == len(half) for half in halves)


def _names_at_the_ends(rows: list[Any]) -> tuple[int, ...]:
    """Return the first and last columns if they hold text, a number for each row, or its label."""
    widths = {len(row) if isinstance(row, list) else 0 for row in rows}
    if len(widths) != 1 or (width := widths.pop()) <= MOST_PARTS:
        return ()

    is_tall = len(rows) >= LEAST_ROWS and width < len(rows) // 4

    def is_name(place: int) -> bool:
        if isinstance(first := rows[0][place], str) and not NUMBER.fullmatch(first):
            return True
        if not is_tall:
            return False
        column = [str(row[place]) for row in rows]
        repeats = list(Counter(column).values())
        is_label = len(repeats) == 2 and repeats[0] == repeats[1]
        all_differ = len(repeats) == len(rows)
        is_id = all_differ and all(re.fullmatch(r"\d+(\.0)?", cell) for cell in column)
        return is_label or is_id

    ends = [place for place in (0, 1, width - 2, width - 1) if is_name(place)]
    return tuple(ends) if len(ends) <= 2 else ()


def _items(value: Any) -> list[Any] | None:
    """Return the items of a vector. Rows of [0, 1] and [1, 0] are one label each."""
    if not isinstance(value, list):
        return flat(value)
    if len(value) > 2 and all(row in ([0, 1], [1, 0]) for row in value):
        return [row[1] for row in value]
    return flat(_joined(value))


def _labels(value: Any) -> list[Any] | None:
    labels = _items(value)
    return labels if labels and len(labels) > 1 and len(set(labels)) <= 2 else None


def datasets(values: Iterable[Any], conventions: DataConventions) -> list[Data]:
    """Pair each vector of labels with the first free matrix that has a side of its length."""
    pieces = list(_pieces(values, conventions))
    tables = [piece for piece in pieces if isinstance(piece, Matrix)]
    found = []
    for labels in (piece for piece in pieces if isinstance(piece, list)):
        for place, (table, keys, dropped) in enumerate(tables):
            if len(labels) in table.shape:
                is_square = table.shape[0] == table.shape[1]
                turned = conventions.by_column if is_square else len(table) != len(labels)
                found.append(Data(table.T if turned else table, labels, keys, turned, dropped))
                del tables[place]
                break
    return found


def _pieces(values: Iterable[Any], conventions: DataConventions) -> Iterator[Matrix | list[Any]]:
    for value in values:
        if piece := _labels(value) or matrix(value, conventions):
            yield piece
        elif isinstance(value, list | dict) and len(value) <= MOST_PARTS:
            yield from _pieces(parts(value), conventions)


def parts(value: Any) -> list[Any]:
    """Return the items of a list or a dict. Anything else is a single part."""
    if isinstance(value, dict):
        return [*value.values()]
    return value if isinstance(value, list) else [value]


def vectors(values: Any, data: Data, conventions: DataConventions) -> list[Array]:
    """Return the vectors of numbers other than labels, in the order of the matrix's words."""
    found, width = [], data.counts.shape[1]
    for value in parts(values):
        if isinstance(value, dict):
            value = _in_order(value, data.keys or conventions.words)
        items = data.labels if _labels(value) == data.labels else flat(value)
        if items is None and isinstance(value, list | dict) and len(value) <= MOST_PARTS:
            found += vectors(value, data, conventions)
        elif items is None and len(parts(value)) == width and (table := matrix(value, conventions)):
            has_a_pair_a_word = table.numbers.shape[1] == 2
            if has_a_pair_a_word:
                found.extend(table.numbers.T)
        elif items and items != data.labels:
            if len(items) == width + len(data.dropped):
                items = [item for place, item in enumerate(items) if place not in data.dropped]
            if all(isinstance(item, int | float) for item in items):
                found.append(np.array(items, float))
    return [vector for vector in found if len(vector) > 2]


def thetas(value: Any, data: Data, conventions: DataConventions) -> list[Array]:
    """Return each way to take a θ for pos and then one for neg from some values."""
    found = vectors(value, data, conventions)[:6]
    found.sort(key=lambda vector: len(vector) != data.counts.shape[1])
    return [np.array(pair) for pair in combinations(found, 2) if len(pair[0]) == len(pair[1])]


def _by_class(value: Any) -> list[Any]:
    """Return the predictions of two lists, one for each class's reviews."""
    halves = [flat(half) or [] for half in parts(value)]
    return halves[0] + halves[1] if len(halves) == 2 and len(halves[0]) >= LEAST_ROWS else []


def answers(result: Any, reviews: int) -> tuple[list[Any], list[str]]:
    """Return a test function's predictions, and the single numbers beside them."""
    items = flat(result) or []
    if len(items) > MOST_PARTS:
        return items, []
    lists = [_items(part) or _by_class(part) for part in parts(result)]
    lists = [items for items in lists if len(items) > 1]
    lists.sort(key=lambda items: (len(items) == reviews, len({*items}) <= 2, len(items)))
    likeliest = lists[-1] if lists else []
    return likeliest, scalars(result)


def _in_order(by_word: dict[str, Any], words: Sequence[str]) -> Any:
    """Return the values for these words. One key, such as the name for UNK, may differ."""
    if all(key.isdigit() for key in by_word) and not any(map(str.isdigit, words)):
        return [by_word[key] for key in sorted(by_word, key=int)]
    spare = [key for key in by_word if key not in words]
    if len(by_word) != len(words) or len(spare) > 1:
        return by_word
    return [by_word[word if word in by_word else spare[0]] for word in words]


def scalars(value: Any) -> list[str]:
    """Return the single numbers in a result, as text."""
    items = [(flat(item) or [item]) for item in parts(value)]
    singles = [item[0] for item in items if len(item) == 1 and not isinstance(item[0], list)]
    return [number for single in singles for number in NUMBER.findall(str(single))]


def shows(numbers: Iterable[str], share: float) -> bool:
    """Whether one of the numbers is the share or its percentage, perhaps rounded or cut short."""
    for text in numbers:
        places = len(text.removesuffix(".0").partition(".")[2])
        for value, least_places in ((share, 2), (100 * share, 0)):
            last_digit = 0 if "e" in text.lower() else 10.0 ** -max(places, least_places)
            slack = 1e-6 * abs(value)
            # Cutting short loses up to a whole last digit, and rounding gains up to half of one.
            if -last_digit - slack < float(text) - value <= last_digit / 2 + slack:
                return True
    return False


def unreadable(result: Any, wanted: str, least: int) -> Finding:
    """A result with fewer numbers than `least`, and nothing else, cannot be what was wanted.

    Any other may be in a form of its own, and is left to a person.
    """
    text = json.dumps(result)
    message = f"It returned {text.replace('null', 'None'):.80}; expected {wanted}."
    is_too_small = len(NUMBER.findall(text)) < least and '"' not in text
    return Finding("bad-format", message=message) if is_too_small else unjudged(message)
