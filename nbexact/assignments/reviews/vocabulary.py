"""The handout's two choices of preprocessing, and dictionary files."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

from nbexact.assignments.reviews.corpus import Review, read_tokens
from nbexact.errors import InputError, NbexactError, quoted
from nbexact.files import StrPath, read_lines

UNK = "UNK"
HANDOUT_WORDS = (
    *("love", "wonderful", "best", "great", "superb", "still", "beautiful"),
    *("bad", "worst", "stupid", "waste", "boring", "?", "!", UNK),
)
FOLDS = {"loved": "love", "loves": "love", "loving": "love"}
RARE = 3
"""The second choice keeps only words that are seen more often than this."""
STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both but
    by can could did do does doing each for from had has have having he he's her here hers herself
    him himself his how i i'm if in into is it it's its itself me my myself of on onto or other our
    ours out over she she's should so some such than that that's the their theirs them themselves
    then there there's these they they're this those through to under until up us was we were what
    when where which while who whom whose why will with would you you're your yours""".split()  # noqa: SIM905
)


class Vocabulary(list[str]):
    """The words in order, and how a review's tokens count towards them.

    >>> Vocabulary(["love", "bad", UNK]).document("i loved it , love it".split())
    Counter({2: 4, 0: 2})
    """

    def __init__(
        self, words: Iterable[str], folds: Mapping[str, str] = FOLDS, stemmed: bool = False
    ) -> None:
        if isinstance(words, str):
            raise NbexactError("expected the vocabulary as a list of words, not as one string")
        if isinstance(words, dict) and {*words.values()} == {*range(len(words))}:
            words = sorted(words, key=words.__getitem__)
        super().__init__(words)
        own = {word: position for position, word in enumerate(self)}
        self._positions = {form: own[word] for form, word in folds.items() if word in own} | own
        self._stemmed = stemmed

    def document(self, tokens: Sequence[str]) -> Counter[int]:
        tokens = stems(tokens) if self._stemmed else tokens
        positions = self._positions
        document = Counter(map(positions.__getitem__, filter(positions.__contains__, tokens)))
        if UNK in positions and (unknown := len(tokens) - document.total()):
            document[positions[UNK]] += unknown
        return document


def choose_vocabulary(choice: StrPath | Vocabulary, training: Sequence[Review]) -> Vocabulary:
    """Return the vocabulary that `handout`, `top:K` or a dictionary file's name stands for."""
    if isinstance(choice, Vocabulary):
        return choice
    if choice == "handout":
        return Vocabulary(HANDOUT_WORDS)
    texts = (read_tokens(review.path) for review in training)
    if isinstance(choice, str) and choice.lower().startswith("top:"):
        if not re.fullmatch("[1-9][0-9]{0,8}", choice[4:]):
            raise NbexactError(f"the vocabulary is {quoted(choice)}; expected top:K, as in top:100")
        return top_words(texts, int(choice[4:]))
    words = read_dictionary(choice)
    capitals = [word for word in words if word != word.lower() and word != UNK]
    if capitals and all(token == token.lower() for token in chain.from_iterable(texts)):
        problem = f"{quoted(capitals[0])} can never match; expected lower case, like the reviews"
        raise InputError(choice, problem)
    return words


def top_words(texts: Iterable[Sequence[str]], size: int) -> Vocabulary:
    """Return the commonest stems, equally common ones in alphabetical order, and then UNK."""
    seen = Counter(chain.from_iterable(map(stems, texts)))
    ranked = sorted((-count, stem) for stem, count in seen.items() if count > RARE)
    return Vocabulary([*(stem for _, stem in ranked[:size]), UNK], folds={}, stemmed=True)


def stems(tokens: Iterable[str]) -> list[str]:
    """Return the Snowball stems in lower case, without stop words and punctuation.

    >>> stems("The endings were , frankly , boring".split())
    ['end', 'frank', 'bore']
    """
    return list(filter(None, map(_stem, tokens)))


@cache
def _stem(token: str) -> str:
    word = token.lower()
    return _stemmer().stemWord(word) if word not in STOP_WORDS and re.search(r"\w", word) else ""


@cache
def _stemmer() -> Any:
    import Stemmer

    return Stemmer.Stemmer("english", 0)


def _words_on(line: str) -> list[str]:
    """Split at separators, but not in quotes or in a number. One character alone is a word."""
    cells = re.findall(r'"((?:[^"]|"")+)"|((?:[^\s,;]|(?<=\d),(?=\d))+)', line)
    words = [word.replace('""', '"') or re.sub("^'(.+)'$", r"\1", bare) for word, bare in cells]
    return [line] if len(line) == 1 else words


def read_dictionary(path: StrPath) -> Vocabulary:
    """Read one word a line, or a list of them on one line. UNK is added if it is not there."""
    text = re.sub(r"(?s)\A(\s*)[\[{](.*)[\]}]\s*\Z", r"\1\2", "".join(read_lines(path)))
    found = [(number, _words_on(line.strip())) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, cells) for number, cells in found if cells]
    words: dict[str, int] = {}
    for number, cells in lines:
        if len(cells) > 1 and len(lines) > 1:
            raise InputError(path, f"{quoted(' '.join(cells))}; expected one word a line", number)
        for cell in cells:
            word = UNK if cell.upper() == UNK else cell
            if word in words:
                problem = f"{quoted(word)} is also on line {words[word]}; expected each word once"
                raise InputError(path, problem, number)
            words[word] = number
    if not words:
        raise InputError(path, "no words; expected one word a line")
    return Vocabulary([*{**words, UNK: 0}])
