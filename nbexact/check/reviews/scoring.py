"""Judge a test function's labels and accuracy against the exact ones for what it received."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from nbexact.assignments.reviews.corpus import CLASSES
from nbexact.assignments.reviews.model import MODELS, NEG, POS, decide
from nbexact.check.finding import Counterexample, Finding
from nbexact.check.reviews.counts import listed
from nbexact.check.reviews.mistakes import REUSED, SWAPPED, Names
from nbexact.check.reviews.training import documents
from nbexact.check.reviews.values import Array, Mask, Style, shows
from nbexact.check.reviews.verdicts import PASSED, wrong
from nbexact.model.explain import aligned

SLACK = 1e-6
"""Either label passes when the log scores differ by less than this share of their size.

Each score sums terms of one sign, so float64 finds it to within (words + 2) · 2^-52 of its size.
Outside the slack, the label found here is therefore the exact one.
"""
UNDERFLOW = -700
"""The natural logarithm of a product that is about to leave the normal doubles."""
MOST_WORDS_TRIED = 200


class Scoring(NamedTuple):
    """A way to score reviews x under one class's θ. Some differ from others only in the source."""

    names: Names
    score: Callable[[Array, Array], Array]
    source: str = ""


def _present(x: Array) -> Array:
    return (x > 0).astype(float)


def _no_logs(scores: Array) -> Array:
    return np.where(scores < UNDERFLOW, -np.inf, scores)


PRODUCT = r"(?:[^()\n]|\([^()\n]*\))*?(?:\([^()\n]*)?(?:\*|@|dot|multiply)"
LOG_OF_PRODUCT = (
    rf"(?m)^[^#\n]*log\w*\({PRODUCT}|^[ \t]*(\w+) *={PRODUCT}(?:.*\n){{1,4}}.*log\w*\(\1\)"
)
"""The source takes the logarithm of a product, or of a variable that was just set to one."""
ADDED, IGNORED = "probabilities-added", "absent-words-ignored"
SCORINGS = {
    "multinomial": [
        Scoring((), lambda x, t: x @ np.log(t)),
        Scoring(("no-logs",), lambda x, t: _no_logs(x @ np.log(t))),
        Scoring(("log-of-product",), lambda x, t: _present(x) @ np.log(t), LOG_OF_PRODUCT),
        Scoring(("log-of-product",), lambda x, t: np.log(x * t).sum(1), LOG_OF_PRODUCT),
        Scoring(("log-of-product",), lambda x, t: x @ t, LOG_OF_PRODUCT),
        Scoring((ADDED,), lambda x, t: x @ t),
        Scoring((ADDED,), lambda x, t: _present(x) @ t),
        Scoring((ADDED,), lambda x, t: (t**x).sum(1)),
        Scoring((ADDED,), lambda x, t: (_present(x) * t**x).sum(1)),
    ],
    "bernoulli": [
        Scoring((), lambda x, t: _present(x) @ np.log(t) + (x == 0) @ np.log1p(-t)),
        Scoring((IGNORED,), lambda x, t: _present(x) @ np.log(t)),
        Scoring((IGNORED,), lambda x, t: x @ np.log(t)),
        Scoring((IGNORED,), lambda x, t: _no_logs(x @ np.log(t))),
        Scoring(
            ("one-minus-log",), lambda x, t: _present(x) @ np.log(t) + (x == 0) @ (1 - np.log(t))
        ),
        Scoring((ADDED,), lambda x, t: _present(x) @ t + (x == 0) @ (1 - t)),
        Scoring((IGNORED, "log-of-product"), lambda x, t: np.log(x * t).sum(1), LOG_OF_PRODUCT),
        Scoring((IGNORED, ADDED), lambda x, t: _present(x) @ t),
        Scoring((IGNORED, ADDED), lambda x, t: x @ t),
    ],
}
"""The right way comes first. Of those that fit, the first is named."""


def disagreements(scoring: Scoring, x: Array, theta: Array, said: Mask) -> Mask:
    """Tell which predictions of pos the scoring rules out. Scores that both vanish tie one way."""
    pos, neg = (scoring.score(x, own) for own in theta)
    vanished = np.isinf(pos) & np.isinf(neg)
    decided = np.isinf(pos - neg) | (abs(pos - neg) > SLACK * (abs(pos) + abs(neg)))
    ruled_out: Mask = decided & (said != (pos > neg))
    ruled_out[vanished] = said[vanished] != said[vanished.argmax()]
    return ruled_out


