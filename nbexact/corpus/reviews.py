"""A seeded corpus of reviews in the course's shape, on which every known mistake shows.

- A class has under 10,000 training tokens, so a denominator that is off by one is off by 1e-4.
- A few test reviews are so long that a product of probabilities underflows, though no power does.
- Many are so short that the smallest failing one needs little shrinking.
- Many neg test reviews read as pos, so the accuracy on one class is not that on both.
- Tokens are lower-case words, ? and !, and no filler is a stop word, so sound tokenisers agree.
"""

import re
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from random import Random

from nbexact.assignments.reviews.corpus import CLASSES, find_sets, read_tokens
from nbexact.assignments.reviews.model import POS
from nbexact.assignments.reviews.vocabulary import FOLDS, HANDOUT_WORDS, UNK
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


def generate(
    seed: int, dictionary: Sequence[str] = HANDOUT_WORDS, training: int = 700, test: int = 300
) -> Corpus:
    """Return that many reviews of each class. Only `random()` is the same in every Python."""
    chance = Random(seed).random
    words = [word for word in dictionary if word != UNK]

    def up_to(most: int) -> int:
        return int(chance() * (most + 1))

    def draw(count: int, tokens: Sequence[str]) -> list[str]:
        return [tokens[up_to(len(tokens) - 1)] for _ in range(count)]

    # Half of the words lean to each class. Their rates and their leanings both vary widely.
    leaning = {word: int(2 * place >= len(words)) for place, word in enumerate(words)}
    urns = [
        [
            word
            for place, word in enumerate(words)
            for _ in range(RATES[place % 6] * (3 + place % 5 if leaning[word] == label else 2))
        ]
        for label in range(len(CLASSES))
    ]
    corpus = {}
    for label, name in enumerate(CLASSES):
        for number in range(training + test):
            tone = POS if number >= training and number % 5 < 2 else label
            tokens = draw(up_to((8 - 3 * tone) if up_to(1) else 2), urns[tone])
            if number < training:
                tokens += words[number::training]  # So that no count is zero.
            elif number < training + LONG_REVIEWS:
                for word in words:
                    tokens += [word] * (up_to(12) + (50 if leaning[word] == label else 3))
            elif number % 2:
                tokens += draw(up_to(8), words)
            tokens += draw(up_to(12 if up_to(1) else 2), RARE_FILLERS if up_to(1) else FILLERS)
            code = 10_000 + 2 * up_to(9_999) + label  # No two files share a name.
            path = f"{PARTS[number >= training]}/{name}/cv{number:03}_{code}.txt"
            corpus[path] = _text(tokens or [FILLERS[0]], chance)
    return dict(sorted(corpus.items()))


def _text(tokens: list[str], chance: Callable[[], float]) -> str:
    """Shuffle the tokens, and lay them out as the course does, with a space to end each line."""
    text = ""
    for token in sorted(tokens, key=lambda _: chance()):
        forms = [token, *(form for form, word in FOLDS.items() if word == token)]
        new_line = bool(text) and token in FILLERS and chance() < 0.2
        text += "\n" * new_line + forms[int(chance() * len(forms))] + " "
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


def folder_of(name: str) -> str:
    return name.rpartition("/")[0]
