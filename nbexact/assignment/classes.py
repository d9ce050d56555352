"""How a category or a class may be spelt, and the order of the classes."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from operator import itemgetter
from typing import Any

from nbexact.assignment.numbers import NUMBER
from nbexact.errors import quoted

MAX_CLASSES = 10_000
_SHORT_WORDS = {"y", "n", "no"}


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def key_of(text: str) -> str:
    """Return what two spellings of one value share. pandas writes 1 as 1.0 beside an empty cell."""
    text = tidy(text)
    return re.sub(r"^(-?\d+)\.0$", r"\1", text) if text.endswith(".0") else text.casefold()


class Spellings:
    """A column's values, in the order declared or met, each as it was first spelt."""

    def __init__(self, unknown: Iterable[str] = (), declared: Sequence[str] | None = None) -> None:
        self.values = dict.fromkeys(map(tidy, declared or ()))
        self.is_declared = declared is not None
        self.unknown = set(map(key_of, unknown))
        self._by_key = {key_of(value): value for value in self.values}
        self._by_looks: dict[str, str] = {}

    def meaning(self, text: str) -> str | None:
        """Return the value that a cell stands for, or None if it is unknown."""
        text = tidy(text)
        if text in self.values:
            return text
        key = key_of(text)
        if key in self._by_key:
            return self._by_key[key]
        return None if key in self.unknown else text

    def learn(self, text: str, refuse: Callable[[str], Exception]) -> str | None:
        """Add a cell's value, and return it. Refuse a spelling that may or may not be a new value.

        High and HIGH are one value. Aa and aa may be two, so they are refused.
        """
        value, key = self.meaning(text), key_of(text)
        if value is None or self.is_declared:
            return value
        if _may_be_two_values(value, tidy(text), key):
            wanted = "one letter case for one value, or names that differ by more than case"
            raise refuse(f"has both {quoted(value)} and {quoted(tidy(text))}; expected {wanted}")
        looks = unicodedata.normalize("NFKC", key).removesuffix(".")
        if (other := self._by_looks.setdefault(looks, value)) != value:
            raise refuse(f"has both {quoted(other)} and {quoted(value)}; expected one spelling")
        self.values[value], self._by_key[key] = None, value
        return value


def _may_be_two_values(first: str, second: str, key: str) -> bool:
    """Whether letter case may be what tells apart two spellings that have this key."""
    has_letters = key != key.upper()
    if first == second or not has_letters:
        return False
    is_word = len(key) > 2 or key in _SHORT_WORDS
    has_usual_case = {first, second} <= {key, key.upper(), key.title(), key.capitalize()}
    return not (is_word and has_usual_case)


def in_order(classes: Iterable[str]) -> list[str]:
    """Sort by value if all are numbers, else as text."""
    names = sorted(classes)
    return sorted(names, key=Decimal) if all(map(NUMBER.fullmatch, names)) else names


def by_class(labels: Sequence[str], classes: Sequence[str]) -> list[Callable[[Any], Sequence[Any]]]:
    """Return, for each class, a function that picks its rows out of a column."""
    rows: dict[str, list[int]] = {name: [] for name in classes}
    for row, label in enumerate(labels):
        rows[label].append(row)

    def picker(own: list[int]) -> Callable[[Any], Sequence[Any]]:
        if len(own) > 1:  # itemgetter is quicker, but gives a tuple only for two rows or more.
            return itemgetter(*own)
        return lambda column: [column[row] for row in own]

    return [picker(own) for own in rows.values()]


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:8])) + (", ..." if len(names) > 8 else "")
