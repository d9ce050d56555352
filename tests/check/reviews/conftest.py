import sys
from functools import cache

import pytest

from nbexact.check.reviews.examine import Examination
from nbexact.check.reviews.program import STANDARD, local_program
from nbexact.corpus.reviews import generate
from tests.samples.reviews_program import program

LIBRARIES = {
    "sklearn/__init__.py": "",
    "sklearn/naive_bayes.py": """
class MultinomialNB:
    def fit(self, X, y):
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
from nltk import corpus
from nltk.tokenize import word_tokenize
def download(*arguments):
    raise SystemExit("it reached for the network")
def pos_tag(text):
    raise LookupError("Resource tagger not found")
""",
    "nltk/tokenize.py": """
def sent_tokenize(text):
    raise LookupError("Resource punkt not found")
def word_tokenize(text):
    return " ".join(sent_tokenize(text)).split()
""",
    "nltk/corpus.py": """
class Unloaded:
    def __getattr__(self, name):
        raise LookupError("Resource stopwords not found")
stopwords = Unloaded()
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
def examine(sample, tmp_path):
    def run(*edits, path=None, seconds=60, given=None, full=False):
        (folder := tmp_path / "work").mkdir(exist_ok=True)
        local = local_program(path or sample(*edits), folder, sys.executable, seconds)
        local = local._replace(limits=local.limits._replace(megabytes=400))
        return Examination(local, corpus(full), STANDARD, given)

    return run


@cache
def corpus(full):
    """Only samples that count on the course's sizes need them, and they take thrice as long."""
    return generate(7) if full else generate(7, training=100, test=80)
