"""Each mistake shows on its golden case, and on the generated corpus whatever the seed."""

import json
import sys
from fractions import Fraction
from itertools import combinations
from unittest.mock import Mock

import numpy as np
import pytest

from nbexact.assignment.reviews.vocabulary import HANDOUT_WORDS, Vocabulary
from nbexact.cases import golden
from nbexact.cases.reviews import generate, is_plain
from nbexact.check.reviews.mistakes import ADVICE
from nbexact.check.reviews.scoring import diagnose_scoring
from tests.samples.reviews_program import MISTAKES, program

CASES = [case for case in golden.load(kinds=["reviews"]) if "catches" in case.record]


def observe(folder, *mistakes):
    """Run a sample's main block here, and return its values, labels and calls of scikit-learn."""
    names, peer = {"__name__": "__main__", "print": Mock()}, Mock()
    source = program(*mistakes).replace("os.listdir(", "listed(")
    source = source.replace(
        "    yPredict, Accuracy = naiveBayesBern", "    y2, A2 = naiveBayesBern"
    )
    names["listed"] = lambda path: sorted(names["os"].listdir(path))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["", str(folder), ""])
        patch.setitem(sys.modules, "sklearn.naive_bayes", peer)
        try:
            exec(source, names)
        except ValueError:  # The logarithm of an unsmoothed zero.
            names["y2"] = None
    keys = ("Xtrain", "Xtest", "thetaPos", "thetaNeg", "yPredict", "Accuracy", "y2")
    return {key: np.array(names.get(key), float) for key in keys} | {
        "calls": np.array(len(peer.mock_calls))
    }


def differ(one, other):
    return any(
        one[key].shape != other[key].shape
        or not np.allclose(one[key], other[key], rtol=1e-4, atol=0, equal_nan=True)
        for key in one
    )


def test_every_mistake_has_advice_a_sample_and_a_witness():
    caught = [name for case in CASES for name in case.record["catches"]]
    assert sorted(caught) == sorted(ADVICE) == sorted(MISTAKES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_witness_tells_its_mistakes_from_the_right_answer_and_from_all_others(case):
    seen = {name: observe(case.folder, name) for name in MISTAKES} | {"": observe(case.folder)}
    expected = json.loads((case.folder / "expected.json").read_text())["multinomial"]
    assert np.allclose(seen[""]["thetaPos"], [float(Fraction(t)) for t in expected["theta_pos"]])
    for pair in combinations(seen, 2):
        if {*pair} & {*case.record["catches"]}:
            assert differ(*map(seen.get, pair)), pair


@pytest.mark.parametrize("seed", range(12))
def test_every_seed_exposes_every_mistake(seed):
    corpus, words = generate(seed), Vocabulary(HANDOUT_WORDS)
    assert is_plain(corpus)

    def counts(folder):
        texts = [text for name, text in corpus.items() if name.startswith(folder)]
        documents = [words.document(text.split()) for text in texts]
        return np.array([[document[n] for n in range(15)] for document in documents], float)

    training, x = [counts("training_set/pos"), counts("training_set/neg")], counts("test_set")
    assert [len(part) for part in (*training, x)] == [700, 700, 600]
    assert all(own.sum(0).all() and own.sum() + 16 < 10_000 for own in training)
    assert {"loved", "loves", "loving"} <= {*" ".join(corpus.values()).split()}
    thetas = {
        "multinomial": np.array([(c.sum(0) + 1) / (c.sum() + 15) for c in training]),
        "bernoulli": np.array([((c > 0).sum(0) + 1) / 702 for c in training]),
    }
    assert (thetas["multinomial"][:, None] ** x > 1e-300).all()
    for model, theta in thetas.items():
        score = SCORES[model][()][0]
        pos, neg = (score(x, own) for own in theta)
        right = (pos <= neg)[:300].sum(), (pos > neg)[300:].sum()
        assert right[0] < right[1] - 10 and sum(right) > 310
        assert sum(right) % 6 == 3 and abs(pos - neg).min() > 0.009
        with np.errstate(all="ignore"):
            for word in range(15):
                fewer = [score(np.delete(x, word, 1), np.delete(t, word)) for t in theta]
                diagnosis = diagnose_scoring(model, x, theta, None, fewer[0] > fewer[1], "")
                assert diagnosis.explanations == (("word-skipped",),)
            for names, ways in SCORES[model].items():
                source = "log(x * t)" if "log-of-product" in names else ""
                for said in (way(x, theta[0]) > way(x, theta[1]) for way in ways):
                    diagnosis = diagnose_scoring(model, x, theta, None, said, source)
                    assert diagnosis.explanations == (names,)


def with_underflow(scores):
    return np.where(scores < -700, -np.inf, scores)


IGNORED, ADDED = "absent-words-ignored", "probabilities-added"
SCORES = {
    "multinomial": {
        (): [lambda x, t: x @ np.log(t)],
        ("no-logs",): [lambda x, t: with_underflow(x @ np.log(t))],
        ("log-of-product",): [
            lambda x, t: (x > 0) @ np.log(t),
            lambda x, t: np.log(x * t).sum(1),
            lambda x, t: x @ t,
        ],
        (ADDED,): [
            lambda x, t: x @ t,
            lambda x, t: (x > 0) @ t,
            lambda x, t: (t**x).sum(1),
            lambda x, t: ((x > 0) * t**x).sum(1),
        ],
    },
    "bernoulli": {
        (): [lambda x, t: (x > 0) @ np.log(t) + (x == 0) @ np.log1p(-t)],
        (IGNORED,): [lambda x, t: (x > 0) @ np.log(t), lambda x, t: x @ np.log(t)],
        (IGNORED, "no-logs"): [lambda x, t: with_underflow(x @ np.log(t))],
        ("one-minus-log",): [lambda x, t: (x > 0) @ np.log(t) + (x == 0) @ (1 - np.log(t))],
        (ADDED,): [lambda x, t: (x > 0) @ t + (x == 0) @ (1 - t)],
        ("log-of-product",): [lambda x, t: np.log(x * t).sum(1)],
        (IGNORED, ADDED): [lambda x, t: (x > 0) @ t, lambda x, t: x @ t],
    },
}


def test_a_seed_gives_the_same_corpus_in_every_python():
    corpus = generate(1, training=2, test=1)
    assert corpus == generate(1, training=2, test=1) != generate(2, training=2, test=1)
    assert list(corpus.items())[-1] == (
        "training_set/pos/cv001_24362.txt",
        "critic ! bad boring wonderful still cinema camera actor stupid great studio \n",
    )
