from contextlib import ExitStack, closing
from functools import cache

import pytest

from nbexact.assignment.reviews.vocabulary import HANDOUT_WORDS
from nbexact.cases.reviews import generate
from nbexact.check.reviews.exam import Exam
from nbexact.check.reviews.examine import Examination
from nbexact.check.reviews.stages import StageRules
from nbexact.check.reviews.trace import StudentModule
from nbexact.runner import Limits
from nbexact.runner.isolation import Runner
from tests.samples.reviews_program import program

RULES = StageRules(HANDOUT_WORDS, 1e-6)
LIBRARIES = {
    "sklearn/__init__.py": "",
    "sklearn/naive_bayes.py": """
class MultinomialNB:
    def fit(self, X, y):
        self.labels = y
        return self
    def partial_fit(self, X, y, classes):
        self.labels = y
        return self
    def predict(self, X):
        return [self.labels[0]] * len(X)
    classes_ = property(lambda self: __import__("numpy").unique(self.labels))
    def predict_log_proba(self, X):
        return __import__("numpy").log([[0.25, 0.75]] * len(X))
    def score(self, X, y):
        return sum(a == b for a, b in zip(self.predict(X), y)) / len(y)
""",
    "nltk/__init__.py": """
def download(*arguments):
    raise SystemExit("it reached for the network")
""",
}
"""Beside a sample, these take the place of libraries that are slow to load or use the network."""


@pytest.fixture
def sample(tmp_path):
    def write(*edits):
        for name, text in (LIBRARIES | {"naiveBayes.py": program(*edits)}).items():
            path = tmp_path / "sample" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return path

    return write


@pytest.fixture
def examine(sample):
    """Examine a program in this interpreter alone."""
    with ExitStack() as stack:
        runner = stack.enter_context(closing(Runner("none")))

        def run(*edits, path=None, seconds=60, given=None, full=False, rules=RULES):
            path, sandbox = path or sample(*edits), stack.enter_context(runner.sandbox())
            sandbox.keep()
            examination = Examination(
                StudentModule(sandbox, path, path.parent, Limits(seconds, 600)),
                Exam(corpus(full, rules.dictionary), rules),
                lambda: Exam(generate(7, wordy=True), rules),
                lambda crash: False,
            )
            if given:
                examination.add(Exam(given, rules, is_secret=False))
            return examination

        yield run


@cache
def corpus(full, words):
    """Only samples that count on the course's sizes need them, and they take thrice as long."""
    return generate(7, words) if full else generate(7, words, training=100, test=150)
