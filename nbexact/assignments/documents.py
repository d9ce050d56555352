"""The layouts that hold text: tokens, the vocabulary, and counts of words."""

import os
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from nbexact.assignments.classes import MAX_CLASSES, Spellings, by_class, in_order, listed, tidy
from nbexact.assignments.settings import Settings, bad_value, beside
from nbexact.assignments.words import commonest, read_words, stem
from nbexact.errors import InputError, quoted
from nbexact.files import StrPath, entries, read_text
from nbexact.grid import SAMPLE_LINES
from nbexact.model.counts import BUCKET, Column, Counts
from nbexact.model.examples import Documents, Examples
from nbexact.model.features import Memo

_FEW_CLASSES = 4
_COMMENT_MARKS = ("#", "%", "//")
MAX_TOKENS_A_LINE = 10_000_000
_WORD = re.compile(r"\w+")
_SAVED_AS_CELLS = re.compile(r'"|[^ ]*[,;]')
_TOP = re.compile("top:([1-9][0-9]{0,8})", re.IGNORECASE)
_PAIR = re.compile(r"(.+):(\d{1,8})(?:\.0*)?")


class Text(NamedTuple):
    label: str | None
    text: str
    path: object
    line: int | None = None


class _Lazy(Sequence[list[str]]):
    """Documents whose tokens are made when asked for. Keeping them all takes more time and room."""

    def __init__(self, tokens: Callable[[Any], list[str]], sources: Sequence[Any]) -> None:
        self._tokens, self._sources = tokens, sources

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, row: Any) -> Any:
        return self._tokens(self._sources[row])


def read_folders(path: StrPath, has_class: bool) -> list[Text]:
    """Read DIR/CLASS/FILE, or DIR/FILE for test files with no class."""
    if not os.path.isdir(path):
        raise InputError(path, "not a folder; expected one with a folder of files for each class")
    top = entries(path)
    folders = [entry for entry in top if os.path.isdir(entry)]
    if not folders and not has_class:
        return [Text(None, read_text(file), file) for file in top]
    texts = []
    for folder in folders:
        for file in entries(folder):
            if not os.path.isfile(file):
                raise InputError(file, "not a file; expected only documents in a class's folder")
            texts.append(Text(os.path.basename(folder), read_text(file), file))
    return texts


def read_lines(path: StrPath, has_class: bool) -> list[Text]:
    """If every line has a tab, the class ends there, and so it may hold spaces."""
    content = read_text(path)
    lines = [(n, line) for n, line in enumerate(content.split("\n"), 1) if line.strip()]
    if not has_class:
        return [Text(None, line, path, number) for number, line in lines]
    has_tabs = all("\t" in line.lstrip() for _, line in lines)
    parts = [(n, line.lstrip().split("\t" if has_tabs else None, 1)) for n, line in lines]
    if parts and all(_SAVED_AS_CELLS.match(label) for _, (label, *_) in parts[:SAMPLE_LINES]):
        problem = "the class runs into a quote, comma or semicolon; expected white space after it"
        raise InputError(path, problem, parts[0][0])
    tabs = {line.strip().count("\t") for _, line in lines}
    if len(tabs) == 1 and min(tabs) > 1 and " " in content:
        raise InputError(path, f"{min(tabs) + 1} columns; expected a class and a text", lines[0][0])
    if parts and parts[0][1][0].strip() in _COMMENT_MARKS:
        raise InputError(path, "a comment; expected only lines of a class and a text", lines[0][0])
    return [Text(label, "".join(rest), path, number) for number, (label, *rest) in parts]


def word_column(
    kind: str, by_label: Sequence[Sequence[Any]], words: Sequence[Hashable], name: str = "words"
) -> Column:
    """Tally each class's documents, which are lists of tokens or counts by word."""
    tallies = []
    for documents in by_label:
        tally: Counter[Any] = Counter()
        for document in documents:
            if kind == "bernoulli" and isinstance(document, dict):
                document = [word for word, count in document.items() if count]
            tally.update(set(document) if kind == "bernoulli" else document)
        tallies.append(tally)
    return Column(name, kind, tallies, words)


