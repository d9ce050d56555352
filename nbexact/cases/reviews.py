"""A seeded corpus of reviews in the course's shape, on which every known mistake shows.

- A class has under 10,000 training tokens, so a denominator that is off by one is off by 1e-4.
- A few test reviews are so long that a product of probabilities underflows, though no power does.
- Many are so short that the smallest failing one needs little shrinking.
- Many are near a model's boundary, so that leaving any word out of a score changes some label. None
  is so near that rounding could decide it.
- Each accuracy ends in a third decimal of 5, so one that is off by a review is no rounding of it.
- Many neg test reviews read as pos, so the accuracy on one class is not that on both.
- Tokens are lower-case words, ? and !, and no filler is a stop word, so sound tokenisers agree.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import cycle, product
from math import log
from operator import add
from pathlib import Path
from random import Random
from typing import NamedTuple

from nbexact.assignment.reviews.corpus import CLASSES, find_sets, read_tokens
from nbexact.assignment.reviews.model import MODELS, NEG, POS
from nbexact.assignment.reviews.vocabulary import FOLDS, HANDOUT_WORDS, UNK
from nbexact.files import StrPath

Corpus = dict[str, str]
"""The text of each review, by its path in the data folder."""

PARTS = TRAINING, TESTING = "training_set", "test_set"
LONG_REVIEWS = 6
RATES = (1, 6, 2, 4, 2, 3)
FILLERS = (
    *("film", "plot", "cast", "scene", "actor", "script", "camera", "music", "hero", "villain"),
    *("sequel", "screen", "studio", "ticket", "cinema", "critic", "drama", "badge", "bestow"),
)
"""The last two catch a search for substrings."""
RARE_FILLERS = [first + second for first, second in product(FILLERS[:-2], repeat=2)]
"""For programs that choose their own vocabulary."""
MANY_FILLERS = ["".join(three) for three in product(FILLERS[:-2], repeat=3)]
"""For those that count on thousands of words. Only a wordy corpus has them."""
COMMONEST, COMMON, RAREST = 8000, 60, 5
"""Counts in a wordy corpus: of its first word, and the least in its first thousand and after."""
CLEAR, NEAR = 0.01, 0.3
"""In log odds: every test review is at least CLEAR from a tie, and many are within NEAR."""
LEANING = 0.12
"""In log odds, the least that a word must weigh if leaving it out is to change a label."""
MOST_DRAWS, MOST_TRAINING_SETS = 300, 6


def generate(
    seed: int,
    dictionary: Sequence[str] = HANDOUT_WORDS,
    training: int = 700,
    test: int = 300,
    wordy: bool = False,
) -> Corpus:
    """Return that many reviews of each class. Only `random()` is the same in every Python."""
    writer = _Writer(Random(seed).random, [word for word in dictionary if word != UNK])
    for _ in range(MOST_TRAINING_SETS):
        reviews = [
            [writer.training(label, n, training) for n in range(training)] for label in (POS, NEG)
        ]
        if wordy:
            _add_many_words([*reviews[POS], *reviews[NEG]], writer)
        odds = [_Odds(model, reviews, writer.words) for model in MODELS]
        if wordy or all(own.every_word_leans for own in odds):
            break
    corpus = {}
    for label, more in enumerate(_test_reviews(writer, odds, test)):
        for number, tokens in enumerate([*reviews[label], *more]):
            code = 10_000 + 2 * writer.up_to(9_999) + label  # No two files share a name.
            part = TRAINING if number < training else TESTING
            path = f"{part}/{CLASSES[label]}/cv{number:03}_{code}.txt"
            corpus[path] = _text(tokens, writer.chance)
    return dict(sorted(corpus.items()))


def _add_many_words(reviews: list[list[str]], writer: _Writer) -> None:
    """Make the n-th word occur a n-th as often as the commonest, as in real text."""
    for rank, word in enumerate([*FILLERS, *RARE_FILLERS, *MANY_FILLERS], 1):
        for _ in range(max(COMMONEST // rank, COMMON if rank <= 1000 else RAREST)):
            reviews[writer.up_to(len(reviews) - 1)].append(word)


class _Writer:
    """Draws reviews. Half of the words lean to each class, at rates that vary widely."""

    def __init__(self, chance: Callable[[], float], words: list[str]) -> None:
        self.chance, self.words = chance, words
        self._leaning = {
            word: NEG if 2 * place >= len(words) else POS for place, word in enumerate(words)
        }
        self._urns = [self._urn(label) for label in (POS, NEG)]

    def _urn(self, label: int) -> list[str]:
        """Return the words, each repeated in proportion to its rate in the class."""
        urn = []
        for place, word in enumerate(self.words):
            urn += [word] * (RATES[place % len(RATES)] * self._weight(place, label))
        return urn

    def _weight(self, place: int, label: int) -> int:
        return 3 + place % 5 + 4 * label if self._leaning[self.words[place]] == label else 2

    def up_to(self, most: int) -> int:
        return int(self.chance() * (most + 1))

    def _draw(self, most: int, tokens: Sequence[str]) -> list[str]:
        return [tokens[self.up_to(len(tokens) - 1)] for _ in range(self.up_to(most))]

    def _review(self, tone: int, more: list[str]) -> list[str]:
        """Reviews that read as neg are shorter, and more of them have no unknown word."""
        is_neg = tone == NEG
        many_words, few_words = (5, 2) if is_neg else (8, 2)
        many_fillers, few_fillers = (5, 1) if is_neg else (12, 5)
        tokens = self._draw(many_words if self.up_to(1) else few_words, self._urns[tone]) + more
        fillers = RARE_FILLERS if self.up_to(1) else FILLERS
        tokens += self._draw(many_fillers if self.up_to(1) else few_fillers, fillers)
        return tokens or [FILLERS[0]]

    def training(self, label: int, number: int, size: int) -> list[str]:
        return self._review(label, self.words[number::size])  # So that no count is zero.

    def test(self, label: int, number: int) -> list[str]:
        more = self._draw(8, self.words) if number % 2 else []
        if 0 < number <= LONG_REVIEWS:
            if number == LONG_REVIEWS:
                more += [FILLERS[0]] * 260  # More than a byte holds.
            for word in self.words:
                more += [word] * (self.up_to(12) + (50 if self._leaning[word] == label else 3))
        return self._review(POS if number % 5 < 2 else label, more)


class _Odds:
    """One model's log odds of pos, in floats. They only choose among reviews."""

    def __init__(self, model: str, training: list[list[list[str]]], words: list[str]) -> None:
        self.words = [*words, UNK]
        self._places = {word: place for place, word in enumerate(words)}
        self._clips = model == "bernoulli"

        def likelihoods(reviews: list[list[str]]) -> list[float]:
            estimates = MODELS[model].estimates([*map(self._counts, reviews)], len(self.words))
            return [float(estimate.value) for estimate in estimates]

        pos, neg = map(likelihoods, training)
        pairs = list(zip(pos, neg, strict=True))
        self._present = [log(p / n) for p, n in pairs]
        self.every_word_leans = min(map(abs, self._present)) > LEANING
        self._absent = [log((1 - p) / (1 - n)) if self._clips else 0 for p, n in pairs]

    def _counts(self, tokens: list[str]) -> Counter[int]:
        return Counter(self._places.get(token, len(self._places)) for token in tokens)

    def of(self, tokens: list[str]) -> float:
        return sum(self.terms(tokens))

    def terms(self, tokens: list[str]) -> list[float]:
        terms = self._absent.copy()
        for place, count in self._counts(tokens).items():
            terms[place] = self._present[place] * (1 if self._clips else count)
        return terms


