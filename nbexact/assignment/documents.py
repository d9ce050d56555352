"""The layouts that hold text: tokens, the vocabulary, and counts of words."""

import os
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from nbexact.assignment.classes import MAX_CLASSES, Spellings, by_class, in_order, listed, tidy
from nbexact.assignment.settings import Settings, bad_value, beside
from nbexact.assignment.words import commonest, read_words, stem
from nbexact.errors import InputError, quoted
from nbexact.files import StrPath, entries, read_text
from nbexact.grid import SAMPLE_LINES
from nbexact.model.counts import BUCKET, Column, Counts
from nbexact.model.examples import Documents, Examples, LazyList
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
    if not has_class or not lines:
        return [Text(None, line, path, number) for number, line in lines]
    has_tabs = all("\t" in line.lstrip() for _, line in lines)
    separator = "\t" if has_tabs else None
    texts = []
    for number, line in lines:
        label, *rest = line.lstrip().split(separator, 1)
        texts.append(Text(label, "".join(rest), path, number))

    first_line = texts[0].line
    first_labels = [text.label or "" for text in texts[:SAMPLE_LINES]]
    if all(map(_SAVED_AS_CELLS.match, first_labels)):
        problem = "the class runs into a quote, comma or semicolon; expected white space after it"
        raise InputError(path, problem, first_line)
    tabs = {line.strip().count("\t") for _, line in lines}
    is_table = len(tabs) == 1 and min(tabs) > 1 and " " in content
    if is_table:
        raise InputError(path, f"{min(tabs) + 1} columns; expected a class and a text", first_line)
    if first_labels[0].strip() in _COMMENT_MARKS:
        raise InputError(path, "a comment; expected only lines of a class and a text", first_line)
    return texts


def word_column(kind: str, by_label: Sequence[Sequence[Any]], words: Sequence[Hashable]) -> Column:
    """Tally each class's documents, which are lists of tokens or counts by word."""
    tallies = []
    for documents in by_label:
        tally: Counter[Any] = Counter()
        for document in documents:
            if kind == "bernoulli" and isinstance(document, dict):
                document = [word for word, count in document.items() if count]
            tally.update(set(document) if kind == "bernoulli" else document)
        tallies.append(tally)
    return Column("words", kind, tallies, words)


def read_documents(settings: Settings, path: StrPath) -> tuple[list[Text], list[str]]:
    """Return the training documents, each class being spelt one way, and the classes in order."""
    data = settings["data"]
    read = read_folders if data["layout"] == "folders" else read_lines
    texts = read(path, has_class=True)
    if not texts:
        raise InputError(path, "no documents; expected some for each class")
    spellings = Spellings(declared=data["classes"])
    firsts = {text.label: text for text in reversed(texts)}
    meanings = Memo(lambda label: _class_of(firsts[label], spellings))
    texts = [Text(meanings[label], text, file, line) for label, text, file, line in texts]
    if len(spellings.values) > MAX_CLASSES:
        raise InputError(texts[0].path, f"over the limit of {MAX_CLASSES:,} classes")
    if spellings.is_declared:
        return texts, list(spellings.values)
    _check_classes(texts)
    return texts, in_order(spellings.values)


def _class_of(text: Text, spellings: Spellings) -> str:
    def refuse(problem: str) -> InputError:
        return InputError(text.path, f"the class {problem}", text.line)

    name = spellings.learn(text.label or "", refuse) or ""
    if name not in spellings.values:
        raise refuse(f"is {quoted(name)}; expected {listed(list(spellings.values))}")
    return name


def _check_classes(texts: list[Text]) -> None:
    """Refuse classes that look like a misreading of the file."""
    sizes = Counter(text.label for text in texts)
    label, _, path, line = texts[0]
    if len(sizes) == 1:
        problem = f"every document has the class {quoted(label or '')}; expected two or more"
        raise InputError(path, problem)
    shared = sum(size > 1 for size in sizes.values())
    if line and not shared and len(sizes) > _FEW_CLASSES:
        problem = "every line has a class of its own; expected the class first, then the text"
        raise InputError(path, problem, line)
    is_mostly_shared = shared > 1 or 2 * len(sizes) <= len(texts)
    if line and sizes[label] == 1 and is_mostly_shared:
        problem = f"only this line has the class {quoted(label or '')}, so it may be a heading"
        raise InputError(path, f"{problem}; remove it, or list the classes", line)


def read_test_documents(settings: Settings, path: StrPath, classes: Sequence[str]) -> list[Text]:
    """Lines have their classes unless the file says otherwise, or the first is a word:count."""
    layout, has_class = settings["data"]["layout"], settings["data"]["test_has_class"]
    if layout == "folders":
        texts = read_folders(path, has_class=False)
        if not texts:
            problem = "no documents; expected files, or a folder of them for each class"
            raise InputError(path, problem)
    else:
        if has_class is None:
            has_class = not (layout == "counts" and _starts_with_pair(path))
        texts = read_lines(path, has_class)
    if not texts or texts[0].label is None:
        return texts
    meanings = Memo(Spellings(declared=classes).meaning)
    texts = [Text(meanings[label], text, file, line) for label, text, file, line in texts]
    order: dict[str | None, int] = {name: index for index, name in enumerate(classes)}
    for text in texts:
        if text.label not in order:
            hint = "" if text.line is None else ", or test_has_class = false"
            problem = f"the class is {quoted(text.label or '')}; expected {listed(classes)}{hint}"
            raise InputError(text.path, problem, text.line)
    return sorted(texts, key=lambda text: order[text.label]) if layout == "folders" else texts


