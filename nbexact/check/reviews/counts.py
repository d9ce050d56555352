"""Does each entry of the vectors count what it should?

Entries are known by their values, so the dictionary may be in any order and under any names.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from nbexact.assignments.reviews.vocabulary import FOLDS, UNK, Vocabulary
from nbexact.check.reviews.findings import PASSED, Example, Finding
from nbexact.check.reviews.values import Array

PUNCTUATION = frozenset("?!")
SPARE_ENTRIES = len(FOLDS) + 1
"""A vector that is longer than the dictionary by more than this has a vocabulary of its own."""

Signature = tuple[tuple[str, float], ...]
Counted = tuple[Finding, list[str]]
"""A finding, and what each entry counts, or should."""


def has_own_vocabulary(width: int, dictionary: Sequence[str]) -> bool:
    return width > len(dictionary) + SPARE_ENTRIES


def signature(groups: Sequence[str], column: Array) -> Signature:
    """Describe a column so that the order of the rows within a group does not matter."""
    return tuple(sorted((groups[row], n) for row, n in enumerate(column.tolist()) if n))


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


class Columns:
    """A table's columns, as they are matched with words. A group's rows may be in any order."""

    def __init__(self, table: Array, groups: Sequence[str], tally: Tally) -> None:
        self.tally = tally
        self.free: dict[Signature, list[int]] = defaultdict(list)
        for column, values in enumerate(table.T):
            self.free[signature(groups, values)].append(column)
        self.names: dict[int, str] = {}
        self.counted: set[str] = set()

    def take(self, word: str, *forms: str) -> bool:
        """Name a free column that counts just these tokens, if there is one."""
        if not (columns := self.free.get(self.tally.signature([word, *forms]))):
            return False
        self.names[columns.pop(0)] = word
        self.counted.update([word, *forms])
        return True


def explain(
    table: Array, groups: Sequence[str], tally: Tally, dictionary: Sequence[str]
) -> Counted:
    """Find what each column counts. Mistakes are named only if every word's column is explained."""
    width, own = table.shape[1], has_own_vocabulary(table.shape[1], dictionary)
    columns, missing = Columns(table, groups, tally), []
    faults: dict[str, str] = {}
    for word in (word for word in dictionary if word != UNK):
        forms = [form for form, stem in FOLDS.items() if stem == word and form not in dictionary]
        subsets = (some for size in range(len(forms)) for some in combinations(forms, size))
        if columns.take(word, *forms):
            continue
        if not any(columns.take(word, *some) for some in subsets):
            missing.append(word)
            continue
        apart = [columns.take(form) for form in forms if form not in columns.counted]
        if not (own and all(apart)):
            faults[word] = "love-not-folded"
    if own:
        for word in sorted({*tally.places} - columns.counted):
            columns.take(word)
        missing = [] if columns.counted else missing
    dropped = {*missing} == PUNCTUATION
    faults |= dict.fromkeys(missing, "punctuation-dropped")

    left = {column: found for found, free in columns.free.items() if found for column in free}
    unknown, rest = next(iter(left.values()), ()), {*tally.places} - columns.counted
    right, bare = tally.signature(rest), tally.signature(rest - PUNCTUATION)
    if len(left) == 1:
        columns.names[left.popitem()[0]] = UNK
    if left or unknown != right:
        inflated = "unk-inflated" if _exceeds(unknown, bare if dropped else right) else ""
        faults[UNK] = {bare: "punctuation-dropped", (): "unk-missing"}.get(unknown, inflated)

    unplaced = iter([word for word in dictionary if not own and word not in columns.names.values()])
    words = [columns.names.get(n) or next(unplaced, f"entry {n + 1}") for n in range(width)]
    if faults:
        explained = not left and (dropped or not missing)
        names = tuple(filter(None, dict.fromkeys(faults.values()))) if explained else ()
        detail = f"The counts are wrong for {', '.join(faults):.200}."
        return Finding("wrong", detail, names), words
    detail = f"The vectors have {width} entries; expected {len(dictionary)}."
    return PASSED if own or width == len(dictionary) else Finding("wrong", detail), words


def _exceeds(found: Signature, right: Signature) -> bool:
    """Whether, within each group, the k-th greatest count is never less than it should be."""
    greatest: dict[str, list[float]] = defaultdict(list)
    for group, count in found:
        greatest[group].append(count)
    return all(greatest[g] and greatest[g].pop() >= count for g, count in reversed(right))


def miscount(
    subject: str, text: str, row: Array, words: list[str], dictionary: Sequence[str]
) -> Example | None:
    """Set a vector beside the right counts for a text, if they differ."""
    own = has_own_vocabulary(len(words), dictionary)
    vocabulary = Vocabulary(dict.fromkeys([*words, UNK]) if own else dictionary)
    expected = {vocabulary[place]: n for place, n in vocabulary.document(text.split()).items()}
    actual = {word: count for word, count in zip(words, row, strict=True) if count}
    return None if expected == actual else Example(subject, listed(expected), listed(actual))


def listed(counts: Mapping[str, float]) -> str:
    return ", ".join(f"{word} x {count:g}" for word, count in sorted(counts.items())) or "no words"
