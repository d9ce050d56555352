"""Judge transfer and loadData together, as programs divide the work between them in many ways."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nbexact.assignments.reviews.corpus import CLASSES
from nbexact.check.reviews import counts
from nbexact.check.reviews.counts import Counted, Tally, explain, listed, miscount, signature
from nbexact.check.reviews.findings import PASSED, Example, Finding
from nbexact.check.reviews.stages import LOAD, TEST, TRAIN, TRANSFER
from nbexact.check.reviews.trace import Call, Trace
from nbexact.check.reviews.values import Array, Data, Style, datasets, matrix, unreadable
from nbexact.corpus.reviews import PARTS, Corpus, folder_of


class Loading:
    def __init__(self, trace: Trace, corpus: Corpus, dictionary: Sequence[str], style: Style):
        self._trace, self._corpus, self._dictionary, self._style = trace, corpus, dictionary, style
        self.call = self.main_call(LOAD)
        self.data = self._data()
        inner = self.call.transfers if self.call else []
        self._nested = bool(self.call and self.call.returned and inner)
        failed = any(call.failure for call in inner)
        self._transfers = inner if self._nested or failed else trace.of(TRANSFER)

    def main_call(self, stage: str) -> Call | None:
        """Choose the call that the handout asks for. Some programs try other words or reviews."""
        part = PARTS[stage in TEST.values()]
        size = sum(name.startswith(part) for name in self._corpus)

        def merit(call: Call) -> tuple[bool, ...]:
            found = datasets([call.result] if stage == LOAD else call.arguments, self._style)
            rows, width = found[0].counts.shape if found else (0, 10**9)
            return (
                call.returned,
                not counts.has_own_vocabulary(width, self._dictionary),
                rows == size,
            )

        calls = self._trace.of(stage)
        return max(calls, key=merit) if len(calls) > 1 else next(iter(calls), None)

    def _data(self) -> list[Data]:
        """Return the training and test data: loadData's, or else what the main block made of it."""
        if not (self.call and self.call.returned):
            return []
        found = datasets([self.call.result], self._style)
        if len(found) < 2:
            users = (self.main_call(stages["multinomial"]) for stages in (TRAIN, TEST))
            found = [d for c in users if c for d in datasets(c.arguments, self._style)[:1]]
        return found[:2] if len(found) > 1 else []

    @cached_property
    def _rows(self) -> dict[str, Array]:
        """What transfer returned for each review, if that can be told."""
        results = {c.reviews[0]: c.result for c in reversed(self._transfers) if len(c.reviews) == 1}
        table = matrix(list(results.values()), self._dictionary)
        enough = table and len(table[0]) == len(results) > len(self._corpus) / 10
        return dict(zip(results, table[0], strict=True)) if table and enough else {}

    def review_with(self, vector: Array) -> str | None:
        """Return a test review for which transfer gave this vector."""
        alike = (name for name, row in self._rows.items() if np.array_equal(row, vector))
        return min(alike, default=None)  # test_set sorts before training_set.

    @cached_property
    def _by_review(self) -> Counted:
        """Judge transfer's vectors, and show the shortest review whose vector is wrong."""
        names = sorted(self._rows, key=lambda name: (len(self._corpus[name].split()), name))
        table, texts = np.array([self._rows[n] for n in names]), [self._corpus[n] for n in names]
        finding, words = explain(table, names, Tally(names, texts), self._dictionary)
        for name, text, row in zip(names, texts, table, strict=True) if finding != PASSED else ():
            if shown := miscount(f"the review {text!r:.2000}", text, row, words, self._dictionary):
                return finding._replace(example=shown._replace(review=name)), words
        return finding, words

    def _whole(self, style: Style) -> tuple[Finding, list[str], bool]:
        """Judge the two matrices, and tell whether they hold just what transfer returned."""
        true_folders = [*map(folder_of, self._corpus)]
        folders = [
            f"{part}/{CLASSES[not positive]}"
            for part, data in zip(PARTS, self.data, strict=True)
            for positive in data.is_positive(style).tolist()
        ]
        if len({data.counts.shape[1] for data in self.data}) > 1:
            return Finding("wrong", "Xtrain and Xtest differ in their words."), [], False
        if sorted(folders) != sorted(true_folders):
            right, found = (listed(Counter(each)) for each in (true_folders, folders))
            sizes = Example("the number of reviews", right, found)
            return Finding("wrong", "The labels are wrong in number.", (), sizes), [], False

        table = np.vstack([data.counts for data in self.data])
        tally = Tally(true_folders, self._corpus.values())
        finding, words = explain(table, folders, tally, self._dictionary)
        for folder in sorted({*folders}) if finding != PASSED else ():
            text = " ".join(text for n, text in self._corpus.items() if folder_of(n) == folder)
            totals = table[np.array(folders) == folder].sum(0)
            shown = miscount(f"the reviews in {folder}", text, totals, words, self._dictionary)
            finding = finding._replace(example=shown or finding.example)
        groups = [*map(folder_of, self._rows)]
        given = Counter(signature(groups, column) for column in np.array([*self._rows.values()]).T)
        return finding, words, given == Counter(signature(folders, c) for c in table.T)

    def judge(self, style: Style) -> tuple[dict[str, Finding], list[str]]:
        """Return the findings for those of the two that ran, and what each entry counts."""
        found = {}
        by_review, words = self._by_review if self._rows else (PASSED, [])
        if failure := next((call.failure for call in self._transfers if call.failure), None):
            found[TRANSFER] = failure
        elif self._rows:
            found[TRANSFER] = by_review
        elif self._transfers and self._transfers[0].returned:
            found[TRANSFER] = unreadable(self._transfers[0].result, "a vector of counts")
        if not self.data:
            if self.call and (self.call.failure or self.call.returned):
                wanted = "Xtrain, Xtest, ytrain and ytest"
                found[LOAD] = self.call.failure or unreadable(self.call.result, wanted)
            return found, words

        whole, whole_words, faithful = self._whole(style)
        transfer = found.get(TRANSFER, PASSED)
        if faithful:
            return found | {LOAD: PASSED}, words
        if self._nested and transfer != PASSED and (whole == PASSED or whole.mistakes or not words):
            # loadData finishes what transfer began, so the pair gets one verdict, which costs once.
            return {TRANSFER: whole, LOAD: PASSED}, whole_words
        repeated = whole.mistakes and whole.mistakes == transfer.mistakes
        if words and whole != PASSED and not whole.mistakes:
            whole = whole._replace(detail="X and y do not hold each review's vector and label.")
        return found | {LOAD: PASSED if repeated else whole}, whole_words or words
