"""Judge transfer and loadData together, as programs divide the work between them in many ways."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from nbexact.assignment.reviews.corpus import CLASSES
from nbexact.assignment.reviews.model import NEG, POS
from nbexact.cases.reviews import PARTS, Corpus, folder_of, size_of
from nbexact.check.finding import Counterexample, Finding
from nbexact.check.reviews.counts import Counting, TrueCounts, listed, read_counts, signature
from nbexact.check.reviews.decode_results import (
    Array,
    Data,
    DataConventions,
    datasets,
    matrix,
    parts,
    unreadable,
)
from nbexact.check.reviews.stages import LOAD, TEST, TRAIN, TRANSFER, StageRules
from nbexact.check.reviews.trace import Call, Trace
from nbexact.check.reviews.verdicts import PASSED, unjudged, wrong

MOST_TRIED = 8
VARIED = 50
"""So many different rows are real data, and not the result of a slip."""


class Loading:
    """One call of loadData, or none, with the calls of transfer that belong to it."""

    def __init__(
        self,
        trace: Trace,
        call: Call | None,
        corpus: Corpus,
        rules: StageRules,
        conventions: DataConventions,
    ) -> None:
        self._trace, self.call, self._corpus = trace, call, corpus
        self._rules, self._conventions = rules, conventions
        self.data = self._data()
        inner = call.transfers if call else []
        self._nested = bool(call and call.returned and inner)
        failed = any(transfer.failure for transfer in inner)
        self._transfers = inner if self._nested or failed else trace.of(TRANSFER)

    def _data(self) -> list[Data]:
        """Return the training and test data: loadData's, or else what the main block made of it."""
        if not (self.call and self.call.returned):
            return []
        found = datasets([self.call.result], self._conventions)
        if len(found) < 2:
            given = [*filter(None, map(self._given_to, (TRAIN, TEST), PARTS))]
            return given if len(given) == 2 else []
        sizes = [size_of(self._corpus, part) for part in PARTS]
        if self._given_to(TRAIN, PARTS[0]):  # Then they may be returned in any order.
            by_size = {len(data.labels): data for data in reversed(found)}
            if len({*sizes}) > 1 and {*sizes} <= by_size.keys():
                return [by_size[size] for size in sizes]
        return found[:2]

    def _given_to(self, stages: dict[str, str], part: str) -> Data | None:
        calls = self._trace.of(stages["multinomial"]) or self._trace.of(stages["bernoulli"])
        for call in calls:
            given = datasets(call.arguments, self._conventions)
            if given and len(given[0].labels) == size_of(self._corpus, part):
                return given[0]
        return None

    @cached_property
    def _rows(self) -> dict[str, Array]:
        """What transfer returned for each review, if that can be told.

        Where it is used with several vocabularies, the one nearest to the dictionary counts.
        """
        by_width: dict[int, dict[str, Any]] = defaultdict(dict)
        for call in reversed(self._transfers):
            if len(call.reviews) == 1 and call.returned:
                width = 0 if isinstance(call.result, dict) else len(parts(call.result))
                by_width[width][call.reviews[0]] = call.result
        usual = [w for w in by_width if len(by_width[w]) > len(self._corpus) / 10]
        if not usual:
            return {}
        results = by_width[min(usual, key=lambda w: abs(w - len(self._rules.dictionary)))]
        table = matrix(list(results.values()), self._conventions, self._rules.dictionary)
        if len(by_width) > 5 or not table or len(table.numbers) != len(results):
            return {}  # Lists of tokens or of their places, perhaps.
        return dict(zip(results, table.numbers, strict=True))

    def review_with(self, vector: Array) -> str | None:
        """Return a test review for which transfer gave this vector."""
        alike = (name for name, row in self._rows.items() if np.array_equal(row, vector))
        return min(alike, default=None)  # test_set sorts before training_set.

    @cached_property
    def _by_review(self) -> Counting:
        names = sorted(self._rows)
        truth = TrueCounts(names, (self._corpus[name] for name in names))
        return read_counts(np.array([self._rows[n] for n in names]), names, truth, self._rules)

    def _transfer(self) -> Counting | None:
        if failure := next((call.failure for call in self._transfers if call.failure), None):
            return Counting(failure)
        if self._rows:
            return self._by_review
        if self._transfers and self._transfers[0].returned:
            results = [call.result for call in self._transfers[:20]]
            longest = max(results, key=lambda result: len(str(result)))
            return Counting(unreadable(longest, "a vector", least=2))
        return None

    def _whole(self, conventions: DataConventions) -> Counting | None:
        """Judge the two matrices. Return None if they hold just what transfer returned."""
        true_folders = [*map(folder_of, self._corpus)]
        folders = [
            f"{part}/{CLASSES[POS if positive else NEG]}"
            for part, data in zip(PARTS, self.data, strict=True)
            for positive in data.is_positive(conventions).tolist()
        ]
        if sorted(folders) != sorted(true_folders):
            right, found = (listed(Counter(each)) for each in (true_folders, folders))
            sizes = Counterexample("the number of reviews", right, found)
            message = "ytrain or ytest has the wrong number of pos or neg labels."
            return Counting(wrong(message, (), sizes, explained=True))
        if len({data.counts.shape[1] for data in self.data}) > 1:
            message = "Xtrain and Xtest have vectors of different lengths. Use one vocabulary."
            return Counting(wrong(message, explained=True))
        table = np.vstack([data.counts for data in self.data])
        groups = [*map(folder_of, self._rows)]
        given = Counter(signature(groups, column) for column in np.array([*self._rows.values()]).T)
        if given == Counter(signature(folders, column) for column in table.T):
            return None
        truth = TrueCounts(true_folders, self._corpus.values())
        return read_counts(table, folders, truth, self._rules)

    def judge(self, conventions: DataConventions) -> tuple[dict[str, Finding], Counting]:
        """Return the findings for those of the two that ran, and what each entry counts."""
        transfer = self._transfer()
        found = {TRANSFER: transfer.finding} if transfer else {}
        transfer = transfer or Counting(PASSED)
        if len(self.data) < 2:
            if self.call and (self.call.failure or self.call.returned):
                wanted = "Xtrain, Xtest, ytrain and ytest"
                found[LOAD] = self.call.failure or unreadable(self.call.result, wanted, 20)
            return found, transfer
        whole = self._whole(conventions)
        if not whole:
            return found | {LOAD: PASSED}, transfer
        load = whole.finding
        is_unread = not transfer.words and transfer.finding.verdict in ("skipped", "bad-format")
        tells_more = load.passed or load.mistakes or (is_unread and load.verdict == "wrong")
        if self._nested and not transfer.finding.passed and tells_more and not load.explained:
            # loadData finishes what transfer began, so the pair gets one verdict, which costs once.
            return {TRANSFER: load, LOAD: PASSED}, whole
        if load.mistakes and load.mistakes == transfer.finding.mistakes:
            load = PASSED
        elif not load.passed and self._reads_other_data():
            load = unjudged("It reads other data than it is given.")
        elif transfer.words and not (load.passed or load.mistakes or load.explained):
            load = self._mislabelled() or load
        counting = whole if whole.words else transfer
        return found | {LOAD: load}, counting

    def _reads_other_data(self) -> bool:
        opened = self.call and self.call.reviews
        return not opened and len(np.unique(self.data[0].counts, axis=0)) > VARIED

    def _mislabelled(self) -> Finding | None:
        """Say so if the rows are transfer's own, since the labels must then be out of step."""
        loaded = Counter(row.tobytes() for data in self.data for row in data.counts)
        if loaded != Counter(row.tobytes() for row in self._rows.values()):
            return None
        return wrong("X and y do not pair each review's vector with its label.", explained=True)


def loadings(
    trace: Trace, corpus: Corpus, rules: StageRules, conventions: DataConventions
) -> list[Loading]:
    """Return one for each call of loadData. Some programs try several vocabularies."""
    calls = trace.of(LOAD)
    if not calls:
        return [Loading(trace, None, corpus, rules, conventions)]
    returned = [call for call in calls if call.returned]
    tried = returned[:MOST_TRIED] or calls[:1]
    return [Loading(trace, call, corpus, rules, conventions) for call in tried]