def can_test(model: str, x: Array, theta: Array) -> bool:
    """Whether θ fits the reviews and has the logarithms that the model needs."""
    if theta.shape[1] != x.shape[1] or not (np.isfinite(theta) & (theta > 0)).all():
        return False
    return model == "multinomial" or bool((theta < 1).all())


def is_telling(model: str, x: Array, theta: Array) -> bool:
    """Whether both labels are needed, so that no constant answer can pass."""
    constants = (np.full(len(x), label) for label in (True, False))
    return all(disagreements(SCORINGS[model][0], x, theta, said).any() for said in constants)


def name_scoring(
    model: str, x: Array, thetas: Mapping[Names, Array], said: Mask, source: str
) -> Names | None:
    """Return the fewest mistakes that reproduce the predictions, or None if none do."""
    fits = [
        used + scoring.names + swap
        for (used, theta), scoring in product(thetas.items(), SCORINGS[model])
        for swap, step in (((), 1), ((SWAPPED,), -1))
        if not disagreements(scoring, x, theta[::step], said).any()
        and re.search(scoring.source, source)
    ]
    if (REUSED,) in thetas and all(fits):  # The whole multinomial classifier, used again.
        is_copy = not disagreements(SCORINGS["multinomial"][0], x, thetas[REUSED,], said).any()
        fits = [(REUSED,)] if is_copy else fits
    if not fits and any(_skipping(model, x, thetas[()], said)):
        return ("word-skipped",)
    return min(fits, key=len, default=None)


def _skipping(model: str, x: Array, theta: Array, said: Mask) -> Iterator[bool]:
    """Yield, for each word, whether the predictions are those of a score without it."""
    words = x.shape[1]
    for word in range(words) if words <= MOST_WORDS_TRIED else (0, words - 1):
        fewer = np.delete(x, word, 1), np.delete(theta, word, 1)
        yield not disagreements(SCORINGS[model][0], *fewer, said).any()


def wrong_label(
    model: str, x: Array, theta: Array, said: Mask, style: Style
) -> tuple[Counterexample, Array]:
    """Work through the shortest review that has the wrong label, and return its counts too."""
    rows = np.flatnonzero(disagreements(SCORINGS[model][0], x, theta, said))
    row = rows[x[rows].sum(1).argmin()]
    words, [document] = style.words_for(x.shape[1]), documents(x[[row]])
    exact = [[*map(Fraction, own)] for own in theta.tolist()]
    [posterior] = MODELS[model].posteriors([document], exact)
    table = [["", *CLASSES]]
    for place, word in enumerate(words):
        if model == "bernoulli":
            sign, state = ("", "present") if place in document else ("1 - ", "absent")
            table.append([f"{word} {state}", *(f"log({sign}{t:.6g})" for t in theta[:, place])])
        elif place in document:
            table.append([word, *(f"{x[row, place]:g} log({t:.6g})" for t in theta[:, place])])
    table[20:] = [["..."]] * (len(table) > 20)
    table.append(["sum", *(f"{SCORINGS[model][0].score(x[[row]], t)[0]:.6g}" for t in theta)])
    counts = listed({words[place]: float(count) for place, count in document.items()})
    expected = f"{CLASSES[decide(posterior)]}, as P(pos) = {posterior.digits(POS, 6)}"
    actual = CLASSES[POS if said[row] else NEG]
    return Counterexample(f"a test review with {counts:.600}", expected, actual, aligned(table)), x[
        row
    ]


def judge_accuracy(reported: Sequence[str], right: int, reviews: int) -> Finding:
    """An accuracy is a share or a percentage, and may be rounded."""
    share = right / reviews
    if shows(reported, share):
        return PASSED
    counted = f"{reviews} test reviews, of which it labels {right} rightly"
    example = Counterexample(counted, repr(share), reported[0])
    return wrong("Its accuracy is wrong.", ("wrong-accuracy",), example)
