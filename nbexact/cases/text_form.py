"""Cases for the layouts that hold text."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from nbexact.assignment.classes import in_order
from nbexact.assignment.documents import (
    Text,
    TrainingDocuments,
    counted_tokens,
    read_documents,
    read_test_documents,
    with_word_lists,
)
from nbexact.assignment.settings import Settings
from nbexact.cases.case import Changes, Record, TrainingCounts, changed_settings, file_names
from nbexact.cases.chance import Dice
from nbexact.cases.layout import LineEnds
from nbexact.files import StrPath, as_text, read_bytes
from nbexact.model.examples import Examples, LazyList

LEAST_POOLED_DOCUMENTS, POOLED_CHARACTERS = 200, 500_000
FIRST_NUMBER = 1001
"""Files are numbered from here, so that they sort alike as numbers and as text."""


class TextForm:
    def __init__(self, settings: Settings, train: StrPath, test: StrPath | None) -> None:
        self.settings, self._layout = with_word_lists(settings), settings["data"]["layout"]
        self._texts, self.classes = read_documents(settings, train)
        self._test_texts = read_test_documents(settings, test, self.classes) if test else []
        self.names, self.kinds = file_names(train, test), [settings["model"]["kind"]]
        has_class = settings["data"]["test_has_class"]
        if has_class is None:
            has_class = all(text.label for text in self._test_texts)
        self.test_has_class: bool = has_class
        self._path = self._texts[0].path

    @cached_property
    def training(self) -> Sequence[Record]:
        return LazyList(self._record, self._texts)

    @cached_property
    def test(self) -> Sequence[Record]:
        return LazyList(self._record, self._test_texts)

    @cached_property
    def pooled(self) -> list[Record]:
        """The documents that cases are drawn from."""
        length = sum(len(text.text) for text in self._texts) / len(self._texts)
        count = max(LEAST_POOLED_DOCUMENTS, int(POOLED_CHARACTERS / (length or 1)))
        return Dice("pool").some(self.training, count)

    def _record(self, text: Text) -> Record:
        words = counted_tokens(text.text, text) if self._layout == "counts" else text.text.split()
        name = os.path.basename(str(text.path)) if self._layout == "folders" else ""
        return Record(text.label, tuple(words), name)

    def arranged(self, test: Sequence[Record]) -> list[Record]:
        if self._layout != "folders":
            return list(test)
        if self.test_has_class:
            test = sorted(test, key=lambda record: self.classes.index(record.label or ""))
        return [record._replace(name=self._file_name(row)) for row, record in enumerate(test)]

    def _file_name(self, row: int) -> str:
        return f"{FIRST_NUMBER + row}{os.path.splitext(str(self._path))[1]}"

    def can_lose(self, record: Record, place: int) -> bool:
        return True

    def smaller(self, record: Record, kept: Sequence[int]) -> Record:
        return record._replace(cells=tuple(record.cells[place] for place in kept))

    def learn(self, training: Sequence[Record], changes: Changes) -> TrainingCounts:
        settings = changed_settings(self.settings, changes)
        if self._layout == "counts":  # A record holds each word as often as it is counted.
            settings["data"] = settings["data"] | {"layout": "lines"}
        texts = [Text(record.label, " ".join(record.cells), self.names[0]) for record in training]
        documents = TrainingDocuments(settings, texts, self.classes)

        def examples(records: Sequence[Record]) -> Examples:
            return documents.examples([*map(self._test_text, range(1, len(records) + 1), records)])

        return TrainingCounts(documents.counts, examples)

    def _test_text(self, line: int, record: Record) -> Text:
        label = record.label if self.test_has_class else None
        return Text(label, " ".join(record.cells), record.name or self.names[1], line)

    def files(self, training: Sequence[Record], test: Sequence[Record]) -> dict[str, str]:
        train_name, test_name = self.names
        if self._layout != "folders":
            return {
                train_name: self._ends.join([self._line(record, True) for record in training]),
                test_name: self._ends.join([self._line(own, self.test_has_class) for own in test]),
            }
        files = {
            f"{train_name}/{record.label}/{self._file_name(len(test) + row)}": record
            for row, record in enumerate(training)
        }
        for record in test:
            folder = f"{test_name}/{record.label}" if self.test_has_class else test_name
            files[f"{folder}/{record.name}"] = record
        return {name: self._document(record) for name, record in files.items()}

    @cached_property
    def _sample(self) -> str:
        """The course's training file, or its first document."""
        return as_text(read_bytes(str(self._path)), self._path)

    @cached_property
    def _ends(self) -> LineEnds:
        return LineEnds.of(self._sample)

    @cached_property
    def _has_a_word_a_line(self) -> bool:
        return all(len(line.split()) < 2 for line in self._sample.split("\n"))

    def _document(self, record: Record) -> str:
        return self._ends.join(
            record.cells if self._has_a_word_a_line else [" ".join(record.cells)]
        )

    @cached_property
    def _gap(self) -> str:
        """What follows the class on a line."""
        return "\t" if "\t" in self._sample.lstrip().partition("\n")[0] else " "

    def _line(self, record: Record, has_class: bool) -> str:
        words: Sequence[str] = record.cells
        if self._layout == "counts":
            counts = Counter(words)
            words = [f"{word}:{counts[word]}" for word in in_order(counts)]
        line = " ".join(words)
        return f"{record.label}{self._gap}{line}" if has_class else line
