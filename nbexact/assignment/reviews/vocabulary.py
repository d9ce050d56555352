"""The handout's two choices of preprocessing, and dictionary files."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain

from nbexact.assignment.reviews.corpus import Review, read_tokens
from nbexact.assignment.settings import built_in
from nbexact.assignment.words import commonest, read_words, stem
from nbexact.errors import InputError, NbexactError, quoted
from nbexact.files import StrPath
from nbexact.model.counts import BUCKET

UNK = BUCKET
_TEXT = built_in("reviews")["text"]
HANDOUT_WORDS, FOLDS = tuple(_TEXT["vocabulary"]), _TEXT["aliases"]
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
        positions = {word: position for position, word in enumerate(self)}
        folded = {form: positions[word] for form, word in folds.items() if word in positions}
        self._positions = folded | positions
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
        size = choice[len("top:") :]
        if not re.fullmatch("[1-9][0-9]{0,8}", size):
            raise NbexactError(f"the vocabulary is {quoted(choice)}; expected top:K, as in top:100")
        return top_words(texts, int(size))
    words = read_dictionary(choice)
    capitals = [word for word in words if word != word.lower() and word != UNK]
    if capitals and all(token == token.lower() for token in chain.from_iterable(texts)):
        problem = f"{quoted(capitals[0])} can never match; expected lower case, like the reviews"
        raise InputError(choice, problem)
    return words


def top_words(texts: Iterable[Sequence[str]], size: int) -> Vocabulary:
    """Return the commonest stems, equally common ones in alphabetical order, and then UNK."""
    seen = Counter(chain.from_iterable(map(stems, texts)))
    frequent = {word: count for word, count in seen.items() if count > RARE}
    return Vocabulary([*commonest(frequent, size), UNK], folds={}, stemmed=True)


def stems(tokens: Iterable[str]) -> list[str]:
    """Return the Snowball stems in lower case, without stop words and punctuation.

    >>> stems("The endings were , frankly , boring".split())
    ['end', 'frank', 'bore']
    """
    return list(filter(None, map(_stem, tokens)))


@cache
def _stem(token: str) -> str:
    word = token.lower()
    return stem(word) if word not in STOP_WORDS and re.search(r"\w", word) else ""


def read_dictionary(path: StrPath) -> Vocabulary:
    """Read a word list. UNK is added if it is not there."""
    return Vocabulary(list(dict.fromkeys([*read_words(path), UNK])))
