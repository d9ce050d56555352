"""Judge transfer and loadData: does each entry of the vectors count what it should?

Entries are known by their values, so the dictionary may be in any order and under any names.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from nbexact.assignments.reviews.vocabulary import FOLDS, UNK, Vocabulary
from nbexact.check.reviews.findings import PASSED, Example, Finding
from nbexact.check.reviews.values import Array

PUNCTUATION = ("?", "!")
SPARE_ENTRIES = len(FOLDS) + 1
"""A vector that is longer than the dictionary by more than this has a vocabulary of its own."""

Signature = tuple[tuple[str, float], ...]


class Counted(NamedTuple):
    finding: Finding
    words: list[str]
    """What each entry counts, or should."""


def has_own_vocabulary(width: int, dictionary: Sequence[str]) -> bool:
    return width > len(dictionary) + SPARE_ENTRIES


def signature(groups: Sequence[str], column: Array) -> Signature:
    """Describe a column so that the order of the rows within a group does not matter."""
    return tuple(sorted((groups[row], column[row].item()) for row in np.flatnonzero(column)))


class Tally:
    """The true counts of the tokens, where each review belongs to a group."""

    def __init__(self, groups: Sequence[str], texts: Iterable[str]) -> None:
        self.groups = groups
        self.places: dict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(texts):
            for token in text.split():
                self.places[token].append(row)

    def signature(self, tokens: Iterable[str]) -> Signature:
        counts = Counter(row for token in tokens for row in self.places.get(token, ()))
        return tuple(sorted((self.groups[row], count) for row, count in counts.items()))


def explain(
    table: Array, groups: Sequence[str], tally: Tally, dictionary: Sequence[str]
) -> Counted:
    """Find what each column counts. The rows of a group are its reviews, in any order."""
    width, own = table.shape[1], has_own_vocabulary(table.shape[1], dictionary)
    free: dict[Signature, list[int]] = defaultdict(list)
    for column in range(width):
        free[signature(groups, table[:, column])].append(column)
    names: dict[int, str] = {}
    counted: set[str] = set()

    def take(word: str, *forms: str) -> bool:
        columns = free.get(tally.signature([word, *forms]))
        if not columns:
            return False
        names[columns.pop(0)] = word
        counted.update([word, *forms])
        return True

    mistakes, missing = [], []
    words = [word for word in dictionary if word != UNK]
    for word in words:
        forms = [form for form, stem in FOLDS.items() if stem == word and form not in words]
        if not take(word, *forms):
            subsets = (some for size in range(len(forms)) for some in combinations(forms, size))
            if not any(take(word, *some) for some in subsets):
                missing.append(word)
            elif not all([form in counted or take(form) for form in forms]) or not own:
                mistakes.append("love-not-folded")
    if own:
        for word in sorted({*tally.places} - counted):
            take(word)
        missing = [] if counted else missing
    if sorted(missing) == sorted(PUNCTUATION):
        mistakes.append("punctuation-dropped")

    others = [(found, column) for found, columns in free.items() if found for column in columns]
    explained = len(others) < 2 and (not missing or "punctuation-dropped" in mistakes)
    unknown = others[0][0] if others else ()
    rest = {*tally.places} - counted
    right, bare = tally.signature(rest), tally.signature(rest - {*PUNCTUATION})
    if len(others) == 1:
        names[others[0][1]] = UNK
    if unknown != right:
        if not unknown:
            mistakes.append("unk-missing")
        elif unknown == bare:
            mistakes.append("punctuation-dropped")
        elif _exceeds(unknown, bare if missing else right):
            mistakes.append("unk-inflated")

    unplaced = iter([word for word in dictionary if not own and word not in names.values()])
    labels = [names.get(c) or next(unplaced, f"entry {c + 1}") for c in range(width)]
    if explained and unknown == right and not mistakes:
        if own or width == len(dictionary):
            return Counted(PASSED, labels)
        detail = f"The vectors have {width} entries; expected {len(dictionary)}."
        return Counted(Finding("wrong", detail), labels)
    faulty = [*missing, *["love"] * ("love-not-folded" in mistakes), *[UNK] * (unknown != right)]
    detail = f"The counts are wrong for {', '.join(faulty[:16]) or 'some entries'}."
    return Counted(
        Finding("wrong", detail, (*dict.fromkeys(mistakes),) if explained else ()), labels
    )


def _exceeds(found: Signature, right: Signature) -> bool:
    """Whether, within each group, the k-th greatest count is never less than it should be."""
    greatest: dict[str, list[float]] = defaultdict(list)
    for group, count in found:
        greatest[group].append(count)
    return all(greatest[g] and greatest[g].pop() >= count for g, count in reversed(right))


def example(
    rows: Mapping[str, Array],
    words: list[str],
    corpus: Mapping[str, str],
    dictionary: Sequence[str],
) -> Example | None:
    """Show the shortest review whose vector is wrong."""
    own = has_own_vocabulary(len(words), dictionary)
    vocabulary = Vocabulary({**dict.fromkeys(words), UNK: None} if own else dictionary)
    for name in sorted(rows, key=lambda name: len(corpus[name].split())):
        expected = {vocabulary[w]: n for w, n in vocabulary.document(corpus[name].split()).items()}
        actual = {word: count for word, count in zip(words, rows[name], strict=True) if count}
        if expected != actual:
            return Example(
                f"the review {corpus[name]!r:.2000}", *map(listed, (expected, actual)), review=name
            )
    return None


def listed(counts: Mapping[str, float]) -> str:
    return ", ".join(f"{word} x {count:g}" for word, count in sorted(counts.items())) or "no words"
