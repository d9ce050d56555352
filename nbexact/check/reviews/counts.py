"""Does each entry of the vectors count what it should?

Entries are known by their values, so the dictionary may be in any order and under any names.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from nbexact.assignment.reviews.vocabulary import FOLDS, UNK
from nbexact.check.diagnosis import group_name
from nbexact.check.finding import Counterexample, Finding
from nbexact.check.reviews.decode_results import Array, entry_name
from nbexact.check.reviews.stages import StageRules
from nbexact.check.reviews.verdicts import PASSED, unjudged, wrong

PUNCTUATION = frozenset("?!")
SPARE_ENTRIES = len(FOLDS) + 1
"""A vector that is longer than the dictionary by more than this has a vocabulary of its own."""
ALIKE = 0.8
"""A column is taken for a word's if more than this share of their reviews are common to both."""
NOT_FOLDED, CLIPPED, DROPPED = "love-not-folded", "counts-clipped", "punctuation-dropped"

Signature = tuple[tuple[str, float], ...]
"""A column's entries other than 0, each with its group, whatever the order of a group's rows."""


class Counting(NamedTuple):
    """What the entries of a program's vectors count."""

    finding: Finding
    words: Sequence[str] = ()
    is_own: bool = False
    """Whether the program has a vocabulary of its own, as in the handout's second choice."""


def signature(groups: Sequence[str], column: Array) -> Signature:
    rows = np.flatnonzero(column).tolist()
    return tuple(sorted(zip((groups[row] for row in rows), column[rows].tolist(), strict=True)))


class TrueCounts:
    """The counts of the tokens. Each review is in a group: its folder, or else one of its own."""

    def __init__(self, groups: Sequence[str], texts: Iterable[str]) -> None:
        self.groups, self.texts = groups, list(texts)
        self.by_review = len({*groups}) == len(groups)
        self.rows: dict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(self.texts):
            for token in text.split():
                self.rows[token].append(row)

    def signature(self, tokens: Iterable[str], clipped: bool = False) -> Signature:
        counts = Counter(row for token in tokens for row in self.rows.get(token, ()))
        return tuple(sorted((self.groups[row], 1 if clipped else n) for row, n in counts.items()))

    def shortest_first(self) -> list[int]:
        return sorted(range(len(self.texts)), key=lambda row: len(self.texts[row].split()))


class _Columns:
    """A table's columns, as they are matched with the words that they count."""

    def __init__(self, table: Array, groups: Sequence[str], truth: TrueCounts) -> None:
        self.truth = truth
        self.signatures = [signature(groups, column) for column in table.T]
        self._free: dict[Signature, list[int]] = defaultdict(list)
        for column, found in enumerate(self.signatures):
            self._free[found].append(column)
        self.places: dict[str, int] = {}
        self.counted: set[str] = set()

    @property
    def left(self) -> list[int]:
        """The columns that count something, and that no word accounts for yet."""
        return [column for found, free in self._free.items() if found for column in free]

    def counts(self, token: str) -> bool:
        return bool(self._free.get(self.truth.signature([token])))

    def take(self, word: str, tokens: Sequence[str], clipped: bool = False) -> bool:
        """Give the word a free column that counts just these tokens, if there is one."""
        if columns := self._free.get(self.truth.signature(tokens, clipped)):
            self.give(word, columns[0])
            self.counted.update(tokens)
        return word in self.places

    def take_nearest(self, word: str, tokens: Sequence[str]) -> bool:
        """Give the word a free column that is above 0 for mostly the same reviews."""
        if not self.truth.by_review:
            return word in self.places
        holders = {group for group, _ in self.truth.signature(tokens)}
        for column in self.left:
            theirs = {group for group, _ in self.signatures[column]}
            if len(holders & theirs) > ALIKE * len(holders | theirs):
                self.give(word, column)
                break
        return word in self.places

    def give(self, word: str, column: int) -> None:
        self._free[self.signatures[column]].remove(column)
        self.places[word] = column


def _forms(word: str, dictionary: Sequence[str]) -> list[str]:
    folded = [form for form, stem in FOLDS.items() if stem == word and form not in dictionary]
    return [word, *folded]