class Corpus:
    """Training documents under an assignment's settings. It reads test documents to match."""

    def __init__(self, settings: Settings, path: StrPath) -> None:
        self._settings, self._data, self._text = settings, settings["data"], settings["text"]
        kind = settings["model"]["kind"]
        if kind not in ("multinomial", "bernoulli"):
            raise bad_value(settings["path"], "model.kind", kind, ["multinomial", "bernoulli"])
        self._read = read_folders if self._data["layout"] == "folders" else read_lines
        self._normal = self._normaliser()
        self._spellings = Spellings(declared=self._data["classes"])
        texts = self._read(path, True)
        if not texts:
            raise InputError(path, "no documents; expected some for each class")
        labels = self._labels(texts)
        classes = list(self._spellings.values)
        classes = classes if self._spellings.is_declared else in_order(classes)
        groups = [pick(texts) for pick in by_class(labels, classes)]
        self._listed = self._word_list()
        self._has_bucket = BUCKET in self._listed or settings["model"]["unseen"] == "bucket"
        has_cut_off = self._text["min_count"] > 1 or self._text["min_documents"] > 1
        if self._text["vocabulary"] == "all" and not has_cut_off and not self._has_bucket:
            column = word_column(kind, [_Lazy(self._document, own) for own in groups], ())
            self._words = dict.fromkeys(sorted(set().union(*column.tallies)))
        else:
            by_label = [list(map(self._tokens, own)) for own in groups]
            words = self._vocabulary(list(chain.from_iterable(by_label)))
            self._words = dict.fromkeys([*words, *([BUCKET] if self._has_bucket else [])])
            column = word_column(kind, [_Lazy(self._counted, own) for own in by_label], ())
        if not self._words:
            raise InputError(path, "no word is left in the vocabulary; expected some")
        column = column._replace(words=list(self._words))
        met = classes if self._read is read_folders else list(dict.fromkeys(labels))
        self.counts = Counts(classes, list(map(len, groups)), [column], met)

    def _labels(self, texts: list[Text]) -> list[str]:
        firsts = {text.label: text for text in reversed(texts)}
        meanings = Memo(lambda label: self._class_of(firsts[label]))
        labels = [meanings[text.label] for text in texts]
        sizes = Counter(labels)
        if len(sizes) > MAX_CLASSES:
            raise InputError(texts[0].path, f"over the limit of {MAX_CLASSES:,} classes")
        if len(sizes) == 1 and not self._data["classes"]:
            problem = f"every document has the class {quoted(labels[0])}; expected two or more"
            raise InputError(texts[0].path, problem)
        shared = sum(size > 1 for size in sizes.values())
        if texts[0].line and not shared and len(sizes) > _FEW_CLASSES and not self._data["classes"]:
            problem = "every line has a class of its own; expected the class first, then the text"
            raise InputError(texts[0].path, problem, texts[0].line)
        is_mostly_shared = shared > 1 or 2 * len(sizes) <= len(labels)
        if (
            texts[0].line
            and sizes[labels[0]] == 1
            and is_mostly_shared
            and not self._data["classes"]
        ):
            problem = f"only this line has the class {quoted(labels[0])}, so it may be a heading"
            raise InputError(
                texts[0].path, f"{problem}; remove it, or list the classes", texts[0].line
            )
        return labels

    def _class_of(self, text: Text) -> str:
        def refuse(problem: str) -> InputError:
            return InputError(text.path, f"the class {problem}", text.line)

        name = self._spellings.learn(text.label or "", refuse) or ""
        if name not in self._spellings.values:
            raise refuse(f"is {quoted(name)}; expected {listed(list(self._spellings.values))}")
        return name

    def _normaliser(self) -> Callable[[str], str] | None:
        """Return what a token becomes by aliases, stop words and stems, with "" for nothing."""
        text = self._text
        stops = set[str]()
        if text["stop_words"]:
            stops = set(
                map(tidy, read_words(beside(self._settings, text["stop_words"]), may_repeat=True))
            )

        def normal(token: str) -> str:
            word = text["aliases"].get(token, token)
            return "" if word in stops else stem(word) if text["stem"] else word

        return Memo(normal).__getitem__ if text["aliases"] or stops or text["stem"] else None

    def _tokens(self, text: Text) -> list[str]:
        content = tidy(text.text.lower() if self._text["lowercase"] else text.text)
        if self._data["layout"] == "counts":
            tokens = _counted_tokens(content, text)
        else:
            tokens = _WORD.findall(content) if self._text["tokens"] == "words" else content.split()
        return list(filter(None, map(self._normal, tokens))) if self._normal else tokens

    def _word_list(self) -> Sequence[str]:
        """Return the vocabulary, if the assignment lists it or names a file."""
        choice = self._text["vocabulary"]
        if isinstance(choice, list):
            return choice
        if choice == "all" or _TOP.fullmatch(choice):
            return ()
        if choice.lower().startswith("top:"):
            wanted = '"top:K", as in "top:100"'
            raise bad_value(self._settings["path"], "text.vocabulary", choice, [], wanted)
        return list(map(tidy, read_words(beside(self._settings, choice))))

    def _vocabulary(self, documents: list[list[str]]) -> list[str]:
        least, least_documents = self._text["min_count"], self._text["min_documents"]
        seen = Counter(chain.from_iterable(documents))
        words = list(self._listed or sorted(seen))
        if least > 1:
            words = [word for word in words if seen[word] >= least]
        if least_documents > 1:
            holders = Counter(chain.from_iterable(map(set, documents)))
            words = [word for word in words if holders[word] >= least_documents]
        if not self._listed and (top := _TOP.fullmatch(self._text["vocabulary"])):
            return commonest({word: seen[word] for word in words}, int(top[1]))
        return words

    def _bucketed(self, tokens: list[str]) -> list[str]:
        """Apply the last two steps: the bucket, and clipping."""
        if self._has_bucket:
            words = self._words
            tokens = [token if token in words else BUCKET for token in tokens]
        return list(dict.fromkeys(tokens)) if self._text["clip"] else tokens

    def _document(self, text: Text) -> list[str]:
        return self._bucketed(self._tokens(text))

    def _counted(self, tokens: list[str]) -> list[str]:
        """Return the tokens that count in training."""
        return list(filter(self._words.__contains__, self._bucketed(tokens)))

    def read_test(self, path: StrPath) -> Examples:
        """Lines have their classes unless the file says otherwise, or the first is a word:count."""
        has_class = self._data["test_has_class"]
        if self._read is read_folders:
            has_class = False
        elif has_class is None:
            first = read_text(path).split(None, 1)[:1] if self._data["layout"] == "counts" else []
            has_class = not (first and _PAIR.fullmatch(first[0]))
        texts = self._read(path, has_class)
        if self._read is read_folders and not texts:
            raise InputError(
                path, "no documents; expected files, or a folder of them for each class"
            )
        classes = {name: index for index, name in enumerate(self.counts.classes)}
        actual = [self._spellings.meaning(text.label) for text in texts if text.label is not None]
        for text, name in zip(texts, actual, strict=False):
            if name not in classes:
                hint = "" if text.line is None else ", or test_has_class = false"
                problem = (
                    f"the class is {quoted(name or '')}; expected {listed(list(classes))}{hint}"
                )
                raise InputError(text.path, problem, text.line)
        if actual and self._read is read_folders:
            order = sorted(range(len(texts)), key=lambda row: classes[actual[row] or ""])
            texts, actual = [texts[row] for row in order], [actual[row] for row in order]
        documents = _Lazy(self._document, texts)
        return Examples([Documents(documents)], [(text.path, text.line) for text in texts], actual)


def _counted_tokens(content: str, text: Text) -> list[str]:
    tokens: list[str] = []
    for cell in content.split():
        pair = _PAIR.fullmatch(cell)
        if not pair or len(tokens) + int(pair[2]) > MAX_TOKENS_A_LINE:
            wanted = f"word:count, with whole counts that add up to {MAX_TOKENS_A_LINE:,} at most"
            raise InputError(text.path, f"found {quoted(cell)}; expected {wanted}", text.line)
        tokens += [pair[1]] * int(pair[2])
    return tokens