class _Wish(NamedTuple):
    """What a test review is drawn for: a condition, and tokens that help to meet it."""

    holds: Callable[[list[str]], bool] = bool
    tokens: Sequence[str] = ()


def _test_reviews(writer: _Writer, models: list[_Odds], size: int) -> list[list[list[str]]]:
    near_ties = _near_ties(models)

    def reads_as(label: int, margin: float) -> _Wish:
        sign = 1 if label == POS else -1
        return _Wish(lambda tokens: all(sign * odds.of(tokens) > margin for odds in models))

    def wish(label: int, number: int) -> _Wish:
        if number in (0, size - 1):  # A loop that misses one of these then misses a right answer.
            return reads_as(label, 2.5)
        if number <= LONG_REVIEWS:
            return _Wish()
        if number % 4 == 3:
            return next(near_ties)
        return reads_as(POS, 0) if number % 5 < 2 else _Wish()

    def draw(label: int, number: int) -> list[str]:
        wanted = wish(label, number)
        for _ in range(MOST_DRAWS):
            tokens = writer.test(label, number) + [*wanted.tokens] * writer.up_to(3)
            if wanted.holds(tokens) and all(abs(odds.of(tokens)) > CLEAR for odds in models):
                break
        return tokens

    def rights(label: int, chosen: list[list[str]]) -> list[int]:
        return [sum((odds.of(own) > 0) == (label == POS) for own in chosen) for odds in models]

    def shortfall(counts: Iterable[int]) -> int:
        """Return how many more must be right for each accuracy out of 600 to end in a 5."""
        return sum((3 - count) % 6 for count in counts)

    pos, neg = ([draw(label, number) for number in range(size)] for label in (POS, NEG))
    counts = [*map(add, rights(POS, pos), rights(NEG, neg))]
    for number in [n for n in range(LONG_REVIEWS + 1, size - 1) if n % 4 != 3]:
        if not shortfall(counts):
            break
        other = draw(NEG, number)
        gained, lost = rights(NEG, [other]), rights(NEG, [neg[number]])
        changed = [n + more - fewer for n, more, fewer in zip(counts, gained, lost, strict=True)]
        if shortfall(changed) < shortfall(counts):
            neg[number], counts = other, changed
    return [pos, neg]