def _wrong_ways(forms: list[str], tokens: Iterable[str]) -> Iterator[tuple[str, list[str], bool]]:
    """Yield a mistake, the tokens that the word's entry then counts, and whether it is clipped."""
    word, *others = forms
    fewer = [[word, *some] for size in range(len(others)) for some in combinations(others, size)]
    yield from ((NOT_FOLDED, some, False) for some in fewer)
    yield "substrings-counted", [*{*forms, *(token for token in tokens if word in token)}], False
    yield from ((CLIPPED, some, True) for some in (forms, *fewer))


def read_counts(
    table: Array, groups: Sequence[str], truth: TrueCounts, rules: StageRules
) -> Counting:
    """Find what each column counts. `groups` has the group of each of the table's rows."""
    columns, width = _Columns(table, groups, truth), table.shape[1]
    forms = {word: _forms(word, rules.dictionary) for word in rules.dictionary if word != UNK}
    faults = _match_dictionary(columns, forms)
    other_tokens = sorted({*truth.rows} - columns.counted)
    from_reviews = _takes_words_from_reviews(columns, other_tokens)
    is_long = width > len(rules.dictionary) + SPARE_ENTRIES
    has_every_word = forms.keys() <= columns.places.keys()
    is_own = from_reviews or (is_long and (has_every_word or not rules.names_dictionary))
    if is_own:
        for token in other_tokens:
            columns.take(token, [token])
        if from_reviews or {*FOLDS} <= columns.counted:  # An own vocabulary need not fold words.
            faults = {word: name for word, name in faults.items() if name != NOT_FOLDED}
    faults |= _match_roughly(columns, forms, is_own)
    unknown = {*truth.rows} - columns.counted
    is_followed = _match_unknown(columns, unknown, faults, is_own)

    if not is_own:
        unknown = unknown.difference(*forms.values())
    meant = forms | {UNK: [*unknown]}
    example = _miscount(columns, {word: meant[word] for word in faults})
    is_unrecognised = is_own and not columns.counted and table.any()
    if example and not is_unrecognised:
        finding = _wrong_counts(columns, faults, example, is_followed)
    elif faults or not is_followed:
        finding = unjudged("It is not clear what every entry of its vectors counts.")
    elif not is_own and width != len(rules.dictionary):
        finding = wrong(f"The vectors have {width} entries; expected {len(rules.dictionary)}.")
    else:
        finding = PASSED
    return Counting(finding, _column_names(columns, () if is_own else rules.dictionary), is_own)


def _takes_words_from_reviews(columns: _Columns, other_tokens: Iterable[str]) -> bool:
    """Whether several columns count tokens outside the dictionary, and few count nothing."""
    if len(columns.left) <= 2:
        return False
    counted = [token for token in other_tokens if token not in FOLDS and columns.counts(token)]
    empty = columns.signatures.count(())
    return len(counted) > 1 and 10 * empty < len(columns.signatures)


def _column_names(columns: _Columns, dictionary: Sequence[str]) -> list[str]:
    """Name each column for its word, or else for a word that has no column, or else by number."""
    names = {column: word for word, column in columns.places.items()}
    unplaced = (word for word in dictionary if word not in columns.places)
    width = len(columns.signatures)
    return [names.get(column) or next(unplaced, entry_name(column)) for column in range(width)]


def _wrong_counts(
    columns: _Columns, faults: Mapping[str, str], example: Counterexample, is_followed: bool
) -> Finding:
    mistakes = [name for name in faults.values() if name]
    if not is_followed:  # A column that was not followed may count the punctuation.
        mistakes = [name for name in mistakes if name != DROPPED]
    group = ""
    if not mistakes and any(columns.signatures):
        group = group_name(sorted(columns.signatures))
    return wrong(
        f"The counts are wrong for {', '.join(faults):.200}.",
        dict.fromkeys(mistakes),
        example,
        is_reproduced=is_followed and all(faults.values()),
        group=group,
    )


def _match_dictionary(columns: _Columns, forms: Mapping[str, list[str]]) -> dict[str, str]:
    """Place the dictionary's words, and return the known mistake of each that has one."""
    faults = {}
    unmatched = [word for word in forms if not columns.take(word, forms[word])]
    for word in unmatched:
        for mistake, tokens, clipped in _wrong_ways(forms[word], columns.truth.rows):
            if columns.take(word, tokens, clipped):
                columns.counted -= {*tokens} - {*forms[word]}  # They are still unknown words.
                faults[word] = mistake
                break
    return faults


