"""A corpus to try programs on, and its exact predictions."""

from collections.abc import Sequence
from functools import cached_property

from nbexact.assignment.reviews.model import MODELS, NEG, POS, decide, values
from nbexact.assignment.reviews.vocabulary import Vocabulary
from nbexact.cases.reviews import TESTING, Corpus
from nbexact.check.reviews.decode_results import Mask
from nbexact.check.reviews.stages import StageRules


class Exam:
    def __init__(self, corpus: Corpus, rules: StageRules, is_secret: bool = True) -> None:
        self.corpus, self.rules = corpus, rules
        self.is_secret = is_secret
        """Whether it is a whole generated corpus, on which right predictions are no accident."""

    @cached_property
    def counts(self) -> dict[str, list[int]]:
        """Each review's vector."""
        words = Vocabulary(self.rules.dictionary)
        documents = {name: words.document(text.split()) for name, text in self.corpus.items()}
        return {name: [own[n] for n in range(len(words))] for name, own in documents.items()}

    @cached_property
    def _predictions(self) -> dict[str, dict[str, bool]]:
        """By model and test review, whether the exact label is pos."""
        rows = {name: {w: n for w, n in enumerate(row) if n} for name, row in self.counts.items()}
        test = [name for name in rows if name.startswith(TESTING)]
        training = [name for name in rows if not name.startswith(TESTING)]
        labels = [POS if "/pos/" in name else NEG for name in training]
        size = len(self.rules.dictionary)
        found = {}
        for kind, model in MODELS.items():
            theta = values(model.train([rows[name] for name in training], labels, size))
            posteriors = model.posteriors([rows[name] for name in test], theta)
            found[kind] = {n: decide(p) == POS for n, p in zip(test, posteriors, strict=True)}
        return found

    def agrees(self, model: str, reviews: Sequence[str], said: Mask) -> bool:
        """Whether these are the exact predictions for all the test reviews, in this order."""
        exact = self._predictions[model]
        return len(reviews) == len(exact) and [exact[name] for name in reviews] == said.tolist()

    def accuracy(self, model: str) -> float:
        exact = self._predictions[model]
        return sum(said == ("/pos/" in name) for name, said in exact.items()) / len(exact)