def _near_ties(models: list[_Odds]) -> Iterator[_Wish]:
    """Wish for a review that each word decides under each model, and then for any near tie."""

    def decides(odds: _Odds, place: int, tokens: list[str]) -> bool:
        terms = odds.terms(tokens)
        rest = sum(terms) - terms[place]
        return rest * sum(terms) < 0 and abs(rest) > CLEAR

    def is_near(odds: _Odds, tokens: list[str]) -> bool:
        return abs(odds.of(tokens)) < NEAR

    for (place, word), odds in product(reversed([*enumerate(models[0].words)]), models):
        yield _Wish(partial(decides, odds, place), [FILLERS[0] if word == UNK else word])
    yield from cycle(_Wish(partial(is_near, odds)) for odds in models)


def _text(tokens: list[str], chance: Callable[[], float]) -> str:
    """Shuffle the tokens, and lay them out as the course does, with a space to end each line."""
    text = ""
    for token in sorted(tokens, key=lambda _: chance()):
        forms = [token, *(form for form, word in FOLDS.items() if word == token)]
        if text and token in FILLERS and chance() < 0.2:
            text += "\n"
        text += forms[int(chance() * len(forms))] + " "
    return text + "\n"


def read_corpus(data: StrPath) -> Corpus:
    corpus = {}
    for part, reviews in zip(PARTS, find_sets(data), strict=True):
        for review in reviews:
            read_tokens(review.path)  # It refuses what is not text.
            text = review.path.read_bytes().decode("utf-8-sig", "replace")
            corpus[f"{part}/{review.name}"] = text
    return dict(sorted(corpus.items()))


def write_corpus(corpus: Corpus, data: Path) -> None:
    for folder in {*map(folder_of, corpus)}:
        (data / folder).mkdir(parents=True, exist_ok=True)
    for name, text in corpus.items():
        (data / name).write_bytes(text.encode())


def is_plain(corpus: Corpus) -> bool:
    """Whether every sound tokeniser reads the corpus alike."""
    return not any(re.search(r"[^a-z?! \n]|\S[?!]|[?!]\S", text) for text in corpus.values())


def size_of(corpus: Corpus, folder: str) -> int:
    return sum(name.startswith(folder) for name in corpus)


def folder_of(name: str) -> str:
    return name.rpartition("/")[0]