def _match_roughly(
    columns: _Columns, forms: Mapping[str, list[str]], is_own: bool
) -> dict[str, str]:
    """Place the remaining words where possible, and return their faults. "" is an unnamed one."""
    faults = {}
    may_leave_out_words = is_own and bool(columns.counted)
    for word in forms:
        if word in columns.places:
            continue
        is_placed = columns.take_nearest(word, forms[word])
        if is_placed or not may_leave_out_words:
            is_dropped = word in PUNCTUATION and PUNCTUATION.isdisjoint(columns.places)
            faults[word] = DROPPED if is_dropped and columns.counted else ""
    return faults


def _match_unknown(
    columns: _Columns, unknown: set[str], faults: dict[str, str], is_own: bool
) -> bool:
    """Place UNK, and add its fault. Return whether every column is now accounted for.

    A vocabulary of the program's own needs no UNK, and may drop stop words or punctuation.
    """
    truth, left = columns.truth, columns.left
    if len(left) > 1:
        return False
    found = columns.signatures[left[0]] if left else ()
    if left:
        columns.give(UNK, left[0])
    most = truth.signature(unknown)
    # Where another entry is wrong, UNK may or may not get the tokens that it gains or loses.
    in_doubt = {token for token in unknown if token in FOLDS or any(w in token for w in faults)}
    least: Signature
    if is_own:
        least = ()
    elif faults:
        least = truth.signature(unknown - in_doubt)
    else:
        least = most
    if _is_at_least(most, found) and _is_at_least(found, least):
        return True
    if CLIPPED in faults.values() and found == truth.signature(unknown, clipped=True):
        return True
    if not found:
        faults[UNK] = "unk-missing"
    elif _is_at_least(found, least or truth.signature(unknown - in_doubt - PUNCTUATION)):
        faults[UNK] = "unk-inflated"
    elif not is_own:
        faults[UNK] = ""
    return UNK in faults


def _is_at_least(one: Signature, other: Signature) -> bool:
    """Whether, within each group, the k-th greatest count of one is never less than the other's."""
    greatest: dict[str, list[float]] = defaultdict(list)
    for group, count in one:
        greatest[group].append(count)
    for group, count in reversed(other):  # Signatures are sorted, so the greatest come first.
        if not greatest[group] or greatest[group].pop() < count:
            return False
    return True


def _totals(found: Signature) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for group, count in found:
        totals[group] += count
    return totals


def _miscount(columns: _Columns, meant: Mapping[str, list[str]]) -> Counterexample | None:
    """Show the shortest review, or else a folder, for which these words have a wrong count."""
    truth, places = columns.truth, columns.places
    expected = {word: _totals(truth.signature(tokens)) for word, tokens in meant.items()}
    if columns.left:  # A word's counts may be in one of those, so compare what every entry holds.
        return _misfit(columns, expected)
    actual = {w: _totals(columns.signatures[places[w]] if w in places else ()) for w in meant}
    for row in truth.shortest_first():
        group = truth.groups[row]
        if words := [word for word in meant if expected[word][group] != actual[word][group]]:
            right = listed({word: expected[word][group] for word in words})
            found = listed({word: actual[word][group] for word in words})
            return _example(truth, row, right, found)
    return None


def _misfit(columns: _Columns, expected: Mapping[str, dict[str, float]]) -> Counterexample | None:
    """Show a review with a word whose count is in no entry of its vector."""
    truth, entries = columns.truth, [*map(_totals, columns.signatures)]
    for row in truth.shortest_first():
        group = truth.groups[row]
        vector = [entry.get(group, 0) for entry in entries]
        for word, counts in expected.items():
            own = [vector[columns.places[word]]] if word in columns.places else vector
            if counts[group] not in own:
                shown = f"the vector {', '.join(f'{count:g}' for count in vector):.600}"
                return _example(truth, row, listed({word: counts[group]}), shown)
    return None


def _example(truth: TrueCounts, row: int, expected: str, actual: str) -> Counterexample:
    if not truth.by_review:
        return Counterexample(f"the reviews in {truth.groups[row]}", expected, actual)
    subject = f"the review {truth.texts[row]!r:.2000}"
    return Counterexample(subject, expected, actual, review=truth.groups[row])


def listed(counts: Mapping[str, float]) -> str:
    return ", ".join(f"{word} x {count:g}" for word, count in sorted(counts.items())) or "no words"
