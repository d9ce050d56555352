"""Judge transfer and loadData together, as programs divide the work between them in many ways."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nbexact.assignments.reviews.corpus import CLASSES
from nbexact.assignments.reviews.vocabulary import Vocabulary
from nbexact.check.reviews import counts
from nbexact.check.reviews.counts import Counted, Tally
from nbexact.check.reviews.findings import LOAD, PASSED, TEST, TRAIN, TRANSFER, Example, Finding
from nbexact.check.reviews.trace import Call, Trace
from nbexact.check.reviews.values import Array, Data, Style, datasets, matrix, unreadable
from nbexact.corpus.reviews import PARTS, Corpus, folder_of


class Loading:
    def __init__(self, trace: Trace, corpus: Corpus, dictionary: Sequence[str], style: Style):
        self.trace, self.corpus, self.dictionary, self.style = trace, corpus, dictionary, style
        self.call = self.main_call(LOAD)
        self.data = self._data()
        inner = self.call.transfers if self.call else []
        self.nested = bool(self.call and self.call.returned and inner)
        failed = any(call.failure for call in inner)
        self.transfers = inner if self.nested or failed else trace.of(TRANSFER)

    def main_call(self, stage: str) -> Call | None:
        """Choose the call on the handout's dictionary, as some programs try other vocabularies."""

        def merit(call: Call) -> tuple[bool, bool, int]:
            found = datasets([call.result] if stage == LOAD else call.arguments, self.style)
            rows, width = found[0].counts.shape if found else (0, 10**9)
            return call.returned, not counts.has_own_vocabulary(width, self.dictionary), rows

        calls = self.trace.of(stage)
        return max(calls, key=merit) if len(calls) > 1 else next(iter(calls), None)

    def _data(self) -> list[Data]:
        """Return the training and test data: loadData's, or else what the main block made of it."""
        if not (self.call and self.call.returned):
            return []
        found = datasets([self.call.result], self.style)
        if len(found) < 2:
            users = (self.main_call(stages["multinomial"]) for stages in (TRAIN, TEST))
            found = [d for c in users if c for d in datasets(c.arguments, self.style)[:1]]
        return found[:2] if len(found) > 1 else []

    @cached_property
    def rows(self) -> dict[str, Array]:
        """What transfer returned for each review, if that can be told."""
        results = {c.review: c.result for c in reversed(self.transfers) if c.review and c.returned}
        table = matrix(list(results.values()), self.dictionary)
        enough = table and len(table[0]) == len(results) > len(self.corpus) / 10
        return dict(zip(results, table[0], strict=True)) if table and enough else {}

    @cached_property
    def by_review(self) -> Counted | None:
        if not self.rows:
            return None
        names = list(self.rows)
        tally = Tally(names, map(self.corpus.__getitem__, names))
        finding, words = counts.explain(
            np.array([*self.rows.values()]), names, tally, self.dictionary
        )
        if finding != PASSED:
            example = counts.example(self.rows, words, self.corpus, self.dictionary)
            finding = finding._replace(example=example)
        return Counted(finding, words)

    def _folders(self, style: Style) -> list[str]:
        return [
            f"{part}/{CLASSES[not positive]}"
            for part, data in zip(PARTS, self.data, strict=True)
            for positive in data.is_positive(style).tolist()
        ]

    def whole(self, style: Style) -> tuple[Counted, bool]:
        """Judge the two matrices, and tell whether they hold just what transfer returned."""
        folders, true_folders = self._folders(style), [*map(folder_of, self.corpus)]
        sizes = [
            ", ".join(f"{n} in {f}" for f, n in sorted(Counter(each).items()))
            for each in (true_folders, folders)
        ]
        if sizes[0] != sizes[1] or len({data.counts.shape[1] for data in self.data}) > 1:
            example = Example("the number of reviews", *sizes) if sizes[0] != sizes[1] else None
            return Counted(
                Finding("wrong", "The matrices or labels have the wrong size.", (), example), []
            ), False
        table = np.vstack([data.counts for data in self.data])
        tally = Tally(true_folders, self.corpus.values())
        finding, words = counts.explain(table, folders, tally, self.dictionary)
        if finding != PASSED:
            finding = finding._replace(example=self._totals(table, folders, words))
        theirs = np.array([*self.rows.values()]).T
        groups = [*map(folder_of, self.rows)]
        faithful = Counter(counts.signature(groups, column) for column in theirs) == Counter(
            counts.signature(folders, column) for column in table.T
        )
        return Counted(finding, words), faithful

    def _totals(self, table: Array, folders: list[str], words: list[str]) -> Example | None:
        vocabulary = Vocabulary(self.dictionary)
        for folder in sorted({*folders}, reverse=True):
            text = " ".join(text for name, text in self.corpus.items() if folder_of(name) == folder)
            expected = {vocabulary[w]: n for w, n in vocabulary.document(text.split()).items()}
            totals = table[np.array(folders) == folder].sum(0)
            actual = {word: total for word, total in zip(words, totals, strict=True) if total}
            if expected != actual:
                return Example(f"the reviews in {folder}", *map(counts.listed, (expected, actual)))
        return None

    def judge(self, style: Style) -> tuple[dict[str, Finding], list[str]]:
        """Return the findings for those of the two that ran, and what each entry counts."""
        whole, faithful = self.whole(style) if self.data else (None, False)
        found = {}
        if failure := next((call.failure for call in self.transfers if call.failure), None):
            found[TRANSFER] = failure
        elif self.by_review:
            found[TRANSFER] = self.by_review.finding
        elif self.transfers and self.transfers[0].returned:
            found[TRANSFER] = unreadable(self.transfers[0].result, "a vector of counts")
        if self.call and self.call.failure:
            found[LOAD] = self.call.failure
        elif whole:
            found[LOAD] = PASSED if faithful else whole.finding
        elif self.call and self.call.returned:
            found[LOAD] = unreadable(self.call.result, "Xtrain, Xtest, ytrain and ytest")
        if whole and self.nested and not faithful and found[TRANSFER] != PASSED:
            # loadData finishes what transfer began, so they get one verdict, which costs once.
            if whole.finding == PASSED or whole.finding.mistakes or not self.by_review:
                found = {TRANSFER: whole.finding, LOAD: PASSED}
        elif whole and whole.finding.mistakes and TRANSFER in found:
            if whole.finding.mistakes == found[TRANSFER].mistakes:
                found[LOAD] = PASSED
        named = self.by_review if faithful or not whole else whole
        return found, named.words if named else []
