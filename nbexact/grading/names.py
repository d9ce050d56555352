"""Find a student by id, name, address or login, however it is typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial

from nbexact.grading.sheet import plain, whole_number


class Directory:
    """`names` pairs each id with whatever else its student is known by."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        known_by = [(student, name or student) for student, name in names]
        ids = [(student, student) for student, _ in known_by]
        ways: list[tuple[Callable[[str], Hashable], list[tuple[str, str]]]] = [
            (str, ids),
            (_typed, ids),
            (_words, known_by),
            (_plain_words, known_by),
            (_parts, known_by),
        ]
        self._ways = [(key, cache(partial(_index, key, pairs))) for key, pairs in ways]

    def find(self, text: str) -> set[str]:
        """Return the students that the text fits, in the strictest way that fits any."""
        for key, index in self._ways:
            wanted = key(text)
            if wanted and wanted in index():
                return index()[wanted]
        return set()


def _index(
    key: Callable[[str], Hashable], pairs: list[tuple[str, str]]
) -> dict[Hashable, set[str]]:
    index = defaultdict(set)
    for student, text in pairs:
        index[key(text)].add(student)
    return index


def _typed(student: str) -> str:
    """Ignore what typing and spreadsheets change in an id: its case, zeros and guarding quote.

    >>> _typed("'004107"), _typed("Participant 4107"), _typed("Ada  OKORO")
    ('4107', '4107', 'ada okoro')
    """
    text = " ".join(unicodedata.normalize("NFC", student).casefold().replace("\u2019", "'").split())
    return whole_number(text.removeprefix("'").removeprefix("participant "))


def _words(name: str) -> tuple[str, ...]:
    """Ignore the order of a name's words."""
    return tuple(sorted(filter(None, re.split(r"[\s,_]", _typed(name)))))


def _plain_words(name: str) -> tuple[str, ...]:
    """Ignore a name's order, accents and punctuation. An address keeps its dots.

    >>> _plain_words("Wałęsa, Łukasz") == _plain_words("lukasz walesa")
    True
    """
    if "@" in name:
        return (name.casefold(),)
    return tuple(sorted(filter(None, map(plain, _words(name)))))


def _parts(name: str) -> tuple[str, ...]:
    """Take a hyphen or an apostrophe for a space, as in Anne Marie O Brien."""
    if "@" not in name:
        name = re.sub("[-.'`\u00b4\u2018\u2019\u02bc]", " ", name)
    return _plain_words(name)