def _starts_with_pair(path: StrPath) -> bool:
    words = read_text(path).split(None, 1)
    return bool(words and _PAIR.fullmatch(words[0]))


def with_word_lists(settings: Settings) -> Settings:
    """Return the settings with the words of each file that [text] names, in place of its name."""
    text = dict(settings["text"])
    if isinstance(text["stop_words"], str):
        words = read_words(beside(settings, text["stop_words"]), may_repeat=True)
        text["stop_words"] = frozenset(map(tidy, words))
    choice = text["vocabulary"]
    if isinstance(choice, str) and choice.lower().startswith("top:") and not _TOP.fullmatch(choice):
        wanted = '"top:K", as in "top:100"'
        raise bad_value(settings["path"], "text.vocabulary", choice, [], wanted)
    if names_vocabulary_file(settings):
        text["vocabulary"] = list(map(tidy, read_words(beside(settings, choice))))
    return settings | {"text": text}


def names_vocabulary_file(settings: Settings) -> bool:
    choice = settings["text"]["vocabulary"]
    return isinstance(choice, str) and choice != "all" and not _TOP.fullmatch(choice)


class TrainingDocuments:
    """Training documents under an assignment's settings. It reads test documents to match."""

    def __init__(self, settings: Settings, texts: Sequence[Text], classes: Sequence[str]) -> None:
        self._settings = settings = with_word_lists(settings)
        self._data, self._text = settings["data"], settings["text"]
        kind = settings["model"]["kind"]
        if kind not in ("multinomial", "bernoulli"):
            raise bad_value(settings["path"], "model.kind", kind, ["multinomial", "bernoulli"])
        self._normal = self._normaliser()
        labels: list[Any] = [text.label for text in texts]
        groups = [pick(texts) for pick in by_class(labels, classes)]
        choice = self._text["vocabulary"]
        self._listed: Sequence[str] = () if isinstance(choice, str) else choice
        self._has_bucket = BUCKET in self._listed or settings["model"]["unseen"] == "bucket"
        has_cut_off = self._text["min_count"] > 1 or self._text["min_documents"] > 1
        if self._text["vocabulary"] == "all" and not has_cut_off and not self._has_bucket:
            column = word_column(kind, [LazyList(self._document, own) for own in groups], ())
            self._words = dict.fromkeys(sorted(set().union(*column.tallies)))
        else:
            by_label = [list(map(self._tokens, own)) for own in groups]
            words = self._vocabulary(list(chain.from_iterable(by_label)))
            if self._has_bucket:
                words.append(BUCKET)
            self._words = dict.fromkeys(words)
            column = word_column(kind, [LazyList(self._counted, own) for own in by_label], ())
        if not self._words:
            problem = "no word is left in the vocabulary; check the settings under [text]"
            raise InputError(settings["path"], problem)
        column = column._replace(words=list(self._words))
        met = classes if self._data["layout"] == "folders" else list(dict.fromkeys(labels))
        self.counts = Counts(classes, list(map(len, groups)), [column], met)

    def _normaliser(self) -> Callable[[str], str] | None:
        """Return what a token becomes by aliases, stop words and stems, with "" for nothing."""
        text = self._text
        stops = text["stop_words"] or ()

        def normal(token: str) -> str:
            word = text["aliases"].get(token, token)
            if word in stops:
                return ""
            return stem(word) if text["stem"] else word

        changes_tokens = text["aliases"] or stops or text["stem"]
        return Memo(normal).__getitem__ if changes_tokens else None

    def _tokens(self, text: Text) -> list[str]:
        content = tidy(text.text.lower() if self._text["lowercase"] else text.text)
        if self._data["layout"] == "counts":
            tokens = counted_tokens(content, text)
        elif self._text["tokens"] == "words":
            tokens = _WORD.findall(content)
        else:
            tokens = content.split()
        return list(filter(None, map(self._normal, tokens))) if self._normal else tokens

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
        return self.examples(read_test_documents(self._settings, path, self.counts.classes))

    def examples(self, texts: Sequence[Text]) -> Examples:
        actual = [text.label for text in texts if text.label is not None]
        documents = LazyList(self._document, texts)
        return Examples([Documents(documents)], [(text.path, text.line) for text in texts], actual)


def counted_tokens(content: str, text: Text) -> list[str]:
    tokens: list[str] = []
    for cell in content.split():
        pair = _PAIR.fullmatch(cell)
        if not pair or len(tokens) + int(pair[2]) > MAX_TOKENS_A_LINE:
            wanted = f"word:count, with whole counts that add up to {MAX_TOKENS_A_LINE:,} at most"
            raise InputError(text.path, f"found {quoted(cell)}; expected {wanted}", text.line)
        tokens += [pair[1]] * int(pair[2])
    return tokens
